package mcp_test

import (
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/gittest"
	st "flightroom/internal/testkit/servertest"
)

func TestStartAndGetACampaign(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	s.Repo("one", gittest.Files{"a.txt": "old\n"})
	s.Repo("two", gittest.Files{"a.txt": "old\n"})
	c := connect(t, s.Member("ed@example.test", org.Editor))
	started := call[apitypes.Campaign](c, "start_campaign", args{"project": st.Project, "request": "Rename it", "replace": args{"pattern": "old", "replacement": "new"}})
	s.Owner.Campaign(started, change.CampaignFinished)
	if got := call[apitypes.Campaign](c, "get_campaign", args{"campaign": started.ID}); got.Counts[change.Proposed] != 2 || len(got.Groups) != 1 {
		t.Errorf("%+v", got)
	}
}
