package jobs

import (
	"context"
	"iter"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// Get returns a job without its files' contents.
func (s *Service) Get(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
	return access.Job(ctx, s.db.Queries, actor, id, org.See)
}

// Outlook says what the actor may do with a job, as far as is known without asking a host.
func (s *Service) Outlook(ctx context.Context, actor org.Actor, job *change.Job) (change.Outlook, error) {
	situation, err := s.Situation(ctx, actor, job)
	if err != nil {
		return change.Outlook{}, err
	}
	return access.Allowed(job, situation), nil
}

// Situation returns what decides, beside the job itself, what the actor may do with it.
func (s *Service) Situation(ctx context.Context, actor org.Actor, job *change.Job) (access.Situation, error) {
	return access.Situate(ctx, s.db.Queries, actor, job)
}

// WithContents returns a job with its files' contents, if the actor may take the action on it.
func (s *Service) WithContents(ctx context.Context, actor org.Actor, id string, action org.Action) (*change.Job, error) {
	job, err := access.Job(ctx, s.db.Queries, actor, id, action)
	if err != nil {
		return nil, err
	}
	return s.db.JobWithContents(ctx, job.ID)
}

// Receipts lists what a job has sent to an AI.
func (s *Service) Receipts(ctx context.Context, actor org.Actor, id string, page Page) ([]change.Receipt, string, error) {
	job, err := s.Get(ctx, actor, id)
	if err != nil {
		return nil, "", err
	}
	return s.db.Receipts(ctx, store.ReceiptFilter{Job: job.ID}, page)
}

// Options are what an actor can choose from in a project.
type Options struct {
	Project      org.Project
	Role         org.ProjectRole
	Repositories []org.Repository
	// AIs are names, oldest first.
	AIs    []string
	Policy policy.Effective
	Paused bool
}

// Options returns what a form needs to offer only what will be accepted.
func (s *Service) Options(ctx context.Context, actor org.Actor, projectName string) (o Options, err error) {
	if o.Project, err = access.Project(ctx, s.db.Queries, actor, projectName, org.See); err != nil {
		return Options{}, err
	}
	ais, err := s.db.ProjectAIs(ctx, o.Project.ID)
	for _, ai := range ais {
		o.AIs = append(o.AIs, ai.Name)
	}
	if err == nil {
		o.Role, err = s.db.ProjectRole(ctx, o.Project.ID, actor.ID)
	}
	if err == nil {
		o.Repositories, err = s.db.Repositories(ctx, o.Project.ID)
	}
	if err == nil {
		o.Policy, err = s.db.Policy(ctx, o.Project.ID, actor.ID)
	}
	if err == nil {
		o.Paused, err = s.db.Paused(ctx)
	}
	return o, err
}

// Events returns the first most events that follow the given number.
func (s *Service) Events(ctx context.Context, actor org.Actor, id string, after, most int) ([]change.Event, error) {
	job, err := s.Get(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	return s.db.Events(ctx, job.ID, after, most)
}

// Follow yields the events after the given number in batches, as they happen,
// until the job is no longer queued or running. An empty batch is a sign of life.
// A slow reader holds up nobody, as each batch is read when it is wanted.
func (s *Service) Follow(ctx context.Context, actor org.Actor, id string, after int) iter.Seq2[[]change.Event, error] {
	return func(yield func([]change.Event, error) bool) {
		changed, unwatch := s.db.Watch(safetext.Word(id))
		defer unwatch()
		for {
			job, events, err := s.progress(ctx, actor, id, after)
			if !yield(events, err) || err != nil {
				return
			}
			if len(events) > 0 {
				after = events[len(events)-1].Number
			}
			if len(events) == limits.LargestPage {
				continue
			}
			if !job.State.Busy() {
				return
			}
			select {
			case <-changed:
			case <-time.After(15 * time.Second):
			case <-s.streamsEnded:
				return
			case <-ctx.Done():
				return
			}
		}
	}
}

// EndStreams makes every Follow, now and later, end where it would wait for news. Call it once.
// Cancelling their requests instead would leave one that has only just arrived with no proper answer.
func (s *Service) EndStreams() { close(s.streamsEnded) }

// progress reads the job before its events, so that a job seen to be over has
// all of them. It checks the user again, whose rights may end while they watch.
func (s *Service) progress(ctx context.Context, actor org.Actor, id string, after int) (job *change.Job, events []change.Event, err error) {
	if actor.ID != "" {
		if actor.User, err = s.db.User(ctx, actor.ID); err != nil {
			return nil, nil, err
		}
	}
	if job, err = s.Get(ctx, actor, id); err != nil {
		return nil, nil, err
	}
	events, err = s.db.Events(ctx, job.ID, after, limits.LargestPage)
	return job, events, err
}
