//go:build unix

package test

import (
	"database/sql"
	"path/filepath"

	"flightroom/internal/server"
)

// openSQL reaches the site's database with no migration and no store. The caller closes it.
func (s *site) openSQL() *sql.DB {
	s.t.Helper()
	driver, address := "pgx", string(s.config().DatabaseURL)
	if address == "" {
		driver = "sqlite"
		address = "file:" + filepath.Join(s.config().DataDir, server.DatabaseFile) + "?_pragma=busy_timeout(15000)"
	}
	db, err := sql.Open(driver, address)
	must(s.t, err)
	return db
}

func (s *site) exec(statement string, args ...any) {
	s.t.Helper()
	db := s.openSQL()
	defer db.Close()
	_, err := db.ExecContext(s.t.Context(), statement, args...)
	must(s.t, err)
}

// column returns the one column of a query's rows, as text.
func (s *site) column(query string, args ...any) (values []string) {
	s.t.Helper()
	db := s.openSQL()
	defer db.Close()
	rows, err := db.QueryContext(s.t.Context(), query, args...)
	must(s.t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		must(s.t, rows.Scan(&value))
		values = append(values, value)
	}
	must(s.t, rows.Err())
	return values
}
