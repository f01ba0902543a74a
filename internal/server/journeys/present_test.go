package journeys

import (
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
)

func TestAJobTellsWhatItsRepositoryIsCalledToday(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "b"))
	w.Owner.OK("PATCH "+project+"/repositories/app", body{"name": "store"})
	proposal := w.Owner.Job(job).Proposals[0]
	same(t, []string{proposal.Repository, proposal.RenamedTo}, "app", "store")
	equal(t, w.Owner.Job(job).Fingerprint, job.Fingerprint)

	w.policy(body{"apply_needs_green": true})
	contains(t, w.Owner.Refused(fault.BlockedByPolicy, "POST /jobs/"+job.ID+"/apply", body{"repository": "app"}).Detail, "for store")
	w.policy(body{})
	w.Owner.Act(job, "apply", body{"repository": "store"})
	contains(t, w.Owner.OK("GET /audit?q=job.apply", nil).Text, "Applied to main of store")
}

func TestAJobTellsHowFarItsRevertHasCome(t *testing.T) {
	w := start(t, nil)
	job := w.Owner.Act(w.Ask(change.Proposed, write("b.txt", "b")), "apply", nil)
	is := func(want change.RevertState) {
		t.Helper()
		equal(t, w.Owner.Job(job).Proposals[0].Revert, want)
	}
	givenUp := w.Owner.Settle(w.Owner.Act(job, "revert", nil), change.Proposed)
	is(change.RevertWaiting)
	w.Owner.Act(givenUp, "discard", nil)
	is("")
	revert := w.Owner.Act(w.Owner.Settle(w.Owner.Act(job, "revert", nil), change.Proposed), "apply", nil)
	is(change.RevertLanded)
	equal(t, w.Owner.Act(job, "revert", nil).ID, revert.ID)

	w.Owner.Act(w.Owner.Settle(w.Owner.Act(revert, "revert", nil), change.Proposed), "apply", nil)
	is(change.RevertUndone)
	w.Owner.Settle(w.Owner.Act(job, "revert", nil), change.Proposed)
	is(change.RevertWaiting)
}
