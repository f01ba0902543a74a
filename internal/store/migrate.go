package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrationLock is the PostgreSQL advisory lock under which replicas migrate in turn.
const migrationLock = 0x466c69676874

// lockBeside has processes open a SQLite file in turn. Migrating takes several
// transactions, so the lock is one on an empty database beside it.
func lockBeside(ctx context.Context, file string) (release func(), err error) {
	lock, err := sql.Open("sqlite", sqliteName(file+"-lock")+"&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	held, err := lock.BeginTx(ctx, nil)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _, _ = held.Rollback(), lock.Close() }, nil
}

func (db *DB) migrate(ctx context.Context) error {
	dialect := goose.DialectSQLite3
	if db.postgres != nil {
		dialect = goose.DialectPostgres
		holder, err := db.writers.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer holder.Rollback() //nolint:errcheck // It only holds the lock.
		// The holder is idle for as long as the migrations take.
		if _, err := holder.ExecContext(ctx, "SET LOCAL idle_in_transaction_session_timeout = '1h'"); err != nil {
			return err
		}
		if _, err := holder.ExecContext(ctx, "SELECT pg_advisory_xact_lock($1)", migrationLock); err != nil {
			return err
		}
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	schema, err := goose.NewProvider(dialect, db.writers, files)
	if err != nil {
		return err
	}
	stored, known, err := schema.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("a newer Flightroom wrote it (schema %d, and this one knows %d); run that version or restore a backup", stored, known)
	}
	if _, err := schema.Up(ctx); err != nil {
		return err
	}
	queue, err := rivermigrate.New(db.queueDriver(), &rivermigrate.Config{Logger: db.queueLog()})
	if err != nil {
		return err
	}
	_, err = queue.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

// ErrWrongKey reports a secret key other than the one that the database was written with.
var ErrWrongKey = errors.New("the secret key is not the one that this database was written with; " +
	"set FLIGHTROOM_SECRET_KEY to the original key, or put the original secret.key back in the data folder")

const keyCheck = "key_check"

func (db *DB) checkKey(ctx context.Context) error {
	return db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := tx.exec(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING`, keyCheck, db.vault.Seal("", keyCheck)); err != nil {
			return err
		}
		sealed, err := tx.setting(ctx, keyCheck)
		if err != nil {
			return err
		}
		if _, err := db.vault.Open(sealed, keyCheck); err != nil {
			return ErrWrongKey
		}
		return nil
	})
}
