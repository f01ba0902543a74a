package store

import (
	"context"
	"fmt"
	"slices"
)

// table is one of our tables, as the database itself describes it.
type table struct {
	name    string
	columns []tableColumn
}

// tableColumn has its type as the migrations spell it, in capitals.
type tableColumn struct{ name, sqlType string }

// ownTables leaves out the tables that River and the migrations keep for themselves.
const ownTables = `name NOT LIKE 'river\_%' ESCAPE '\' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' AND name <> 'goose_db_version'`

// sqliteTables reads the schema. Each table comes after those that it refers to.
func sqliteTables(ctx context.Context, q Queries) ([]table, error) {
	names, err := all(ctx, q, column[string], `SELECT name FROM sqlite_schema WHERE type = 'table' AND `+ownTables+` ORDER BY name`)
	if err != nil {
		return nil, err
	}
	var tables []table
	var seen []string
	var add func(name string) error
	add = func(name string) error {
		if slices.Contains(seen, name) {
			return nil
		}
		seen = append(seen, name)
		parents, err := all(ctx, q, column[string], `SELECT "table" FROM pragma_foreign_key_list($1)`, name)
		if err != nil {
			return err
		}
		for _, parent := range parents {
			if err := add(parent); err != nil {
				return err
			}
		}
		fields := func(c *tableColumn) []any { return []any{&c.name, &c.sqlType} }
		columns, err := all(ctx, q, fields, `SELECT name, upper(type) FROM pragma_table_info($1) ORDER BY cid`, name)
		tables = append(tables, table{name, columns})
		return err
	}
	for _, name := range names {
		if err := add(name); err != nil {
			return nil, fmt.Errorf("describe the table %s: %w", name, err)
		}
	}
	return tables, nil
}

func (t table) columnNames() []string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	return names
}
