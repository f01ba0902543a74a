package adapterkit

import (
	"context"
	"sync"

	"flightroom/internal/limits"
)

// openings admits a few pull requests at a time, as hosts dislike bursts of writes,
// and only one in each repository, as Gitea lets two for one branch both succeed.
type openings struct {
	mu    sync.Mutex
	under map[string]bool
	// left is closed, and made anew, whenever one ends.
	left chan struct{}
}

func newOpenings() *openings { return &openings{under: map[string]bool{}, left: make(chan struct{})} }

func (o *openings) enter(ctx context.Context, repository string) error {
	for {
		ended := o.try(repository)
		if ended == nil {
			return nil
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// try returns nil if it has entered, and otherwise the signal to try again on.
func (o *openings) try(repository string) <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.under[repository] || len(o.under) == limits.OpeningsAtOnce {
		return o.left
	}
	o.under[repository] = true
	return nil
}

func (o *openings) leave(repository string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.under, repository)
	close(o.left)
	o.left = make(chan struct{})
}
