package journeys

import (
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/llmtest"
)

var keyRefused = llmtest.Raw(401, `{"error":{"message":"no"}}`)

func verdict(agree bool) step {
	return call("verdict", args{"agree": agree, "summary": "Also change c.txt."})
}

func TestUnfinishedWorkIsPushedOnlyOnceItIsFinished(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, together(write("b.txt", "x"), write("c.txt", "x")))
	failedWith(t, w.followUp(job, change.Proposed, append([]step{write("half.txt", "x")}, searches(39)...)...), fault.RoundLimit)

	asked := w.followUp(job, change.Proposed, read("half.txt"), llmtest.Say("I ran out of rounds."))
	equal(t, asked.Answer, "I ran out of rounds.")
	same(t, w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/update", nil).Files, "half.txt")
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/follow-up", body{"drop": []body{{"path": "c.txt"}}})
	equal(t, w.repo.Tip(branch(job)), job.Proposals[0].Commit)

	equal(t, len(w.drop(job, "half.txt").Drafts), 0)
	same(t, w.repo.Changed("main", branch(w.drop(job, "c.txt"))), "b.txt")
}

func TestAQuestionAboutAFailedRunPushesNothing(t *testing.T) {
	w := start(t, nil)
	w.Model.Then(remove("a.txt"), keyRefused)
	job := w.Owner.Settle(w.Owner.Submit(body{}), change.Failed)
	job = w.followUp(job, change.Stopped, llmtest.Say("It was unused."))
	w.nothingPushed()
	job = w.followUp(job, change.Proposed, finish())
	same(t, w.repo.Changed("main", branch(job)), "a.txt")
	if !job.Turns[0].Pushed || !job.Turns[2].Pushed {
		t.Errorf("got %+v", job.Turns)
	}
}

func TestARequiredReviewCannotBeSkipped(t *testing.T) {
	w := start(t, nil)
	earlier := w.Ask(change.Proposed, write("b.txt", "x"))
	w.policy(body{"min_review_rounds": 1, "unreviewed_apply": "refuse"})
	w.Owner.Refused(fault.BlockedByPolicy, "POST /jobs/"+earlier.ID+"/apply", nil)

	job := w.Ask(change.Failed, together(write("b.txt", "x"), write("c.txt", "x")), finish(), keyRefused)
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/update", nil)
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/follow-up", body{"drop": []body{{"path": "c.txt"}}})
}

func TestAFollowUpThatIsNotPushedLeavesVerdictAndWarnings(t *testing.T) {
	w := start(t, nil)
	w.Model.Then(write("a.json", "{"), finish(), finish(), verdict(true))
	first := w.Owner.Settle(w.Owner.Submit(body{"review_rounds": 1}), change.Proposed)
	asBefore := func(job apitypes.Job) {
		t.Helper()
		equal(t, *job.Review, *first.Review)
		contains(t, strings.Join(job.Warnings, ""), "a.json")
	}
	mend := write("a.json", "{}")
	asBefore(w.followUp(first, change.Proposed, mend, finish(), verdict(false), keyRefused))
	held := w.followUp(first, change.Waiting, together(remove("a.json"), write("run.sh", "x")), finish(), verdict(true))
	equal(t, len(held.Warnings), 0)
	asBefore(w.answer(held, change.AboutPush, false, change.Proposed))

	w.repo.Hook("exit 1")
	asBefore(w.followUp(first, change.Proposed, edit("a.json", "{", "{}"), finish(), verdict(true)))
	w.repo.Hook("")
	pushed := w.Owner.Settle(w.Owner.Act(first, "retry-push", nil), change.Proposed)
	if len(pushed.Warnings) > 0 || pushed.Review.Fingerprint != pushed.Fingerprint {
		t.Errorf("got %q and %+v", pushed.Warnings, pushed.Review)
	}
}

func TestAPushThatWasCutOffIsFoundWithNobodyPressing(t *testing.T) {
	w := start(t, nil)
	w.goDarkAfterPush()
	job := w.Ask(change.Failed, write("b.txt", "x"))
	w.Git.Intercept(nil)
	job = w.Owner.Until(job, func(j apitypes.Job) bool { return j.State == change.Proposed })
	same(t, w.repo.Branches(), branch(job), "main")
	equal(t, w.Owner.Act(job, "retry-push", nil).Fingerprint, job.Fingerprint)
}

func TestWhatNeedsNoModelNeedsNoAIAndNoPlan(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, together(write("b.txt", "x"), write("c.txt", "x")))
	w.Owner.OK("DELETE /ais/scripted", nil)
	job = w.Owner.Settle(w.Owner.Act(w.drop(job, "c.txt"), "update", nil), change.Proposed)
	if job.Error != nil {
		t.Fatal(job.Error)
	}
	w.Owner.Act(job, "apply", nil)
	same(t, w.repo.Changed("main^", "main"), "b.txt")
	w.policy(body{"start_mode": "plan"})
	w.answer(w.Owner.Settle(w.Owner.Act(job, "revert", nil), change.Waiting), change.AboutPush, true, change.Proposed)
}

func TestARevertThatIsUpdatedKeepsItsNameAndSaysWhatItLost(t *testing.T) {
	w := start(t, nil)
	job := w.Owner.Act(w.Ask(change.Proposed, together(edit("a.txt", "one", "two"), write("b.txt", "x"))), "apply", nil)
	w.repo.Commit("main", files{"a.txt": "three"})
	undo := w.Owner.Settle(w.Owner.Act(job, "revert", nil), change.Failed)
	undo = w.Owner.Settle(w.Owner.Act(undo, "update", nil), change.Proposed)
	contains(t, undo.Title, "Revert")
	contains(t, undo.Summary, "no longer touches a.txt")
}

func TestAProposalWithNoFileLeftIsDiscarded(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	job = w.Owner.Settle(w.Owner.Act(job, "follow-up", body{"drop": []body{{"path": "b.txt"}}}), change.Closed)
	equal(t, job.Proposals[0].State, change.Discarded)
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/apply", nil)
	w.nothingPushed()
}

func TestRemovingARepositoryStopsOnlyWhatNeedsIt(t *testing.T) {
	w := start(t, nil)
	w.Repo("api", files{"a.txt": "one"})
	w.Model.Then(writeIn("app", "b.txt", "x"), finish())
	job := w.Owner.Settle(w.Owner.Submit(body{"repositories": []string{"api", "app"}}), change.Proposed)
	w.Owner.OK("DELETE "+project+"/repositories/api", nil)
	job = w.followUp(job, change.Proposed, writeIn("app", "c.txt", "x"), finish())
	same(t, w.repo.Changed("main", branch(job)), "b.txt", "c.txt")

	held := llmtest.Hold(finish())
	w.Model.Then(write("d.txt", "x"), held.Step)
	w.Owner.Act(job, "follow-up", body{"request": "x"})
	<-held.Reached
	w.Owner.OK("DELETE "+project+"/repositories/app", nil)
	held.Open()
	failedWith(t, w.Owner.Settle(job, change.Proposed), fault.RepositoryUnreachable)
	equal(t, w.repo.Tip(branch(job)), job.Proposals[0].Commit)
}

func TestARunWhoseProjectIsDeletedStillLogsItsUsage(t *testing.T) {
	w := start(t, nil)
	held := llmtest.Hold(finish())
	w.Model.Then(read("a.txt"), held.Step)
	w.Owner.Submit(body{})
	<-held.Reached
	w.Owner.OK("DELETE "+project+"?confirm=true", nil)
	before := w.Replica
	w.Restart()
	contains(t, before.Log(), `"msg":"ai_job_usage"`, `"input_tokens":100`)
}

func TestAnUpdateThatGetsNowhereKeepsTheOnlyCopy(t *testing.T) {
	w := start(t, nil)
	w.repo.Hook("exit 1")
	job := w.Ask(change.Failed, edit("a.txt", "one", "two"))
	w.repo.Hook("")
	w.repo.Commit("main", files{"a.txt": "one\ntheirs\n"})
	for _, attempt := range []step{keyRefused, finish()} {
		w.Model.Then(attempt)
		w.Owner.Settle(w.Owner.Act(job, "update", nil), change.Failed)
		contains(t, w.Owner.OK("GET /jobs/"+job.ID+"/diff", nil).Text, "+two")
	}
	w.Model.Then(edit("a.txt", "one", "two"), finish())
	equal(t, w.repo.Read(branch(w.Owner.Settle(w.Owner.Act(job, "update", nil), change.Proposed)), "a.txt"), "two\ntheirs\n")
}

func TestWhatAnUpdateLeftToAFollowUpIsNotForgotten(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, together(edit("a.txt", "one", "two"), write("b.txt", "x")))
	w.repo.Commit("main", files{"a.txt": "theirs"})
	w.Model.Then(searches(40)...)
	failedWith(t, w.Owner.Settle(w.Owner.Act(job, "update", nil), change.Proposed), fault.RoundLimit)
	contains(t, w.followUp(job, change.Proposed, finish()).Summary, "no longer touches a.txt")
}

func TestARefusedPushCanBeRetriedAfterAQuestion(t *testing.T) {
	w := start(t, nil)
	w.repo.Hook("exit 1")
	first := w.Ask(change.Failed, write("b.txt", "x"))
	w.followUp(first, change.Stopped, llmtest.Say("A hook refused it."))
	w.repo.Hook("")
	job := w.Owner.Settle(w.Owner.Act(first, "retry-push", nil), change.Proposed)
	same(t, []string{job.Title, job.Summary}, first.Title, first.Summary)
}

func TestDroppingADraftDropsItsVerdict(t *testing.T) {
	w := start(t, nil)
	w.Model.Then(write("b.txt", "x"), finish(), verdict(true))
	job := w.Owner.Settle(w.Owner.Submit(body{"review_rounds": 1}), change.Proposed)
	w.followUp(job, change.Proposed, append([]step{write("n.txt", "x"), finish(), verdict(false)}, searches(37)...)...)
	equal(t, *w.drop(job, "n.txt").Review, *job.Review)
}

func TestARevertIsCheckedWhicheverTurnPushesIt(t *testing.T) {
	w := start(t, files{"a.txt": "one\n", "key.ini": "token = " + newKey(1) + "\n"})
	unkeyed := w.Owner.Act(w.Ask(change.Proposed, remove("key.ini")), "apply", nil)
	edited := w.Owner.Act(w.Ask(change.Proposed, edit("a.txt", "one", "two")), "apply", nil)
	undo := w.Owner.Settle(w.Owner.Act(unkeyed, "revert", nil), change.Failed)
	failedWith(t, w.Owner.Settle(w.Owner.Act(undo, "update", nil), change.Failed), fault.BlockedByPolicy)
	failedWith(t, w.followUp(undo, change.Failed, finish()), fault.BlockedByPolicy)

	w.policy(body{"rules": "ask edit a.txt"})
	undo = w.answer(w.Owner.Settle(w.Owner.Act(edited, "revert", nil), change.Waiting), change.AboutPush, false, change.Stopped)
	w.Owner.Settle(w.Owner.Act(undo, "update", nil), change.Waiting)
	w.nothingPushed()
}
