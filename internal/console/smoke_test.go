package console_test

import (
	"testing"

	"flightroom/internal/change"
	"flightroom/internal/console/consoletest"
)

func TestSmoke(t *testing.T) {
	s, repo := newShop(t)
	job := s.Ask(change.Proposed, editA())
	v := consoletest.SignIn(t, s.Replica, owner)
	for _, p := range []string{"/", "/projects", project + "/repositories", project + "/repositories/app", project + "/add-repositories", project + "/members", project + "/policy?path=.env", project + "/usage", project + "/settings",
		"/admin", "/admin/users/" + owner, "/admin/sso", "/admin/connections", "/admin/connections/host", "/admin/new-connection?guide=1", "/admin/ais", "/admin/ais/scripted", "/admin/new-ai", "/admin/policy", "/admin/usage", "/admin/audit", "/admin/receipts", "/account", "/account/tokens", "/account/policy", "/new-project", pathOf(job), pathOf(job) + "/moved", pathOf(job) + "/receipts"} {
		if page := v.Get(p); page.Status != 200 {
			t.Errorf("%s %d %.200s", p, page.Status, page.Text())
		}
	}
	consoletest.Visit(t, s.Replica).Get("/").Shows("Password")
	v.Get("/nope").Is(404).Shows("Not found")
	consoletest.BrowseAs(t, s.Replica, owner, pathOf(job)).Click("Apply…").Sees("Nothing that the agent").Click("Apply to main").Sees("Applied to")
	t.Log(repo.Read("main", "a.txt"))
}
