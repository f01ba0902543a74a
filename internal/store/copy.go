package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"flightroom/internal/domain/org"
)

// Copied counts what CopyTo has written and read back.
type Copied struct{ Tables, Rows, Tasks int }

// startupTables are those that a server writes to by merely starting on a new database.
var startupTables = []string{"settings", "passes"}

// CopyTo copies a SQLite database, as it is at one moment, into an empty PostgreSQL. It reads
// every row back before it commits, so the target gets all of the data or none. The source is only read.
func (db *DB) CopyTo(ctx context.Context, address string) (Copied, error) {
	snapshot, err := db.readers.BeginTx(ctx, nil)
	if err != nil {
		return Copied{}, err
	}
	defer snapshot.Rollback() //nolint:errcheck // It only reads.
	c := copying{source: Queries{sql: snapshot}}
	if c.tables, err = sqliteTables(ctx, c.source); err != nil {
		return Copied{}, err
	}
	target, err := connect(Options{URL: address, Vault: db.vault.InUse(), Log: db.log})
	if err != nil {
		return Copied{}, err
	}
	defer target.Close()
	// This comes before the migrations, which would change a database that is somebody else's.
	if err := c.needEmpty(ctx, target.Queries); err != nil {
		return Copied{}, err
	}
	if err := target.prepare(ctx); err != nil {
		return Copied{}, err
	}
	if c.conn, err = target.writers.Conn(ctx); err != nil {
		return Copied{}, err
	}
	defer c.conn.Close()
	begun, err := c.conn.BeginTx(ctx, nil)
	if err != nil {
		return Copied{}, err
	}
	defer begun.Rollback() //nolint:errcheck // Nothing to undo after a commit.
	c.target = &Tx{Queries: Queries{sql: begun}, db: target, tx: begun}
	if err := c.run(ctx); err != nil {
		return Copied{}, fmt.Errorf("nothing was copied: %w", err)
	}
	return c.Copied, begun.Commit()
}

// copying is one run of CopyTo.
type copying struct {
	Copied
	tables []table
	source Queries
	// target is a transaction on conn.
	target *Tx
	conn   *sql.Conn
}

// needEmpty accepts our tables with nothing in them, as an interrupted copy leaves them.
func (c *copying) needEmpty(ctx context.Context, target Queries) error {
	names, err := all(ctx, target, column[string], `SELECT name FROM (SELECT tablename::text AS name FROM pg_tables WHERE schemaname = current_schema()) tables WHERE `+ownTables)
	if err != nil {
		return fmt.Errorf("reach PostgreSQL: %w", err)
	}
	for _, name := range names {
		if slices.Contains(startupTables, name) {
			continue
		}
		used, err := value[bool](ctx, target, `SELECT EXISTS (SELECT 1 FROM `+pgx.Identifier{name}.Sanitize()+`)`)
		if err != nil {
			return err
		}
		if used || !slices.ContainsFunc(c.tables, func(t table) bool { return t.name == name }) {
			return fmt.Errorf("the PostgreSQL database is not empty (see its table %q), so nothing was copied; create a new one", name)
		}
	}
	return nil
}

func (c *copying) run(ctx context.Context) error {
	setup := []string{`SET LOCAL idle_in_transaction_session_timeout = '1h'`, `SET LOCAL statement_timeout = 0`}
	for _, name := range startupTables {
		setup = append(setup, `DELETE FROM `+name)
	}
	for _, statement := range setup {
		if err := c.target.exec(ctx, statement); err != nil {
			return err
		}
	}
	for _, t := range c.tables {
		if err := c.copyTable(ctx, t); err != nil {
			return fmt.Errorf("table %s: %w", t.name, err)
		}
	}
	if err := c.copyTasks(ctx); err != nil {
		return fmt.Errorf("background tasks: %w", err)
	}
	if err := c.target.Audit(ctx, org.Operator().Did("database.copy", "", "database", fmt.Sprintf("from SQLite: %d rows in %d tables", c.Rows, c.Tables))); err != nil {
		return err
	}
	return c.target.exec(ctx, `ANALYZE`)
}

func (c *copying) copyTable(ctx context.Context, t table) error {
	sent, err := readTable(ctx, c.source, t)
	if err != nil {
		return err
	}
	defer sent.rows.Close()
	err = c.conn.Raw(func(driver any) error {
		_, err := driver.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{t.name}, t.columnNames(), pgx.CopyFromFunc(sent.next))
		return err
	})
	if err != nil {
		return err
	}
	arrived, err := digestOf(ctx, c.target.Queries, t)
	if err != nil {
		return err
	}
	if arrived != sent.digest {
		return errors.New("the copy differs from the original")
	}
	c.Tables++
	c.Rows += arrived.rows
	return nil
}

// storedTask is a task of any kind, as the queue holds it.
type storedTask struct {
	kind string
	json.RawMessage
}

func (t storedTask) Kind() string { return t.kind }

// copyTasks queues afresh the tasks that are not done, as River's tables differ between the
// databases. Dispatches are left out: recovery makes them again for every job that is queued.
func (c *copying) copyTasks(ctx context.Context) error {
	tasks, err := all(ctx, c.source, func(t *storedTask) []any { return []any{&t.kind, (*[]byte)(&t.RawMessage)} },
		`SELECT kind, json(args) FROM river_job WHERE queue = $1 AND finalized_at IS NULL ORDER BY id`, tasksQueue)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		if err := c.target.Enqueue(ctx, task); err != nil {
			return err
		}
	}
	c.Tasks = len(tasks)
	return nil
}
