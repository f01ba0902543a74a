package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"flightroom/internal/limits"
)

// ErrEmpty reports a SQLite file that exists and holds no data of ours. Taking it for a new
// installation would hide a failed restore, and let whoever sees the first link become the Owner.
var ErrEmpty = errors.New("the database file is empty, as after a backup or a restore that failed")

func sqliteName(file string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(file)}).EscapedPath() + "?_pragma=busy_timeout(15000)"
}

// connectSQLite opens one writer, so that writes queue in Go and never meet
// SQLITE_BUSY from each other, and readers that never wait for it.
func (db *DB) connectSQLite() error {
	name := sqliteName(db.file) + "&_pragma=foreign_keys(1)"
	writing := fmt.Sprintf("&_pragma=journal_mode(WAL)&_pragma=journal_size_limit(%d)&_pragma=synchronous(FULL)&_txlock=immediate", limits.JournalBytes)
	var writeErr, readErr error
	db.writers, writeErr = sql.Open("sqlite", name+writing)
	db.readers, readErr = sql.Open("sqlite", name+"&_pragma=query_only(1)")
	if err := errors.Join(writeErr, readErr); err != nil {
		return fmt.Errorf("open the database: %w", err)
	}
	db.writers.SetMaxOpenConns(1)
	db.readers.SetMaxOpenConns(8)
	db.readers.SetMaxIdleConns(8)
	return nil
}

// prepareSQLite creates the file if there is none, and migrates it.
func (db *DB) prepareSQLite(ctx context.Context) error {
	// The marker stands beside a file of our own making until that has its tables, so that a first start can be interrupted.
	marker := db.file + "-new"
	if isMissing(db.file) {
		for _, file := range []string{marker, db.file} {
			// SQLite would create the file readable by everyone; its journals copy this mode.
			if err := os.WriteFile(file, nil, 0o600); err != nil {
				return fmt.Errorf("create the database: %w", err)
			}
		}
	}
	if isMissing(marker) {
		if err := needData(ctx, db.readers, db.file); err != nil {
			return err
		}
		return db.prepare(ctx)
	}
	if err := db.prepare(ctx); err != nil {
		return err
	}
	return os.Remove(marker)
}

func isMissing(file string) bool {
	_, err := os.Stat(file)
	return errors.Is(err, fs.ErrNotExist)
}

// needData fails with ErrEmpty unless a SQLite file has our tables.
func needData(ctx context.Context, pool *sql.DB, file string) error {
	empty := fmt.Errorf("%w: put a whole backup at %s, or delete that file to start a new installation", ErrEmpty, file)
	// Opening a file of no bytes would have SQLite delete the journal beside it, which may hold all that is left.
	if info, err := os.Stat(file); err == nil && info.Size() == 0 {
		return empty
	}
	tables, err := value[int](ctx, Queries{sql: pool}, `SELECT count(*) FROM sqlite_schema WHERE name = 'job_checkpoints'`)
	if err != nil {
		return fmt.Errorf("%s cannot be read; if it is a copy that was cut short, put a whole backup there: %w", file, err)
	}
	if tables == 0 {
		return empty
	}
	return nil
}

// Alone runs f while no other process opens the SQLite file, or runs Alone on it. River's
// migrations take several transactions, so the lock is one on an empty database beside the file.
func (db *DB) Alone(ctx context.Context, f func(context.Context) error) error {
	lock, err := sql.Open("sqlite", sqliteName(db.file+"-lock")+"&_txlock=immediate")
	if err != nil {
		return fmt.Errorf("lock the database: %w", err)
	}
	defer lock.Close()
	held, err := lock.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("lock the database: %w", err)
	}
	defer held.Rollback() //nolint:errcheck // It only holds the lock.
	return f(ctx)
}
