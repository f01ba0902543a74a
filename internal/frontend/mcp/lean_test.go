package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/gittest"
	st "flightroom/internal/testkit/servertest"
)

func TestTheListOfToolsIsSmall(t *testing.T) {
	t.Parallel()
	list, err := connect(t, st.New(t).Owner).session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	encoded, _ := json.Marshal(list)
	t.Logf("%d bytes", len(encoded))
	if len(encoded) > limits.ToolListBytes-100 { // the envelope takes the rest
		t.Errorf("the list takes %d bytes: %s", len(encoded), encoded)
	}
}

func TestAnEditorFindsItsCheckoutDropsCommentsUpdatesAndReverts(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	s.Repo("other", gittest.Files{"a.txt": "one\n"})
	repo := s.Repo("app", gittest.Files{"a.txt": "one\n"})
	c := connect(t, s.Owner)
	run := func(tool string, arguments args) apitypes.Job {
		t.Helper()
		return s.Owner.Settle(call[apitypes.Job](c, tool, arguments), change.Proposed)
	}
	c.refused(fault.NotFound, "ask_for_change", args{"request": "Add", "repositories": []string{"git@127.0.0.1:team/none.git"}})
	s.Model.Then(st.Write("b.txt", "b\n"), st.Write("c.txt", "c\n"), st.Finish(), st.Edit("b.txt", "b", "B"), st.Finish())
	job := run("ask_for_change", args{"request": "Add", "repositories": []string{"git@127.0.0.1:team/app.git"}})
	run("follow_up", args{"job": job.ID, "drop": []change.Place{{Path: "c.txt"}}})
	run("follow_up", args{"job": job.ID, "comments": []change.Comment{{Path: "b.txt", Line: 1, Text: "Use a capital"}}})
	repo.Commit("main", gittest.Files{"d.txt": "d\n"})
	job = run("update_job", args{"job": job.ID})
	if files := job.Proposals[0].Files; len(files) != 1 || job.Repositories[0] != "app" || !strings.Contains(s.Model.Sent(), "Use a capital") {
		t.Fatalf("%+v", job)
	}
	c.refused(fault.WrongState, "fix_ci", args{"job": job.ID})
	c.refused(fault.WrongState, "retry_push", args{"job": job.ID})
	call[apitypes.Job](c, "apply", args{"job": job.ID, "fingerprint": job.Fingerprint})
	if undoing := run("revert", args{"job": job.ID}); undoing.Reverts != job.ID {
		t.Errorf("%+v", undoing)
	}
}
