package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func TestBrowserFindsJobsOnAPhone(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	asked(s, nil, change.Proposed, servertest.Write("web/invoice.txt", "x"), finish("Add the form", "Done."))
	asked(s, nil, change.NoChanges, finish("Nothing to do", "Done."))
	const inView = `[...document.querySelectorAll("[type=search], #jobs .name")].slice(0, %d).every((e) => e.getBoundingClientRect().bottom < innerHeight)`
	tab := consoletest.BrowseAs(t, s.Replica, owner, project).Look(390, "dark")
	tab.Until(strings.Replace(inView, "%d", "1", 1))
	tab.Fill("Search jobs", "INVOICE").Fill("Repository", "app").Key(kb.Enter).Sees("Matching jobs", "Add the form")
	tab.Until(strings.Replace(inView, "%d", "2", 1)).Until(`location.search.includes("q=INVOICE") && location.search.includes("repository=app")`)
	tab.Open("/jobs").Sees("shop: app", "No changes").Click("Needs me").Until(`location.search === "?needs_me=1" && document.querySelectorAll("#jobs li").length === 1`)
}

func TestBrowserTestsAndTriesAPolicy(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	s.Owner.OK("PATCH /ais/"+servertest.AI, body{"input_price": 1000, "output_price": 1000})
	spent := *asked(s, nil, change.Proposed, servertest.Read("checkout/shipping.go"), editA(), servertest.Finish()).Usage.CostUSD
	s.Owner.OK("PUT /policy", body{"rules": "deny read secrets/", "max_files": 5, "max_month_usd": spent * 1.1})
	tab := consoletest.BrowseAs(t, s.Replica, owner, project+"/policy").Sees("In force: 5, set by the organization.", "In force: 3, by default.")
	tab.Fill("Test a file or folder against the saved policy", "secrets/").Key(kb.Enter).Sees("The files in the folder secrets/", "Refused by line 1")
	tab.Fill("Rules", "ask read checkout/").Fill("Files per repository", "4").Click("Try the rules on past jobs")
	tab.Sees("would have stopped or held 1 of 1 past job", "checkout/shipping.go", "Nothing is saved yet")
	if saved := s.Owner.OK("GET "+project+"/policy", nil).Text; strings.Contains(saved, "checkout") {
		t.Errorf("a trial saved %s", saved)
	}
	tab.Click("Save the policy").Sees("The policy is saved", "In force: 4, set by the project.")
	tab.Open(project).Sees("The organization's ceiling", "is near")
	s.Owner.OK("PUT /me/policy", body{"max_month_usd": 0})
	tab.Open(project + "/usage").Sees("Your own ceiling of $0 a month is used up")
}

func TestBrowserSetsUpAWebhook(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	s.Owner.OK("PUT /webhook-hosts", body{"hosts": []string{receiver.URL}})
	tab := consoletest.BrowseAs(t, s.Replica, owner, project+"/settings").Click("Open the webhook")
	tab.Fill("Address", receiver.URL).Click("Save the webhook").Sees("Copy the signing secret", "whsec_", "Messages are signed")
	tab.Click("Send a test").Sees("Did not arrive", "Status 404").Until(`!document.body.innerText.includes("whsec_")`)
	tab.Click("Make a new secret…").Click("Make a new secret").Sees("whsec_")
}

func TestAdministrationSaysWhatIsSo(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	v := consoletest.SignIn(t, s.Replica, owner)

	v.Get(project+"/settings").Press("Save", "notes", "Be brief.", "mcp_clients", "true", "which", "listed").Shows("The settings are saved.", "Be brief.")
	if got := s.Owner.OK("GET "+project+"/ais", nil).Text; !strings.Contains(got, `["scripted"]`) || !strings.Contains(got, `"mcp_clients":true`) {
		t.Errorf("the AIs are %s", got)
	}

	site := s.Git.Create("team/site.git", sampleFiles())
	s.Git.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		isPush := r.URL.Query().Get("service") == "git-receive-pack"
		if isPush {
			w.WriteHeader(http.StatusForbidden)
		}
		return isPush
	})
	v.Post(project+"/add-repositories", "do", "add", "connection", "host", "url", site.URL, "addresses", " "+site.URL+"/\n").Shows("Added 1 repository.", "may not push").Lacks("already")
	s.Git.Intercept(nil)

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
