package console_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/oauth2-proxy/mockoidc"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

// stay marks the page, and returns a check that it has not been loaded again since.
func stay(t *testing.T, tab *consoletest.Tab) func() {
	consoletest.Eval[bool](tab, "window.stayed = true")
	return func() {
		if t.Helper(); !consoletest.Eval[bool](tab, "window.stayed === true") {
			t.Error("the page was loaded again")
		}
	}
}

func requireFile(t *testing.T, repo *gittest.Repo, path, want string) {
	if t.Helper(); repo.Read("main", path) != want {
		t.Fatalf("main has %q in %s, want %q", repo.Read("main", path), path, want)
	}
}

func TestBrowserFirstRunToApply(t *testing.T) {
	t.Parallel()
	r, host, model := servertest.Start(t), hosttest.GitHub(t), llmtest.New(t, org.OpenAICompatible, ping(), llmtest.Say("pong"))
	repo := host.Create("app", sampleFiles())
	host.Create("site", sampleFiles())
	link, err := r.SignIns.FirstRunLink(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	tab := consoletest.Browse(t, r).Open(link)
	tab.Fill("Your name", "Test owner").Fill("Email", owner).Fill("New password", password).Key(kb.Enter)

	tab.Click("Other").Sees("Any server that speaks").Fill("Model", llmtest.Model).Fill("Address", model.URL).Fill("API key", "mistyped").Click("Save and test")
	tab.Sees("Saved, but the test failed", "refused the key").Fill("API key", llmtest.Key).Click("Save and test")
	tab.Sees("passed its test", "clones and pushes").Fill("Address", host.Account().URL).Fill("Token", host.Account().Token).Click("Save and test")
	tab.Sees("Name the project").Fill("Name", "shop").Key(kb.Enter)
	tab.Click("Tick all shown").Click("Add the repositories").Sees("Added 2 repositories")

	thinking := llmtest.Hold(editA())
	finishing := llmtest.Hold(finish("Count to two", "Now it says **two**."))
	model.Then(servertest.Read("a.txt"), thinking.Step, servertest.Read(".env"), finishing.Step)
	tab.Fill("Ask for a change", "Count to two 🎉").Sees("14 of 8,000").Key(kb.Enter, chromedp.ModifierCtrl)
	tab.Sees("Choose at least one", "14 of 8,000").Click("app").Click("Ask")

	tab.Sees("The agent is working", "Read a.txt")
	stayed := stay(t, tab)
	thinking.Open()
	tab.Sees("Edited a.txt", "Could not read .env", "The agent is working")
	finishing.Open()
	tab.Sees("Ready for review", "Now it says two.", "1 file changed")
	stayed()

	tab.Click("Apply…").Sees("1 file lands on main of app", "Nothing that the agent read or changed has moved").Click("Apply to main").Sees("Applied to main of app as")
	requireFile(t, repo.View(), "a.txt", "two\n")
}

func TestBrowserStopsAJobAndAnswersAQuestionByKeyboard(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	s.Suggestions = []string{"Tell agents more"}
	s.Model.Then(llmtest.Hold(editA()).Step)
	tab := consoletest.BrowseAs(t, s.Replica, owner, project).Sees("This is a scripted model").Click("Tell agents more")
	tab.Sees("The agent is working", "This is a scripted model").Click("Stop").Sees("The job was stopped")

	job := s.Ask(change.Waiting, servertest.Edit("AGENTS.md", "short", "brief"))
	tab.Open(pathOf(job)).Sees("May the agent make this edit?", "Keep it brief.")
	for range 40 {
		if consoletest.Eval[string](tab.Key(kb.Tab), "document.activeElement.innerText") == "Yes, allow it" {
			break
		}
	}
	tab.Key(kb.Enter).Sees("Ready for review")
	if got := repo.Read(s.Owner.Job(job).Proposals[0].Branch, "AGENTS.md"); got != "Keep it brief.\n" {
		t.Errorf("the branch has %q", got)
	}
}

func TestBrowserExplainsAConflictAndUpdates(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	job := s.Ask(change.Proposed, servertest.Read("checkout/shipping.go"), editA())
	repo.Commit("main", gittest.Files{"a.txt": "one\nmore\n", "checkout/shipping.go": "package checkout\n"})
	tab := consoletest.BrowseAs(t, s.Replica, owner, pathOf(job))
	tab.Sees("these have changed on main of app: a.txt", "Next step: Update the change", "The agent read these").Withholds("Apply…")
	requireFile(t, repo, "a.txt", "one\nmore\n")
	s.Model.Then(editA(), finish("Count to two", "Redone on the new base."))
	tab.Click("Update to the latest base").Sees("Redone on the new base.", "Next step: Read the diff", "Files have moved on the base")
	tab.Click("Apply…").Sees("The agent read these", "checkout/shipping.go").Click("Apply to main").Sees("Applied to") // it has not read that again
	requireFile(t, repo, "a.txt", "two\nmore\n")
}

func TestBrowserOpensAPullRequestAndSeesItMerged(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	repo := s.HostedRepo(hosttest.GitHub(t), "app", sampleFiles())
	repo.Protect("main")
	job := s.Ask(change.Proposed, editA())
	tab := consoletest.BrowseAs(t, s.Replica, owner, pathOf(job)).Sees("takes changes only by pull request")
	if tab.Offers("Apply…") {
		t.Error("Apply is on offer for a protected base")
	}
	tab.Click("Open a pull request…").Click("As a draft").Click("Open the pull request").Sees("Draft pull request 1, open", "In review")
	stayed := stay(t, tab.Fill("Follow up", "half a thought"))
	repo.Merge(1)
	tab.Sees("Merged into main of app", "Propose a revert")
	if stayed(); consoletest.Eval[string](tab, `document.querySelector("#follow-up-request").value`) != "half a thought" {
		t.Error("the refresh lost what was typed")
	}
}

func TestBrowserNeverSwapsTheDiffUnderAReviewer(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	job := s.Ask(change.Proposed, editA())
	tab := consoletest.BrowseAs(t, s.Replica, owner, pathOf(job)).Sees("1 file changed")
	s.Model.Then(servertest.Write("unseen.txt", "x\n"), servertest.Finish())
	s.Owner.Settle(s.Owner.Act(job, "follow-up", body{"request": "More"}), change.Proposed)
	tab.Sees("This job has changed since you opened it", "1 file changed").Click("Apply…").Sees("Nothing that").Click("Apply to main")
	tab.Sees("no longer the one with that fingerprint", "2 files changed")
	requireFile(t, repo, "a.txt", "one\n")

	s.Model.Then(llmtest.Say("It is a number."))
	tab.Click("1").Key(kb.ArrowDown).Click("Comment on line 1").Fill("Your comment on line 1", "Why two?").Click("Send all comments").Sees("It is a number.", "a.txt:1")
	if sent := s.Model.Sent(); !strings.Contains(sent, "Why two?") {
		t.Error("the model never got the comment")
	}
}

func TestBrowserOffersAViewerNothingToPress(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	job := s.Ask(change.Proposed, editA())
	viewer := s.Member("viewer@example.test", org.Viewer)
	tab := consoletest.BrowseAs(t, s.Replica, viewer.User.Email, project)
	for _, path := range []string{project, pathOf(job), project + "/members", project + "/settings", project + "/policy", project + "/automations"} {
		pressable := consoletest.Eval[[]string](tab.Open(path), `[...document.querySelectorAll("main form[method=post] button:enabled, main [popovertarget]")]
			.map((b) => b.innerText.trim()).filter((words) => !["Viewed", "Keys"].includes(words))`)
		if len(pressable) > 0 || tab.Offers("Administration") {
			t.Errorf("%s offers %q, or the administration", path, pressable)
		}
	}
	tab.Open(project).Click("Make the change").Sees("1 file changed", "two").Click("Side by side").Until(`document.querySelector(".diff.split")`)
}

func TestBrowserSignsInThroughOIDC(t *testing.T) {
	t.Parallel()
	provider, settings := consoletest.Provider(t)
	s, _ := newShop(t, settings...)
	s.Owner.OK("POST /group-mappings", body{"group": "developers", "project": servertest.Project, "role": "editor"})
	provider.QueueUser(&mockoidc.MockUser{Subject: "1", Email: "new@example.test", EmailVerified: true, Groups: []string{"developers"}})
	tab := consoletest.Browse(t, s.Replica).Open(project+"/members").Click("Continue with single sign-on").Sees("new@example.test", "Editor")

	// A request that is sent after the sign-in has ended is still there after the next.
	tab.Open(project).Fill("Ask for a change", "Keep me")
	s.Owner.OK("PATCH /users/new@example.test", body{"disabled": true})
	s.Owner.OK("PATCH /users/new@example.test", body{"disabled": false})
	provider.QueueUser(&mockoidc.MockUser{Subject: "1", Groups: []string{"developers"}})
	tab.Click("Ask in app").Click("Continue with single sign-on").Sees("7 of 8,000").Click("Ask in app").Sees("No changes", "0 of 8,000")
	tab.Open(project).Sees("Keep me", "0 of 8,000").Click("Account menu").Click("Sign out").Sees("You are signed out").Open(project).Sees("Continue with single sign-on")
}

func TestBrowserFixesRedCIOnGiteaAndApplies(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	repo := s.HostedRepo(hosttest.Gitea(t), "app", sampleFiles())
	s.Owner.OK("PUT /policy", body{"apply_needs_green": true})
	job := s.Ask(change.Proposed, editA())
	tab := consoletest.BrowseAs(t, s.Replica, owner, pathOf(job)).Sees("No CI has reported")
	repo.Report(job.Proposals[0].Commit, change.Check{Name: "count", State: change.CIFailed, Log: "want three"})
	if tab.Sees("CI failed", "want three").Offers("Apply…") {
		t.Error("Apply is on offer while CI is red")
	}
	s.Model.Then(servertest.Edit("a.txt", "two", "three"), finish("Count to three", "CI wanted three."))
	tab.Click("Fix CI").Sees("CI wanted three.", "Last revision")
	stayed := stay(t, tab)
	repo.Report(s.Owner.Job(job).Proposals[0].Commit, change.Check{Name: "count", State: change.CIPassed})
	tab.Sees("CI passed")
	stayed()
	tab.Click("Apply…").Sees("Nothing that").Click("Apply to main").Sees("Applied to")
	requireFile(t, repo.View(), "a.txt", "three\n")
}

func TestBrowserConfirmsOneMaestroCardAndDeclinesAnother(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	job := s.Ask(change.Proposed, editA())
	tab := consoletest.BrowseAs(t, s.Replica, owner, pathOf(job))
	stayed := stay(t, tab)
	s.Model.Then(llmtest.Call("discard", llmtest.Args{"job": job.ID}), llmtest.Say(`Pressed! <button name="do" value="confirm">Confirm</button>`))
	tab.Click("Maestro").Fill("Your question", "Throw this away").Key(kb.Enter, chromedp.ModifierCtrl)
	tab.Sees("deletes the branch", job.Fingerprint).Click("Decline").Sees("Declined, so nothing was done")
	if !slices.Contains(repo.Branches(), job.Proposals[0].Branch) {
		t.Fatal("a declined card deleted the branch")
	}
	s.Model.Then(llmtest.Call("apply", llmtest.Args{"job": job.ID, "fingerprint": job.Fingerprint}), llmtest.Say("Confirm the card."))
	tab.Fill("Your question", "Apply it after all").Click("Ask Maestro").Sees("Commits these changes", "modified a.txt")
	requireFile(t, repo, "a.txt", "one\n")
	tab.Fill("Your question", "Half typed").Click("Confirm").Sees("Confirmed and done", "Applied to main of app")
	tab.Until(`document.querySelector("#maestro textarea").value === "Half typed"`)
	requireFile(t, repo, "a.txt", "two\n")
	stayed()

	s.Owner.OK("PUT "+project+"/ais", body{"ais": []string{}})
	if tab.Open(pathOf(job)).Offers("Maestro") || tab.Open(project).Offers("Maestro") {
		t.Error("Maestro is on offer in a project with no AI")
	}
}
