package journeys

import (
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
)

func (w *world) drop(job apitypes.Job, path string) apitypes.Job {
	w.t.Helper()
	return w.Owner.Settle(w.Owner.Act(job, "follow-up", body{"drop": []body{{"path": path}}}), change.Proposed)
}

// merge brings one branch into another, as a person would with git.
func (w *world) merge(from, into string) {
	w.t.Helper()
	tree := w.repo.Git("merge-tree", "--write-tree", into, from)
	commit := w.repo.Git("-c", "user.name=Somebody", "-c", "user.email=somebody@example.test", "commit-tree", tree, "-p", into, "-p", from, "-m", "Merge")
	w.repo.Git("update-ref", "refs/heads/"+into, commit)
}

const sixLines = "one\n2\n3\n4\n5\nsix\n"

// revisedAfterAMerge returns a job that has edited a.txt before and after the base's own edit was merged into its branch.
func revisedAfterAMerge(t *testing.T) (*world, apitypes.Job) {
	w := start(t, files{"a.txt": sixLines})
	job := w.Ask(change.Proposed, together(edit("a.txt", "one", "ours"), write("b.txt", "x")))
	w.repo.Commit("main", files{"a.txt": strings.Replace(sixLines, "six", "theirs", 1)})
	w.merge("main", branch(job))
	job = w.followUp(job, change.Proposed, edit("a.txt", "2", "ours too"), finish())
	if diff := w.Owner.OK("GET /jobs/"+job.ID+"/diff", nil).Text; strings.Contains(diff, "+theirs") {
		t.Errorf("their line passes for ours:\n%s", diff)
	}
	return w, job
}

func TestDroppingAFileKeepsOtherPeoplesLinesInIt(t *testing.T) {
	w, job := revisedAfterAMerge(t)
	same(t, w.repo.Changed("main", branch(w.drop(job, "a.txt"))), "b.txt")
}

func TestARevertKeepsOtherPeoplesLines(t *testing.T) {
	w, job := revisedAfterAMerge(t)
	before := w.repo.Tip("main")
	w.merge(branch(job), "main")
	equal(t, w.Owner.Act(job, "apply", nil).Proposals[0].State, change.Merged)
	w.Owner.Act(w.Owner.Settle(w.Owner.Act(job, "revert", nil), change.Proposed), "apply", nil)
	same(t, w.repo.Changed(before, "main"))
}

func TestLinesThatCannotBeToldApartAreNeverUndone(t *testing.T) {
	w := start(t, files{"a.txt": sixLines})
	job := w.Ask(change.Proposed, together(edit("a.txt", "one", "ours"), write("b.txt", "x\n")))
	w.repo.Commit(branch(job), files{"a.txt": strings.Replace(sixLines, "one", "mended", 1), "b.txt": "x\ntheirs\n"})
	job = w.followUp(job, change.Proposed, together(edit("a.txt", "six", "6"), edit("b.txt", "x", "y")), finish())
	for _, path := range []string{"a.txt", "b.txt"} {
		failedWith(t, w.drop(job, path), fault.BranchChanged)
	}
	equal(t, w.repo.Tip(branch(job)), job.Proposals[0].Commit)
	job = w.followUp(job, change.Proposed, move("b.txt", "z.txt"), finish())
	failedWith(t, w.drop(job, "z.txt"), fault.BranchChanged)
	w.merge(branch(job), "main")
	w.Owner.Act(job, "apply", nil)
	same(t, w.Owner.Refused(fault.Conflict, "POST /jobs/"+job.ID+"/revert", nil).Files, "a.txt")
}

func TestABranchThatWasMergedByHandCountsAsMerged(t *testing.T) {
	w := start(t, nil)
	job, twin := w.Ask(change.Proposed, edit("a.txt", "one", "two")), w.Ask(change.Proposed, edit("a.txt", "one", "two"))
	w.merge(branch(job), "main")
	w.repo.Git("branch", "-D", branch(job))
	w.Owner.Refused(fault.Conflict, "POST /jobs/"+twin.ID+"/apply", nil)
	calls := len(w.Model.Requests())
	equal(t, w.Owner.Settle(w.Owner.Act(twin, "update", nil), change.Closed).Proposals[0].State, change.Merged)
	equal(t, len(w.Model.Requests()), calls)

	tip := w.repo.Commit("main", files{"a.txt": "three"})
	equal(t, w.Owner.Act(job, "apply", nil).Proposals[0].State, change.Merged)
	equal(t, w.repo.Tip("main"), tip)
}

func TestAnInterruptedApplyIsFoundUnderLaterEdits(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, edit("a.txt", "one", "two"))
	w.repo.Commit("main", files{"c.txt": "x"})
	w.goDarkAfterPush()
	w.Owner.Refused(fault.HostUnreachable, "POST /jobs/"+job.ID+"/apply", nil)
	landed := w.repo.Tip("main")
	w.repo.Commit("main", files{"a.txt": "three"})
	w.Git.Intercept(nil)
	equal(t, w.Owner.Act(job, "apply", nil).Proposals[0].AppliedCommit, landed)
}

func TestAJobNoticesACommitOnItsPullRequest(t *testing.T) {
	t.Parallel()
	hosttest.Each(t, func(t *testing.T, host hosttest.Host) {
		w, repo := hosted(t, host)
		job := w.Owner.Act(w.Ask(change.Proposed, write("b.txt", "x")), "pull-request", nil)
		repo.Commit(branch(job), files{"theirs.txt": "x"})
		job = w.Owner.Until(job, func(j apitypes.Job) bool { return !j.Proposals[0].Apply.Possible })
		equal(t, job.Proposals[0].Apply.Obstacle.Code, fault.BranchChanged)
	})
}

func TestOurOwnUnconfirmedPushIsNotTakenForSomebodyElses(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	w.goDarkAfterPush()
	w.followUp(job, change.Proposed, write("c.txt", "x"), finish())
	w.Git.Intercept(nil)
	w.Owner.Refused(fault.NotWhatWasReviewed, "POST /jobs/"+job.ID+"/apply", body{"fingerprint": job.Fingerprint})
	w.Owner.Act(w.Owner.Settle(w.Owner.Act(job, "retry-push", nil), change.Proposed), "apply", nil)
	same(t, w.repo.Changed("main^", "main"), "b.txt", "c.txt")
}

func TestAFileThatPeopleHaveUndoneCanBeDropped(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, together(edit("a.txt", "one", "two"), write("b.txt", "x"), write("c.txt", "x")))
	tip := w.repo.Commit(branch(job), files{"a.txt": "one\n", "b.txt": gittest.Deleted, "c.txt": "theirs"})
	w.Model.Then(finish())
	failedWith(t, w.Owner.Settle(w.Owner.Act(job, "follow-up", body{"request": "x", "drop": []body{{"path": "c.txt"}}}), change.Proposed), fault.BranchChanged)
	equal(t, len(w.drop(job, "b.txt").Proposals[0].Files), 1)
	equal(t, w.repo.Tip(branch(job)), tip)
}

func TestWhatPeopleMergedAndRevertedDoesNotComeBack(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, edit("a.txt", "one", "two"))
	w.merge(branch(job), "main")
	tip := w.repo.Commit("main", files{"a.txt": "one\n"})
	equal(t, w.Owner.Act(job, "apply", nil).Proposals[0].State, change.Merged)
	equal(t, w.repo.Tip("main"), tip)
}

func TestAnUnconfirmedPushIsFoundUnderALaterCommit(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	w.goDarkAfterPush()
	w.followUp(job, change.Proposed, write("c.txt", "x"), finish())
	w.Git.Intercept(nil)
	w.repo.Commit(branch(job), files{"theirs.txt": "x"})
	equal(t, len(w.followUp(job, change.Proposed, write("d.txt", "x"), finish()).Proposals[0].Files), 3)
}
