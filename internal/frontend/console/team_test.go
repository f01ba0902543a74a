package console_test

import (
	"net/http"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/servertest"
)

func TestConventionsArePreviewedBeforeTheyAreSaved(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	v := consoletest.SignIn(t, s.Replica, owner)
	page := v.Get(project + "/conventions")
	page.Press("Preview", "branch", "{slug}").Is(http.StatusUnprocessableEntity).Shows("fixed first folder")
	page = page.Press("Preview", "branch", "feature/{ticket}-{timestamp}", "labels", "ai, bots").Shows("feature/ABC-123-", "not saved yet")
	v.Get(project + "/settings").Shows("ai/add-a-search-box-")
	page.Press("Save").Shows("The conventions are saved.")
	v.Get(project+"/settings").Shows("feature/ABC-123-", "bots")
	v.Get(project+"/conventions?repository=app").Press("Save", "title", "[{ticket}] {title}").Shows("feature/ABC-123-", "[ABC-123] Add a search box")
}

func TestTheAskerIsTakenToTheHostsFormUntilTheyLink(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	repo := s.HostedRepo(hosttest.GitHub(t), "app", sampleFiles()).(hosttest.Team)
	repo.RequireApproval("main")
	job := s.Ask(change.Proposed, editA())
	v := consoletest.SignIn(t, s.Replica, owner)
	press := func() consoletest.Page {
		return v.Post(pathOf(job), "do", "pull-request", "fingerprint", job.Fingerprint)
	}
	if to := press().Shows("Go to the form").Header.Get("Refresh"); !strings.Contains(to, "/compare/main..."+job.Proposals[0].Branch+"?") {
		t.Errorf("the page leads to %q", to)
	}
	ada := repo.Join("ada", true)
	v.Get("/account/hosts").Press("Link with the token", "token", ada.Token).Shows("Linked as ada").Lacks(ada.Token)
	press().Is(http.StatusOK)
	if pr := s.Owner.Job(job).Proposals[0].PullRequest; pr == nil || pr.Author != "ada" {
		t.Errorf("the pull request is %+v", pr)
	}
	v.Get("/account/hosts/callback?code=planted&state=planted").Is(http.StatusUnprocessableEntity)
	v.Get("/admin/connections/app").Shows("/hooks/app", "Issue comments", "Nothing has been delivered yet.")
}
