package store

import (
	"context"
	"errors"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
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

// BusyJobs lists the ids of all queued and running jobs.
func (q Queries) BusyJobs(ctx context.Context) ([]string, error) {
	return all(ctx, q, column[string], `SELECT id FROM jobs WHERE state IN ('queued', 'running') ORDER BY id`)
}

// LapsedJobs lists the ids of running jobs whose lease has run out.
func (q Queries) LapsedJobs(ctx context.Context, now time.Time) ([]string, error) {
	return all(ctx, q, column[string], `SELECT id FROM jobs WHERE state = 'running' AND lease_until <= $1`, now)
}
