package journeys

import (
	"strings"
	"testing"

	"flightroom/internal/apply"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/frontend/api"
	"flightroom/internal/testkit/servertest"
)

func (w *world) theirCommits(job apitypes.Job) []apply.Adoptable {
	w.t.Helper()
	return servertest.Decode[api.List[apply.Adoptable]](w.Owner.OK("GET /jobs/"+job.ID+"/commits", nil)).Items
}

func TestARegeneratedLockfileIsShownAdoptedAppliedAndReverted(t *testing.T) {
	w := start(t, files{"a.txt": "one\n", "package-lock.json": "{}\n"})
	base := w.repo.Tip("main")
	job := w.Ask(change.Proposed, edit("a.txt", "one", "two"))
	equal(t, len(w.theirCommits(job)), 0)
	theirs := w.repo.Commit(branch(job), files{"package-lock.json": `{"v":2}` + "\n"})
	equal(t, w.Owner.Refused(fault.BranchChanged, "POST /jobs/"+job.ID+"/apply", nil).Reason, "shared")

	shown := w.theirCommits(job)[0]
	if len(shown.Commits) != 1 || shown.Commits[0].ID != theirs || shown.PullRequestOnly || strings.Contains(shown.Diff, "a.txt") {
		t.Fatalf("shown: %+v", shown)
	}
	w.Owner.Refused(fault.NotWhatWasReviewed, "POST /jobs/"+job.ID+"/adopt", body{"tips": []string{job.Proposals[0].Commit}})
	adopted := w.Owner.Act(job, "adopt", body{"tips": []string{shown.Tip}})
	equal(t, w.Owner.Act(job, "adopt", nil).Fingerprint, adopted.Fingerprint)
	w.Owner.Refused(fault.NotWhatWasReviewed, "POST /jobs/"+job.ID+"/apply", body{"fingerprint": job.Fingerprint})
	applied := w.Owner.Act(job, "apply", body{"fingerprint": adopted.Fingerprint}).Proposals[0].AppliedCommit
	same(t, w.repo.Changed(base, "main"), "a.txt", "package-lock.json")
	equal(t, w.repo.Git("rev-parse", "main^@"), base)
	contains(t, w.repo.Git("log", "-1", "main"), "Co-authored-by: Other <other@example.test>")
	equal(t, w.repo.Tip(branch(job)), theirs)

	undo := w.Owner.Act(job, "revert", nil)
	equal(t, w.Owner.Act(job, "revert", nil).ID, undo.ID)
	undo = w.answer(w.Owner.Settle(undo, change.Waiting), change.AboutPush, true, change.Proposed)
	contains(t, w.repo.Git("log", "-1", branch(undo)), applied)
	w.Owner.Act(undo, "apply", nil)
	same(t, w.repo.Changed(base, "main"))
}

func TestWhatTheAgentCouldNotHaveWrittenIsNeverApplied(t *testing.T) {
	w := start(t, nil)
	w.policy(body{"rules": "deny edit legal/**"})
	for _, path := range []string{".github/workflows/ci.yml", "CODEOWNERS", ".env", "legal/terms.txt"} {
		job := w.Ask(change.Proposed, write("b.md", "x"))
		tip := w.repo.Commit(branch(job), files{path: "x\n"})
		equal(t, w.theirCommits(job)[0].PullRequestOnly, true)
		job = w.Owner.Act(job, "adopt", nil)
		equal(t, w.Owner.Refused(fault.BlockedByPolicy, "POST /jobs/"+job.ID+"/apply", nil).Reason, "adopted")
		w.repo.Commit("main", files{"c.md": path})
		if job = w.Owner.Until(w.Owner.Act(job, "update", nil), func(j apitypes.Job) bool { return !j.State.Busy() }); job.Question != nil {
			job = w.answer(job, change.AboutPush, true, change.Proposed)
		}
		equal(t, w.Owner.Refused(fault.BlockedByPolicy, "POST /jobs/"+job.ID+"/apply", nil).Reason, "adopted")
		w.Owner.Act(job, "discard", nil)
		equal(t, w.repo.Git("rev-parse", branch(job)+"^"), tip)
	}
}

func TestAdoptingCountsAsAsking(t *testing.T) {
	w := start(t, nil)
	adopter, third := w.Member("adopter@example.test", "editor"), w.Member("third@example.test", "editor")
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	w.repo.Commit(branch(job), files{"c.txt": "x"})
	w.Member("viewer@example.test", "viewer").Refused(fault.Forbidden, "POST /jobs/"+job.ID+"/adopt", nil)
	job = adopter.Act(job, "adopt", nil)
	w.Owner.Refused(fault.NotWhatWasReviewed, "POST /jobs/"+job.ID+"/apply", nil)
	w.policy(body{"second_person": true})
	adopter.Refused(fault.BlockedByPolicy, "POST /jobs/"+job.ID+"/apply", body{"fingerprint": job.Fingerprint})
	equal(t, third.Act(job, "apply", body{"fingerprint": job.Fingerprint}).State, change.Closed)
}

func TestARevertSaysWhoseLinesItLeavesIn(t *testing.T) {
	w := start(t, files{"a.txt": sixLines})
	job := w.Ask(change.Proposed, edit("a.txt", "one", "ours"))
	w.repo.Commit(branch(job), files{"theirs.txt": "x"})
	w.merge(branch(job), "main")
	w.repo.Commit("main", files{"a.txt": "ours\n2\n3\n4\n5\nlater\n"})
	w.Owner.Act(job, "apply", nil)
	undo := w.Owner.Settle(w.Owner.Act(job, "revert", nil), change.Proposed)
	contains(t, undo.Summary, job.Proposals[0].Commit, "Other people's lines stay in a.txt", "was not adopted, and stays: theirs.txt")
	equal(t, w.repo.Read(branch(undo), "a.txt")+w.repo.Read(branch(undo), "theirs.txt"), "one\n2\n3\n4\n5\nlater\nx")

	w.Owner.Act(undo, "discard", nil)
	if w.Owner.Act(job, "revert", nil).ID == undo.ID {
		t.Error("a discarded revert stands in the way of another")
	}
}
