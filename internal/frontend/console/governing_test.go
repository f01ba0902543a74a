package console_test

import (
	"net/http"
	"strings"
	"testing"

	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func TestAdministrationSaysWhatIsSo(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	v := consoletest.SignIn(t, s.Replica, owner)

	v.Get(project+"/settings").Press("Save", "notes", "Be brief.", "mcp_clients", "true", "which", "listed").Shows("The settings are saved.", "Be brief.")
	if got := s.Owner.OK("GET "+project+"/ais", nil).Text; !strings.Contains(got, `["scripted"]`) || !strings.Contains(got, `"mcp_clients":true`) {
		t.Errorf("the AIs are %s", got)
	}

	site := s.Git.Create("team/site.git", sampleFiles())
	s.Git.Intercept(refusePushes)
	v.Post(project+"/add-repositories", "do", "add", "connection", "host", "url", site.URL, "addresses", " "+site.URL+"/\n").Shows("Added 1 repository.", "may not push").Lacks("already")
	s.Git.Intercept(nil)

	v.Get(project+"/repositories/app").Press("Test and save", "folder", "nosuch", "apply_branches", "relaese").Shows("no branch relaese", "no folder nosuch")
	v.Get(project+"/repositories/app").Press("Test and save", "folder", "web", "apply_branches", "").Shows("is saved").Lacks(" yet.")

	s.Member("gone@example.test", org.Editor)
	s.Owner.OK("PATCH /users/gone@example.test", body{"disabled": true})
	s.User("auditor@example.test", org.Auditor)
	s.Owner.OK("PUT "+project+"/members/auditor@example.test", body{"role": "admin"})
	v.Get(project+"/members").Shows("Test gone Disabled", "Auditor of the organization", "Only reads")
	if page := consoletest.SignIn(t, s.Replica, "auditor@example.test").Get(project + "/repositories/app").Is(http.StatusOK); page.Offers("Test and save") {
		t.Error("an Auditor is offered to save")
	}

	v.Get(project).Press("Ask", "request", "Count", "repository", "app", "base_branch", "mian").Shows("has no branch mian", "Count")
}

func TestAMistypedSecretIsSavedOnlyOnInsisting(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	v := consoletest.SignIn(t, s.Replica, owner)
	v.Get("/admin/ais/scripted").Press("Save and test", "api_key", "mistyped").Shows("nothing was saved")
	refused := v.Get("/admin/connections/host").Press("Save and test", "token", "mistyped").Shows("nothing was saved")
	s.Model.Then(ping(), llmtest.Say("pong"))
	s.Owner.OK("POST /ais/scripted/test", nil)
	s.Owner.OK("POST /connections/host/test", nil)
	refused.Press("Save and test", "token", "mistyped", "save_anyway", "true").Shows("Saved, but the test failed")
}

func TestTheGuideDoesNotCountAFailedStepAsDone(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	v := consoletest.SignIn(t, s.Replica, owner)
	s.Model.Then(llmtest.Say("I call no tools."))
	v.Get("/admin/ais/scripted?guide=1").Press("Save and test").Shows("Saved, but the test failed")
	v.Get("/guide?after=1").Shows("Pick repositories", "Add an AI: its test failed")
	again := v.Get("/guide").Shows("Go on anyway")
	s.Model.Then(ping(), llmtest.Say("pong"))
	again.Press("Save and test", "api_key", llmtest.Key).Shows("passed its test").Lacks("its test failed")

	// A key that was not saved says nothing of the stored one.
	v.Get("/admin/ais/scripted").Press("Save and test", "api_key", "mistyped").Shows("nothing was saved")
	v.Get("/guide").Lacks("Go on anyway")
}
