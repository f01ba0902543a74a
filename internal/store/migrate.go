package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var migrations embed.FS

// conversions rewrite stored JSON, which SQL cannot do alike on both databases. Each runs before the SQL of its version.
var conversions = map[int]func(context.Context, *Tx) error{4: convertFormat1, 17: countEarlierJobs}

// backfills fill in what the SQL of their version has added.
var backfills = map[int]func(context.Context, *Tx) error{14: reindex}

// migrationLock is the PostgreSQL advisory lock under which replicas migrate in turn.
const migrationLock = 0x466c69676874

func (db *DB) migrate(ctx context.Context) error {
	if db.postgres != nil {
		holder, err := db.patient(ctx)
		if err != nil {
			return err
		}
		defer holder.Rollback() //nolint:errcheck // It only holds the lock.
		if _, err := holder.ExecContext(ctx, "SELECT pg_advisory_xact_lock($1)", migrationLock); err != nil {
			return err
		}
	}
	pending, err := db.pendingMigrations(ctx)
	if err != nil {
		return err
	}
	queue, err := rivermigrate.New(db.queueDriver(), &rivermigrate.Config{Logger: db.queueLog()})
	if err != nil {
		return err
	}
	if _, err := queue.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	return db.runMigrations(ctx, pending)
}

// patient begins a transaction that may last as long as migrations take.
func (db *DB) patient(ctx context.Context) (*sql.Tx, error) {
	tx, err := db.writers.BeginTx(ctx, nil)
	if err != nil || db.postgres == nil {
		return tx, err
	}
	if _, err := tx.ExecContext(ctx, "SET LOCAL idle_in_transaction_session_timeout = '1h'"); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}

type migration struct {
	version int
	file    string
}

// pendingMigrations lists the migrations that the database lacks, and refuses one that has more than we know.
func (db *DB) pendingMigrations(ctx context.Context) (pending []migration, err error) {
	q := Queries{sql: db.writers}
	// Every release looks for its version in a table of this name.
	if err := q.exec(ctx, `CREATE TABLE IF NOT EXISTS goose_db_version (id INTEGER, version_id BIGINT NOT NULL, is_applied BOOLEAN NOT NULL)`); err != nil {
		return nil, err
	}
	applied, err := all(ctx, q, column[int], `SELECT version_id FROM goose_db_version WHERE version_id > 0`)
	if err != nil {
		return nil, err
	}
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	known := 0
	for _, file := range files {
		number, _, _ := strings.Cut(path.Base(file), "_")
		if known, err = strconv.Atoi(number); err != nil {
			return nil, err
		}
		if !slices.Contains(applied, known) {
			pending = append(pending, migration{known, file})
		}
	}
	if stored := slices.Max(append(applied, 0)); stored > known {
		return nil, fmt.Errorf("a newer Flightroom wrote it (schema %d, and this one knows %d); run that version or restore a backup", stored, known)
	}
	return pending, nil
}

// runMigrations takes one transaction for them all, so that after a failure the earlier release still opens the data.
func (db *DB) runMigrations(ctx context.Context, pending []migration) error {
	if len(pending) == 0 {
		return nil
	}
	begun, err := db.patient(ctx)
	if err != nil {
		return err
	}
	defer begun.Rollback() //nolint:errcheck // Nothing to undo after a commit.
	tx := &Tx{Queries: Queries{sql: begun, vault: db.vault}, db: db, tx: begun}
	for _, m := range pending {
		if err := m.run(ctx, tx); err != nil {
			return fmt.Errorf("%s failed, and nothing was changed: %w", path.Base(m.file), err)
		}
	}
	return begun.Commit()
}

func (m migration) run(ctx context.Context, tx *Tx) error {
	if convert := conversions[m.version]; convert != nil {
		if err := convert(ctx, tx); err != nil {
			return err
		}
	}
	statements, err := migrations.ReadFile(m.file)
	if err != nil {
		return err
	}
	if _, err := tx.tx.ExecContext(ctx, string(statements)); err != nil {
		return err
	}
	if backfill := backfills[m.version]; backfill != nil {
		if err := backfill(ctx, tx); err != nil {
			return err
		}
	}
	return tx.exec(ctx, `INSERT INTO goose_db_version (version_id, is_applied) VALUES ($1, TRUE)`, m.version)
}
