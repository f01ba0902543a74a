// Package memory makes large work wait its turn, so that the server stays
// within its container. A piece of work carries a Claim in its context, and
// whatever is about to load something large for it says so first.
package memory

import (
	"context"
	"slices"
	"sync"

	"flightroom/internal/limits"
)

// Budget is memory that pieces of work share. Each claims more as it goes, so
// all could come to wait for each other; the oldest claim therefore never waits.
type Budget struct {
	size int64

	mu   sync.Mutex
	used int64
	// claims hold memory or wait for it, oldest first.
	claims []*Claim
	// freed is closed, and made anew, whenever memory is given back.
	freed chan struct{}
}

// NewBudget returns a budget of that many bytes.
func NewBudget(size int64) *Budget { return &Budget{size: size, freed: make(chan struct{})} }

// Use names what part of a claim is for.
type Use string

// Passing is memory for reading, checking or comparing one file, which is soon free again.
const Passing Use = "passing"

// Claim is what one piece of work holds of a budget. A nil Claim holds nothing and never waits.
type Claim struct {
	budget *Budget
	ctx    context.Context
	uses   map[Use]int64
}

type claimKey struct{}

// Open starts a piece of work. Its claim holds nothing yet, and end gives back all that it has come to hold.
func (b *Budget) Open(ctx context.Context) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancel(ctx)
	c := &Claim{budget: b, ctx: ctx, uses: map[Use]int64{}}
	return c.Into(ctx), func() {
		cancel()
		c.release(func(Use) bool { return true })
	}
}

// Into makes ctx belong to the claim's work.
func (c *Claim) Into(ctx context.Context) context.Context {
	return context.WithValue(ctx, claimKey{}, c)
}

// Of returns the claim of the work that ctx belongs to.
func Of(ctx context.Context) *Claim {
	c, _ := ctx.Value(claimKey{}).(*Claim)
	return c
}

// Need waits until the claim holds at least that many bytes for a use. It fails only when the work has ended.
func (c *Claim) Need(use Use, bytes int64) error {
	for {
		freed := c.take(use, bytes)
		if freed == nil {
			return nil
		}
		select {
		case <-freed:
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		}
	}
}

// Try is Need for a caller who holds something that others may be waiting for. It never waits.
func (c *Claim) Try(use Use, bytes int64) bool { return c.take(use, bytes) == nil }

// take returns nil if it has the bytes, and otherwise the signal to try again on.
func (c *Claim) take(use Use, bytes int64) <-chan struct{} {
	if c == nil || bytes < limits.UnclaimedBytes {
		return nil
	}
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	more := bytes - c.uses[use]
	// Work that was stopped may still finish a push, and nobody would give back what it took.
	if more <= 0 || c.ctx.Err() != nil {
		return nil
	}
	if !slices.Contains(b.claims, c) {
		b.claims = append(b.claims, c)
	}
	if b.used+more > b.size && b.claims[0] != c {
		return b.freed
	}
	b.used += more
	c.uses[use] = bytes
	return nil
}

// Release gives back what the claim holds for one use.
func (c *Claim) Release(use Use) {
	if c != nil {
		c.release(func(held Use) bool { return held == use })
	}
}

func (c *Claim) release(matches func(Use) bool) {
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	place := slices.Index(b.claims, c)
	if place < 0 {
		return
	}
	for use, bytes := range c.uses {
		if matches(use) {
			b.used -= bytes
			delete(c.uses, use)
		}
	}
	if len(c.uses) == 0 {
		b.claims = slices.Delete(b.claims, place, place+1)
	}
	close(b.freed)
	b.freed = make(chan struct{})
}
