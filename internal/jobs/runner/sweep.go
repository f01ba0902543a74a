package runner

import (
	"context"
	"errors"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// Recover requeues the jobs whose worker died, and wakes queues whose dispatch
// was lost with one. Every replica may call it, every few seconds.
func (rn *Runner) Recover(ctx context.Context, now time.Time) error {
	lapsed, err := rn.DB.LapsedJobs(ctx, now)
	for _, id := range lapsed {
		_, failed := rn.DB.UpdateJob(ctx, id, func(_ context.Context, _ *store.Tx, j *change.Job) error {
			reclaim(j, now)
			return nil
		})
		err = errors.Join(err, failed)
	}
	stalled, stalledErr := rn.DB.StalledProjects(ctx, now.Add(-3*time.Second))
	for _, projectID := range stalled {
		err = errors.Join(err, rn.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.Dispatch(ctx, projectID) }))
	}
	return errors.Join(err, stalledErr)
}

func reclaim(j *change.Job, now time.Time) {
	if j.State != change.Running || j.Leased(now) {
		return
	}
	store.EndLease(j)
	if j.StopRequested {
		j.Stop(j.Error)
		return
	}
	j.Restart(fault.New(fault.Internal,
		"The job lost its worker %d times without getting further. Check the server's memory and log; a follow-up goes on from the draft.", limits.Restarts))
}

// Expire removes the proposals that nobody has answered. Their branches, usage and audit entries stay.
func (rn *Runner) Expire(ctx context.Context, now time.Time) error {
	for more := true; more; {
		if err := rn.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
			removed, err := tx.ExpireJobs(ctx, now)
			if err != nil {
				return err
			}
			more = len(removed) > 0
			entries := make([]org.AuditEntry, len(removed))
			for i, j := range removed {
				entries[i] = org.Operator().Did("job.expire", j.Project, j.ID, j.Title)
			}
			return tx.Audit(ctx, entries...)
		}); err != nil {
			return err
		}
	}
	return nil
}
