// Package runner takes queued jobs and runs them: it opens the work copies, lets
// the agent work, saves each round, and pushes the result. Any replica can take
// up a job from its last checkpoint.
package runner

import (
	"context"
	"errors"
	"log/slog"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/hostrepo"
	"flightroom/internal/memory"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// Runner works on jobs.
type Runner struct {
	DB        *store.DB
	Remotes   *hostrepo.Remotes
	Models    spend.Models
	Log       *slog.Logger
	PublicURL string
	Memory    *memory.Budget
}

// Work runs jobs until ctx is done, then hands the running ones back to the queue.
func (rn *Runner) Work(ctx context.Context) error {
	return rn.DB.Work(ctx, func(projectID string) error {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // Left to another replica's sweep.
		}
		job, lease, err := rn.take(ctx, projectID)
		if job != nil && err == nil {
			rn.run(ctx, job, lease)
		}
		return err
	})
}

// take starts the project's next job if it has a free slot. Without one the job is nil.
func (rn *Runner) take(ctx context.Context, projectID string) (job *change.Job, lease store.Lease, err error) {
	err = rn.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.LockProject(ctx, projectID); err != nil {
			return err
		}
		for {
			id, err := tx.NextQueued(ctx, projectID)
			if err != nil || id == "" {
				return err
			}
			job, err = tx.UpdateJob(ctx, id, func(j *change.Job) error {
				if j.State != change.Queued {
					return errStopped
				}
				j.Start()
				lease = tx.TakeLease(j)
				return nil
			})
			if !errors.Is(err, errStopped) {
				return err
			}
		}
	})
	return job, lease, err
}

var (
	errStopped  = errors.New("the job was stopped")
	errHandBack = errors.New("the job goes back to the queue")
)

func (rn *Runner) run(ctx context.Context, job *change.Job, lease store.Lease) {
	held, release := lease.Keep(ctx)
	defer release()
	r := &run{Runner: rn, job: job, lease: lease, log: rn.Log.With("job", job.ID)}
	r.meter = &spend.Meter{Models: rn.Models, Log: rn.Log, Effort: job.Effort, Spender: store.Spender{
		Job: job.ID, ProjectID: job.ProjectID, Project: job.Project, UserID: job.Turn().By.ID, Email: job.Turn().By.Email,
	}}
	defer r.close()

	stoppable, unwatch := rn.untilStopped(held, job.ID)
	defer unwatch()
	stoppable, end := rn.Memory.Open(stoppable)
	defer end()
	r.claim = memory.Of(stoppable)
	err := r.workPolitely(stoppable, r.claim.Into(held))
	if _, refused := fault.As(err); err != nil && (held.Err() != nil || stoppable.Err() != nil && !refused) {
		err = context.Cause(stoppable)
		if ctx.Err() != nil {
			err = errHandBack // the server is shutting down
		}
	}
	if err := r.end(context.WithoutCancel(ctx), err); err != nil {
		r.abandon(context.WithoutCancel(ctx), err)
		return
	}
	if r.job.Turn().Work == change.Needless {
		// Its campaign shows the repository as skipped, and a thousand such jobs would bury the others.
		if err := rn.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.DeleteJob(ctx, job.ID) }); err != nil {
			r.log.Warn("job_not_removed", "error", err)
		}
	}
}

// untilStopped returns a context that ends when somebody stops or deletes the job, on any replica.
func (rn *Runner) untilStopped(ctx context.Context, id string) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	changed, unwatch := rn.DB.Watch(id)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			if job, err := rn.DB.Job(ctx, id); fault.Is(err, fault.NotFound) || err == nil && job.StopRequested {
				cancel(errStopped)
			}
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, func() {
		cancel(nil)
		unwatch()
		<-done
	}
}
