package server

import (
	"context"
	"slices"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/memory"
	"flightroom/internal/store"
)

// every runs a chore at start and after each pause. A failure, as in a database
// outage, is logged once and tried again.
func (s *Server) every(pause time.Duration, name string, chore func(context.Context) error) {
	s.everyOrOn("", pause, name, chore)
}

// everyOrOn is every, and also runs the chore after each commit that wakes a topic.
func (s *Server) everyOrOn(topic string, pause time.Duration, name string, chore func(context.Context) error) {
	s.tasks = append(s.tasks, func(ctx context.Context) error {
		var woken <-chan struct{}
		if topic != "" {
			changed, stop := s.DB.Watch(topic)
			defer stop()
			woken = changed
		}
		for failing := false; ; {
			err := chore(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				s.log.Error("chore_failed", "chore", name, "error", err)
			}
			failing = err != nil
			select {
			case <-ctx.Done():
				return nil
			case <-woken:
			case <-time.After(pause):
			}
		}
	})
}

// evict also deletes the clones of repositories that were removed on another replica.
func (s *Server) evict(ctx context.Context) error {
	ids, err := s.DB.RepositoryIDs(ctx)
	if err != nil {
		return err
	}
	slices.Sort(ids)
	s.cache.Sweep(func(id string) bool {
		if _, known := slices.BinarySearch(ids, id); known {
			return true
		}
		_, err := s.DB.Repository(ctx, id) // it may be newer than the list
		return !fault.Is(err, fault.NotFound)
	})
	return nil
}

// warmLater never waits: a repository that finds no room is cloned by its first job.
func (s *Server) warmLater(r org.Repository) {
	select {
	case s.cold <- r:
	default:
	}
}

func (s *Server) warm(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case r := <-s.cold:
			if err := s.warmOne(ctx, r); err != nil {
				s.log.Debug("not_warmed", "repository", r.Name, "error", err)
			}
		}
	}
}

func (s *Server) warmOne(ctx context.Context, r org.Repository) error {
	ctx, end := s.jobMemory.Open(ctx)
	defer end()
	repository, err := s.remotes.Of(ctx, change.Target{RepositoryID: r.ID, Repository: r.Name})
	if err != nil {
		return err
	}
	return repository.Warm(ctx)
}

// claiming gives each run of a task a claim on a budget.
func claiming[T store.Task](budget *memory.Budget, handle func(context.Context, T, int) (time.Duration, error)) func(context.Context, T, int) (time.Duration, error) {
	return func(ctx context.Context, task T, attempt int) (time.Duration, error) {
		ctx, end := budget.Open(ctx)
		defer end()
		return handle(ctx, task, attempt)
	}
}
