// Package store holds all of Flightroom's SQL. Each query is written once and
// runs on both SQLite and PostgreSQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"golang.org/x/sync/singleflight"

	"flightroom/internal/limits"
	"flightroom/internal/store/vault"
)

// Options say which database to open.
type Options struct {
	// URL is a postgres:// address. Without one, File is the SQLite database.
	URL   string
	File  string
	Vault *vault.Vault
	// Spares, which may be nil, returns the keys that a rotation may have put in Vault's place.
	Spares func() []*vault.Vault
	Log    *slog.Logger
}

// DB is the database. Reads are its own methods; writes go through Write.
type DB struct {
	Queries
	readers, writers *sql.DB
	// writes is nil on PostgreSQL.
	writes *prepared
	// postgres is nil on SQLite.
	postgres *pgx.ConnConfig
	file     string
	queue    *river.Client[*sql.Tx]
	// workers handle tasks, until working ends.
	workers   *river.Workers
	working   context.Context
	wakers    wakers
	log       *slog.Logger
	observers []Observer
	tallies   []Tally

	milestoneObservers []MilestoneObserver

	probing singleflight.Group
	probed  atomic.Pointer[readiness]
	// starved is set from when a write finds the disk full until a probe finds room.
	starved atomic.Bool
}

// Open connects, migrates, and checks that the vault's key is the one that
// the database was written with.
func Open(ctx context.Context, o Options) (*DB, error) {
	db, err := open(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := db.adoptKey(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// open is Open with any key.
func open(ctx context.Context, o Options) (*DB, error) {
	db, err := connect(o)
	if err != nil {
		return nil, err
	}
	if db.postgres != nil {
		err = db.prepare(ctx)
	} else {
		err = db.Alone(ctx, db.prepareSQLite)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// connect sets up the pools, and does not touch the database yet.
func connect(o Options) (*DB, error) {
	db := &DB{file: o.File, log: o.Log, workers: river.NewWorkers()}
	db.vault = vault.NewRing(o.Vault, o.Spares)
	if o.URL != "" {
		if err := db.connectPostgres(o.URL); err != nil {
			return nil, err
		}
		db.sql = db.readers
		return db, nil
	}
	if err := db.connectSQLite(); err != nil {
		return nil, err
	}
	db.sql = newPrepared(db.readers)
	db.writes = newPrepared(db.writers)
	return db, nil
}

func (db *DB) prepare(ctx context.Context) (err error) {
	if err := db.writers.PingContext(ctx); err != nil {
		return fmt.Errorf("reach the database: %w", err)
	}
	if db.queue, err = river.NewClient(db.queueDriver(), &river.Config{Logger: db.queueLog()}); err != nil {
		return fmt.Errorf("open the queue: %w", err)
	}
	if err := db.migrate(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return nil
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
	// Our queries end early, but can look costly to the planner, which would then compile them every time.
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprintf("SET idle_in_transaction_session_timeout = %d; SET jit = off", limits.Lease.Milliseconds()))
		return err
	}))
	pool.SetMaxOpenConns(16)
	pool.SetMaxIdleConns(16)
	pool.SetConnMaxIdleTime(5 * time.Minute)
	db.postgres = config
	db.readers = pool
	db.writers = pool
	return nil
}

// Close ends all connections.
func (db *DB) Close() error { return errors.Join(db.readers.Close(), db.writers.Close()) }

// Tx is a transaction that may write. Keep network calls out of it.
type Tx struct {
	Queries
	db     *DB
	tx     *sql.Tx
	topics []string
	after  []func()
	// sealedWith is the key of the credentials that the transaction has written, if any.
	sealedWith *vault.Vault
}

// AfterCommit has f run once the transaction has committed.
func (tx *Tx) AfterCommit(f func()) { tx.after = append(tx.after, f) }

// Write runs f in a transaction, and commits unless f fails. Once begun, the
// transaction ignores ctx's cancellation, so its outcome is always known.
func (db *DB) Write(ctx context.Context, f func(ctx context.Context, tx *Tx) error) error {
	err := markFull(db.write(ctx, f))
	db.noteRoom(err)
	return err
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
	if err := tx.checkSealing(ctx); err != nil {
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
