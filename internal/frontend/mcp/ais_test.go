package mcp_test

import (
	"strings"
	"testing"

	"flightroom/internal/assistant/actions"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/gittest"
	st "flightroom/internal/testkit/servertest"
)

func TestAListOfAIsKeepsClientsOutUnlessItNamesThem(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	s.Repo("app", gittest.Files{"a.txt": "one\n"})
	job := s.Ask(change.Proposed, st.Edit("a.txt", "one", "two"))
	c := connect(t, s.Owner)
	for _, test := range []struct {
		choice st.Body
		sees   bool
	}{
		{st.Body{"ais": []string{st.AI}}, false},
		{st.Body{"ais": []string{}, "mcp_clients": true}, false},
		{st.Body{"ais": []string{st.AI}, "mcp_clients": true}, true},
		{st.Body{"ais": nil}, true},
	} {
		s.Owner.OK("PUT /projects/shop/ais", test.choice)
		shown := call[apitypes.Job](c, "get_job", args{"job": job.ID})
		if sees := len(shown.Proposals[0].Files) > 0 || shown.Summary == job.Summary; sees != test.sees {
			t.Errorf("with %v the client got %+v", test.choice, shown)
		}
		if !test.sees {
			c.refused("ai_not_allowed", "get_diff", args{"job": job.ID})
		} else if diff := call[actions.Diff](c, "get_diff", args{"job": job.ID}); !strings.Contains(diff.Diff, "+two") {
			t.Errorf("with %v the diff is %+v", test.choice, diff)
		}
	}
}

func TestADiffLeavesOutWhatWasCopiedFromAFileThatIsWithheldSince(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	s.Repo("app", gittest.Files{"hr/pay.csv": "name,pay\nAda,CANARY-91000\n"})
	job := s.Ask(change.Proposed, st.Read("hr/pay.csv"), st.Write("report.md", "Ada earns CANARY-91000.\n"), st.Write("own.txt", "unrelated\n"))
	s.Owner.OK("PUT /policy", st.Body{"rules": "deny read hr/"})
	diff := call[actions.Diff](connect(t, s.Owner), "get_diff", args{"job": job.ID})
	if strings.Contains(diff.Diff, "CANARY") || !strings.Contains(diff.Diff, "+unrelated") || !diff.Partial {
		t.Errorf("the diff is %+v", diff)
	}
}
