package store_test

import (
	"sync"
	"testing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/store"
	"flightroom/internal/testkit/storetest"
)

func (f *fixture) savePolicy(tx *store.Tx, level policy.Level, owner string, p policy.Policy) error {
	stored, err := tx.LevelPolicy(f.ctx, level, owner)
	f.must(err)
	stored.Policy = p
	return tx.SavePolicy(f.ctx, level, owner, &stored)
}

func TestASaveNamesTheVersionThatItReplaces(t *testing.T) {
	onBoth(t, func(f *fixture) {
		earlier := f.ann
		f.ann.Disabled = true
		f.write(func(tx *store.Tx) error { return tx.SaveUser(f.ctx, &f.ann) })
		f.refused(fault.Stale, f.try(func(tx *store.Tx) error { return tx.SaveUser(f.ctx, &earlier) }))
		f.equal(f.ann)(f.db.User(f.ctx, f.ann.ID))

		f.write(func(tx *store.Tx) error { return tx.DeleteUser(f.ctx, f.ann.ID) })
		f.refused(fault.Stale, f.try(func(tx *store.Tx) error { return tx.SaveUser(f.ctx, &f.ann) }))
		f.missing(f.db.User(f.ctx, f.ann.ID))

		// Two who both found no policy cannot both be the first.
		f.write(func(tx *store.Tx) error { return tx.SavePolicy(f.ctx, policy.Organization, "", &store.LevelPolicy{}) })
		f.refused(fault.Stale, f.try(func(tx *store.Tx) error { return tx.SavePolicy(f.ctx, policy.Organization, "", &store.LevelPolicy{}) }))
	})
}

func TestRevisionsSideBySideLoseNothing(t *testing.T) {
	onBoth(t, func(f *fixture) {
		const writers = 12
		var group sync.WaitGroup
		for range writers {
			group.Go(func() {
				_, err := store.Revise(func() (org.Project, error) {
					p, err := f.db.Project(f.ctx, f.shop.ID)
					if err != nil {
						return p, err
					}
					p.Notes += "x"
					return p, f.try(func(tx *store.Tx) error { return tx.SaveProject(f.ctx, &p) })
				})
				if err != nil {
					f.Error(err)
				}
			})
		}
		group.Wait()
		p, err := f.db.Project(f.ctx, f.shop.ID)
		f.equal(writers)(len(p.Notes), err)
	})
}

func TestExistsCreatesNothing(t *testing.T) {
	t.Parallel()
	storetest.EachOptions(t, func(t *testing.T, options store.Options) {
		for _, want := range []bool{false, false, true} {
			if want {
				storetest.Open(t, options)
			}
			if got, err := store.Exists(t.Context(), options); got != want || err != nil {
				t.Fatalf("got %t, %v, want %t", got, err, want)
			}
		}
	})
}
