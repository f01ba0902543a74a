package journeys

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/gittest"
)

func isPush(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/git-receive-pack") }

// beforePush runs f once, after Flightroom has read the branches and before git sees its push.
func (w *world) beforePush(f func()) {
	var once sync.Once
	w.Git.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if isPush(r) {
			once.Do(f)
		}
		return false
	})
}

// goDarkAfterPush lets one push through, loses its reply, and answers nothing more.
func (w *world) goDarkAfterPush() {
	w.Git.Intercept(func(out http.ResponseWriter, r *http.Request) bool {
		if isPush(r) {
			w.Git.ServeGit(httptest.NewRecorder(), r)
			w.Git.Intercept(func(out http.ResponseWriter, _ *http.Request) bool {
				out.WriteHeader(http.StatusBadGateway)
				return true
			})
			out.WriteHeader(http.StatusBadGateway)
		}
		return isPush(r)
	})
}

func TestApplyPushesTheTestedCommitOnceHoweverOftenItIsPressed(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, edit("a.txt", "one", "two"))
	w.Owner.Refused(fault.NotWhatWasReviewed, "POST /jobs/"+job.ID+"/apply", body{"fingerprint": "other"})
	var presses sync.WaitGroup
	for range 4 {
		presses.Go(func() {
			if r := w.Owner.Do("POST /jobs/"+job.ID+"/apply", body{"fingerprint": job.Fingerprint}); r.Status != 200 {
				t.Error(r.Text)
			}
		})
	}
	presses.Wait()
	equal(t, w.repo.Tip("main"), job.Proposals[0].Commit)
	w.nothingPushed()
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/discard", nil)
}

func TestApplyNeverOverwritesACommitThatRacesIt(t *testing.T) {
	w := start(t, files{"a.txt": "one\n", "run": gittest.Executable("a\n")})
	job := w.Ask(change.Proposed, edit("run", "a", "b"))
	if err := os.RemoveAll(w.Config.RepositoriesFolder); err != nil {
		t.Fatal(err)
	}
	w.beforePush(func() { w.repo.Commit("main", files{"theirs.txt": "kept"}) })
	w.Owner.Act(job, "apply", nil)
	same(t, w.repo.Changed("main^", "main"), "run")
	equal(t, w.repo.Read("main", "theirs.txt"), "kept")
	contains(t, w.repo.Git("ls-tree", "main", "run"), "100755")
	w.repo.Fsck()

	job = w.Ask(change.Proposed, edit("a.txt", "one", "ours"))
	w.beforePush(func() { w.repo.Commit("main", files{"a.txt": "theirs"}) })
	w.Owner.Refused(fault.Conflict, "POST /jobs/"+job.ID+"/apply", nil)
	equal(t, w.repo.Read("main", "a.txt"), "theirs")
}

func TestWhatCountsAsAConflict(t *testing.T) {
	for name, theirs := range map[string]files{
		"a.txt": {"a.txt": gittest.Executable("one\n")}, "new/b.txt": {"new": "a file where our folder goes"},
		"gone.txt": {"gone.txt": "changed"}, "c.txt": {"C.TXT": "a twin"},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, files{"a.txt": "one\n", "gone.txt": "x"})
			job := w.Ask(change.Proposed, together(edit("a.txt", "one", "two"), write("new/b.txt", "x"), remove("gone.txt"), write("c.txt", "x")))
			tip := w.repo.Commit("main", theirs)
			same(t, w.Owner.Refused(fault.Conflict, "POST /jobs/"+job.ID+"/apply", nil).Files, name)
			equal(t, w.repo.Tip("main"), tip)
			equal(t, w.Owner.Job(job).Proposals[0].Apply.Possible, false)
		})
	}
}

func TestALinkThatTheBaseGainsGuardsItsTargetAtApply(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("jobs/test.yml", "x"))
	tip := w.repo.Commit("main", files{".github/workflows": gittest.Link("../jobs")})
	same(t, w.Owner.Refused(fault.Conflict, "POST /jobs/"+job.ID+"/apply", nil).Files, "jobs/test.yml")
	failedWith(t, w.Owner.Settle(w.Owner.Act(job, "update", nil), change.Proposed), fault.BlockedByPolicy)
	equal(t, w.repo.Tip("main"), tip)

	job = w.Ask(change.Proposed, write("v2/index.md", "x"))
	w.repo.Commit("main", files{"latest": gittest.Link("v2")})
	equal(t, w.Owner.Act(job, "apply", nil).State, change.Closed)
}

func TestEveryRepositoryIsCheckedBeforeAnyIsPushed(t *testing.T) {
	w := start(t, nil)
	api, base := w.Repo("api", files{"a.txt": "one"}), w.repo.Tip("main")
	w.Model.Then(together(writeIn("app", "b.txt", "x"), writeIn("api", "b.txt", "x")), finish())
	job := w.Owner.Settle(w.Owner.Submit(body{"repositories": []string{"app", "api"}}), change.Proposed)
	w.Owner.Refused(fault.Invalid, "GET /jobs/"+job.ID+"/diff", nil)
	api.Commit("main", files{"b.txt": "taken"})
	w.Owner.Refused(fault.Conflict, "POST /jobs/"+job.ID+"/apply", nil)
	equal(t, w.repo.Tip("main"), base)

	api.Commit("main", files{"b.txt": gittest.Deleted})
	api.Hook(`echo "error: GH006: Protected branch update failed for $ref." >&2; exit 1`)
	contains(t, w.Owner.Refused(fault.ProtectedBranch, "POST /jobs/"+job.ID+"/apply", nil).Detail, "pull request")
	job = w.Owner.Job(job)
	same(t, []string{string(job.State), string(job.Proposals[0].State), string(job.Proposals[1].State)}, "proposed", "applied", "open")
	api.Hook("")
	equal(t, w.Owner.Act(job, "apply", body{"fingerprint": job.Fingerprint}).State, change.Closed)
}

func TestApplyWritesOnlyTheBasesThatItMay(t *testing.T) {
	w := start(t, nil)
	w.repo.Git("branch", "release", "main")
	w.Model.Then(write("b.txt", "x"), finish())
	job := w.Owner.Settle(w.Owner.Submit(body{"base_branch": "refs/heads/release"}), change.Proposed)
	w.Owner.Refused(fault.ProtectedBranch, "POST /jobs/"+job.ID+"/apply", nil)
	w.Owner.Refused(fault.PullRequestsUnsupported, "POST /jobs/"+job.ID+"/pull-request", nil)
	w.Owner.OK("PATCH "+project+"/repositories/app", body{"apply_branches": []string{"release"}})
	w.Owner.Act(job, "apply", nil)
	same(t, w.repo.Changed("main", "release"), "b.txt")
}

func TestApplyFollowsARenamedDefaultBranch(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	w.repo.Git("branch", "-m", "main", "trunk")
	equal(t, w.Owner.Act(job, "apply", nil).Proposals[0].Base, "trunk")
	same(t, w.repo.Branches(), "trunk")
}

func TestALostReplyEndsWithOneBranchAndOneCommit(t *testing.T) {
	w := start(t, nil)
	w.goDarkAfterPush()
	job := w.Ask(change.Failed, write("b.txt", "x"))
	w.Git.Intercept(nil)
	job = w.Owner.Settle(w.Owner.Act(job, "retry-push", nil), change.Proposed)
	same(t, w.repo.Branches(), branch(job), "main")

	w.repo.Commit("main", files{"c.txt": "x"})
	w.goDarkAfterPush()
	w.Owner.Refused(fault.HostUnreachable, "POST /jobs/"+job.ID+"/apply", nil)
	w.repo.Commit("main", files{"d.txt": "x"})
	w.Git.Intercept(nil)
	w.Owner.Until(job, func(j apitypes.Job) bool { return j.State == change.Closed })
	w.Owner.Act(job, "apply", nil)
	equal(t, w.repo.Git("rev-list", "--count", "main"), "4")
}

func TestDiscardNeverDeletesSomebodyElsesCommit(t *testing.T) {
	w := start(t, nil)
	ours, shared := w.Ask(change.Proposed, write("b.txt", "x")), w.Ask(change.Proposed, write("c.txt", "x"))
	w.repo.Commit(branch(shared), files{"theirs.txt": "x"})
	w.Owner.Refused(fault.BranchChanged, "POST /jobs/"+shared.ID+"/apply", nil)
	for _, job := range []apitypes.Job{ours, ours, shared} {
		equal(t, w.Owner.Act(job, "discard", nil).Proposals[0].State, change.Discarded)
	}
	same(t, w.repo.Branches(), branch(shared), "main")
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+ours.ID+"/apply", nil)
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+ours.ID+"/follow-up", body{"request": "x"})

	held := w.Owner.Act(w.Ask(change.Waiting, write("run.sh", "x")), "discard", nil)
	if held.State != change.Closed || held.Question != nil || len(held.Drafts) > 0 {
		t.Errorf("got %+v", held)
	}
}

func TestWhatElseMoved(t *testing.T) {
	w := start(t, files{"a.txt": "one", "read.txt": "x", "same.txt": "x", "unread.txt": "x"})
	job := w.Ask(change.Proposed, together(read("read.txt"), read("same.txt"), read("a.txt"), edit("a.txt", "one", "two")))
	w.repo.Commit("main", files{"read.txt": "y", "unread.txt": "y"})
	contains(t, w.Owner.OK("GET /jobs/"+job.ID+"/moved", nil).Text, `"conflicts":[],"read":["read.txt"]`)

	w.Owner.Settle(w.Owner.Act(job, "update", nil), change.Proposed)
	w.followUp(job, change.Proposed, write("own.txt", "x"), read("own.txt"), move("own.txt", "moved.txt"), finish())
	w.followUp(job, change.Proposed, read("moved.txt"), remove("moved.txt"), finish())
	contains(t, w.Owner.OK("GET /jobs/"+job.ID+"/moved", nil).Text, `"conflicts":[],"read":["read.txt"]`)
}

func TestAProposalSaysThatItsRepositoryIsGone(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	equal(t, job.Proposals[0].Apply.Possible, true)
	w.Owner.OK("DELETE /projects/shop/repositories/app", nil)
	contains(t, w.Owner.Job(job).Proposals[0].Apply.Obstacle.Message, "has been removed")
}
