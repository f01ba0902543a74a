package journeys

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/policy"
	"flightroom/internal/gate"
	"flightroom/internal/store"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func numberedLines(name string) string {
	var text strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&text, "%s %d.\r\n", name, i)
	}
	return text.String()
}

func storedJob(t *testing.T, s *servertest.Server, job apitypes.Job) (stored *change.Job, bytes int) {
	t.Helper()
	stored, err := s.DB.JobWithContents(t.Context(), job.ID)
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range stored.Contents() {
		bytes += len(*content)
	}
	return stored, bytes
}

// reducedAfter lets days pass, and reports whether the job then keeps less than one of its files.
func reducedAfter(t *testing.T, s *servertest.Server, job apitypes.Job, days int) bool {
	t.Helper()
	if err := s.Keeper.ReduceJobs(t.Context(), store.Now().AddDate(0, 0, days)); err != nil {
		t.Fatal(err)
	}
	_, bytes := storedJob(t, s, job)
	return bytes < 4000
}

func TestAnOldJobKeepsOnlyItsPatchAndIsStillReadAndReverted(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		repo := s.Repo("app", gittest.Files{
			"a.txt": numberedLines("a"), "b.txt": numberedLines("b"), "c.txt": numberedLines("c"), "logo.bin": "\x00\x01\xff", "gone.txt": "gone\n",
		})
		start := repo.Tip("main")
		job := s.Ask(change.Proposed, servertest.Edit("a.txt", "a 1000.", "changed"), servertest.Move("b.txt", "moved/b.txt"),
			servertest.Move("c.txt", "d.txt"), servertest.Edit("d.txt", "c 1999.\r\n", "no ending"),
			servertest.Delete("logo.bin"), servertest.Delete("gone.txt"), servertest.Write("new.txt", "new\n"))
		s.Owner.Act(job, "apply", nil)
		read := func() string {
			return s.Owner.OK("GET /jobs/"+job.ID, nil).Text + s.Owner.OK("GET /jobs/"+job.ID+"/diff", nil).Text
		}
		s.Owner.Until(job, func(apitypes.Job) bool {
			stored, _ := storedJob(t, s, job)
			return !stored.HasLooseEnds()
		})
		whole := read()
		if reducedAfter(t, s, job, 89) || !reducedAfter(t, s, job, 91) {
			t.Fatal("the job was not reduced at 90 days")
		}
		if reduced := read(); reduced != whole {
			t.Errorf("it read\n%s\nand reads\n%s", whole, reduced)
		}
		consoletest.SignIn(t, s.Replica, servertest.OwnerEmail).Get("/jobs/"+job.ID).Shows("a 1000.", "changed", "no ending")

		// This edit lies within the patch's context, so the patch alone would not fit.
		repo.Commit("main", gittest.Files{"a.txt": "top\r\n" + strings.Replace(repo.Read("main", "a.txt"), "a 1002.", "theirs", 1)})
		s.Owner.Act(s.Owner.Settle(s.Owner.Act(job, "revert", nil), change.Proposed), "apply", nil)
		if got := repo.Changed(start, "main"); len(got) != 1 || repo.Read("main", "a.txt") != "top\r\n"+strings.Replace(numberedLines("a"), "a 1002.", "theirs", 1) {
			t.Errorf("after the revert, these differ from the start: %v", got)
		}
	})
}

func TestAPatchIsRevertedByItsContextOnceTheHistoryIsGone(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "FLIGHTROOM_KEEP_DIFFS_DAYS=0")
	repo := s.Repo("app", gittest.Files{"a.txt": numberedLines("a")})
	job := s.Owner.Act(s.Ask(change.Proposed, servertest.Edit("a.txt", "a 1000.", "changed")), "apply", nil)
	s.Owner.Until(job, func(apitypes.Job) bool {
		stored, bytes := storedJob(t, s, job)
		return bytes < 4000 && !stored.HasLooseEnds()
	})
	landed := repo.Read("main", "a.txt")
	repo.Commit("main", gittest.Files{"a.txt": strings.Replace(landed, "changed", "theirs", 1)})
	repo.Git("update-ref", "refs/heads/main", repo.Git("-c", "user.name=T", "-c", "user.email=t@example.test", "commit-tree", "-m", "Start again", "main^{tree}"))
	repo.Git("reflog", "expire", "--expire=now", "--all")
	repo.Git("gc", "-q", "--prune=now")
	s.Stop()
	s.Replica = servertest.Start(t, append(s.Environ(), "REPOSITORIES_FOLDER="+t.TempDir())...)
	s.Owner.URL = "http://" + s.Address()

	s.Owner.Refused(fault.Conflict, "POST /jobs/"+job.ID+"/revert", nil)
	repo.Commit("main", gittest.Files{"a.txt": "top\n" + landed})
	s.Owner.Act(s.Owner.Settle(s.Owner.Act(job, "revert", nil), change.Proposed), "apply", nil)
	if repo.Read("main", "a.txt") != "top\n"+numberedLines("a") {
		t.Error("the revert has not undone just the job's line")
	}
}

func TestADiscardedJobKeepsOnlyItsPatchAndNoModelSeesASecretInThat(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	// Only the head of the file, which the patch leaves out, shows that the value is a secret.
	const value = "aHVudGVyMi1odW50ZXIy"
	s.Repo("app", gittest.Files{"app.yaml": "apiVersion: v1\nkind: Secret\n" + strings.Repeat("# filler\n", 1000) + "data:\n  first: " + value + "\ntype: Opaque\n"})
	job := s.Owner.Act(s.Ask(change.Proposed, servertest.Edit("app.yaml", "Opaque", "Other")), "discard", nil)
	s.Owner.Until(job, func(apitypes.Job) bool {
		_, bytes := storedJob(t, s, job)
		return bytes < 4000
	})
	stored, _ := storedJob(t, s, job)
	var forModels gate.Diff
	forModels.Add(policy.Effective{}, "app", stored.Targets[0].Proposal.Files, nil, 4000)
	if strings.Contains(forModels.Text, value) || !strings.Contains(forModels.Text, "+type: Other") {
		t.Errorf("a model is shown %s", forModels.Text)
	}
	if forPeople := s.Owner.OK("GET /jobs/"+job.ID+"/diff", nil).Text; !strings.Contains(forPeople, value) {
		t.Errorf("a person is shown %s", forPeople)
	}
}

func TestRecordsExpireOnlyWhereAskedAndTheReadRulesStillKnowWhatWasSeen(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		s.Repo("app", gittest.Files{"pay.txt": "100\n"})
		job := s.Ask(change.NoChanges, servertest.Read("pay.txt"))
		s.Model.Then(llmtest.Say("None."))
		s.Owner.OK("POST /projects/shop/maestro", servertest.Body{"question": "Any proposals?"})
		require := func(days int, want string) {
			t.Helper()
			if err := s.Keeper.ExpireRecords(t.Context(), time.Now().AddDate(0, 0, days)); err != nil {
				t.Fatal(err)
			}
			var kept []string
			for _, record := range [][2]string{{"/audit", "job.ask"}, {"/receipts", "pay.txt"}, {"/projects/shop/conversations", "Any proposals?"}} {
				if strings.Contains(s.Owner.OK("GET "+record[0], nil).Text, record[1]) {
					kept = append(kept, record[1])
				}
			}
			if got := strings.Join(kept, ", "); got != want {
				t.Errorf("after %d days: got %q, want %q", days, got, want)
			}
		}
		require(10, "job.ask, pay.txt, Any proposals?")
		require(11, "job.ask, Any proposals?")
		require(9999, "job.ask")
		if seen, err := s.DB.Sent(t.Context(), job.ID); err != nil || len(seen) != 1 || seen[0].Path != "pay.txt" {
			t.Errorf("the job has seen %v, %v", seen, err)
		}
		if err := s.DB.ExpireRecords(t.Context(), store.AuditEntries, time.Now()); err != nil {
			t.Fatal(err)
		}
		if log := s.Owner.OK("GET /audit.csv", nil).Text; strings.Count(log, "\n") != 2 || !strings.Contains(log, "records.expire") {
			t.Errorf("the audit log is %s", log)
		}
	}, "FLIGHTROOM_KEEP_RECEIPTS_DAYS=10", "FLIGHTROOM_KEEP_CONVERSATIONS_DAYS=20")
}
