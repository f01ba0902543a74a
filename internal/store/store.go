// Package store holds all of Flightroom's SQL. Each query is written once and
// runs on both SQLite and PostgreSQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"

	"flightroom/internal/limits"
	"flightroom/internal/store/vault"
)

// Options say which database to open.
type Options struct {
	// URL is a postgres:// address. Without one, File is the SQLite database.
	URL   string
	File  string
	Vault *vault.Vault
	Log   *slog.Logger
}

// DB is the database. Reads are its own methods; writes go through Write.
type DB struct {
	Queries
	readers, writers *sql.DB
	// writes is nil on PostgreSQL.
	writes *prepared
	// postgres is nil on SQLite.
	postgres *pgx.ConnConfig
	queue    *river.Client[*sql.Tx]
	// workers handle tasks, until working ends.
	workers   *river.Workers
	working   context.Context
	wakers    wakers
	log       *slog.Logger
	observers []Observer
	tally     Tally
}

// Open connects, migrates, and checks that the vault's key is the one that
// the database was written with.
func Open(ctx context.Context, o Options) (*DB, error) {
	db := &DB{log: o.Log, workers: river.NewWorkers()}
	var err error
	if o.URL != "" {
		err = db.connectPostgres(o.URL)
	} else {
		err = db.connectSQLite(o.File)
	}
	if err != nil {
		return nil, err
	}
	db.Queries = Queries{sql: db.readers, vault: o.Vault}
	if db.postgres == nil {
		db.sql = newPrepared(db.readers)
		db.writes = newPrepared(db.writers)
	}
	if err := db.prepare(ctx, o.File); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (db *DB) prepare(ctx context.Context, file string) (err error) {
	if db.postgres == nil {
		release, err := lockBeside(ctx, file)
		if err != nil {
			return fmt.Errorf("lock the database: %w", err)
		}
		defer release()
	}
	if err := db.writers.PingContext(ctx); err != nil {
		return fmt.Errorf("reach the database: %w", err)
	}
	if db.queue, err = river.NewClient(db.queueDriver(), &river.Config{Logger: db.queueLog()}); err != nil {
		return fmt.Errorf("open the queue: %w", err)
	}
	if err := db.migrate(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return db.checkKey(ctx)
}

func (db *DB) connectPostgres(address string) error {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		// The parser's own message may quote the password.
		return errors.New("DATABASE_URL is not a PostgreSQL address; it looks like postgres://user:password@host:5432/name")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	// A machine that vanishes closes no connection, so its locks would last for hours.
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprintf("SET idle_in_transaction_session_timeout = %d", limits.Lease.Milliseconds()))
		return err
	}))
	pool.SetMaxOpenConns(16)
	pool.SetMaxIdleConns(16)
	pool.SetConnMaxIdleTime(5 * time.Minute)
	db.postgres, db.readers, db.writers = config, pool, pool
	return nil
}

// connectSQLite opens one writer, so that writes queue in Go and never meet
// SQLITE_BUSY from each other, and readers that never wait for it.
func (db *DB) connectSQLite(file string) error {
	// SQLite would create the file readable by everyone; its journals copy this mode.
	if _, err := os.Stat(file); errors.Is(err, os.ErrNotExist) {
		created, err := os.OpenFile(file, os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return fmt.Errorf("create the database: %w", err)
		}
		_ = created.Close()
	}
	name := sqliteName(file) + "&_pragma=foreign_keys(1)"
	var writeErr, readErr error
	db.writers, writeErr = sql.Open("sqlite", name+"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_txlock=immediate")
	db.readers, readErr = sql.Open("sqlite", name+"&_pragma=query_only(1)")
	if err := errors.Join(writeErr, readErr); err != nil {
		return fmt.Errorf("open the database: %w", err)
	}
	db.writers.SetMaxOpenConns(1)
	db.readers.SetMaxOpenConns(8)
	db.readers.SetMaxIdleConns(8)
	return nil
}

func sqliteName(file string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(file)}).EscapedPath() + "?_pragma=busy_timeout(15000)"
}

// Close ends all connections.
func (db *DB) Close() error { return errors.Join(db.readers.Close(), db.writers.Close()) }

// Ping reports whether the database answers a query.
func (db *DB) Ping(ctx context.Context) error {
	_, err := db.Paused(ctx)
	return err
}

// Tx is a transaction that may write. Keep network calls out of it.
type Tx struct {
	Queries
	db     *DB
	tx     *sql.Tx
	topics []string
	after  []func()
}

// AfterCommit has f run once the transaction has committed.
func (tx *Tx) AfterCommit(f func()) { tx.after = append(tx.after, f) }

// Write runs f in a transaction, and commits unless f fails. Once begun, the
// transaction ignores ctx's cancellation, so its outcome is always known.
func (db *DB) Write(ctx context.Context, f func(ctx context.Context, tx *Tx) error) error {
	return markFull(db.write(ctx, f))
}

func (db *DB) write(ctx context.Context, f func(ctx context.Context, tx *Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	begun, err := db.writers.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("begin a transaction: %w", err)
	}
	tx := &Tx{Queries: Queries{sql: begun, vault: db.vault}, db: db, tx: begun}
	if db.writes != nil {
		statements := &preparedTx{prepared: db.writes, tx: begun}
		tx.sql = statements
		defer statements.learnUnknown(ctx)
	}
	defer begun.Rollback() //nolint:errcheck // Nothing to undo after a commit.
	if err := f(ctx, tx); err != nil {
		return err
	}
	if err := tx.tellReplicas(ctx); err != nil {
		return err
	}
	if err := begun.Commit(); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	for _, f := range tx.after {
		f()
	}
	db.wakers.wake(tx.topics...)
	return nil
}

// lock holds a row until the transaction ends. Counting and then writing is a
// race on PostgreSQL without it; SQLite has one writer anyway.
func (tx *Tx) lock(ctx context.Context, table, column, key string) error {
	if tx.db.postgres == nil {
		return nil
	}
	return tx.exec(ctx, "SELECT 1 FROM "+table+" WHERE "+column+" = $1 FOR NO KEY UPDATE", key)
}
