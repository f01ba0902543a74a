package providers

import (
	"context"
	"fmt"
	"strings"
	"time"

	"flightroom/internal/domain/fault"
)

type backgroundKey struct{}

// Background marks calls that no person is waiting for. They leave a reserve of
// the host's allowance, never sit out a limit, and fail with an error for
// ComeBack instead. A reply up to maxAge old may be used again without asking.
func Background(ctx context.Context, maxAge time.Duration) context.Context {
	return context.WithValue(ctx, backgroundKey{}, maxAge)
}

// InBackground returns what Background was given.
func InBackground(ctx context.Context) (maxAge time.Duration, ok bool) {
	maxAge, ok = ctx.Value(backgroundKey{}).(time.Duration)
	return maxAge, ok
}

// Fresh has every call ask the host, and leaves background calls in the background.
func Fresh(ctx context.Context) context.Context {
	if _, ok := InBackground(ctx); ok {
		return Background(ctx, 0)
	}
	return ctx
}

// ComeBack reports whether a call failed only for lack of allowance, and how long to wait.
func ComeBack(err error) (wait time.Duration, ok bool) {
	f, ok := fault.As(err)
	if !ok || f.Reason != ReasonRateLimited {
		return 0, false
	}
	return f.RetryAfter, true
}

// Scope is one allowance of a credential. Only GitHub has more than one.
type Scope struct {
	// Installation is the id of a GitHub App's installation, or "app" for the App itself.
	Installation string
	// Resource is "graphql" or empty.
	Resource string
}

// Budget is what a host last said of one allowance, and what this process has asked of it.
type Budget struct {
	Scope
	// Limit is zero while the host has named none.
	Limit, Remaining int
	// Reserve is how much of the limit background calls leave alone.
	Reserve int
	Reset   time.Time
	// Answered counts requests that got a whole reply, and Unchanged those that got a 304.
	// Deferred ones were not sent, for lack of allowance.
	Answered, Unchanged, Deferred int64
	// Counted is how many of them the host counts against its limit.
	Counted int64
}

func (b Budget) String() string {
	text := fmt.Sprintf("%d of %d requests left until %s, the last %d kept for people", b.Remaining, b.Limit, b.Reset.UTC().Format("15:04 UTC"), b.Reserve)
	if name := strings.TrimSpace(b.Installation + " " + b.Resource); name != "" {
		return name + ": " + text
	}
	return text
}
