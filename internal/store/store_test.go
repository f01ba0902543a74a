package store_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/store"
	"flightroom/internal/testkit/storetest"
)

func TestWrongKeyIsRefusedAndSpoilsNothing(t *testing.T) {
	onBoth(t, func(f *fixture) {
		wrong := f.options
		wrong.Vault = storetest.SQLite(f).Vault
		if _, err := store.Open(f.ctx, wrong); !errors.Is(err, store.ErrWrongKey) {
			f.Errorf("got %v", err)
		}
		f.equal(f.ann)(storetest.Open(f, f.options).User(f.ctx, f.ann.ID))
	})
}

func TestNewerSchemaIsRefused(t *testing.T) {
	onBoth(t, func(f *fixture) {
		_, err := f.raw().Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
		f.must(err)
		if _, err := store.Open(f.ctx, f.options); err == nil || !strings.Contains(err.Error(), "a newer Flightroom") {
			f.Errorf("got %v", err)
		}
	})
}

// With SQLite this is a command run beside a server that has only just been started.
func TestOpeningTogetherMigratesOnce(t *testing.T) {
	t.Parallel()
	storetest.EachOptions(t, func(t *testing.T, options store.Options) {
		var group errgroup.Group
		for range 6 {
			group.Go(func() error {
				db, err := store.Open(t.Context(), options)
				if err != nil {
					return err
				}
				return db.Close()
			})
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
		f := newFixture(t, options)
		f.equal(0)(f.rows("(SELECT 1 FROM goose_db_version GROUP BY version_id HAVING count(*) > 1) twice"))
		f.job("The queue's tables are there too")
	})
}

func TestBadAddressDoesNotQuoteItsPassword(t *testing.T) {
	options := storetest.SQLite(t)
	options.URL = "postgres://ann:hunter2@127.0.0.1:port/name"
	if _, err := store.Open(t.Context(), options); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestSQLiteFilesArePrivate(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(f.options.File + suffix); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", suffix, info, err)
		}
	}
}

func TestSecretsAreEncryptedForTheirOwnRow(t *testing.T) {
	onBoth(t, func(f *fixture) {
		c := org.Connection{ID: "c1", Name: "one", Token: "plain-token", AppKey: "plain-app", SigningKey: "plain-signing"}
		f.write(func(tx *store.Tx) error {
			return errors.Join(tx.SaveConnection(f.ctx, &c), tx.SaveConnection(f.ctx, &org.Connection{ID: "c2", Name: "two"}),
				tx.SaveAI(f.ctx, &org.AI{ID: "a", Name: "ai", Key: "plain-key"}))
		})
		raw, stored := f.raw(), make([][]byte, 4)
		f.must(raw.QueryRow(`SELECT token, app_key, signing_key, api_key FROM connections, ais WHERE connections.id = 'c1'`).
			Scan(&stored[0], &stored[1], &stored[2], &stored[3]))
		if all := bytes.Join(stored, nil); bytes.Contains(all, []byte("plain")) {
			f.Errorf("stored as %q", all)
		}
		f.equal(c)(f.db.Connection(f.ctx, c.ID))

		_, err := raw.Exec(`UPDATE connections SET token = $1 WHERE id = 'c2'`, stored[0])
		f.must(err)
		if _, err := f.db.Connection(f.ctx, "c2"); err == nil {
			f.Error("a token copied to another connection was decrypted")
		}
	})
}

func TestFailedWriteLeavesNothingAndTellsNobody(t *testing.T) {
	onBoth(t, func(f *fixture) {
		j, failure := f.newJob("never"), errors.New("no")
		changed, stop := f.db.Watch(j.ID)
		defer stop()
		err := f.try(func(tx *store.Tx) error {
			tx.AfterCommit(func() { f.Error("told of a commit") })
			f.must(tx.CreateJob(f.ctx, j))
			return failure
		})
		if !errors.Is(err, failure) || len(changed) > 0 {
			f.Errorf("got %v, and %d wake-ups", err, len(changed))
		}
		f.missing(f.db.Job(f.ctx, j.ID))
		f.equal(0)(f.rows("river_job"))
	})
}

func TestBegunWriteOutlivesItsCaller(t *testing.T) {
	onBoth(t, func(f *fixture) {
		caller, hangUp := context.WithCancel(f.ctx)
		f.must(f.db.Write(caller, func(ctx context.Context, tx *store.Tx) error {
			hangUp()
			return tx.SetPaused(ctx, true)
		}))
		f.equal(true)(f.db.Paused(f.ctx))
	})
}

func TestTextWithNULAndBadUTF8(t *testing.T) {
	onBoth(t, func(f *fixture) {
		const odd, stored = "a\x00b\xffc", "a\uFFFDb\uFFFDc"
		j := f.job(odd)
		f.write(func(tx *store.Tx) error {
			return errors.Join(tx.AddEvents(f.ctx, j.ID, change.Event{Kind: change.EventNote, Text: odd}),
				tx.Audit(f.ctx, org.AuditEntry{Detail: odd}), tx.SaveCheckpoint(f.ctx, j.ID, []byte(odd)))
		})
		events, err := f.db.Events(f.ctx, j.ID, 1, 1)
		f.equal(stored)(events[0].Text, err)
		entries, _, err := f.db.AuditLog(f.ctx, store.AuditFilter{Words: odd}, store.Page{})
		f.equal(1)(len(entries), err)
		f.equal([]string{j.ID})(f.find(store.JobFilter{Words: odd}))
		f.equal([]byte(odd))(f.db.Checkpoint(f.ctx, j.ID))
		f.missing(f.db.Job(f.ctx, odd))
		f.missing(f.db.ProjectByName(f.ctx, odd))
	})
}

// replica opens a second handle that hears of the first one's commits. SQLite has only the one.
func (f *fixture) replica() *store.DB {
	if f.options.URL == "" {
		return f.db
	}
	db := storetest.Open(f, f.options)
	listening, stop := db.Watch("anything")
	defer stop()
	f.background(func(ctx context.Context) { db.Listen(ctx) })
	await(f, listening)
	return db
}

func (f *fixture) background(task func(context.Context)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		task(f.ctx)
	}()
	f.Cleanup(func() { <-done })
}

func await[T any](f *fixture, event <-chan T) (value T) {
	f.Helper()
	select {
	case value = <-event:
	case <-time.After(time.Minute):
		f.Fatal("nothing came")
	}
	return value
}

func TestCommitWakesOnlyThatJobsWatchersOnAnyReplica(t *testing.T) {
	onBoth(t, func(f *fixture) {
		j, bystander := f.job("watched"), f.job("other")
		other := f.replica()
		changed, stop := other.Watch(j.ID)
		defer stop()
		untouched, stopUntouched := other.Watch(bystander.ID)
		defer stopUntouched()
		f.update(j, func(j *change.Job) { j.Title = "new" })
		await(f, changed)
		seen, err := other.Job(f.ctx, j.ID)
		f.equal("new")(seen.Title, err)
		f.equal(0)(len(untouched), nil)
	})
}

func TestListenerThatReconnectsWakesEverybody(t *testing.T) {
	t.Parallel()
	options := storetest.SQLite(t)
	options.URL = storetest.PostgresURL(t)
	f := newFixture(t, options)
	changed, stop := f.replica().Watch("a job that may have changed meanwhile")
	defer stop()
	_, err := f.raw().Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'`)
	f.must(err)
	await(f, changed)
}

func TestQueuedJobReachesAWorkerOnAnyReplica(t *testing.T) {
	onBoth(t, func(f *fixture) {
		other, started := f.replica(), make(chan string, 10)
		f.background(func(ctx context.Context) {
			if err := other.Work(ctx, func(projectID string) error {
				started <- projectID
				return nil
			}); err != nil {
				f.Error(err)
			}
		})
		j := f.job("first")
		f.equal(f.shop.ID)(await(f, started), nil)
		f.job("second")
		await(f, started)

		// A slot that comes free is offered to the job that still waits.
		f.update(j, func(j *change.Job) { j.State = change.Running })
		f.update(j, func(j *change.Job) { j.State = change.NoChanges })
		await(f, started)
	})
}
