package store_test

import (
	"testing"

	"flightroom/internal/store"
	"flightroom/internal/testkit/storetest"
)

// BenchmarkOutcomes adds up 100,000 jobs of 20 projects, 500 repositories and 200 users.
func BenchmarkOutcomes(b *testing.B) {
	const numbers = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000) `
	const day = `'2030-' || (10 + i % 3) || '-' || (10 + i % 19)`
	for _, kind := range []string{"sqlite", "postgres"} {
		b.Run(kind, func(b *testing.B) {
			options := storetest.SQLite(b)
			if kind == "postgres" {
				options.URL = storetest.PostgresURL(b)
			}
			f := newFixture(b, options)
			_, err := f.raw().Exec(numbers + `INSERT INTO outcomes
				SELECT 'j' || i, 'r' || (i % 500), 'p' || (i % 20), 'u' || (i % 200), 'a', 'r' || (i % 500), 'p' || (i % 20), 'u' || (i % 200), 'a', 1, 'applied', ` + day + `, i FROM n;
				` + numbers + `INSERT INTO usage
				SELECT ` + day + `, 'j' || i, 'u' || (i % 200), 'a', 'p' || (i % 20), 'a', 'p' || (i % 20), 'u' || (i % 200), 3, 0, 0, 100, 0, 10, 0, 0.1, 0 FROM n`)
			f.must(err)
			for _, by := range []string{"month", "repository", "user"} {
				b.Run(by, func(b *testing.B) {
					for b.Loop() {
						if _, err := f.db.OutcomeTotals(b.Context(), store.ReportFilter{By: by}); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		})
	}
}
