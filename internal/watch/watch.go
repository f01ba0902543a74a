// Package watch follows jobs on their hosts, with nobody pressing: CI's verdict,
// the pull request, the branch, and pushes whose answers were lost.
package watch

import (
	"context"
	"log/slog"
	"time"

	"flightroom/internal/apply"
	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/remote"
	"flightroom/internal/store"
)

// Proposals is all that a watcher needs of package apply. It leaves out Apply, so that nothing unattended can land a change.
type Proposals interface {
	Settle(ctx context.Context, job *change.Job) error
	Describe(ctx context.Context, job *change.Job, t change.Target) (string, error)
	OpenPullRequest(ctx context.Context, actor org.Actor, id string, d apply.Decision) (*change.Job, error)
}

// Watcher asks the hosts.
type Watcher struct {
	DB        *store.DB
	Remotes   *remote.Remotes
	Jobs      *jobs.Service
	Proposals Proposals
	Log       *slog.Logger
}

const (
	soonest = time.Second
	latest  = 15 * time.Minute
	// whilePending is the longest wait while CI is at work.
	whilePending = time.Minute
	// fresh is how long an answer is good enough for somebody who opens the job.
	fresh = 5 * time.Second
)

// Soon has a job looked at now unless it just was, as when somebody opens it.
func (w *Watcher) Soon(ctx context.Context, j *change.Job) error {
	if j.State != change.Proposed || time.Since(j.LookedAt) < fresh || time.Since(j.ActiveAt) < fresh {
		return nil
	}
	_, err := w.DB.UpdateJob(ctx, j.ID, func(_ context.Context, _ *store.Tx, j *change.Job) error {
		j.LookedAt = store.Now()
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
		return soonest, nil
	}
	if job.HasLooseEnds() {
		if err := w.Proposals.Settle(ctx, job); err != nil {
			w.Log.Warn("push_not_settled", "job", job.ID, "error", err)
		}
		if job, err = w.DB.Job(ctx, job.ID); err != nil {
			return 0, err
		}
	}
	var looks []look
	if job.State.Settled() && job.HasPending() {
		looks = w.see(ctx, job)
		if job, err = w.record(ctx, job.ID, looks); err != nil {
			return 0, err
		}
	}
	if job.State == change.Proposed {
		err = w.act(ctx, job)
	}
	return nextLook(job, looks), err
}

// nextLook backs off with the time since anything happened.
func nextLook(j *change.Job, looks []look) time.Duration {
	wait := min(max(time.Since(j.ActiveAt)/4, soonest), latest)
	if j.HasLooseEnds() {
		return min(wait, limits.LooseEndPause)
	}
	if !j.State.Settled() || !j.HasPending() {
		return store.Done
	}
	least := branchPause
	for _, l := range looks {
		if l.hasAPI {
			least = soonest
		}
		if l.CI != nil && l.CI.State == change.CIPending {
			wait = min(wait, whilePending)
		}
	}
	for _, l := range looks {
		wait = max(wait, l.retryAfter)
	}
	return max(wait, least)
}
