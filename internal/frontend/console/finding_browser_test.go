package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

// listed is an expression for the list of jobs having exactly these titles.
func listed(titles ...string) string {
	return fmt.Sprintf(`[...document.querySelectorAll("#jobs .name")].map((e) => e.innerText).join() === %q`, strings.Join(titles, ","))
}

func TestBrowserFindsJobs(t *testing.T) {
	inEachLook(t, func(_ *testing.T, s stage) {
		form := asked(s.Server, nil, change.Proposed, servertest.Write("web/invoice.txt", "x"), finish("Add the form", "It has a checksum."))
		s.Model.Then(llmtest.Say("It does."))
		s.Owner.Settle(s.Owner.Act(form, "follow-up", body{"request": "Does it round?"}), change.Proposed)
		editor := s.Member("editor@example.test", org.Editor)
		s.Model.Then(finish("Nothing to do", "Done."))
		editor.Settle(editor.Submit(nil), change.NoChanges)
		s.Owner.OK("POST /projects", body{"name": "tools"})
		s.Owner.OK("POST /projects/tools/repositories", body{"connection": servertest.Connection, "url": s.Git.Create("team/cli.git", sampleFiles()).URL})
		s.Model.Then(servertest.Edit("AGENTS.md", "short", "brief"))
		s.Owner.OK("POST /projects/tools/jobs", body{"request": "Be brief", "repositories": []string{"cli"}})

		const inView = `[...document.querySelectorAll("[type=search], #jobs .name")].slice(0, %d).every((e) => e.getBoundingClientRect().bottom < innerHeight)`
		tab := s.open(project).Until(fmt.Sprintf(inView, 1))
		for _, word := range []string{"INVOICE", "checksum", "round"} {
			tab.Fill("Search jobs", word).Fill("Repository", "app").Key(kb.Enter)
			tab.Until(`location.search.includes("q=` + word + `") && location.search.includes("repository=app")`).Until(listed("Add the form")).Until(fmt.Sprintf(inView, 2))
		}
		tab.IsLegible("finding").Open("/jobs").Sees("Needs an answer tools: cli").Until(listed("Be brief", "Nothing to do", "Add the form"))
		tab.Click("Needs me").Until(listed("Be brief", "Add the form"))
		tab.Open("/jobs").Fill("Email of who asked", " Editor@Example.test").Key(kb.Enter).Until(`location.search.includes("user=")`).Until(listed("Nothing to do"))
		s.openAs(s.Member("viewer@example.test", org.Viewer).User.Email, "/jobs").Click("Needs me").Sees("No job matches")
	})
}

func TestBrowserAnswersAnAuditor(t *testing.T) {
	inEachLook(t, func(t *testing.T, s stage) {
		job := s.Ask(change.Proposed, editA())
		editor := s.Member("editor@example.test", org.Editor)
		s.Owner.OK("PATCH /users/editor@example.test", body{"name": "Тест Редактор"})
		commit := editor.Act(job, "apply", body{"fingerprint": job.Fingerprint}).Proposals[0].AppliedCommit

		tab := s.openAs(s.User("auditor@example.test", org.Auditor).User.Email, "/admin/audit").Sees("job.ask")
		tab.Fill("Who", "РЕДАКТОР").Key(kb.Enter).Lacks("job.ask").Sees("Applied to main of app as " + commit + ": a.txt").IsLegible("auditing")
		consoletest.Eval[any](tab, `((button) => void fetch(button.formAction + "?" + new URLSearchParams(new FormData(button.form)))
			.then((response) => response.text()).then((text) => window.csv = text))(document.querySelector("[formaction$=csv]"))`)
		if csv := consoletest.Eval[string](tab.Until("window.csv"), "window.csv"); !strings.Contains(csv, commit) || strings.Contains(csv, owner) {
			t.Errorf("the export is %q", csv)
		}
	})
}
