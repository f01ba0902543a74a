package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
)

// errOvertaken is the failure of a save whose setting was changed or removed after it was read.
var errOvertaken = fault.New(fault.Stale, "Others are changing this at the same moment, so nothing was saved. Try again.")

// Revise runs a function that reads a setting, changes it and saves it. If
// another write comes in between, the save fails and the function runs again on
// what that write left, so neither change is lost.
func Revise[T any](revise func() (T, error)) (setting T, err error) {
	for range limits.SaveAttempts {
		setting, err = revise()
		if !errors.Is(err, errOvertaken) {
			break
		}
	}
	return setting, err
}

// versionedRow describes a setting's row. Key and columns are names, separated by commas.
type versionedRow struct {
	table, key, columns string
	version             *org.Version
	// versionColumn is set where a row holds further settings, each with a version of its own.
	versionColumn string
}

// save inserts the row if it has no version, and otherwise updates the row that
// still has that version. Values are those of the key, then of the columns.
// Afterwards the row's version is the new one.
func (tx *Tx) save(ctx context.Context, row versionedRow, values ...any) error {
	key := strings.Split(row.key, ", ")
	versionColumn := cmp.Or(row.versionColumn, "version")
	var marks, assignments []string
	for i, name := range slices.Concat(key, strings.Split(row.columns, ", "), []string{versionColumn}) {
		marks = append(marks, fmt.Sprintf("$%d", i+1))
		assignments = append(assignments, name+" = "+marks[i])
	}
	next := org.NewVersion()
	values = append(values, next)
	query := fmt.Sprintf(`INSERT INTO %s (%s, %s, version) VALUES (%s) ON CONFLICT (%[2]s) DO NOTHING`, row.table, row.key, row.columns, strings.Join(marks, ", "))
	if *row.version != "" {
		values = append(values, *row.version)
		query = fmt.Sprintf(`UPDATE %s SET %s WHERE %s AND %s = $%d`, row.table, strings.Join(assignments[len(key):], ", "),
			strings.Join(assignments[:len(key)], " AND "), versionColumn, len(values))
	}
	found, err := tx.changed(ctx, query, values...)
	if err != nil {
		return err
	}
	if !found {
		return errOvertaken
	}
	*row.version = next
	return nil
}

// deleteSeen removes a setting's row. If the caller has not seen its version, the error undoes that.
func (tx *Tx) deleteSeen(ctx context.Context, table, column, key string, seen org.Seen) error {
	version, err := value[org.Version](ctx, tx.Queries, `DELETE FROM `+table+` WHERE `+column+` = $1 RETURNING version`, key)
	if err != nil {
		return err
	}
	return seen.Check(version)
}
