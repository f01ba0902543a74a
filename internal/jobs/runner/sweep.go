package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/store"
)

// Recover requeues the jobs whose worker died, and wakes queues whose dispatch
// was lost with one. Every replica may call it, every few seconds.
func (rn *Runner) Recover(ctx context.Context, now time.Time) error {
	lapsed, err := rn.DB.LapsedJobs(ctx, now)
	for _, id := range lapsed {
		err = errors.Join(err, rn.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
			_, err := tx.UpdateJob(ctx, id, func(j *change.Job) error {
				reclaim(j, now)
				return nil
			})
			return err
		}))
	}
	stalled, stalledErr := rn.DB.StalledProjects(ctx, now.Add(-3*time.Second))
	for _, projectID := range stalled {
		err = errors.Join(err, rn.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.Dispatch(ctx, projectID) }))
	}
	return errors.Join(err, stalledErr)
}

func reclaim(j *change.Job, now time.Time) {
	if j.State != change.Running || j.Held(now) {
		return
	}
	store.EndLease(j)
	if j.StopRequested && !slices.ContainsFunc(j.Targets, change.Target.Unsure) {
		j.End(change.Stopped, j.Error)
		return
	}
	giveAnotherTry(j, fault.New(fault.Internal,
		"The job lost its worker %d times without getting further. Check the server's memory and log; a follow-up goes on from the draft.", limits.LostLeases))
}

// Expire removes the proposals that nobody has answered. Their branches, usage and audit entries stay.
func (rn *Runner) Expire(ctx context.Context, now time.Time) error {
	for more := true; more; {
		if err := rn.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
			removed, err := tx.ExpireJobs(ctx, now)
			if more = len(removed) > 0; err != nil {
				return err
			}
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
