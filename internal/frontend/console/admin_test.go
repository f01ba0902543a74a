package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func TestThePolicyFormKeepsEveryFieldAndNamesABadLine(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	whole := policy.Policy{
		Rules: "\n# First\ndeny read secret/**\n", TeamAllowsOnly: new(false), HoldRiskyPushes: new(false), UnreviewedApply: "refuse", ModeFloor: "smart",
		StartMode: "manual", StartEffort: "low", StartReviewRounds: new(2), MinReviewRounds: new(0), JudgeSentences: policy.Lines{"One.", "Two."},
		ProductionMarkers: policy.Lines{"prod"}, ProductionAction: "deny", ExposureAction: "ask", MaxToolCalls: new(9), MaxFailedFixes: new(0),
		MaxJobUSD: new(0.25), MaxJobTokens: new(int64(1e12)), MaxMonthUSD: new(1e8), AutomationProfile: "locked", SecondPerson: true, PullRequestOnly: true, ApplyNeedsGreen: true,
		RequiredChecks: policy.Lines{"test"}, MaxFiles: new(7), MaxRunningJobs: new(5), RequireHostAccount: true,
	}
	for field, value := range reflect.ValueOf(whole).Fields() {
		if value.IsZero() {
			t.Fatalf("this test, and perhaps the form, leaves out %s", field.Name)
		}
	}
	v := consoletest.SignIn(t, s.Replica, owner)
	for _, want := range []policy.Policy{{}, whole} {
		s.Owner.OK("PUT /policy", want)
		v.Get("/admin/policy").Press("Save the policy").Shows("The policy is saved.")
		if diff := cmp.Diff(want, servertest.Decode[policy.Policy](s.Owner.OK("GET /policy", nil))); diff != "" {
			t.Errorf("saving the form unchanged altered the policy:\n%s", diff)
		}
	}
	v.Get(project + "/policy?path=+Secret/plan.md").Shows("Refused by line 3 of the organization's rules: deny read secret/**")
	refused := v.Get(project+"/policy").Press("Save the policy", "rules", "ask edit a\nforbid b").Is(http.StatusUnprocessableEntity).Shows("ine 2")
	if refused.Value("Save the policy", "rules") != "ask edit a\nforbid b" {
		t.Error("the refusal lost the rules")
	}
	for _, typed := range []string{"1,5", "NaN", "ten"} {
		refused.Press("Save the policy", "rules", "", "max_job_usd", typed).Is(http.StatusUnprocessableEntity).Shows("the dollars per job")
	}
}

func TestAPauseShowsOnEveryPageUntilItIsLifted(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	editor := consoletest.SignIn(t, s.Replica, s.Member("editor@example.test", org.Editor).User.Email)
	before := editor.Get(project)
	paused := consoletest.SignIn(t, s.Replica, owner).Get("/admin/policy").Press("Pause all AI work").Shows("AI work is paused")
	if page := before.Press("Ask in app", "request", "Go").Is(http.StatusConflict).Shows("AI work is paused"); page.Offers("Ask in app") || page.Offers("Resume") {
		t.Error("an Editor is offered to ask or to resume")
	}
	paused.Press("Resume").Lacks("AI work is paused")
}

func TestNoPageGivesASecretBack(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer hook.Close()
	v := consoletest.SignIn(t, s.Replica, owner)
	v.Get("/admin/webhooks").Press("Save", "hosts", hook.URL+"\n").Shows("The hosts are saved.")
	s.Model.Then(ping(), llmtest.Say("pong"))
	for _, page := range []consoletest.Page{
		v.Get("/admin/connections/host").Press("Save and test", "sign_off", "true").Shows("passed its test", "signs off"),
		v.Get("/admin/ais/scripted").Press("Save and test", "input_price", "1.5", "output_price", " 6 ").Shows("passed its test", "$1.5 in, $6 out"),
		v.Get("/admin/connections/host").Press("Save and test", "url", s.Model.URL).Shows("Give the token or key again"),
		v.Get("/admin/connections/host").Press("Save and test", "name", "", "token", "typed-secret", "signing_key", "typed-secret").Is(http.StatusUnprocessableEntity),
		v.Get("/admin/ais/scripted").Press("Save and test", "model", "", "api_key", "typed-secret").Is(http.StatusUnprocessableEntity),
		v.Get(project+"/webhook").Press("Save the webhook", "address", hook.URL+"/typed-secret").Press("Send a test").Shows("The test message has arrived."),
		v.Get("/account").Lacks("Present password"), v.Get("/admin/audit"),
	} {
		for _, secret := range []string{gittest.Token, llmtest.Key, "typed-secret"} {
			if strings.Contains(page.Body, secret) {
				t.Errorf("%s holds %s", page.Path, secret)
			}
		}
	}
}

func TestRepositoriesFromSeveralPagesAreAddedInOneStep(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for _, n := range []int{3, 140} {
		s.Git.Create(fmt.Sprintf("team/r%d.git", n), sampleFiles())
	}
	s.Git.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, "/api/v3/") {
			return false
		}
		first, last := 100, 150
		if page := r.URL.Query().Get("page"); page != "2" {
			first, last = 0, 100
			w.Header().Set("Link", `<`+s.Git.URL+r.URL.Path+`?page=2>; rel="next"`)
		}
		var listed []string
		for n := first; n < last; n++ {
			listed = append(listed, fmt.Sprintf(`{"name":"r%d","full_name":"team/r%[1]d","clone_url":"%s/team/r%[1]d.git"}`, n, s.Git.URL))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(listed, ","))
		return true
	})
	s.Owner.OK("POST /connections", body{"name": "paged", "provider": "github", "url": s.Git.URL, "token": gittest.Token})
	v := consoletest.SignIn(t, s.Replica, owner)
	second := v.Get(project+"/add-repositories?connection=paged").Shows("team/r99").Lacks("team/r140").
		Press("Keep these and list more", "url", s.Git.URL+"/team/r3.git").Shows("team/r140").Lacks("team/r99")
	second.Press("Add the repositories", "addresses", "\n "+s.Git.URL+"/team/r140/ \n").Shows("Added 2 repositories.")
	v.Get(project+"/repositories").Shows("team/r3.git", "team/r140.git")
}

func TestATokenFromTheMCPPageWorksOnlyForMCP(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	job := s.Ask(change.Proposed, editA())
	v := consoletest.SignIn(t, s.Replica, owner)
	page := v.Get("/account/mcp").Press("Make the token")
	client := *s.Owner
	client.Token = page.Copyable()
	page.Shows(s.URL+"/mcp", "Bearer "+client.Token)
	client.Refused(fault.Forbidden, "GET "+pathOf(job)+"/diff", nil)

	transport := &sdk.StreamableClientTransport{Endpoint: client.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer(client.Token)}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for tool, arguments := range map[string]servertest.Body{"get_diff": {"job": job.ID}, "apply": {"job": job.ID, "fingerprint": job.Fingerprint}} {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
		if err != nil || result.IsError != (tool == "apply") {
			t.Errorf("with the default scope, %s gave %+v, %v", tool, result, err)
		}
	}

	v.Get("/account/tokens").Shows("propose, MCP only").Lacks(client.Token).Press("Revoke MCP client")
	client.Refused(fault.Unauthenticated, "GET /me", nil)
}

func TestAnAutomationIsSavedPausedRunAndDeleted(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	v := consoletest.SignIn(t, s.Replica, owner)
	refused := v.Get(project+"/new-automation").Press("Save", "name", "Tidy", "request", "Tidy\nup", "schedule", "often").Is(http.StatusUnprocessableEntity)
	list := refused.Press("Save", "schedule", "0 6 1 6 *", "time_zone", "europe/berlin").Shows("Europe/Berlin", "next on 1 Jun, 04:00 UTC")
	_, job := settled(s, v, list.Press("Pause Tidy").Shows("Paused").Press("Resume Tidy").Press("Run now: Tidy"), change.NoChanges)
	if job.Request != "Tidy\nup" {
		t.Errorf("the job asks %q", job.Request)
	}
	address := regexp.MustCompile(project + `/automations/\w+`).FindString(list.Body)
	v.Get(address).Shows("Latest runs").Press("Save").Shows("The automation is saved")
	v.Get(address).Press("Delete the automation").Shows("No automations yet")
}

func TestNamesThatNeedEscapingStillLeadToTheirPages(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	v := consoletest.SignIn(t, s.Replica, owner)
	s.Member("a+b@example.test", "")
	added := v.Get("/new-project").Press("Create the project", "name", "Größe & co: 1+1").Press("Add the repositories", "addresses", s.Git.URL+"/team/app")
	v.Get(added.Path+"/settings").Press("Save", "notes", "Be brief.", "auto_fix_ci", "true").Shows("The settings are saved.", "Be brief.")
	v.Get(added.Path+"/members").Press("Add the member", "email", " A+B@Example.test ").Shows("is now Editor").Press("Remove Test a+b").Shows("No members yet")
	v.Get(added.Path+"/repositories/app").Press("Test and save", "name", "my app").Shows("my app")
	v.Get(added.Path + "/repositories/my%20app").Press("Remove the repository").Shows("No repositories yet")
	v.Get(added.Path + "/settings").Press("Delete the project").Shows("The project is deleted.").Lacks("Größe")
	v.Get("/admin/users/a+b@example.test").Press("Remove the user").Lacks("a+b@")
}

func TestAnAuditorFiltersAndExportsTheRecords(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	job := s.Ask(change.Proposed, servertest.Read("checkout/shipping.go"), editA())
	v := consoletest.SignIn(t, s.Replica, s.User("auditor@example.test", org.Auditor).User.Email)
	today := job.CreatedAt.Format("2006-01-02")
	v.Get("/admin/audit?q=job.ask&since=" + today + "&until=" + today).Shows(job.ID).Lacks("project.create")
	v.Get("/admin/audit?until=2001-01-01").Shows("No entry matches")
	v.Get("/admin/audit?since=yesterday").Is(http.StatusUnprocessableEntity).Shows("is not a date", "Export as CSV")
	if csv := v.Get("/admin/audit.csv?q=job.ask").Body; strings.Count(csv, "\n") != 2 || !strings.Contains(csv, job.ID) {
		t.Errorf("the export is %q", csv)
	}
	v.Get("/admin/receipts?path=/Checkout/shipping.go").Shows(job.ID, "1–9")
	v.Get("/admin/receipts?path=web/banner.html").Shows("No receipts")
}

func TestMaestroWorksWithoutScriptsAndOnlyAPostPressesACard(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	job := s.Ask(change.Proposed, editA())
	v := consoletest.SignIn(t, s.Replica, owner)
	s.Model.Then(llmtest.Call("apply", llmtest.Args{"job": job.ID, "fingerprint": job.Fingerprint}), llmtest.Say("Confirm it."))
	page := v.Get(project+"/maestro").Press("Ask Maestro", "question", "Apply it")
	card := page.Value("Confirm", "card")
	v.Get(page.Path + "&do=confirm&card=" + card).Is(http.StatusOK)
	other := consoletest.SignIn(t, s.Replica, s.User("admin@example.test", org.Admin).User.Email)
	other.Post(project+"/maestro", "do", "confirm", "card", card).Is(http.StatusNotFound)
	requireFile(t, repo, "a.txt", "one\n")
	page.Press("Confirm").Shows("Confirmed and done")
	requireFile(t, repo, "a.txt", "two\n")
	v.Get(project + "/maestro").Shows("Your earlier conversations Apply it")
	page.Press("Confirm").Is(http.StatusConflict).Press("Delete this conversation").Lacks("Apply it")
}

func TestAFormSavesWhatWasMeantOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	v := consoletest.SignIn(t, s.Replica, owner)
	v.Post(project+"/settings", "do", "save", "which", "all", "was.which", "all", "was.ai", v.Get(project+"/settings").Value("Save", "was.ai"))
	if got := s.Owner.OK("GET "+project+"/ais", nil).Text; !strings.Contains(got, `"ais":[]`) {
		t.Errorf("with its one AI unticked, the project has %s", got)
	}
	v.Get(project+"/policy").Press("Save the policy", "max_job_tokens", "200.000").Is(http.StatusUnprocessableEntity)
	if page := v.Get("/admin/connections/host").Press("Save and test", "name", "", "token", "new"); !strings.Contains(page.Body, `Enter it again." aria-describedby="save-token-hint" required`) {
		t.Error("the next save would keep the old token")
	}
	v.Get("/admin/new-connection?provider=git").Press("Save and test", "url", s.Model.URL, "token", "x").Shows("will be tested when").Lacks("passed its test")
}
