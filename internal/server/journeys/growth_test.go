package journeys

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/server"
	"flightroom/internal/store"
	"flightroom/internal/store/vault"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
	"flightroom/internal/testkit/storetest"
)

// disk measures a server's database from outside.
type disk struct {
	*testing.B
	db       *sql.DB
	postgres bool
}

func (d disk) exec(statement string) {
	if _, err := d.db.Exec(statement); err != nil {
		d.Fatal(err)
	}
}

func (d disk) number(query string) (n float64) {
	if err := d.db.QueryRow(query).Scan(&n); err != nil {
		d.Fatal(err)
	}
	return n
}

// taken is what the database takes on disk, free space included.
func (d disk) taken() float64 {
	if d.postgres {
		d.exec(`VACUUM`) // as PostgreSQL does by itself in time
		return d.number(`SELECT pg_database_size(current_database())`)
	}
	return d.number(`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`)
}

// used leaves out free space, and the finished tasks that the queue deletes after an hour.
func (d disk) used() float64 {
	d.exec(`DELETE FROM river_job WHERE finalized_at IS NOT NULL`)
	if d.postgres {
		d.exec(`VACUUM FULL`)
		return d.taken()
	}
	return d.taken() - d.number(`SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size`)
}

// BenchmarkGrowth reports what a job adds to the database at each stage of its life. The
// job searches, reads 100 lines of a file of 100 KiB that hardly compresses, and changes one.
func BenchmarkGrowth(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) {
		s := servertest.New(b)
		benchmarkGrowth(b, s, "sqlite", "file:"+filepath.Join(s.Config.DataDir, server.DatabaseFile)+"?_pragma=busy_timeout(15000)")
	})
	b.Run("postgres", func(b *testing.B) {
		address := storetest.PostgresURL(b)
		benchmarkGrowth(b, servertest.New(b, "DATABASE_URL="+address, "FLIGHTROOM_SECRET_KEY="+vault.NewKey()), "pgx", address)
	})
}

func benchmarkGrowth(b *testing.B, s *servertest.Server, driver, address string) {
	const jobs = 50
	db, err := sql.Open(driver, address)
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	d := disk{b, db, driver == "pgx"}
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for i := 0; text.Len() < 100<<10; i++ {
		fmt.Fprintf(&text, "row %d: %d %d\n", i, random.Uint64(), random.Uint64())
	}
	s.Repo("app", gittest.Files{"data.txt": text.String()})
	asked := 0
	ask := func(want change.State) apitypes.Job {
		asked++
		row := fmt.Sprintf("row %d:", asked)
		steps := []llmtest.Step{servertest.Search(row), llmtest.Call("read_file", llmtest.Args{"path": "data.txt", "offset": asked, "limit": 100})}
		if want == change.Proposed {
			steps = append(steps, servertest.Edit("data.txt", row, row+" changed"))
		}
		return s.Ask(want, steps...)
	}
	reduce := func(days int) {
		if err := s.Keeper.ReduceJobs(b.Context(), store.Now().AddDate(0, 0, days)); err != nil {
			b.Fatal(err)
		}
	}
	report := func(unit string, size func() float64, job func()) (before float64) {
		before = size()
		for range jobs {
			job()
		}
		reduce(0)
		b.ReportMetric((size()-before)/jobs/1024, unit)
		return before
	}
	apply := func() { s.Owner.Act(ask(change.Proposed), "apply", nil) }
	for b.Loop() {
		report("KiB/no-changes", d.used, func() { ask(change.NoChanges) })
		report("KiB/open", d.used, func() { ask(change.Proposed) })
		report("KiB/discarded", d.used, func() { s.Owner.Act(ask(change.Proposed), "discard", nil) })
		before := report("KiB/landed", d.used, apply)
		reduce(91)
		b.ReportMetric((d.used()-before)/jobs/1024, "KiB/reduced")
		// Once as many jobs are reduced as land, the files stop growing by whole files.
		steady := func() {
			apply()
			reduce(91)
		}
		report("KiB/steady", d.taken, steady)
	}
}
