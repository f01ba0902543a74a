package hostapi

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

// askedWait returns how long a reply asks us to keep quiet, and whether it
// refused the request for that reason. A success can ask too.
func askedWait(response *http.Response, content []byte) (wait time.Duration, refused bool) {
	header := response.Header
	// Times are read against the host's clock, which ours may not match.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	// Azure DevOps reports nothing left while it merely delays.
	spent := cmp.Or(header.Get("X-RateLimit-Remaining"), header.Get("RateLimit-Remaining")) == "0" && header.Get("X-RateLimit-Delay") == ""
	retryAfter := header.Get("Retry-After")
	refused = response.StatusCode == http.StatusTooManyRequests ||
		response.StatusCode == http.StatusForbidden && (spent || retryAfter != "" || bytes.Contains(bytes.ToLower(content), []byte("rate limit")))

	reset, resetErr := strconv.ParseInt(cmp.Or(header.Get("X-RateLimit-Reset"), header.Get("RateLimit-Reset")), 10, 64)
	if seconds, err := strconv.ParseUint(retryAfter, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(retryAfter); err == nil {
		wait = at.Sub(now)
	} else if spent && resetErr == nil {
		wait = max(time.Unix(reset, 0).Sub(now), time.Second)
	} else if refused {
		wait = time.Minute
	}
	return min(wait, limits.HostLongestWait), refused
}

func (w *Wire) hold(wait time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if until := time.Now().Add(wait); until.After(w.until) {
		w.until = until
	}
}

func (w *Wire) remainingWait() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Until(w.until)
}

// awaitTurn sits out a short wait, and refuses during a long one.
func (w *Wire) awaitTurn(ctx context.Context) error {
	for wait := w.remainingWait(); wait > 0; wait = w.remainingWait() {
		if wait > limits.HostShortWait {
			return rateLimited(wait)
		}
		if err := pause(ctx, wait); err != nil {
			return err
		}
	}
	return nil
}

func rateLimited(wait time.Duration) *fault.Error {
	wait = max(wait, 0).Truncate(time.Second) + time.Second
	limited := unreachable(providers.ReasonRateLimited, "The host's rate limit for this connection is used up. Try again in %s.", wait)
	limited.RetryAfter = wait
	return limited
}

func pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
