package store_test

import (
	"fmt"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/store"
	"flightroom/internal/testkit/storetest"
)

// fill copies one job. Whatever the total, 60 jobs spread evenly over the
// project's history are failed, 60 stopped, 60 Bob's and 60 about a zeppelin, so
// that every filter has a page to return and a scan would have further to go.
func (f *fixture) fill(total int) {
	original := f.job("Show free shipping at checkout")
	raw := f.raw()
	_, err := raw.Exec(fmt.Sprintf(`
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO jobs (id, project_id, user_id, automation, state, attempt, lease_until, expires_at, created_at, active_at, asked_at, words, document)
		SELECT 'job' || i, project_id, CASE i %% %[2]d WHEN 0 THEN '%[3]s' ELSE user_id END, '',
			CASE i %% %[2]d WHEN 1 THEN 'failed' WHEN 2 THEN 'stopped' ELSE 'closed' END, 0, 0, 0, i, i, i,
			words || CASE i %% %[2]d WHEN 3 THEN ' zeppelin' ELSE '' END, document
		FROM n, jobs`, total-1, total/60, f.user("bob@example.test").ID))
	f.must(err)
	_, err = raw.Exec(`
		INSERT INTO job_stems (job_id, stem, project, at)
		SELECT id, stem, project_id, created_at FROM jobs, (SELECT stem FROM job_stems) original WHERE id <> $1
		UNION ALL SELECT id, 'zeppel', project_id, created_at FROM jobs WHERE words LIKE '% zeppelin'`, original.ID)
	f.must(err)
	if f.options.URL != "" {
		_, err = raw.Exec(`VACUUM ANALYZE`) // as autovacuum would have by now
		f.must(err)
	}
}

func BenchmarkJobPage(b *testing.B) {
	filters := []struct {
		name string
		by   store.JobFilter
	}{
		{"plain", store.JobFilter{}},
		{"state", store.JobFilter{States: []change.State{change.Failed}}},
		{"states", store.JobFilter{States: []change.State{change.Failed, change.Stopped}}},
		{"common_states", store.JobFilter{States: []change.State{change.Failed, change.Closed}}},
		{"user", store.JobFilter{User: "bob@example.test"}},
		{"common_words", store.JobFilter{Words: "shipping checkout"}},
		{"rare_word", store.JobFilter{Words: "zeppelin"}},
		{"mixed_words", store.JobFilter{Words: "checkout zeppelin"}},
	}
	for _, database := range []string{"sqlite", "postgres"} {
		for _, total := range []int{1000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", database, total), func(b *testing.B) {
				options := storetest.SQLite(b)
				if database == "postgres" {
					options.URL = storetest.PostgresURL(b)
				}
				f := newFixture(b, options)
				f.fill(total)
				for _, filter := range filters {
					b.Run(filter.name, func(b *testing.B) {
						for b.Loop() {
							if jobs, _, err := f.db.Jobs(f.ctx, f.shop.ID, filter.by, store.Page{}); err != nil || len(jobs) != limits.PageSize {
								b.Fatal(len(jobs), err)
							}
						}
					})
				}
			})
		}
	}
}
