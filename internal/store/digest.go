package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
)

// digest stands for a table's rows, in whatever order and from whichever database they are read.
type digest struct {
	rows int
	// sum adds up the rows' hashes.
	sum uint64
}

func (d *digest) add(row []any) {
	hash := sha256.New()
	for _, cell := range row {
		switch v := cell.(type) {
		case []byte:
			fmt.Fprintf(hash, "%d:", len(v))
			hash.Write(v)
		case string:
			fmt.Fprintf(hash, "%d:", len(v))
			_, _ = io.WriteString(hash, v) // A hash takes everything.
		default:
			fmt.Fprintf(hash, "%v;", v)
		}
	}
	d.rows++
	d.sum += binary.BigEndian.Uint64(hash.Sum(nil))
}

// tableReader reads a table a row at a time, with the same Go types from either database.
type tableReader struct {
	table
	rows *sql.Rows
	// digest covers the rows read so far.
	digest digest
}

// readTable starts to read. The caller closes the rows.
func readTable(ctx context.Context, q Queries, t table) (*tableReader, error) {
	rows, err := q.sql.QueryContext(ctx, `SELECT "`+strings.Join(t.columnNames(), `", "`)+`" FROM `+t.name) //nolint:rowserrcheck // See next.
	return &tableReader{table: t, rows: rows}, err
}

// next returns nil after the last row.
func (r *tableReader) next() ([]any, error) {
	if !r.rows.Next() {
		return nil, r.rows.Err()
	}
	row := make([]any, len(r.columns))
	cells := make([]any, len(r.columns))
	for i, c := range r.columns {
		cells[i] = scanner(func(src any) (err error) {
			row[i], err = c.convert(src)
			return err
		})
	}
	if err := r.rows.Scan(cells...); err != nil {
		return nil, err
	}
	r.digest.add(row)
	return row, nil
}

// convert gives a value its column's type. SQLite stores booleans as numbers, and text or bytes in any column.
func (c tableColumn) convert(src any) (any, error) {
	if src == nil {
		return nil, nil
	}
	switch c.sqlType {
	case "TEXT":
		return convertTo[string](src)
	case "BIGINT", "INTEGER":
		return convertTo[int64](src)
	case "BOOLEAN":
		return convertTo[bool](src)
	case "DOUBLE PRECISION":
		return convertTo[float64](src)
	case "BYTEA":
		data, err := convertTo[[]byte](src)
		if data == nil {
			data = []byte{} // The driver would take nil for NULL.
		}
		return data, err
	}
	return nil, fmt.Errorf("the column %s has the type %s, which cannot be copied", c.name, c.sqlType)
}

func convertTo[T any](src any) (T, error) {
	var v sql.Null[T]
	err := v.Scan(src)
	return v.V, err
}

func digestOf(ctx context.Context, q Queries, t table) (digest, error) {
	r, err := readTable(ctx, q, t)
	if err != nil {
		return digest{}, err
	}
	defer r.rows.Close()
	for {
		row, err := r.next()
		if row == nil {
			return r.digest, err
		}
	}
}
