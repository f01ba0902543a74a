//go:build unix

package test

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/server"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/servertest"
	"flightroom/internal/testkit/storetest"
)

var format1Repositories = []string{"app", "api"}

// shownJob is a job as the first release's API showed it.
type shownJob struct {
	Job  apitypes.Job
	Diff string
}

// onEmptyDatabases runs a test on each kind of database, with nothing in it, and names that kind's fixture.
func onEmptyDatabases(t *testing.T, test func(t *testing.T, s *site, fixture string)) {
	t.Helper()
	key := base64.StdEncoding.EncodeToString([]byte("opens only the format 1 fixture."))
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.settings = []string{"FLIGHTROOM_LISTEN=127.0.0.1:0", "ASSISTANT_RATE_LIMIT_MAX=1000", "FLIGHTROOM_DATA_DIR=" + t.TempDir(), "FLIGHTROOM_SECRET_KEY=" + key}
			if kind == "postgres" {
				s.settings = append(s.settings, "DATABASE_URL="+storetest.PostgresURL(t))
			}
			test(t, s, filepath.Join("testdata", "format1", kind))
		})
	}
}

func readZipped(t testing.TB, file string) []byte {
	t.Helper()
	zipped, err := os.Open(file)
	must(t, err)
	defer zipped.Close()
	reader, err := gzip.NewReader(zipped)
	must(t, err)
	content, err := io.ReadAll(reader)
	must(t, err)
	return content
}

// psqlOnly are the lines of a dump that are meant for psql, or that only some versions of PostgreSQL know.
var psqlOnly = regexp.MustCompile(`(?m)^(\\|SET transaction_timeout|SELECT pg_catalog.set_config).*$`)

// restore loads a fixture, points it at this test's host and model, and keeps its age from mattering.
func (s *site) restore(fixture string) {
	stored := readZipped(s.t, filepath.Join(fixture, "database.gz"))
	if s.config().DatabaseURL == "" {
		must(s.t, os.WriteFile(filepath.Join(s.config().DataDir, server.DatabaseFile), stored, 0o600))
	} else {
		s.exec(string(psqlOnly.ReplaceAll(stored, nil)))
	}
	s.exec(`UPDATE connections SET url = $1`, s.git.URL)
	s.exec(`UPDATE repositories SET url = $1 || '/old/' || name || '.git'`, s.git.URL)
	s.exec(`UPDATE ais SET base_url = $1`, s.model.URL)
	s.exec(`UPDATE jobs SET lease_until = 0, expires_at = 0`)
}

func TestWhatFormat1StoredOpensWholeAndItsJobsGoOn(t *testing.T) {
	t.Parallel()
	onEmptyDatabases(t, func(t *testing.T, s *site, fixture string) {
		s.restore(fixture)
		repos := map[string]*gittest.Repo{}
		for _, name := range format1Repositories {
			bundle, err := filepath.Abs(filepath.Join(fixture, name+".bundle"))
			must(t, err)
			repos[name] = s.git.Create("old/"+name+".git", nil)
			repos[name].Git("fetch", "-q", bundle, "refs/heads/*:refs/heads/*")
		}
		var shown map[string]shownJob
		must(t, json.Unmarshal(readZipped(t, filepath.Join(fixture, "jobs.json.gz")), &shown))
		s.owner.Token = strings.TrimSpace(s.flightroom().run("admin", "create-token", "--email", servertest.OwnerEmail))
		s.model.Otherwise(servertest.Finish())
		// Whatever has closed is reduced to its patch at once, and must read and revert as before.
		on := s.serve("FLIGHTROOM_KEEP_DIFFS_DAYS=0")

		for name, before := range shown {
			goesOnByItself := name == "running" || strings.HasPrefix(name, "unconfirmed")
			if !goesOnByItself {
				requireUnchanged(t, name, before, shownJob{on.Job(before.Job), on.OK("GET /jobs/"+before.Job.ID+"/diff", nil).Text})
			}
		}
		requireCounted(t, on, shown)
		s.finishFormat1Jobs(on, shown)
		want := []string{
			"AGENTS.md", "README.md", "failed.txt", "proposed.txt", "proposed2.txt", "refused.txt", "running.txt", "shared.txt", "shared2.txt",
			"theirs.txt", "unconfirmed-push.txt", "waiting-to-edit.txt", "waiting-to-push.txt",
		}
		if got := strings.Fields(repos["app"].Git("ls-tree", "--name-only", "main")); !slices.Equal(got, want) {
			t.Errorf("main holds %v, want %v", got, want)
		}
		if got := repos["api"].Git("rev-list", "--count", "main"); got != "3" {
			t.Errorf("the unconfirmed Apply leaves %s commits, want 3", got)
		}
		eventually(t, "only the shared branch is left", func() bool { return len(aiBranches(repos["app"])) == 1 && len(aiBranches(repos["api"])) == 0 })
		if *firstRelease != "" {
			tool{t: t, path: *firstRelease, environ: s.settings}.fails("a newer Flightroom", "serve")
		}
	})
}

// requireCounted checks that the outcomes know the decided proposals. Those that go on by themselves may or may not have got there.
func requireCounted(t *testing.T, on replica, shown map[string]shownJob) {
	t.Helper()
	states := map[change.ProposalState]int{}
	for _, before := range shown {
		for _, p := range before.Job.Proposals {
			states[p.State]++
		}
	}
	got := servertest.Decode[struct{ Items []apitypes.OutcomeTotal }](on.OK("GET /outcomes?by=project", nil)).Items
	if len(got) != 1 || got[0].Discarded != states[change.Discarded] || got[0].Landed < states[change.Applied] ||
		got[0].Landed+got[0].Open < states[change.Applied]+states[change.Open] || got[0].MedianSeconds == nil {
		t.Errorf("the outcomes are %+v, of the proposals %v", got, states)
	}
}

// requireUnchanged compares all that the first release showed of a job.
func requireUnchanged(t *testing.T, name string, before, after shownJob) {
	t.Helper()
	var texts []string
	for _, shown := range []shownJob{before, after} {
		j := &shown.Job
		j.URL, j.Authors, j.Allowed = "", nil, nil
		for i := range j.Turns {
			j.Turns[i].Origin = ""
		}
		for i := range j.Proposals {
			j.Proposals[i].Apply, j.Proposals[i].Others = nil, ""
		}
		text, err := json.Marshal(shown)
		must(t, err)
		texts = append(texts, string(text))
	}
	if texts[0] != texts[1] {
		t.Errorf("the job %s was\n%s\nand is\n%s", name, texts[0], texts[1])
	}
}

func (s *site) finishFormat1Jobs(on replica, shown map[string]shownJob) {
	job := func(name string) apitypes.Job { return shown[name].Job }
	land := func(job apitypes.Job) { on.Act(on.Settle(job, change.Proposed), "apply", nil) }
	allow := func(job apitypes.Job) apitypes.Job {
		return on.Act(job, "answer", servertest.Body{"question": job.Question.ID, "allow": true})
	}
	on.Until(job("unconfirmed-apply"), func(j apitypes.Job) bool { return j.Proposals[0].State == change.Applied })
	land(on.Until(job("unconfirmed-push"), func(j apitypes.Job) bool { return j.State == change.Proposed }))
	land(job("running"))
	on.Act(job("proposed"), "apply", servertest.Body{"fingerprint": job("proposed").Fingerprint})
	on.Act(job("waiting-to-push"), "apply", servertest.Body{"fingerprint": job("waiting-to-push").Fingerprint})
	land(allow(job("waiting-to-edit")))
	land(on.Act(job("failed"), "follow-up", servertest.Body{"request": "Finish it"}))
	land(on.Act(job("applied"), "revert", nil))

	on.Refused(fault.WrongState, "POST /jobs/"+job("refused").ID+"/retry-push", nil)
	land(allow(on.Settle(on.Act(job("refused"), "update", nil), change.Waiting)))

	on.Refused(fault.BranchChanged, "POST /jobs/"+job("shared").ID+"/apply", nil)
	land(on.Act(job("shared"), "adopt", nil))
}

func TestAFailedMigrationLeavesTheDataAsItWas(t *testing.T) {
	t.Parallel()
	onEmptyDatabases(t, func(t *testing.T, s *site, fixture string) {
		s.restore(fixture)
		// The last of several migrations trips over this, after every job has been converted.
		s.exec(`ALTER TABLE receipts ADD COLUMN endpoint TEXT`)
		state := func() []string {
			return slices.Concat(
				s.column(`SELECT document FROM jobs ORDER BY id`), s.column(`SELECT poll_at FROM jobs ORDER BY id`),
				s.column(`SELECT max(version_id) FROM goose_db_version`), s.column(`SELECT count(*) FROM river_job`), s.column(`SELECT count(*) FROM notices`),
			)
		}
		before := state()
		s.flightroom().fails("nothing was changed", "serve")
		if !slices.Equal(state(), before) {
			t.Error("the data has changed")
		}
		s.exec(`ALTER TABLE receipts DROP COLUMN endpoint`)
		s.flightroom().run("admin", "create-token", "--email", servertest.OwnerEmail)
	})
}
