package mcp_test

import (
	"testing"

	"flightroom/internal/change"
	"flightroom/internal/gittest"
	"flightroom/internal/org"
	st "flightroom/internal/server/servertest"
	"flightroom/internal/view"
)

func TestStartAndGetACampaign(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	s.Repo("one", gittest.Files{"a.txt": "old\n"})
	s.Repo("two", gittest.Files{"a.txt": "old\n"})
	c := connect(t, s.Member("ed@example.test", org.Editor))
	started := call[view.Campaign](c, "start_campaign", args{"project": st.Project, "request": "Rename it", "replace": args{"pattern": "old", "replacement": "new"}})
	s.Owner.Campaign(started, change.CampaignFinished)
	if got := call[view.Campaign](c, "get_campaign", args{"campaign": started.ID}); got.Counts[change.Proposed] != 2 || len(got.Groups) != 1 {
		t.Errorf("%+v", got)
	}
}
