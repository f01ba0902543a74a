package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func focusIsOn(tab *consoletest.Tab, text string) {
	tab.Until(`document.activeElement.closest("tr, summary")?.innerText.includes("` + text + `")`)
}

func TestBrowserReadsAChange(t *testing.T) {
	inEachLook(t, func(t *testing.T, s stage) {
		job := s.Ask(change.Proposed, editA(), servertest.Edit("src/deep/space.py", "  b", "    b"),
			servertest.Edit("src/rows.txt", "row 50.", "first\u200b"), servertest.Edit("src/rows.txt", "row 150.", "second\u202e"))
		tab := s.open(pathOf(job)).Sees("3 files changed", "src 2", "U+200B", "U+202E")
		stayed := stay(t, tab)
		tab.Click("↑ 20 lines above").Sees("row 27.").Lacks("row 26.")
		tab.Click("↓ 20 lines below").Sees("row 73.").Lacks("row 74.").IsLegible("reading-context")
		tab.Click("Show the whole file").Sees("row 1.", "row 100.", "row 200.").Click("100")
		link := consoletest.Eval[string](tab, "location.href")
		tab.Key("/").Until(`document.activeElement.id === "file-filter"`).Fill("Filter files", " DEEP/").Sees("1 of 3 shown", "b()").Lacks("row 100.")
		stayed()

		// The linked line lies outside every hunk.
		tab.Open(project).Open(link).Until(`document.querySelector("tr.chosen")?.innerText.includes("row 100.")`)
		focusIsOn(tab.Key("j"), "row 150.")
		focusIsOn(tab.Key("k"), "row 50.")
		focusIsOn(tab.Key(kb.ArrowDown), "first")
		tab.Key("c").Fill("Your comment on line 50", "Why?").Click("↑ 20 lines above").Sees("row 27.").Until(holds(".remark textarea", "Why?"))
		focusIsOn(tab.Key("p"), "space.py")
		focusIsOn(tab.Key("p"), "a.txt")
		tab.Key("v").Sees("1 of 3 viewed")
		focusIsOn(tab.Key("n"), "space.py")
		tab.Key("?").Sees("Next and previous hunk").IsLegible("reading-keys").Key(kb.Escape)

		tab.Click("Ignore white space").Sees("Only white space has changed", "1 of 3 viewed").Until(holds(".remark textarea", "Why?")).IsLegible("reading-comment")
		s.Model.Then(servertest.Edit("a.txt", "two", "three"), servertest.Finish())
		tab.Click("Send all comments").Sees("src/rows.txt:50", "1 file differs", "0 of 3 viewed").Click("Show only what changed").Sees("1 file changed", "three")
		tab.Until(`!document.querySelector(".remark") && !document.querySelector("#typed-comments").open`).IsLegible("reading-since")
	})
}

func TestBrowserKeepsMarksForEachReaderAndShowsWhatAnUpdateChanged(t *testing.T) {
	inEachLook(t, func(_ *testing.T, s stage) {
		job := s.Ask(change.Proposed, editA(), servertest.Edit("src/rows.txt", "row 50.", "ours"))
		tab := s.open(pathOf(job)).Click("Viewed").Sees("1 of 2 viewed")
		s.openAs(s.Member("viewer@example.test", org.Viewer).User.Email, pathOf(job)).Sees("0 of 2 viewed")

		s.app.Commit("main", gittest.Files{"src/rows.txt": strings.Replace(numbered(200), "row 150.", "theirs", 1)})
		s.Owner.Settle(s.Owner.Act(job, "update", nil), change.Proposed)
		tab.Click("Show it as it is now").Sees("1 of 2 viewed", "1 file differs").Click("Show only what changed").Sees("theirs").Lacks("row 50.")
	})
}

func TestBrowserLoadsALongChangeAsItScrolls(t *testing.T) {
	inEachLook(t, func(_ *testing.T, s stage) {
		steps := []llmtest.Step{servertest.Write("large.txt", strings.Repeat("line\n", 900)+"end of the large file\n")}
		for i := range 4 {
			steps = append(steps, servertest.Write(fmt.Sprintf("f%d.txt", i), strings.Repeat(strings.Repeat("word ", 80)+"\n", 100)+fmt.Sprintf("end of file %d\n", i)))
		}
		tab := s.open(pathOf(s.Ask(change.Proposed, steps...))).Sees("This is a large change").Lacks("end of file 3")
		tab.Until(`(document.querySelector("[data-load=view]")?.scrollIntoView(), document.body.innerText.includes("end of file 3"))`)
		tab.Click("Show the diff").Sees("end of the large file", "end of file 2")
	})
}
