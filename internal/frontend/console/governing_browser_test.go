package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/oauth2-proxy/mockoidc"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func TestBrowserTestsAndTriesAPolicy(t *testing.T) {
	inEachLook(t, func(t *testing.T, s stage) {
		s.Owner.OK("PATCH /ais/"+servertest.AI, body{"input_price": 1000, "output_price": 1000})
		spent := *asked(s.Server, nil, change.Proposed, servertest.Read("checkout/shipping.go"), editA(), servertest.Finish()).Usage.CostUSD
		s.Owner.OK("PUT /policy", body{"rules": "deny read secrets/\nask read finance/", "max_files": 5, "max_month_usd": spent * 1.1})
		tab := s.open(project+"/policy").Sees("In force: 5, set by the organization.", "In force: 3, by default.")
		const tester = "Test a file or folder against the saved policy"
		tab.Fill(tester, "secrets/").Key(kb.Enter).Sees("The files in the folder secrets/", "Refused by line 1")
		tab.Fill(tester, "finance/plan.txt").Key(kb.Enter).Sees("The file finance/plan.txt", "line 2").Lacks("Allowed").IsLegible("policy-tester")

		tab.Fill("Rules", "ask read checkout/").Fill("Files per repository", "4").Click("Try the rules on past jobs")
		tab.Sees("would have stopped or held 1 of 1 past job", "checkout/shipping.go", "Nothing is saved yet").IsLegible("policy-trial")
		if saved := s.Owner.OK("GET "+project+"/policy", nil).Text; strings.Contains(saved, "checkout") {
			t.Errorf("a trial saved %s", saved)
		}
		tab.Click("Save the policy").Sees("The policy is saved", "In force: 4, set by the project.")
		tab.Fill("Dollars per month", "-1").Click("Save the policy").Sees("1,000,000,000").Lacks("max_month_usd", "1e+09").IsLegible("policy-refused")

		tab.Open(project).Sees("The organization's ceiling", "is near").IsLegible("ceiling-near")
		s.Owner.OK("PUT /me/policy", body{"max_month_usd": 0})
		tab.Open(project + "/usage").Sees("Your own ceiling of $0 a month is used up").IsLegible("ceiling-used")
	})
}

func TestBrowserSetsUpAWebhook(t *testing.T) {
	inEachLook(t, func(t *testing.T, s stage) {
		receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/hook" || r.Header.Get("Webhook-Signature") == "" {
				http.NotFound(w, r)
			}
		}))
		t.Cleanup(receiver.Close)
		s.Owner.OK("PUT /webhook-hosts", body{"hosts": []string{receiver.URL}})
		tab := s.open(project + "/settings").Click("Open the webhook")
		tab.Fill("Address", receiver.URL).Click("Save the webhook").Sees("Copy the signing secret", "whsec_", "Messages are signed").IsLegible("webhook-secret")
		tab.Click("Send a test").Sees("Did not arrive", "Status 404").Lacks("whsec_")

		tab.Fill("New address", receiver.URL+"/hook").Click("Save the webhook").Sees("saved")
		job := s.Owner.Act(s.Ask(change.Proposed, editA()), "apply", nil)
		s.Owner.Until(job, func(apitypes.Job) bool {
			return strings.Contains(s.Owner.OK("GET "+project+"/webhook/deliveries", nil).Text, "job.applied")
		})
		tab.Open(project+"/webhook").Sees("job.applied", "Arrived").IsLegible("webhook-deliveries")
		tab.Click("Make a new secret…").Click("Make a new secret").Sees("whsec_")
	})
}

func TestBrowserSavesNothingThatCannotWork(t *testing.T) {
	inEachLook(t, func(_ *testing.T, s stage) {
		tab := s.open(project).Fill("Ask for a change", "Count").Fill("Base branch", "mian").Click("Ask in app").Sees("has no branch mian", "5 of 8,000")
		mistyped := s.Owner.Settle(s.Owner.Submit(body{"base_branch": "mian"}), change.Failed)
		s.Model.Then(editA(), servertest.Finish())
		tab.Open(pathOf(mistyped)).Fill("Base branch", "main").Click("Send").Sees("Proposed for main of app")

		const pullRequests = "Open a pull request for each proposal"
		tab.Open(project+"/new-campaign").Fill("What should change?", "Tidy").Click(pullRequests).Click("Start the campaign").Sees("has no pull requests")
		tab.Open(project+"/new-automation").Fill("Name", "Tidy").Fill("Request", "Tidy up").Fill("Schedule", "@monthly").Fill("Mode", "auto")
		tab.Click(pullRequests).Click("Save").Sees("has no pull requests").IsLegible("automation-refused")
		tab.Click(pullRequests).Click("Save").Sees("The automation is saved")
		s.Owner.OK("PUT /policy", body{"mode_floor": policy.AcceptEdits})
		tab.Click("Run now: Tidy").Sees("Mode Accept edits")
	})
}

// refusePushes has the host treat its token as one that can only read.
func refusePushes(w http.ResponseWriter, r *http.Request) bool {
	isPush := r.URL.Query().Get("service") == "git-receive-pack"
	if isPush {
		w.WriteHeader(http.StatusForbidden)
	}
	return isPush
}

func TestBrowserPassesNoTestThatShouldFail(t *testing.T) {
	inEachLook(t, func(t *testing.T, s stage) {
		tab := s.open("/admin/connections/host").Fill("Token", "mistyped").Click("Save and test").Sees("nothing was saved").IsLegible("connection-refused")
		s.Git.Intercept(refusePushes)
		tab.Open("/admin/connections/host").Click("Save and test").Sees("can read app, but may not push", "write access")
		tab.Open(project).Fill("Ask for a change", "Count").Click("Ask in app").Sees("The job failed", "may not push", "Usage None")

		broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
		t.Cleanup(broken.Close)
		tab.Open("/admin/ais/scripted").Fill("Address", broken.URL).Fill("API key", llmtest.Key).Click("Save and test").Sees("error of its own (HTTP 500)")
		s.Model.Then(llmtest.Say("I call no tools."))
		tab.Open("/admin/ais/scripted?guide=1").Click("Save and test").Sees("Saved, but the test failed")
		tab.Click("Go on anyway").Sees("its test failed").IsLegible("guide-failed")
	})
}

func TestBrowserAdministrationSaysWhatIsSo(t *testing.T) {
	inEachLook(t, func(t *testing.T, s stage) {
		provider, settings := consoletest.Provider(t)
		s.Restart(settings...)
		tab := s.open(project+"/settings").Fill("Project notes", "Be brief.").Click("Only those ticked here; none turns AI off").Click("Save").Sees("The settings are saved.")
		if got := s.Owner.OK("GET "+project+"/ais", nil).Text; !strings.Contains(got, `["scripted"]`) {
			t.Errorf("the AIs are %s", got)
		}

		host := hosttest.GitHub(t)
		site := host.Create("site", sampleFiles())
		s.Owner.OK("POST /connections", body{"name": "github", "provider": "github", "url": host.Account().URL, "token": host.Account().Token})
		tab.Open(project+"/add-repositories?connection=github").Click("Tick all shown").Fill("Or paste addresses", site.URL()).Click("Add the repositories").Sees("Added 1 repository.")

		s.Member("gone@example.test", org.Editor)
		s.Owner.OK("PATCH /users/gone@example.test", body{"disabled": true})
		auditor := s.User("auditor@example.test", org.Auditor).User.Email
		s.Owner.OK("PUT "+project+"/members/"+auditor, body{"role": "admin"})
		s.Owner.OK("POST /group-mappings", body{"group": "developers", "project": servertest.Project, "role": "editor"})
		provider.QueueUser(&mockoidc.MockUser{Subject: "1", Email: "new@example.test", EmailVerified: true, Groups: []string{"developers"}})
		consoletest.Browse(t, s.Replica).Open(project).Click("Continue with single sign-on").Sees("Ask for a change")
		tab.Open(project+"/members").Sees("Test gone Disabled", "Auditor of the organization", "Only reads", "Editor through a group").IsLegible("members-marked")
		s.openAs(auditor, project+"/repositories").Click("Settings of app").Sees("Base branch").Withholds("Test and save").IsLegible("repository-auditor")
	})
}
