package console_test

import (
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/assistant/maestro"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

// tour is a server with something on every page.
type tour struct {
	*servertest.Server
	// inside are the pages for the Owner, and outside those for a stranger, by name.
	inside, outside map[string]string
}

// newTour adds extra to every text that a user, a model, a repository or a host can choose, and tag to every name.
func newTour(t *testing.T, extra, tag string) tour {
	t.Helper()
	s := servertest.New(t)
	files := sampleFiles()
	files["docs/"+tag+"notes.md"] = "# Notes\n" + extra + "\n"
	repo := s.HostedRepo(hosttest.GitHub(t), "storefront", files)
	s.Owner.OK("PATCH /ais/"+servertest.AI, body{"input_price": 2, "output_price": 8})
	s.Owner.OK("PATCH "+project, body{"notes": "Prices are in cents." + extra})
	s.Owner.OK("POST /projects", body{"name": "internal tools" + tag})
	s.Owner.OK("POST /users", body{"email": "editor@example.test", "name": "Test editor" + tag})
	s.Owner.OK("PUT "+project+"/members/editor@example.test", body{"role": "editor"})
	s.Owner.OK("POST /me/tokens", body{"name": "Laptop" + tag})
	s.Owner.OK("POST /group-mappings", body{"group": "shop-developers" + tag, "project": servertest.Project, "role": "editor"})
	s.Owner.OK("PUT /webhook-hosts", body{"hosts": []string{"hooks.example.test"}})
	s.Owner.OK("PUT "+project+"/policy", body{"rules": "deny read customers/**\nask edit migrations/", "judge_sentences": "Keep prices whole." + extra})
	s.Owner.OK("POST "+project+"/automations", body{"name": "Tidy the docs" + tag, "request": "Fix typos in docs." + extra, "schedule": "0 6 1 6 *"})
	ask := func(request string, choices body, want change.State, steps ...llmtest.Step) apitypes.Job {
		all := body{"request": request + extra}
		maps.Copy(all, choices)
		return asked(s, all, want, steps...)
	}
	report := func(job apitypes.Job, state change.CIState, log string) {
		repo.Report(job.Proposals[0].Commit, change.Check{Name: "test" + tag, State: state, Log: log})
		s.Owner.Until(job, func(j apitypes.Job) bool { return j.Proposals[0].CI.State == state })
	}

	proposed := ask("Lower the free-shipping threshold from $100 to $75, and make it a named constant.", nil, change.Proposed,
		servertest.Search("10000|\\$100"), servertest.Read("checkout/shipping.go"), servertest.Read(".env"), servertest.Read("docs/"+tag+"notes.md"),
		servertest.Edit("checkout/shipping.go", "// Shipping returns", "// freeShippingFrom is in cents.\nconst freeShippingFrom = 7500\n\n// Shipping returns"),
		servertest.Edit("checkout/shipping.go", ">= 10000", ">= freeShippingFrom"), servertest.Edit("web/banner.html", "$100.", "$75."+extra),
		finish("Offer free shipping from $75"+tag, "The threshold is now the constant `freeShippingFrom`, at 7500 cents. The banner names the new amount too."+extra))
	report(proposed, change.CIPassed, "")
	red := ask("Rewrite the notes.", body{"review_rounds": 1}, change.Proposed,
		servertest.Move("docs/"+tag+"notes.md", "docs/"+tag+"guide.md"), servertest.Write("config.json", `{"a": `+tag), finish("Rename the notes", "Moved."),
		finish("Rename the notes", "Moved them:\n\n- one\n- two"+extra), llmtest.Say("The JSON is broken."+extra), finish("Rename the notes", "Left as it is."))
	report(red, change.CIFailed, "--- FAIL: TestConfig\nunexpected end of JSON input"+extra)
	applied := ask("Count to two.", nil, change.Proposed, editA(), finish("Count to two", "Counted."))
	s.Owner.Act(applied, "apply", nil)
	question := ask("Tell agents to write tests.", nil, change.Waiting, servertest.Edit("AGENTS.md", "short.", "short, and write tests."+extra))
	plan := ask("How would we add gift cards?", body{"mode": "plan"}, change.NoChanges, finish("Plan for gift cards", "1. Add a table.\n2. Add a form."+extra))
	failed := ask("Translate the banner.", nil, change.Failed, llmtest.Raw(http.StatusUnauthorized, `{}`))
	s.Model.Then(llmtest.Call("apply", llmtest.Args{"job": proposed.ID, "fingerprint": proposed.Fingerprint}), llmtest.Say("CI has passed. Confirm the card to apply it."+extra))
	thread := servertest.Decode[maestro.Thread](s.Owner.OK("POST "+project+"/maestro", body{"question": "Apply the shipping change." + extra}))
	campaign := pausedCampaign(s, extra, tag)
	thinking := llmtest.Hold(servertest.Finish())
	s.Model.Then(servertest.Read("checkout/shipping.go"), servertest.Search("x"+tag), servertest.Read(".env"), thinking.Step)
	running := s.Owner.Submit(body{"request": "Round shipping up." + extra, "repositories": []string{"storefront"}})
	<-thinking.Reached

	invited := servertest.Decode[auth.Link](s.Owner.OK("POST /users/editor@example.test/password-link", nil))
	repo.Commit("main", map[string]string{".circleci/" + tag + "config.yml": "jobs: {}\n"})
	fresh := servertest.Start(t)
	firstRun, err := fresh.SignIns.FirstRunLink(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return tour{s, map[string]string{
		"projects": "/projects", "jobs": "/jobs", "new-project": "/new-project?guide=1", "project": project, "project-guided": project + "?guide=1", "repositories": project + "/repositories",
		"repository": project + "/repositories/storefront", "add-repositories": project + "/add-repositories?connection=storefront",
		"members": project + "/members", "policy": project + "/policy?path=customers/list.csv", "settings": project + "/settings",
		"automations": project + "/automations", "automation": project + "/new-automation", "maestro": project + "/maestro?conversation=" + thread.ID,
		"job": pathOf(proposed), "job-split": pathOf(proposed) + "?view=split", "job-red": pathOf(red), "job-applied": pathOf(applied),
		"job-question": pathOf(question), "job-plan": pathOf(plan), "job-failed": pathOf(failed), "job-running": pathOf(running),
		"file": fileAddress(t, consoletest.SignIn(t, s.Replica, owner).Get(pathOf(proposed))), "moved": pathOf(proposed) + "/moved",
		"commits": pathOf(proposed) + "/commits",
		"users":   "/admin/users", "user": "/admin/users/editor@example.test", "sso": "/admin/sso", "connections": "/admin/connections",
		"connection": "/admin/new-connection?guide=1", "connection-saved": "/admin/connections/storefront", "ais": "/admin/ais",
		"ai": "/admin/new-ai?preset=ollama&guide=1", "ai-saved": "/admin/ais/" + servertest.AI, "policy-organization": "/admin/policy",
		"webhook": project + "/webhook", "webhooks": "/admin/webhooks", "usage": "/admin/usage", "outcomes": "/admin/outcomes", "usage-project": project + "/usage", "audit": "/admin/audit",
		"campaigns": project + "/campaigns", "new-campaign": project + "/new-campaign?pattern=charges", "campaign": "/campaigns/" + campaign.ID,
		"campaign-group": "/campaigns/" + campaign.ID + "?group=" + campaign.Groups[0].Group,
		"receipts":       "/admin/receipts", "receipts-job": pathOf(proposed) + "/receipts",
		"all-tokens": "/admin/tokens", "login": "/login/0123456789abcdef0123456789abcdef?name=Laptop",
		"account": "/account", "host-accounts": "/account/hosts", "conventions": project + "/conventions?repository=storefront", "tokens": "/account/tokens", "mcp": "/account/mcp", "policy-member": "/account/policy", "error": "/nowhere",
	}, map[string]string{"sign-in": "/sign-in", "password": invited.URL, "first-run": firstRun}}
}

const (
	hostileText = "\n</textarea></pre></title>\"'><img src=x onerror=alert(1)><script>alert(2)</script><injected>\u202e\x1b[2J " +
		"![pixel](https://tracker.example/p.png) [click](javascript:alert(3)) {{.Actor}}"
	hostileName = ` "'><injected onload=alert(4)>`
)

func TestEveryPageKeepsHostileTextAsText(t *testing.T) {
	t.Parallel()
	tour := newTour(t, hostileText, hostileName)
	templates, _ := filepath.Glob("templates/*.html")
	for _, file := range templates {
		name := strings.TrimSuffix(filepath.Base(file), ".html")
		// The page for leaving to a host only answers a form, and has no address.
		if name != "leaving" && tour.inside[name]+tour.outside[name] == "" {
			t.Errorf("the tour leaves out the page %s", name)
		}
	}
	tour.User("auditor@example.test", org.Auditor)
	tour.Member("viewer@example.test", org.Viewer)
	for _, email := range []string{owner, "auditor@example.test", "viewer@example.test", ""} {
		visitor, pages := consoletest.Visit(t, tour.Replica), tour.outside
		if email != "" {
			visitor, pages = consoletest.SignIn(t, tour.Replica, email), tour.inside
		}
		for name, path := range pages {
			page := visitor.Get(path)
			if sees := email == owner || email == ""; page.Status >= 500 || sees && page.Status != http.StatusOK && name != "error" {
				t.Errorf("%s for %q: %d %.300s", name, email, page.Status, page.Text())
			}
			for _, flaw := range flawsOf(page) {
				t.Errorf("%s for %q: %s", name, email, flaw)
			}
		}
	}
	visitor := consoletest.SignIn(t, tour.Replica, owner)
	for _, name := range []string{"job", "job-red", "job-question", "job-plan", "job-running", "maestro", "audit"} {
		visitor.Get(tour.inside[name]).Shows("<script>alert(2)</script><injected>")
	}
	visitor.Get(tour.inside["job"]).Shows("U+202E", "U+001B")
}

// flawsOf finds what could run, load or mislead, and controls that have no name.
func flawsOf(page consoletest.Page) (flaws []string) {
	flaw := func(format string, args ...any) { flaws = append(flaws, fmt.Sprintf(format, args...)) }
	if policy := page.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe-") {
		flaw("the policy is %q", policy)
	}
	ids, labelled := map[string]bool{}, map[string]bool{}
	for _, n := range page.Elements() {
		target, _ := consoletest.Attribute(n, "for")
		labelled[target] = target != ""
	}
	for _, n := range page.Elements() {
		get := func(name string) string { value, _ := consoletest.Attribute(n, name); return value }
		if slices.Contains([]string{"injected", "style", "iframe"}, n.Data) || (n.Data == "script" || n.Data == "img") && !strings.HasPrefix(get("src"), "/static/") {
			flaw("it has a <%s>", n.Data)
		}
		for _, a := range n.Attr {
			if a.Key == "style" || strings.HasPrefix(a.Key, "on") || strings.Contains(a.Val, "ZgotmplZ") || a.Key == "href" && strings.HasPrefix(a.Val, "javascript") {
				flaw("<%s> has %s=%q", n.Data, a.Key, a.Val)
			}
		}
		if id := get("id"); ids[id] {
			flaw("the id %q is used twice", id)
		} else if id != "" {
			ids[id] = true
		}
		control := slices.Contains([]string{"input", "select", "textarea"}, n.Data) && get("type") != "hidden"
		if control && !labelled[get("id")] && get("aria-label") == "" && n.Parent.Data != "label" {
			flaw("the control %q has no label", get("name"))
		}
		// What can be edited must stay as it was typed.
		if c := n.FirstChild; c != nil && n.Data != "textarea" && strings.ContainsAny(c.Data, "\u202e\x1b") {
			flaw("<%s> holds a hidden character", n.Data)
		}
	}
	return flaws
}

func TestBrowserShowsEveryPageLegiblyInEachLook(t *testing.T) {
	t.Parallel()
	newTour(t, "", "").walk(t, func(tab *consoletest.Tab, name string) { tab.IsLegible(name) })
}

func TestBrowserFindsNoSeriousBarrierOnAnyPage(t *testing.T) {
	t.Parallel()
	axe := consoletest.FindAxe(t)
	newTour(t, "", "").walk(t, func(tab *consoletest.Tab, name string) {
		for _, violation := range axe.Violations(tab) {
			t.Errorf("%s: %s", name, violation)
		}
	})
}

// dialogs are the buttons that open one, by page.
var dialogs = map[string][]string{
	"job": {"Apply…", "Open a pull request…", "Discard…", "Drop checkout/shipping.go"}, "job-red": {"Apply…"},
	"settings": {"Delete the project…"}, "policy-organization": {"Pause all AI work…"},
}

// walk checks every page, and then its dialogs, in each look.
func (tour tour) walk(t *testing.T, check func(tab *consoletest.Tab, name string)) {
	t.Helper()
	inLooks := func(tab *consoletest.Tab, name string) {
		for _, look := range consoletest.Looks {
			check(tab.In(look), name)
		}
	}
	stranger := consoletest.Browse(t, tour.Replica)
	// In one order, as the mouse stays over whatever takes the place of the last button.
	for _, name := range slices.Sorted(maps.Keys(tour.outside)) {
		inLooks(stranger.Open(tour.outside[name]), name)
	}
	tab := consoletest.BrowseAs(t, tour.Replica, owner, "/")
	for _, name := range slices.Sorted(maps.Keys(tour.inside)) {
		inLooks(tab.Open(tour.inside[name]), name)
		for i, button := range dialogs[name] {
			tab.Click(button).Until(`document.querySelector(":popover-open")`).Lacks("Looking at what else")
			inLooks(tab, fmt.Sprintf("%s-dialog%d", name, i+1))
			tab.Click("Cancel")
		}
	}
}
