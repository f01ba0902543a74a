package store_test

import (
	"context"
	"database/sql"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/store"
	"flightroom/internal/testkit/storetest"
)

// fixture is a database with one user and one project.
type fixture struct {
	testing.TB
	db      *store.DB
	ctx     context.Context
	options store.Options
	ann     org.User
	shop    org.Project
}

func newFixture(tb testing.TB, options store.Options) *fixture {
	tb.Helper()
	f := &fixture{TB: tb, db: storetest.Open(tb, options), ctx: tb.Context(), options: options}
	f.ann, f.shop = f.user("ann@example.test"), f.project("Shop")
	return f
}

// onBoth runs a test on each database.
func onBoth(t *testing.T, test func(*fixture)) {
	t.Helper()
	t.Parallel()
	storetest.EachOptions(t, func(t *testing.T, options store.Options) { test(newFixture(t, options)) })
}

func (f *fixture) try(edit func(*store.Tx) error) error {
	return f.db.Write(f.ctx, func(_ context.Context, tx *store.Tx) error { return edit(tx) })
}

func (f *fixture) write(edit func(*store.Tx) error) {
	f.Helper()
	f.must(f.try(edit))
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// equal compares a value with the result of a read.
func (f *fixture) equal(want any) func(got any, err error) {
	return func(got any, err error) {
		f.Helper()
		f.must(err)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			f.Errorf("-want +got:\n%s", diff)
		}
	}
}

func (f *fixture) missing(_ any, err error) {
	f.Helper()
	f.refused(fault.NotFound, err)
}

func (f *fixture) refused(code fault.Code, err error) {
	f.Helper()
	if !fault.Is(err, code) {
		f.Errorf("got %v, want %s", err, code)
	}
}

func (f *fixture) user(email string) org.User {
	f.Helper()
	u := org.User{ID: org.NewID(), Email: email, Name: "Zoë 李", Role: org.Owner, CreatedAt: store.Now()}
	f.write(func(tx *store.Tx) error { return tx.SaveUser(f.ctx, &u) })
	return u
}

func (f *fixture) project(name string) org.Project {
	f.Helper()
	p := org.Project{ID: org.NewID(), Name: name, AllAIs: true, CreatedAt: store.Now()}
	f.write(func(tx *store.Tx) error { return tx.SaveProject(f.ctx, &p) })
	return p
}

func (f *fixture) newJob(request string) *change.Job {
	return &change.Job{
		ID: org.NewID(), State: change.Queued, ProjectID: f.shop.ID, Project: f.shop.Name, Targets: []change.Target{{Repository: "app"}},
		Turns: []change.Turn{{Kind: change.Ask, By: change.Person{ID: f.ann.ID}, At: store.Now(), Request: request}},
	}
}

// job stores a job, and takes it through the states.
func (f *fixture) job(request string, states ...change.State) *change.Job {
	f.Helper()
	j := f.newJob(request)
	f.write(func(tx *store.Tx) error { return tx.CreateJob(f.ctx, j) })
	for _, state := range states {
		j = f.update(j, func(j *change.Job) { j.State = state })
	}
	return j
}

func (f *fixture) tryUpdate(j *change.Job, edit func(*change.Job)) (updated *change.Job, err error) {
	err = f.try(func(tx *store.Tx) error {
		updated, err = tx.UpdateJob(f.ctx, j.ID, func(j *change.Job) error {
			edit(j)
			return nil
		})
		return err
	})
	return updated, err
}

func (f *fixture) update(j *change.Job, edit func(*change.Job)) *change.Job {
	f.Helper()
	j, err := f.tryUpdate(j, edit)
	f.must(err)
	return j
}

// raw opens the same database behind the store's back.
func (f *fixture) raw() *sql.DB {
	f.Helper()
	driver, name := "sqlite", f.options.File
	if f.options.URL != "" {
		driver, name = "pgx", f.options.URL
	}
	db, err := sql.Open(driver, name)
	f.must(err)
	f.Cleanup(func() { _ = db.Close() })
	return db
}

func (f *fixture) rows(table string) (n int, err error) {
	err = f.raw().QueryRowContext(f.ctx, "SELECT count(*) FROM "+table).Scan(&n)
	return n, err
}

// drain reads every page of a list.
func drain[T any](size int, list func(store.Page) ([]T, string, error)) (all []T, err error) {
	for page := (store.Page{Limit: size}); ; {
		items, next, err := list(page)
		if err != nil {
			return nil, err
		}
		if len(items) > size || next != "" && len(items) < size {
			return nil, fmt.Errorf("a page of %d has %d items, and the cursor %q", size, len(items), next)
		}
		if all, page.Cursor = append(all, items...), next; next == "" {
			return all, nil
		}
	}
}
