package store_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

func (f *fixture) lease(j *change.Job) (lease store.Lease) {
	f.Helper()
	f.write(func(tx *store.Tx) error {
		_, err := tx.UpdateJob(f.ctx, j.ID, func(j *change.Job) error {
			j.State, lease = change.Running, tx.TakeLease(j)
			return nil
		})
		return err
	})
	return lease
}

func TestLeaseFencesOffItsEarlierHolders(t *testing.T) {
	onBoth(t, func(f *fixture) {
		j := f.job("fenced")
		holds := func(l store.Lease) (bool, error) {
			ran := false
			_, err := l.Update(f.ctx, func(context.Context, *store.Tx, *change.Job) error {
				ran = true
				return nil
			})
			if !ran && errors.Is(err, store.ErrLeaseLost) {
				return false, nil
			}
			return true, err
		}
		first := f.lease(j)
		f.equal(true)(holds(first))
		second := f.lease(j)
		f.equal(false)(holds(first))
		f.equal(true)(holds(second))
		f.update(j, store.EndLease)
		f.equal(false)(holds(second))
		third := f.lease(j)
		f.write(func(tx *store.Tx) error { return tx.DeleteProject(f.ctx, f.shop.ID) })
		f.equal(false)(holds(third))
	})
}

func TestKeptLeaseIsRenewedAndATakenOneEndsItsContext(t *testing.T) {
	onBoth(t, func(f *fixture) {
		ours, theirs := f.job("kept"), f.job("taken")
		kept, release := f.lease(ours).Keep(f.ctx)
		unrenewed := store.Now().Add(limits.Lease)
		taken, releaseTaken := f.lease(theirs).Keep(f.ctx)
		defer releaseTaken()
		f.update(theirs, func(j *change.Job) {
			store.EndLease(j)
			j.State = change.Queued
		})
		await(f, taken.Done())
		if cause := context.Cause(taken); !errors.Is(cause, store.ErrLeaseLost) {
			f.Errorf("the taken lease ended with %v", cause)
		}
		// A renewal wakes nobody.
		for lapsed := []string{ours.ID}; len(lapsed) > 0; time.Sleep(10 * time.Millisecond) {
			var err error
			lapsed, err = f.db.LapsedJobs(f.ctx, unrenewed)
			f.must(errors.Join(err, context.Cause(kept)))
		}
		release()
		f.equal([]string{ours.ID})(f.db.LapsedJobs(f.ctx, store.Now().Add(limits.Lease)))
	})
}

func TestProjectLockMakesCountingSafe(t *testing.T) {
	onBoth(t, func(f *fixture) {
		var group errgroup.Group
		for range 12 {
			group.Go(func() error {
				return f.try(func(tx *store.Tx) error {
					if err := tx.LockProject(f.ctx, f.shop.ID); err != nil {
						return err
					}
					if n, err := tx.Load(f.ctx, f.shop.ID, change.Queued); err != nil || n.Own >= 3 {
						return err
					}
					return tx.CreateJob(f.ctx, f.newJob("one of three"))
				})
			})
		}
		f.must(group.Wait())
		f.equal(store.Load{Own: 3})(f.db.Load(f.ctx, f.shop.ID, change.Queued))
	})
}

func TestQueueIsInOrderAndStallsOnlyWithAFreeSlot(t *testing.T) {
	onBoth(t, func(f *fixture) {
		f.equal("")(f.db.NextQueued(f.ctx, f.shop.ID))
		again, first := f.job("follows up later", change.Stopped), f.job("first")
		f.update(first, func(j *change.Job) { j.State = change.Running })
		again = f.update(again, func(j *change.Job) { j.State, j.Turns = change.Queued, append(j.Turns, change.Turn{At: store.Now()}) })
		f.update(first, func(j *change.Job) { j.State = change.Queued })
		f.equal(first.ID)(f.db.NextQueued(f.ctx, f.shop.ID))
		f.equal([]store.Backlog{{State: change.Queued, Jobs: 2, Since: again.ActiveAt}})(f.db.Backlogs(f.ctx))

		f.equal([]string{})(f.db.StalledProjects(f.ctx, again.ActiveAt))
		for range limits.RunningPerProject {
			f.equal([]string{f.shop.ID})(f.db.StalledProjects(f.ctx, store.Now()))
			f.job("takes a slot", change.Running)
		}
		f.equal([]string{})(f.db.StalledProjects(f.ctx, store.Now()))
		busy, err := f.db.BusyJobs(f.ctx)
		f.equal(2+limits.RunningPerProject)(len(busy), err)
	})
}
