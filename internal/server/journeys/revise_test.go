package journeys

import (
	"os"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
)

func TestWhatARevisionDroppedNeverEntersTheBasesHistory(t *testing.T) {
	w := start(t, nil)
	base := w.repo.Tip("main")
	first := w.Ask(change.Proposed, edit("a.txt", "one", "two"), write("mistake.txt", "x"))
	second := w.followUp(first, change.Proposed, edit("a.txt", "two", "three"), finish())
	equal(t, w.repo.Git("rev-parse", branch(first)+"^"), first.Proposals[0].Commit)
	contains(t, w.Owner.OK("GET /jobs/"+first.ID+"/diff?part=revision", nil).Text, "-two\n+three")
	contains(t, w.Owner.OK("GET /jobs/"+first.ID+"/diff", nil).Text, "-one\n+three")
	w.Owner.Refused(fault.NotWhatWasReviewed, "POST /jobs/"+first.ID+"/apply", body{"fingerprint": first.Fingerprint})

	calls := len(w.Model.Requests())
	third := w.Owner.Settle(w.Owner.Act(second, "follow-up", body{"drop": []body{{"path": "mistake.txt"}}}), change.Proposed)
	equal(t, len(w.Model.Requests()), calls)
	w.Owner.Act(third, "apply", body{"fingerprint": third.Fingerprint})
	equal(t, w.repo.Git("rev-parse", "main^"), base)
	same(t, w.repo.Changed(base, "main"), "a.txt")
}

func TestAFollowUpThatDoesNotPushLeavesTheProposalAsItWas(t *testing.T) {
	w := start(t, nil)
	first := w.Ask(change.Proposed, write("b.txt", "x"))
	answered := w.followUp(first, change.Proposed, llmtest.Say("Because of the cache."))
	equal(t, answered.Answer, "Because of the cache.")
	failed := w.followUp(first, change.Proposed, write("lost.txt", "x"), keyRefused)
	failedWith(t, failed, fault.AIError)
	thinking := llmtest.Hold(finish())
	w.Model.Then(write("lost.txt", "x"), thinking.Step)
	w.Owner.Act(first, "follow-up", body{"request": "x"})
	<-thinking.Reached
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+first.ID+"/apply", nil)
	stopped := w.Owner.Act(first, "stop", nil)
	same(t, []string{answered.Fingerprint, failed.Fingerprint, stopped.Fingerprint, string(stopped.State)}, first.Fingerprint, first.Fingerprint, first.Fingerprint, "proposed")
	equal(t, w.repo.Tip(branch(first)), first.Proposals[0].Commit)

	w.Model.Then(write("c.txt", "x"), finish())
	last := w.Owner.Settle(w.Owner.Act(first, "follow-up", body{"comments": []body{{"path": "b.txt", "line": 1, "text": "Explain this"}}}), change.Proposed)
	same(t, w.repo.Changed("main", branch(last)), "b.txt", "c.txt")
	contains(t, w.Model.Sent(), "not as you left them", "b.txt, line 1", "Explain this")
}

func TestWhatPeopleAddToTheBranchStays(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "ours"))
	w.repo.Commit(branch(job), files{"b.txt": "mended by hand"})
	w.beforePush(func() { w.repo.Commit(branch(job), files{"late.txt": "pushed during the run"}) })
	job = w.followUp(job, change.Proposed, write("b.txt", "unread"), write("c.txt", "x"), finish())
	w.outcomes("..x.")
	same(t, w.repo.Changed("main", branch(job)), "b.txt", "c.txt", "late.txt")
	equal(t, w.repo.Read(branch(job), "b.txt"), "mended by hand")
	w.Owner.Refused(fault.BranchChanged, "POST /jobs/"+job.ID+"/apply", nil)

	w.repo.Commit("main", files{"newer.txt": "x"})
	w.Owner.Settle(w.Owner.Act(job, "update", nil), change.Proposed)
	same(t, w.repo.Changed("main", branch(job)), "b.txt", "c.txt", "late.txt")
	equal(t, w.repo.Read(branch(job), "b.txt"), "mended by hand")
	w.Owner.Refused(fault.BranchChanged, "POST /jobs/"+job.ID+"/apply", nil)

	w.beforePush(func() { w.repo.Commit(branch(job), files{"c.txt": "theirs"}) })
	failedWith(t, w.followUp(job, change.Proposed, edit("c.txt", "x", "ours"), finish()), fault.BranchChanged)
	w.Owner.Act(job, "discard", nil)
	equal(t, w.repo.Read(branch(job), "c.txt"), "theirs")
}

func TestUpdateRedoesOnlyWhatConflicts(t *testing.T) {
	w := start(t, files{"a.txt": "one\nkeep\n"})
	first := w.Ask(change.Proposed, edit("a.txt", "one", "two"), write("b.txt", "carried"))
	w.repo.Commit("main", files{"c.txt": "x"})
	calls := len(w.Model.Requests())
	second := w.Owner.Settle(w.Owner.Act(first, "update", nil), change.Proposed)
	equal(t, len(w.Model.Requests()), calls)

	tip := w.repo.Commit("main", files{"a.txt": "one\ntheirs\n"})
	w.Model.Then(edit("a.txt", "one", "two"), finish())
	third := w.Owner.Settle(w.Owner.Act(second, "update", nil), change.Proposed)
	contains(t, w.Model.Sent(), "=== a.txt", "+two")
	if first.Fingerprint == second.Fingerprint || second.Fingerprint == third.Fingerprint || branch(first) != branch(third) {
		t.Error("an update kept its fingerprint, or not its branch")
	}
	same(t, w.repo.Branches(), branch(third), "main")
	same(t, strings.Fields(w.repo.Git("rev-parse", branch(third)+"^@")), second.Proposals[0].Commit, tip)
	w.Owner.Act(third, "apply", body{"fingerprint": third.Fingerprint})
	equal(t, w.repo.Read("main", "a.txt")+w.repo.Read("main", "b.txt"), "two\ntheirs\ncarried")
}

func TestRevertNeedsNoModelOrCloneAndPassesTheSameChecks(t *testing.T) {
	w := start(t, files{"a.txt": "one\n", "run": gittest.Executable("x"), "logo.bin": "\x00\x01", "key.ini": "token = " + newKey(1) + "\n"})
	before := w.repo.Tip("main")
	job := w.Ask(change.Proposed, together(edit("a.txt", "one", "two"), remove("logo.bin"), write("b.txt", "")))
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/revert", nil)
	w.Owner.Act(job, "apply", nil)
	unkeyed := w.Owner.Act(w.Ask(change.Proposed, remove("key.ini")), "apply", nil)
	if err := os.RemoveAll(w.Config.RepositoriesFolder); err != nil {
		t.Fatal(err)
	}
	w.Owner.OK("PUT "+project+"/ais", body{"ais": []string{}})
	failedWith(t, w.Owner.Settle(w.Owner.Act(unkeyed, "revert", nil), change.Failed), fault.BlockedByPolicy)
	w.policy(body{"rules": "ask edit a.txt"})
	undo := w.answer(w.Owner.Settle(w.Owner.Act(job, "revert", nil), change.Waiting), change.AboutPush, true, change.Proposed)
	w.Owner.Act(undo, "apply", nil)
	same(t, w.repo.Changed(before, "main"), "key.ini")
	equal(t, w.Owner.Act(job, "revert", nil).ID, undo.ID)
}

func TestANewSyntaxErrorIsToldSentBackOnceAndShown(t *testing.T) {
	w := start(t, files{"a.go": "package a\n", "template.json": "{{ .x }}"})
	job := w.Ask(change.Proposed, together(edit("a.go", "package a", "package a\nfunc {"), edit("template.json", ".x", ".y")), finish())
	w.outcomes("..x")
	results := w.Model.Last().Results()
	if !strings.Contains(results[0], "syntax error") || strings.Contains(results[1], "syntax") || len(job.Warnings) != 1 {
		t.Errorf("results %q, warnings %q", results, job.Warnings)
	}
}

func TestReviewRounds(t *testing.T) {
	w := start(t, nil)
	w.Owner.OK("PATCH "+project, body{"notes": "We write British English."})
	w.Model.Then(write("b.txt", "x"), finish(), together(read("b.txt"), write("by-reviewer.txt", "x")), verdict(false), write("c.txt", "x"), finish(), verdict(true))
	job := w.Owner.Settle(w.Owner.Submit(body{"review_rounds": 2}), change.Proposed)
	same(t, w.repo.Changed("main", branch(job)), "b.txt", "c.txt")
	same(t, w.Model.Last().Tools, "list_files", "search_files", "read_file", "verdict")
	contains(t, w.Model.Requests()[0].System, "British English")
	contains(t, string(w.Model.Requests()[4].Body), "Also change c.txt.")
	if !job.Review.Agreed || job.Review.Fingerprint != job.Fingerprint || job.Usage.Rounds != 7 {
		t.Fatalf("got %+v after %d rounds", job.Review, job.Usage.Rounds)
	}

	w.Model.Then(write("d.txt", "x"), finish())
	job = w.Owner.Settle(w.Owner.Act(job, "follow-up", body{"request": "x", "review_rounds": 0}), change.Proposed)
	w.Owner.Refused(fault.BlockedByPolicy, "POST /jobs/"+job.ID+"/apply", nil)
	w.policy(body{"unreviewed_apply": "refuse"})
	w.Owner.Refused(fault.BlockedByPolicy, "POST /jobs/"+job.ID+"/apply", body{"confirm": true})
	w.Model.Then(finish(), verdict(true))
	job = w.Owner.Settle(w.Owner.Act(job, "follow-up", body{"request": "Look again", "review_rounds": 1}), change.Proposed)
	equal(t, w.Owner.Act(job, "apply", nil).State, change.Closed)
}

func TestAFailedFollowUpKeepsTheDraftThatItBeganOn(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	w.policy(body{"max_job_tokens": 300})
	failedWith(t, w.followUp(job, change.Proposed, write("held.txt", "x")), fault.SpendLimit)
	w.policy(body{})
	failedWith(t, w.followUp(job, change.Proposed, keyRefused), fault.AIError)
	same(t, w.repo.Changed("main", branch(w.followUp(job, change.Proposed, finish()))), "b.txt", "held.txt")
}

func TestHalfOfAFollowUpIsNotApplied(t *testing.T) {
	w := start(t, nil)
	api := w.Repo("api", files{"a.txt": "one"})
	both := func(path string) step { return together(writeIn("app", path, "x"), writeIn("api", path, "x")) }
	w.Model.Then(both("b.txt"), finish())
	job := w.Owner.Settle(w.Owner.Submit(body{"repositories": []string{"app", "api"}}), change.Proposed)
	api.Hook("exit 1")
	failedWith(t, w.followUp(job, change.Proposed, both("c.txt"), finish()), fault.PushRefused)
	api.Hook("")
	equal(t, w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/apply", nil).Reason, "half_pushed")
	w.Owner.Act(w.Owner.Settle(w.Owner.Act(job, "retry-push", nil), change.Proposed), "apply", nil)
	same(t, api.Changed("main^", "main"), "b.txt", "c.txt")
}

func TestAnUpdateSaysWhatItLost(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, together(write("b.txt", "ours"), write("c.txt", "ours")))
	w.repo.Commit("main", files{"b.txt": "theirs"})
	job = w.Owner.Settle(w.Owner.Act(job, "update", nil), change.Proposed)
	same(t, w.repo.Changed("main", branch(job)), "c.txt")
	contains(t, job.Answer, "no longer touches b.txt")
	contains(t, job.Summary, "no longer touches b.txt")
}

func TestAnUpdateThatRedoesNothingKeepsTheProposalUnlessTheBaseHasIt(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "ours"))
	w.repo.Commit("main", files{"b.txt": "theirs"})
	failedWith(t, w.Owner.Settle(w.Owner.Act(job, "update", nil), change.Proposed), fault.Conflict)
	equal(t, w.repo.Read(branch(job), "b.txt"), "ours")
	w.repo.Commit("main", files{"b.txt": "ours"})
	w.Owner.Settle(w.Owner.Act(job, "update", nil), change.Closed)
	w.nothingPushed()
}
