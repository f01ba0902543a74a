package store_test

import (
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/store"
	"flightroom/internal/testkit/storetest"
)

func TestACopyHasEverythingOrNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, storetest.SQLite(t))
	target := &fixture{TB: t, ctx: f.ctx, options: f.options}
	target.options.URL = storetest.PostgresURL(t)
	read := f.storeCredentials()
	job := f.update(f.job("Zoë's \x00 request"), func(j *change.Job) {
		j.Targets[0].Draft = change.NewDraft(change.Files{{Path: "a.bin", New: change.NewVersion(change.Regular, []byte("\x00\xff"))}})
		j.LookSoon()
	})
	f.write(func(tx *store.Tx) error { return tx.SaveCheckpoint(f.ctx, job.ID, []byte{}) })
	exec := func(on *fixture, statement string) {
		_, err := on.raw().Exec(statement)
		f.must(err)
	}
	refused := func(reason string) {
		t.Helper()
		if _, err := f.db.CopyTo(f.ctx, target.options.URL); err == nil || !strings.Contains(err.Error(), reason) {
			t.Fatalf("got %v, want %q", err, reason)
		}
	}

	exec(target, `CREATE TABLE theirs (id TEXT)`)
	refused("not empty")
	exec(target, `DROP TABLE theirs`)

	// The target may have been started with another key, and here it also spoils a row.
	storetest.Open(t, target.withNewKey())
	exec(target, `CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.host = ''spoilt''; RETURN NEW; END';
		CREATE TRIGGER spoil BEFORE INSERT ON webhooks FOR EACH ROW EXECUTE FUNCTION spoil()`)
	refused("table webhooks: the copy differs")
	f.equal(0)(target.rows("users"))
	exec(target, `DROP TRIGGER spoil ON webhooks`)

	copied, err := f.db.CopyTo(f.ctx, target.options.URL)
	f.equal(1)(copied.Tasks, err)
	db := storetest.Open(t, target.options)
	f.equal(storedCredentials)(read(db))
	original, err := f.db.JobWithContents(f.ctx, job.ID)
	f.must(err)
	f.equal(original)(db.JobWithContents(f.ctx, job.ID))
	f.equal(1)(target.rows("river_job WHERE kind = 'look' AND args->>'job' = '" + job.ID + "'"))
	refused("not empty")
}
