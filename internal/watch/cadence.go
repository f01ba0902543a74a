package watch

import (
	"slices"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// plan is how much one look at a job asks.
type plan struct {
	// full asks about CI, the branch and the base, besides the pull request.
	full bool
	// catchUp doubts the record: the database may be a backup from before something that we did on the host.
	catchUp bool
	// watched means that somebody has the job on screen.
	watched bool
	// heard means that a webhook has announced news.
	heard bool
	// maxAge is how old a reply may be. It is less than the time since anything
	// happened to the job, so no reply is from before that.
	maxAge time.Duration
}

func planLook(j *change.Job) plan {
	quiet := time.Since(j.ActiveAt)
	if j.LookedAt.IsZero() {
		return plan{full: true, watched: time.Since(j.WatchedAt) < limits.PendingLook, heard: j.HeardAt.After(j.ActiveAt)}
	}
	// A verdict that has stood for long seldom changes, and a press or an open page asks afresh.
	due := time.Since(j.LookedAt) >= min(quiet/2, limits.LatestFullLook)
	return plan{full: due || quiet < limits.QuietAfter || isTesting(j), maxAge: pause(j) / 2}
}

// after has the first look since the server started ask about everything.
func (p plan) after(started time.Time, j *change.Job) plan {
	p.catchUp = j.LookedAt.Before(started) && j.ActiveAt.Before(started)
	p.full = p.full || p.catchUp
	return p
}

func isTesting(j *change.Job) bool {
	pending := func(t change.Target) bool { return t.Pending() && t.Proposal.CI.State == change.CIPending }
	return time.Since(j.ActiveAt) < limits.StuckCI && slices.ContainsFunc(j.Targets, pending)
}

// pause backs off with the time since anything happened.
func pause(j *change.Job) time.Duration {
	longest := limits.LatestLook
	if isTesting(j) {
		longest = limits.PendingLook
	}
	return min(max(time.Since(j.ActiveAt)/4, limits.SoonestLook), longest)
}

// tooSoon is how long a campaign's job still waits for its look. A thousand of them would keep a host busy.
func tooSoon(j *change.Job) time.Duration {
	if j.Campaign == "" || !j.HasPending() || j.HasLooseEnds() || j.WantsPullRequest || j.WatchedAt.After(j.LookedAt) || j.HeardAt.After(j.LookedAt) {
		return 0
	}
	return limits.BulkLook - min(time.Since(j.ActiveAt), time.Since(j.LookedAt))
}

// nextLook returns how long the job's task waits after these looks.
func nextLook(j *change.Job, looks []look) time.Duration {
	wait := pause(j)
	if j.HasLooseEnds() {
		return min(wait, limits.LooseEndPause)
	}
	if !j.State.Settled() || !j.HasPending() {
		return store.Done
	}
	if !slices.ContainsFunc(looks, func(l look) bool { return l.hasAPI }) {
		wait = max(wait, limits.BranchPause)
	}
	// The host that can be asked soonest decides, so that none holds up another.
	waits := make([]time.Duration, len(looks))
	for i, l := range looks {
		waits[i] = max(wait, l.comeBack)
		if l.announced && l.outcome == answered {
			waits[i] = min(max(wait*limits.HookSlowdown, limits.HookedLook), limits.LatestLook)
		}
		if l.outcome == crowded {
			waits[i] = l.comeBack
		}
	}
	if len(waits) == 0 {
		return wait
	}
	return slices.Min(waits)
}
