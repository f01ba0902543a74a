package hostrepo

import (
	"sync"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

// openings remembers, by connection, when pull requests were opened in bulk during the last hour.
type openings struct {
	mu    sync.Mutex
	times map[string][]time.Time
}

// PaceOpening counts one pull request of a campaign, or refuses it with the time
// to come back. GitHub limits how fast an account creates content, says so in no
// header beforehand, and then refuses people's own presses too.
func (rs *Remotes) PaceOpening(r *Remote, now time.Time) error {
	if r.connection.Provider != org.GitHub {
		return nil
	}
	wait := rs.openings.take(r.connection.ID, now)
	if wait <= 0 {
		return nil
	}
	refusal := fault.New(fault.HostUnreachable, "The campaign is keeping to GitHub's limit on creating pull requests.").Because(providers.ReasonRateLimited)
	refusal.RetryAfter = wait
	return refusal
}

func (o *openings) take(connection string, now time.Time) (wait time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	times := o.times[connection]
	for window, most := range map[time.Duration]int{time.Minute: limits.BulkOpeningsPerMinute, time.Hour: limits.BulkOpeningsPerHour} {
		if len(times) >= most {
			wait = max(wait, times[len(times)-most].Add(window).Sub(now))
		}
	}
	if wait > 0 {
		return wait
	}
	if o.times == nil {
		o.times = map[string][]time.Time{}
	}
	times = append(times, now)
	o.times[connection] = times[max(len(times)-limits.BulkOpeningsPerHour, 0):]
	return 0
}
