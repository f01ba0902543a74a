package console_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

// inEachLook runs a test in the light theme on a desktop, and in the dark one on a phone.
func inEachLook(t *testing.T, test func(t *testing.T, s *servertest.Server, open func(path string) *consoletest.Tab)) {
	t.Helper()
	t.Parallel()
	for scheme, width := range map[string]int64{"light": 1280, "dark": 390} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			s := servertest.New(t)
			s.Repo("app", gittest.Files{"a.txt": "one\n", "src/rows.txt": numbered(200), "src/deep/space.py": "if a:\n  b()\n"})
			test(t, s, func(path string) *consoletest.Tab {
				return consoletest.BrowseAs(t, s.Replica, owner, path).Look(width, scheme)
			})
		})
	}
}

func hides(tab *consoletest.Tab, text string) *consoletest.Tab {
	return tab.Until(`!document.body.innerText.includes("` + text + `")`)
}

func focusIsOn(tab *consoletest.Tab, text string) {
	tab.Until(`document.activeElement.closest("tr, summary")?.innerText.includes("` + text + `")`)
}

func TestBrowserReadsAChange(t *testing.T) {
	inEachLook(t, func(t *testing.T, s *servertest.Server, open func(string) *consoletest.Tab) {
		job := s.Ask(change.Proposed, editA(), servertest.Edit("src/deep/space.py", "  b", "    b"),
			servertest.Edit("src/rows.txt", "row 50.", "first\u200b"), servertest.Edit("src/rows.txt", "row 150.", "second"))
		tab := open(pathOf(job)).Sees("3 files changed", "src 2", "U+200B")
		stayed := stay(t, tab)
		hides(tab.Click("↑ 20 lines above").Sees("row 27."), "row 26.")
		tab.Click("Show the whole file").Sees("row 1.", "row 100.", "row 200.").Click("100")
		link := consoletest.Eval[string](tab, "location.href")
		hides(tab.Fill("Filter files", " DEEP/").Sees("1 of 3 shown", "b()"), "row 100.")
		stayed()

		// The linked line lies outside every hunk.
		tab.Open(project).Open(link).Until(`document.querySelector("tr.chosen")?.innerText.includes("row 100.")`)
		focusIsOn(tab.Key("j"), "row 150.")
		focusIsOn(tab.Key("k"), "row 50.")
		focusIsOn(tab.Key(kb.ArrowDown), "first")
		tab.Key("c").Fill("Your comment on line 50", "Why?").Click("↑ 20 lines above").Sees("row 27.").Until(`document.querySelector(".remark textarea").value === "Why?"`)
		focusIsOn(tab.Key("p"), "space.py")
		focusIsOn(tab.Key("p"), "a.txt")
		tab.Key("v").Sees("1 of 3 viewed")
		focusIsOn(tab.Key("n"), "space.py")

		tab.Click("Ignore white space").Sees("Only white space has changed", "1 of 3 viewed").Until(`document.querySelector(".remark textarea").value === "Why?"`)
		s.Model.Then(servertest.Edit("a.txt", "two", "three"), servertest.Finish())
		tab.Click("Send all comments").Sees("src/rows.txt:50", "1 file differs", "0 of 3 viewed").Click("Show only what changed").Sees("1 file changed", "three")
		tab.Until(`!document.querySelector(".remark") && !document.querySelector("#typed-comments").open`)
	})
}

func TestBrowserKeepsTypedTextUntilTheServerHasIt(t *testing.T) {
	inEachLook(t, func(_ *testing.T, s *servertest.Server, open func(string) *consoletest.Tab) {
		tab := open(project).Fill("Ask for a change", "Count to two")
		tab.Offline(true).Click("Ask in app").Sees("Your text is kept").Offline(false)
		s.Model.Then(editA(), servertest.Finish())
		tab.Open(project).Sees("12 of 8,000").Click("Ask in app").Sees("Ready for review")
		page := consoletest.Eval[string](tab, "location.pathname")

		tab.Click("1").Key(kb.ArrowDown).Click("Comment on line 1").Key("Why two?").Fill("Follow up", "And more")
		consoletest.Eval[any](tab, `void fetch("/sign-out", {method: "POST", body: new URLSearchParams({do: "sign-out"})}).then(() => window.out = true)`)
		tab.Until("window.out").Click("Send").Until(`location.pathname === "/sign-in"`)
		s.Model.Then(llmtest.Say("It is a number."))
		tab.SignIn(s.Replica, owner, page).Click("Send all comments").Sees("It is a number.", "And more", "Why two?", "0 of 8,000")
	})
}

func TestBrowserControlsFollowTheJob(t *testing.T) {
	inEachLook(t, func(t *testing.T, s *servertest.Server, open func(string) *consoletest.Tab) {
		job := asked(s, body{"mode": "accept_edits"}, change.Waiting, editA(), servertest.Finish())
		tab := open(pathOf(job)).Sees("May this change be pushed?")
		s.Owner.OK("PUT /pause", nil)
		if tab.Sees("paused all AI work").Offers("Yes, push it") || !tab.Offers("No") {
			t.Error("during a pause, only a no should be on offer")
		}
		s.Owner.OK("DELETE /pause", nil)
		tab.Click("Yes, push it").Sees("Next step: Read the diff, then apply it.", "Drop…", "Follow up")
		stayed := stay(t, tab)
		s.Owner.Act(job, "apply", nil)
		hides(hides(tab.Sees("Applied to main", "By "+s.Owner.User.Name), "Drop…"), "Follow up")
		stayed()
	})
}

func TestBrowserSendsAFormAgainAfterThePersonChoseToStay(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	tab := consoletest.BrowseAs(t, s.Replica, owner, "/admin/policy").Fill("Rules", "deny read hr/")
	// A headless browser shows no prompt, so this does what it does on Stay: it asks the page, and goes nowhere.
	consoletest.Eval[any](tab, `addEventListener("submit", (event) => {
		event.preventDefault();
		window.asked = !dispatchEvent(new Event("beforeunload", {cancelable: true}));
	}, {once: true})`)
	tab.Click("Pause all AI work…").Click("Pause all AI work").Until("window.asked")
	consoletest.Eval[any](tab, `document.querySelector("textarea[name=rules]").form.reset()`)
	tab.Click("Pause all AI work").Sees("AI work is paused")
}

func TestBrowserGetsMaestrosAnswerAfterLeavingThePage(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	job := s.Ask(change.Proposed, editA())
	thinking := llmtest.Hold(llmtest.Call("follow_up", llmtest.Args{"job": job.ID, "request": "More"}))
	s.Model.Then(thinking.Step, llmtest.Say("Here is the card."))
	tab := consoletest.BrowseAs(t, s.Replica, owner, project).Click("Maestro").Fill("Your question", "Ask for more").Click("Ask Maestro")
	<-thinking.Reached
	tab.Open(pathOf(job)).Click("Maestro").Sees("Maestro is looking into it")
	thinking.Open()
	tab.Sees("Here is the card.")

	s.Owner.OK("PUT /pause", nil)
	if tab.Click("Confirm").Sees("wait until the pause is lifted").Offers("Confirm") {
		t.Error("Confirm is on offer during the pause")
	}
	s.Owner.OK("DELETE /pause", nil)
	tab.Open(project).Click("Maestro").Click("Confirm").Sees("Confirmed and done")
}

func TestBrowserSaysWhichFilesHaveMovedUnderAProposal(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	job := s.Ask(change.Proposed, servertest.Read("checkout/shipping.go"), editA())
	tab := consoletest.BrowseAs(t, s.Replica, owner, project).Sees("Ready for review")
	repo.Commit("main", gittest.Files{"checkout/shipping.go": strings.ToUpper(shipping)})
	tab.Open(pathOf(job)).Sees("Files have moved on the base", "The agent read these")

	stayed := stay(t, tab.Open(project))
	s.Owner.Act(job, "apply", nil)
	tab.Sees("Applied")
	stayed()
}
