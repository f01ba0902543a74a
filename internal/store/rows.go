package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store/vault"
)

// Queries are the reads, inside a transaction or not. Something missing is a fault.NotFound.
type Queries struct {
	sql interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
	vault *vault.Ring
}

// all runs a query; fields says where the columns of a row go.
func all[T any](ctx context.Context, q Queries, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := q.sql.QueryContext(ctx, query, storable(args)...)
	if err != nil {
		return nil, fmt.Errorf("query: %w", err)
	}
	defer rows.Close()
	items := []T{}
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return nil, fmt.Errorf("read a row: %w", err)
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// one is all for a single row; missing is the error for none.
func one[T any](ctx context.Context, q Queries, missing error, fields func(*T) []any, query string, args ...any) (item T, err error) {
	items, err := all(ctx, q, fields, query, args...)
	if err != nil {
		return item, err
	}
	if len(items) == 0 {
		return item, missing
	}
	return items[0], nil
}

// value reads one column of one row, or the zero value if there is no row.
func value[T any](ctx context.Context, q Queries, query string, args ...any) (T, error) {
	return one(ctx, q, nil, column[T], query, args...)
}

func column[T any](v *T) []any { return []any{v} }

func (q Queries) exec(ctx context.Context, query string, args ...any) error {
	_, err := q.changed(ctx, query, args...)
	return err
}

// changed runs a statement and reports whether it touched a row.
func (q Queries) changed(ctx context.Context, query string, args ...any) (bool, error) {
	result, err := q.sql.ExecContext(ctx, query, storable(args)...)
	if err != nil {
		return false, fmt.Errorf("write: %w", err)
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// storable spells times as numbers, and text so that PostgreSQL takes it.
func storable(args []any) []any {
	out := make([]any, len(args))
	for i, arg := range args {
		switch v := arg.(type) {
		case string:
			out[i] = strings.ReplaceAll(strings.ToValidUTF8(v, "\uFFFD"), "\x00", "\uFFFD")
		case time.Time:
			out[i] = max(v.UnixMicro(), 0)
		default:
			out[i] = arg
		}
	}
	return out
}

// Now is the time as precisely as it is stored.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

func notFound(what, name string) error {
	return fault.New(fault.NotFound, "There is no %s %q.", what, safetext.Line(name, limits.NameCharacters))
}

// taken turns a broken unique constraint into a refusal.
func taken(err error, what, name string) error {
	lite, isLite := errors.AsType[*sqlite.Error](err)
	pg, isPG := errors.AsType[*pgconn.PgError](err)
	if isLite && lite.Code() == sqlite3.SQLITE_CONSTRAINT_UNIQUE || isPG && pg.Code == "23505" {
		return fault.New(fault.Conflict, "The %s %q exists already. Choose another name, or change that one.", what, name)
	}
	return err
}

func markFull(err error) error {
	lite, isLite := errors.AsType[*sqlite.Error](err)
	pg, isPG := errors.AsType[*pgconn.PgError](err)
	if isLite && lite.Code() == sqlite3.SQLITE_FULL || isPG && pg.Code == "53100" {
		return errors.Join(fault.ErrDiskFull, err)
	}
	return err
}

type scanner func(src any) error

func (s scanner) Scan(src any) error { return s(src) }

func scanAs[T any](use func(T) error) scanner {
	return func(src any) error {
		var v sql.Null[T]
		if err := v.Scan(src); err != nil {
			return err
		}
		return use(v.V)
	}
}

func timeInto(t *time.Time) scanner {
	return scanAs(func(micros int64) error {
		if micros > 0 {
			*t = time.UnixMicro(micros).UTC()
		}
		return nil
	})
}

func jsonInto(v any) scanner {
	return scanAs(func(data []byte) error { return json.Unmarshal(data, v) })
}

type asJSON struct{ v any }

func (j asJSON) Value() (driver.Value, error) {
	data, err := json.Marshal(j.v)
	return string(data), err
}

// insert adds rows to "table (columns)", several to a statement.
func (tx *Tx) insert(ctx context.Context, into string, rows [][]any) error {
	for chunk := range slices.Chunk(rows, 16) {
		var values filter
		for _, row := range chunk {
			values.add("(?"+strings.Repeat(", ?", len(row)-1)+")", row...)
		}
		if err := tx.exec(ctx, "INSERT INTO "+into+" VALUES "+strings.Join(values.conditions, ", "), values.args...); err != nil {
			return err
		}
	}
	return nil
}
