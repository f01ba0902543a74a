package adapterkit

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

type scopeKey struct{}

// Within has requests count against one of the credential's several allowances.
func Within(ctx context.Context, scope providers.Scope) context.Context {
	return context.WithValue(ctx, scopeKey{}, scope)
}

func scopeOf(ctx context.Context) providers.Scope {
	scope, _ := ctx.Value(scopeKey{}).(providers.Scope)
	return scope
}

// allowance follows one of a host's rate limits. The host's headers are the only
// source, so replicas and other users of the credential are counted too.
type allowance struct {
	mu     sync.Mutex
	budget providers.Budget
	// Nothing is sent before closedUntil, and nothing in the background before slowUntil.
	closedUntil, slowUntil time.Time
}

func (w *Wire) allowance(ctx context.Context) *allowance {
	scope := scopeOf(ctx)
	a, _ := w.allowances.LoadOrStore(scope, &allowance{budget: providers.Budget{Scope: scope}})
	return a.(*allowance)
}

// Budgets returns every allowance that has been used, in a fixed order.
func (w *Wire) Budgets() []providers.Budget {
	var budgets []providers.Budget
	for _, value := range w.allowances.Range {
		a := value.(*allowance)
		a.mu.Lock()
		budget := a.budget
		a.mu.Unlock()
		if time.Now().After(budget.Reset) {
			budget.Remaining = budget.Limit
		}
		budgets = append(budgets, budget)
	}
	slices.SortFunc(budgets, func(x, y providers.Budget) int {
		return cmp.Or(cmp.Compare(x.Installation, y.Installation), cmp.Compare(x.Resource, y.Resource))
	})
	return budgets
}

// await sits out a short wait for a person's call, and otherwise refuses during one.
func (a *allowance) await(ctx context.Context) error {
	_, background := providers.InBackground(ctx)
	for {
		wait, refusal := a.turn(background)
		if refusal != nil {
			return refusal
		}
		if wait <= 0 {
			return nil
		}
		if err := pause(ctx, wait); err != nil {
			return err
		}
	}
}

func (a *allowance) turn(background bool) (time.Duration, *fault.Error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	closed := time.Until(a.closedUntil)
	if closed > limits.HostShortWait || background && closed > 0 {
		a.budget.Deferred++
		return 0, rateLimited(usedUp, closed)
	}
	if slow := time.Until(a.slowUntil); background && slow > 0 {
		a.budget.Deferred++
		return 0, rateLimited("What is left of the host's rate limit is kept for people's own actions.", slow)
	}
	return closed, nil
}

// observe takes in a reply's headers, and reports whether it refused the request for a rate limit.
func (a *allowance) observe(answer reply) (refused bool) {
	said := readLimits(answer.header)
	status := answer.status
	// Azure DevOps reports nothing left while it merely delays.
	spent := said.remaining == 0 && !said.delays
	refused = status == http.StatusTooManyRequests ||
		status == http.StatusForbidden && (spent || said.retryAfter >= 0 || bytes.Contains(bytes.ToLower(answer.content), []byte("rate limit")))

	a.mu.Lock()
	defer a.mu.Unlock()
	if status == http.StatusNotModified {
		a.budget.Unchanged++
	} else {
		a.budget.Answered++
	}
	if said.limit > 0 && said.remaining >= 0 {
		a.budget.Limit = said.limit
		a.budget.Remaining = said.remaining
		a.budget.Reserve = said.limit * limits.HostReservePercent / 100
		untilReset := said.untilReset
		if untilReset < 0 {
			untilReset = limits.HostUnnamedWait
		}
		a.budget.Reset = time.Now().Add(untilReset)
		if said.remaining <= a.budget.Reserve {
			postpone(&a.slowUntil, untilReset)
		}
	}
	switch {
	case said.retryAfter >= 0 && refused:
		postpone(&a.closedUntil, said.retryAfter)
	case said.retryAfter >= 0:
		// The host asks for quiet and still answers, so a person's call may go.
		postpone(&a.slowUntil, said.retryAfter)
	case spent && said.untilReset >= 0:
		postpone(&a.closedUntil, said.untilReset)
	case refused:
		postpone(&a.closedUntil, limits.HostUnnamedWait)
	}
	return refused
}

func postpone(until *time.Time, wait time.Duration) {
	if later := time.Now().Add(wait); later.After(*until) {
		*until = later
	}
}

// saidLimits is what a reply's headers say. What they leave out is negative.
type saidLimits struct {
	limit, remaining       int
	untilReset, retryAfter time.Duration
	delays                 bool
}

func readLimits(header http.Header) saidLimits {
	number := func(name string) int64 {
		n, err := strconv.ParseFloat(cmp.Or(header.Get("X-"+name), header.Get(name)), 64)
		if err != nil || !(n >= 0) {
			return -1
		}
		return int64(min(n, 1<<40))
	}
	// Times are read against the host's clock, which ours may not match.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	until := func(at time.Time) time.Duration { return min(max(at.Sub(now), 0), limits.HostLongestWait) }

	said := saidLimits{
		limit: int(number("RateLimit-Limit")), remaining: int(number("RateLimit-Remaining")),
		untilReset: -1, retryAfter: -1, delays: header.Get("X-RateLimit-Delay") != "",
	}
	if reset := number("RateLimit-Reset"); reset >= 0 {
		said.untilReset = max(until(time.Unix(reset, 0)), time.Second)
	}
	if seconds := number("Retry-After"); seconds >= 0 {
		said.retryAfter = time.Duration(min(seconds, int64(limits.HostLongestWait.Seconds()))) * time.Second
	} else if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		said.retryAfter = until(at)
	}
	return said
}

const usedUp = "The host's rate limit for this connection is used up."

// RateLimited is for a host that says so inside a success.
func RateLimited() error { return rateLimited(usedUp, limits.HostUnnamedWait) }

func rateLimited(why string, wait time.Duration) *fault.Error {
	wait = max(wait, 0).Truncate(time.Second) + time.Second
	limited := unreachable(providers.ReasonRateLimited, "%s Try again in %s.", why, wait)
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
