package store

import (
	"log/slog"
	"path/filepath"
	"slices"
	"testing"

	"flightroom/internal/store/vault"
)

// plainBytes are the BYTEA columns that hold no credential.
var plainBytes = []string{"settings.value", "job_contents.content", "job_checkpoints.checkpoint", "job_comparisons.hunks"}

func TestEveryColumnCanBeCopiedAndEverySealedOneIsListed(t *testing.T) {
	t.Parallel()
	key, _ := vault.New(vault.NewKey())
	db, err := Open(t.Context(), Options{File: filepath.Join(t.TempDir(), "db"), Vault: key, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	tables, err := sqliteTables(t.Context(), db.Queries)
	if err != nil || len(tables) == 0 {
		t.Fatal(tables, err)
	}
	for _, table := range tables {
		for _, c := range table.columns {
			name := table.name + "." + c.name
			if _, err := c.convert("1"); err != nil {
				t.Errorf("%s: %v", name, err)
			}
			listed := slices.ContainsFunc(sealedColumns, func(s sealedColumn) bool { return s.table == table.name && s.name == c.name })
			if c.sqlType == "BYTEA" && !listed && !slices.Contains(plainBytes, name) {
				t.Errorf("add %s to sealedColumns, or to plainBytes if it is not encrypted", name)
			}
		}
	}
}

func TestADigestNoticesAnyDifferenceButOrder(t *testing.T) {
	of := func(rows ...[]any) (d digest) {
		for _, row := range rows {
			d.add(row)
		}
		return d
	}
	one, other := []any{"a", "b", int64(1), nil}, []any{"c", []byte("d"), 0.5, true}
	if of(one, other) != of(other, one) {
		t.Error("the order counts")
	}
	for _, changed := range [][]any{{"ab", "", int64(1), nil}, {"a", "b", int64(2), nil}, {"a", "b", int64(1), ""}, other} {
		if of(one, other) == of(changed, other) {
			t.Errorf("%v passes for %v", changed, one)
		}
	}
}
