package journeys

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/store"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
	"flightroom/internal/watch"
)

// delayPush has a proxy answer the next push with a 504, and then give every push the same answer.
// The first arrives when deliver is called, and from then on the host is well.
func (w *world) delayPush() (deliver func()) {
	var late atomic.Pointer[http.Request]
	w.Git.Intercept(func(out http.ResponseWriter, r *http.Request) bool {
		if !isPush(r) {
			return false
		}
		pack, _ := io.ReadAll(r.Body)
		kept := r.Clone(context.WithoutCancel(r.Context()))
		kept.Body = io.NopCloser(bytes.NewReader(pack))
		late.CompareAndSwap(nil, kept)
		out.WriteHeader(http.StatusGatewayTimeout)
		return true
	})
	return func() {
		w.Git.ServeGit(httptest.NewRecorder(), late.Load())
		w.Git.Intercept(nil)
	}
}

func closed(j apitypes.Job) bool { return j.State == change.Closed }

func (w *world) untilOnlyMainIsLeft(job apitypes.Job) {
	w.t.Helper()
	w.Owner.Until(job, func(apitypes.Job) bool { return len(w.repo.Branches()) == 1 })
}

// proposeInTwo returns a job that adds b.txt to app, and to a second repository.
func (w *world) proposeInTwo() (apitypes.Job, *gittest.Repo) {
	api := w.Repo("api", files{"a.txt": "one"})
	w.Model.Then(writeInBoth("b.txt"), finish())
	return w.Owner.Settle(w.Owner.Submit(body{"repositories": []string{"app", "api"}}), change.Proposed), api
}

func writeInBoth(path string) step {
	return together(writeIn("app", path, "x"), writeIn("api", path, "x"))
}

func TestAnApplyThatArrivesLateCanBeNeitherDiscardedNorRevised(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	w.repo.Commit("main", files{"c.txt": "x"})
	editor := w.Member("editor@example.test", "editor")
	deliver := w.delayPush()
	editor.Refused(fault.HostUnreachable, "POST /jobs/"+job.ID+"/apply", nil)
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/discard", nil)
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/follow-up", body{"request": "More"})
	w.Stop()
	deliver()
	w.Restart()
	job = w.Owner.Until(job, closed)
	equal(t, job.Proposals[0].AppliedCommit, w.repo.Tip("main"))
	equal(t, w.repo.Git("rev-list", "--count", "main"), "3")
	contains(t, w.Owner.OK("GET /audit?q=job.apply", nil).Text, `"actor":"editor@example.test"`)
	w.untilOnlyMainIsLeft(job)
}

func TestARefusalOfASecondTrySaysNothingAboutTheFirst(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	w.repo.Commit("main", files{"c.txt": "x"})
	deliver := w.delayPush()
	w.Owner.Refused(fault.HostUnreachable, "POST /jobs/"+job.ID+"/apply", nil)
	w.repo.Hook("exit 1")
	w.Git.Intercept(nil)
	w.Owner.Refused(fault.PushRefused, "POST /jobs/"+job.ID+"/apply", nil)
	equal(t, w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/discard", nil).Reason, "unconfirmed_apply")
	w.repo.Hook("")
	deliver()
	equal(t, w.Owner.Until(job, closed).Proposals[0].State, change.Applied)
}

func TestAFirstPushThatArrivesAfterADiscardIsDeleted(t *testing.T) {
	w := start(t, nil)
	deliver := w.delayPush()
	job := w.Ask(change.Failed, write("b.txt", "x"))
	job = w.Owner.Act(job, "discard", nil)
	deliver()
	w.untilOnlyMainIsLeft(job)
}

func TestAFollowUpThatArrivesLateIsOurOwn(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	deliver := w.delayPush()
	failedWith(t, w.followUp(job, change.Proposed, write("c.txt", "x"), finish()), fault.RepositoryUnreachable)
	deliver()
	job = w.Owner.Until(job, func(j apitypes.Job) bool { return len(j.Proposals[0].Files) == 2 })
	equal(t, job.Error, nil)
	w.Owner.Act(job, "apply", body{"fingerprint": job.Fingerprint})
	same(t, w.repo.Changed("main^", "main"), "b.txt", "c.txt")
	w.nothingPushed()
}

func TestALatePushIsFoundOnABranchThatWasMergedAndDeleted(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	deliver := w.delayPush()
	w.followUp(job, change.Proposed, write("c.txt", "x"), finish())
	w.Stop()
	deliver()
	w.merge(branch(job), "main")
	w.repo.Git("branch", "-D", branch(job))
	w.Restart()
	w.Owner.Do("POST /jobs/"+job.ID+"/apply", nil) // it asks the host at once
	merged := w.Owner.Until(job, closed).Proposals[0]
	equal(t, merged.State, change.Merged)
	equal(t, len(merged.Files), 2)
}

func TestABranchThatCouldNotBeDeletedGoesOnceTheHostIsBack(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	w.delayPush()
	job = w.Owner.Act(job, "discard", nil)
	same(t, w.repo.Branches(), branch(job), "main")
	w.Git.Intercept(nil)
	w.untilOnlyMainIsLeft(job)
}

// Two tries at once would race on the host, and the loser may be the press, which then reports a pull request as still open.
func TestTheBackgroundLeavesABranchToThePressThatIsDeletingIt(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	var deletions atomic.Int64
	w.Git.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/git-receive-pack") || deletions.Add(1) > 1 {
			return false
		}
		stored, err := w.DB.Job(r.Context(), job.ID)
		if err == nil {
			watcher := watch.Watcher{DB: w.DB, Remotes: w.Apply.Remotes, Proposals: w.Apply, Log: w.Apply.Log}
			_, err = watcher.Look(r.Context(), store.Look{Job: job.ID, Watch: stored.Watch}, 1)
		}
		if err != nil {
			t.Error(err)
		}
		return false
	})
	w.Owner.Act(job, "discard", nil)
	same(t, w.repo.Branches(), "main")
	equal(t, deletions.Load(), 1)
}

func TestHalfOfAChangeNeverLandsAndAlwaysHasAWayOut(t *testing.T) {
	w := start(t, nil)
	job, api := w.proposeInTwo()
	halfPushed := func(advice string) {
		t.Helper()
		problem := w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/apply", body{"repository": "app"})
		contains(t, problem.Reason+problem.Detail, "half_pushed", advice)
	}
	api.Hook("exit 1")
	w.followUp(job, change.Proposed, writeInBoth("c.txt"), finish())
	failedWith(t, w.Owner.Settle(w.Owner.Act(job, "retry-push", nil), change.Proposed), fault.PushRefused)
	halfPushed("Retry the push")
	api.Hook("")
	failedWith(t, w.followUp(job, change.Proposed, writeIn("api", "d.txt", "x"), llmtest.Raw(401, "{}")), fault.AIError)
	halfPushed("Follow up")
	w.Owner.Act(w.followUp(job, change.Proposed, finish()), "apply", nil)
	same(t, api.Changed("main^", "main"), "b.txt", "c.txt", "d.txt")
	same(t, w.repo.Changed("main^", "main"), "b.txt", "c.txt")
}

func TestAHostThatDoesNotSayNeverBringsARevertedChangeBack(t *testing.T) {
	w := start(t, nil)
	for failing := int64(1); failing <= 5; failing++ {
		job := w.Ask(change.Proposed, edit("a.txt", "one", "two"))
		w.merge(branch(job), "main")
		tip := w.repo.Commit("main", files{"a.txt": "one\n"})
		var requests atomic.Int64
		w.Git.Intercept(func(out http.ResponseWriter, _ *http.Request) bool {
			fails := requests.Add(1) == failing
			if fails {
				out.WriteHeader(http.StatusInternalServerError)
			}
			return fails
		})
		w.Owner.Do("POST /jobs/"+job.ID+"/apply", nil)
		w.Git.Intercept(nil)
		equal(t, w.Owner.Act(job, "apply", nil).Proposals[0].State, change.Merged)
		equal(t, w.repo.Tip("main"), tip)
	}
}

func TestADamagedCloneIsNeverTheModelsToWorkAround(t *testing.T) {
	for name, first := range map[string]step{
		"edit": edit("a.txt", "one", "two"), "read": read("a.txt"), "search": search("one"),
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, files{"a.txt": "one\n", "b.txt": "one\n"})
			thinking := llmtest.Hold(together(first, edit("b.txt", "one", "two"), write("c.txt", "x")))
			w.Model.Then(thinking.Step, finish())
			job := w.Owner.Submit(nil)
			<-thinking.Reached
			damageClones(t, w.Server)
			thinking.Open()
			job = w.Owner.Settle(job, change.Proposed)
			w.outcomes("...")
			contains(t, strings.Join(w.repo.Changed("main", branch(job)), " "), "b.txt c.txt")
			equal(t, job.Usage.Rounds, 2)
		})
	}
}

// damageClones overwrites every clone's files with zeros, where they lie.
func damageClones(t *testing.T, s *servertest.Server) {
	damaged := 0
	err := filepath.Walk(s.Config.RepositoriesFolder, func(path string, info os.FileInfo, err error) error {
		if err != nil || info.Name() != "packs" && info.Name() != "index" {
			return err
		}
		damaged++
		return os.WriteFile(path, make([]byte, info.Size()), 0o600)
	})
	if err != nil || damaged == 0 {
		t.Fatalf("damaged %d files: %v", damaged, err)
	}
}

func TestAnEmptiedProposalCannotLandAndABlankFingerprintIsRefused(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	for _, action := range []string{"apply", "pull-request", "discard"} {
		w.Owner.Refused(fault.Invalid, "POST /jobs/"+job.ID+"/"+action, body{"fingerprint": " "})
	}
	w.Owner.Settle(w.Owner.Act(job, "follow-up", body{"drop": []body{{"path": "b.txt"}}}), change.Closed)
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/apply", nil)
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/pull-request", nil)
	w.nothingPushed()
}

func TestATurnOnABranchThatWasMergedByHandChangesNothing(t *testing.T) {
	w := start(t, nil)
	for _, turn := range []body{{"drop": []body{{"path": "b.txt"}}}, {"request": "More"}} {
		job := w.Ask(change.Proposed, write("b.txt", "x"))
		w.merge(branch(job), "main")
		w.repo.Commit("main", files{"b.txt": gittest.Deleted})
		calls := len(w.Model.Requests())
		closed := w.Owner.Settle(w.Owner.Act(job, "follow-up", turn), change.Closed)
		contains(t, closed.Answer, "was not carried out")
		equal(t, closed.Turns[1].Failed, true)
		merged := closed.Proposals[0]
		equal(t, merged.State, change.Merged)
		equal(t, merged.Commit, job.Proposals[0].Commit)
		equal(t, len(w.Model.Requests()), calls)
	}
}

func TestAPushThatArrivesAsTheNextTurnBeginsIsOurOwn(t *testing.T) {
	w := start(t, nil)
	for arrivesAt := int64(1); arrivesAt <= 4; arrivesAt++ {
		job := w.Ask(change.Proposed, write("b.txt", "x"))
		deliver := sync.OnceFunc(w.delayPush())
		w.followUp(job, change.Proposed, write("c.txt", "x"), finish())
		var requests atomic.Int64
		w.Git.Intercept(func(http.ResponseWriter, *http.Request) bool {
			if requests.Add(1) == arrivesAt {
				deliver()
			}
			return false
		})
		p := w.followUp(job, change.Proposed, write("d.txt", "x"), finish()).Proposals[0]
		equal(t, p.Others, "")
		equal(t, len(p.Files), 3)
	}
}
