//go:build unix

package test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

// witness has PostgreSQL note each start and end of a run in one sequence,
// whatever the replicas' clocks and counts say.
const witness = `
	CREATE TABLE witness (number BIGSERIAL, project_id TEXT, job_id TEXT, step INT, killed BOOLEAN);
	CREATE FUNCTION witness() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		INSERT INTO witness (project_id, job_id, step, killed)
		VALUES (NEW.project_id, NEW.id, CASE NEW.state WHEN 'running' THEN 1 ELSE -1 END, NEW.state = 'queued');
		RETURN NULL;
	END $$;
	CREATE TRIGGER witness AFTER UPDATE ON jobs FOR EACH ROW
	WHEN ((OLD.state = 'running') <> (NEW.state = 'running')) EXECUTE FUNCTION witness()`

func TestTwoReplicasSurviveRandomKills(t *testing.T) {
	t.Parallel()
	const jobs, projects, kills, seed = 200, 4, 6, 5
	s := postgresSite(t)
	postgres, err := pgx.Connect(t.Context(), string(s.config().DatabaseURL))
	must(t, err)
	defer postgres.Close(t.Context())
	_, err = postgres.Exec(t.Context(), witness)
	must(t, err)

	// The model answers only so many calls, so that the jobs cannot outrun the kills.
	var allowed, calls atomic.Int64
	file := regexp.MustCompile(`job-\d+\.txt`)
	s.model.Otherwise(func(r llmtest.Request) llmtest.Answer {
		for call := calls.Add(1); call > allowed.Load() && r.Context.Err() == nil; {
			time.Sleep(10 * time.Millisecond)
		}
		name := string(file.Find(r.Body))
		return byRound(servertest.Write(name, name), servertest.Finish())(r)
	})

	replicas := []replica{s.serve(), s.serve()}
	repos, bases := make([]*gittest.Repo, projects), make([]string, projects)
	for p := range repos {
		repos[p] = s.git.Create(fmt.Sprintf("team/p%d.git", p), gittest.Files{"README.md": "hello\n"})
		bases[p] = repos[p].Tip("main")
		replicas[0].OK("POST /projects", servertest.Body{"name": fmt.Sprint("p", p)})
		replicas[0].OK(fmt.Sprintf("POST /projects/p%d/repositories", p), servertest.Body{"connection": servertest.Connection, "url": repos[p].URL})
	}
	asked := make([]apitypes.Job, jobs)
	for i := range asked {
		body := servertest.Body{"request": fmt.Sprintf("Write job-%d.txt", i)}
		asked[i] = servertest.Decode[apitypes.Job](replicas[i/projects%2].OK(fmt.Sprintf("POST /projects/p%d/jobs", i%projects), body))
	}

	// Kills are spread by progress, not by time, so they hit work on any machine.
	random := rand.New(rand.NewPCG(seed, seed))
	const stretch = 2 * jobs / (kills + 1)
	for kill := range int64(kills) {
		at := kill*stretch + stretch/2 + random.Int64N(stretch/2)
		allowed.Store(at + stretch/4)
		eventually(t, "the jobs get further", func() bool { return calls.Load() >= at })
		victim := random.IntN(len(replicas))
		replicas[victim].kill()
		replicas[victim] = s.serve()
	}
	allowed.Store(1 << 62)

	want := make([][]string, projects)
	for i, job := range asked {
		p := replicas[i%2].Settle(job, change.Proposed).Proposals[0]
		if len(p.Files) != 1 || p.Files[0].Path != fmt.Sprintf("job-%d.txt", i) {
			t.Errorf("job %d proposes %+v", i, p.Files)
		}
		want[i%projects] = append(want[i%projects], p.Branch+" "+p.Commit+" "+bases[i%projects])
	}
	for p, repo := range repos {
		slices.Sort(want[p])
		got := strings.Split(repo.Git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(parent)", "refs/heads/ai"), "\n")
		if repo.Fsck(); !slices.Equal(got, want[p]) {
			t.Errorf("project %d has the branches\n%v\nwant one commit for each job:\n%v", p, got, want[p])
		}
	}

	var most, interrupted int64
	must(t, postgres.QueryRow(t.Context(), `
		SELECT max(running), count(*) FILTER (WHERE killed)
		FROM (SELECT killed, sum(step) OVER (PARTITION BY project_id ORDER BY number) AS running FROM witness) moments`).Scan(&most, &interrupted))
	again := calls.Load() - 2*jobs
	t.Logf("%d kills interrupted %d runs, and %d rounds were played again", kills, interrupted, again)
	if most != limits.RunningPerProject {
		t.Errorf("a project ran up to %d jobs at once", most)
	}
	if interrupted == 0 || again > interrupted {
		t.Error("want some runs interrupted, and at most one round played again for each")
	}
}
