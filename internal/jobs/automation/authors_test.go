package automation_test

import (
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	st "flightroom/internal/testkit/servertest"
)

func TestWhoeverHadAHandInAnAutomationIsNoSecondPerson(t *testing.T) {
	s, _, writer := start(t)
	editor, resumer := s.Member("editor@example.test", org.ProjectAdmin), s.Member("resumer@example.test", org.ProjectAdmin)
	s.Owner.OK("PUT /projects/shop/policy", st.Body{"second_person": true})
	editor.OK("PATCH "+nightly, st.Body{"time_zone": "UTC"})
	s.Owner.OK("POST "+nightly+"/pause", nil)
	resumer.OK("POST "+nightly+"/resume", nil)

	s.Model.Then(st.Write("b.txt", "b\n"), st.Finish())
	version := s.Owner.OK("GET "+nightly, nil).Header.Get("ETag")
	job := s.Owner.Settle(apitypes.Job{ID: turn(t, s).Job}, change.Proposed)
	if s.Owner.OK("GET "+nightly, nil).Header.Get("ETag") != version {
		t.Error("a run changed the automation's version")
	}
	reviewed := st.Body{"fingerprint": job.Fingerprint}
	for _, author := range []*st.Client{writer, editor, resumer} {
		author.Refused(fault.BlockedByPolicy, "POST /jobs/"+job.ID+"/apply", reviewed)
	}
	s.Owner.Act(job, "apply", reviewed)
}
