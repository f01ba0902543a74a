package store

import (
	"context"
	"errors"
	"time"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/limits"
)

// ErrLeaseLost reports that the job is gone, or somebody else's by now.
var ErrLeaseLost = errors.New("the job's lease was lost")

// Lease is the sole right to work on a job. It lapses unless renewed.
type Lease struct {
	db      *DB
	jobID   string
	attempt int
}

// TakeLease starts a new lease on a job that is being updated, which fences off any earlier one.
func (tx *Tx) TakeLease(j *change.Job) Lease {
	j.Attempt++
	j.LeaseUntil = Now().Add(limits.Lease)
	return Lease{tx.db, j.ID, j.Attempt}
}

// EndLease ends any lease on a job that is being updated.
func EndLease(j *change.Job) {
	j.Attempt++
	j.LeaseUntil = time.Time{}
}

// Update is UpdateJob in a transaction of its own, if the lease still holds.
func (l Lease) Update(ctx context.Context, edit JobEdit) (job *change.Job, err error) {
	err = l.db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		found := false
		job, err = tx.UpdateJob(ctx, l.jobID, func(j *change.Job) error {
			found = true
			if j.Attempt != l.attempt {
				return ErrLeaseLost
			}
			return edit(ctx, tx, j)
		})
		if !found && fault.Is(err, fault.NotFound) {
			return ErrLeaseLost
		}
		return err
	})
	return job, err
}

// Keep renews the lease until release is called. The returned context ends with
// ErrLeaseLost no later than the lease does, even if the database is out of reach.
func (l Lease) Keep(ctx context.Context) (held context.Context, release func()) {
	held, cancel := context.WithCancelCause(ctx)
	lapse := time.AfterFunc(limits.Lease-time.Second, func() { cancel(ErrLeaseLost) })
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-held.Done():
				return
			case <-time.After(limits.Lease / 5):
			}
			until := Now().Add(limits.Lease)
			switch err := l.renew(held, until); {
			case err == nil:
				lapse.Reset(time.Until(until) - time.Second)
			case errors.Is(err, ErrLeaseLost):
				cancel(err)
			}
		}
	}()
	return held, func() {
		lapse.Stop()
		cancel(nil)
		<-done
	}
}

func (l Lease) renew(ctx context.Context, until time.Time) error {
	return l.db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		ours, err := tx.changed(ctx, `UPDATE jobs SET lease_until = $1 WHERE id = $2 AND attempt = $3`, until, l.jobID, l.attempt)
		if err == nil && !ours {
			return ErrLeaseLost
		}
		return err
	})
}

// CountJobs counts a project's jobs in one state.
func (q Queries) CountJobs(ctx context.Context, projectID string, state change.State) (int, error) {
	return value[int](ctx, q, `SELECT count(*) FROM jobs WHERE state = $1 AND project_id = $2`, state, projectID)
}

// NextQueued returns the id of the project's queued job whose latest request is
// the oldest, or "". So a run that was interrupted keeps its place.
func (q Queries) NextQueued(ctx context.Context, projectID string) (string, error) {
	return value[string](ctx, q, `SELECT id FROM jobs WHERE state = 'queued' AND project_id = $1 ORDER BY asked_at, id LIMIT 1`, projectID)
}

// BusyJobs lists the ids of all queued and running jobs.
func (q Queries) BusyJobs(ctx context.Context) ([]string, error) {
	return all(ctx, q, column[string], `SELECT id FROM jobs WHERE state IN ('queued', 'running') ORDER BY id`)
}

// LapsedJobs lists the ids of running jobs whose lease has run out.
func (q Queries) LapsedJobs(ctx context.Context, now time.Time) ([]string, error) {
	return all(ctx, q, column[string], `SELECT id FROM jobs WHERE state = 'running' AND lease_until <= $1`, now)
}

// StalledProjects lists the projects with a free slot and a job queued since before the given time.
func (q Queries) StalledProjects(ctx context.Context, since time.Time) ([]string, error) {
	return all(ctx, q, column[string], `
		SELECT DISTINCT project_id FROM jobs queued WHERE state = 'queued' AND active_at < $1
		AND (SELECT count(*) FROM jobs WHERE state = 'running' AND project_id = queued.project_id) < $2`, since, limits.RunningPerProject)
}
