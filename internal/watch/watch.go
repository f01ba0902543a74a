// Package watch follows jobs on their hosts, with nobody pressing: CI's verdict,
// the pull request, the branch, and pushes whose answers were lost.
package watch

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/hostrepo"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// Proposals is all that a watcher needs of package apply. It leaves out Apply, so that nothing unattended can land a change.
type Proposals interface {
	Settle(ctx context.Context, job *change.Job) error
	Complete(ctx context.Context, job *change.Job, t change.Target, seen *change.Sighting) error
	OpenAsAsked(ctx context.Context, actor org.Actor, id string) (*change.Job, error)
}

// Watcher asks the hosts.
type Watcher struct {
	DB        *store.DB
	Remotes   *hostrepo.Remotes
	Jobs      *jobs.Service
	Proposals Proposals
	Log       *slog.Logger
	// Started is when the server started. The database may have been restored just before.
	Started time.Time

	lanes lanes
}

// Soon keeps a job fresh for somebody who is watching it: it has the job looked at now, unless it just was.
func (w *Watcher) Soon(ctx context.Context, j *change.Job) error {
	recent := func(at time.Time) bool { return time.Since(at) < limits.WatchedLook }
	if j.State != change.Proposed || slices.ContainsFunc([]time.Time{j.ActiveAt, j.LookedAt, j.WatchedAt}, recent) {
		return nil
	}
	_, err := w.DB.UpdateJob(ctx, j.ID, func(_ context.Context, _ *store.Tx, j *change.Job) error {
		j.WatchedAt = store.Now()
		j.LookSoon()
		return nil
	})
	return err
}

// Look is the handler of the task that follows one job, for as long as a host may have news of it.
func (w *Watcher) Look(ctx context.Context, task store.Look, _ int) (time.Duration, error) {
	wait, err := w.look(ctx, task)
	if fault.Is(err, fault.NotFound) {
		return store.Done, nil
	}
	return wait, err
}

func (w *Watcher) look(ctx context.Context, task store.Look) (time.Duration, error) {
	job, err := w.DB.Job(ctx, task.Job)
	switch {
	case err != nil:
		return 0, err
	case job.Watch != task.Watch || job.State.Busy():
		return store.Done, nil // a later task has taken over, or the end of the run starts one
	case job.Leased(store.Now()):
		return limits.SoonestLook, nil
	}
	if job.HasLooseEnds() {
		// Unlike a look, this finishes what a person began, so it may use the reserve.
		if err := w.inLanes(ctx, job, w.Proposals.Settle); err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			w.Log.Warn("push_not_settled", "job", job.ID, "error", err)
		}
		job, err = w.DB.Job(ctx, job.ID)
		if err != nil {
			return 0, err
		}
	}
	if job.State == change.Proposed && job.WantsPullRequest {
		if wait, err := w.autoOpen(ctx, job); err != nil || wait > 0 {
			return wait, err
		}
		job, err = w.DB.Job(ctx, job.ID)
		if err != nil || job.Watch != task.Watch {
			return store.Done, err
		}
	}
	if wait := tooSoon(job); wait > 0 {
		return wait, nil
	}
	var looks []look
	if job.State.Settled() && job.HasPending() {
		plan := planLook(job).after(w.Started, job)
		looks = w.see(ctx, job, plan)
		job, err = w.record(ctx, job, plan, looks)
		if err != nil {
			return 0, err
		}
	}
	if job.State == change.Proposed && ctx.Err() == nil {
		err = w.autoFix(ctx, job)
	}
	return nextLook(job, looks), err
}

// inLanes does work that may ask any of a job's hosts. If one of them has no room, it leaves that to the next look.
func (w *Watcher) inLanes(ctx context.Context, job *change.Job, work func(context.Context, *change.Job) error) error {
	entered := map[string]bool{}
	for _, t := range job.Targets {
		repository, err := w.Remotes.Of(ctx, t)
		if err != nil || entered[repository.Origin()] {
			continue // The work meets the error too, and knows what it means.
		}
		if !w.lanes.enter(repository) {
			return nil
		}
		defer w.lanes.leave(repository)
		entered[repository.Origin()] = true
	}
	return work(ctx, job)
}
