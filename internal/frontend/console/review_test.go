package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

// numbered returns lines that read "row 1." and so on.
func numbered(lines int) string {
	var text strings.Builder
	for n := range lines {
		fmt.Fprintf(&text, "row %d.\n", n+1)
	}
	return text.String()
}

// fileAddress returns the address that shows a page's first file alone.
func fileAddress(tb testing.TB, page consoletest.Page) string {
	tb.Helper()
	for _, n := range page.Elements() {
		if address, ok := consoletest.Attribute(n, "data-address"); ok {
			return address
		}
	}
	tb.Fatalf("%s shows no file", page.Path)
	return ""
}

func followUp(s *servertest.Server, job apitypes.Job, steps ...llmtest.Step) {
	s.Model.Then(steps...)
	s.Owner.Settle(s.Owner.Act(job, "follow-up", body{"request": "More"}), change.Proposed)
}

func TestContextOpensWithoutScripts(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	// It is large enough for its hunks to be stored, and has a byte that is not UTF-8 among them.
	s.Repo("app", gittest.Files{"rows.txt": strings.Replace(numbered(9000), "row 101.", "row 101.\xe9", 1)})
	job := s.Ask(change.Proposed, servertest.Edit("rows.txt", "row 100.", "changed"))
	page := consoletest.SignIn(t, s.Replica, owner).Get(pathOf(job)).Shows("row 97.", `row 101.\xE9`).Lacks("row 96.", "row 104.")
	page = page.Follow("↑ 20 lines above").Shows("row 77.").Lacks("row 76.", "row 104.")
	page = page.Follow("↓ 20 lines below").Shows("row 77.", "row 123.").Lacks("row 124.")
	page.Follow("Show the whole file").Shows("row 1.", "changed", "row 9000.").Lacks("lines above", "Show the whole file")
}

func TestAJobThatKeepsOnlyItsPatchOffersNoContext(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Repo("app", gittest.Files{"rows.txt": numbered(200)})
	job := s.Owner.Act(s.Ask(change.Proposed, servertest.Edit("rows.txt", "row 100.", "changed")), "discard", nil)
	v := consoletest.SignIn(t, s.Replica, owner)
	file := fileAddress(t, v.Get(pathOf(job)))
	s.Owner.Until(job, func(apitypes.Job) bool { return strings.Contains(v.Get(file).Text(), "Only the patch") })
	v.Get(file+"&lines=1-200").Shows("row 97.", "changed").Lacks("row 96.", "lines above", "whole file")
}

func TestViewedMarksAndVisitsAreEachReadersOwn(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	job := s.Ask(change.Proposed, editA(), servertest.Write("b.txt", "steady\n"), servertest.Write("c.txt", "unwanted\n"))
	mine := consoletest.SignIn(t, s.Replica, owner)
	theirs := consoletest.SignIn(t, s.Replica, s.Member("viewer@example.test", org.Viewer).User.Email)
	old := mine.Get(pathOf(job)).Shows("0 of 3 viewed").Lacks("Since you last looked")
	old.Press("Viewed").Shows("1 of 3 viewed")

	followUp(s, job, servertest.Write("d.txt", "added later\n"), servertest.Delete("c.txt"), servertest.Finish())
	theirs.Get(pathOf(job)).Shows("0 of 3 viewed").Lacks("Since you last looked")
	mine.Get(pathOf(job)).Shows("1 of 3 viewed", "2 files differ").Follow("Show only what changed").Shows("added later", "unwanted").Lacks("steady")

	followUp(s, job, servertest.Edit("a.txt", "two", "three"), servertest.Finish())
	followUp(s, job, servertest.Edit("a.txt", "three", "four"), servertest.Finish())
	mine.Get(pathOf(job)).Shows("0 of 3 viewed", "1 file differs").Follow("Since you last looked").Shows("1two", "1four").Lacks("three", "added later")
	old.Press("Viewed").Is(http.StatusConflict)
}

func TestThePageSaysWhatBecameOfEachRepository(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	s.Repo("site", gittest.Files{"a.txt": "one\n"})
	job := asked(s, body{"repositories": []string{"app", "site"}}, change.Proposed,
		servertest.WriteIn("app", "b.txt", "b\n"), servertest.WriteIn("site", "b.txt", "b\n"), servertest.Finish())
	s.Member("editor@example.test", org.Editor).Act(job, "discard", body{"repository": "site"})
	s.Owner.OK("PATCH "+project+"/repositories/app", body{"name": "store"})
	s.Owner.OK("PATCH "+project+"/repositories/site", body{"name": "app"})
	v := consoletest.SignIn(t, s.Replica, owner)
	page := v.Get(pathOf(job)).Shows("1 file lands on main of store.", "It was called app when this was asked").Lacks("main of app")
	page = page.Press("Apply to main").Shows("Applied to main of store", "By "+s.Owner.User.Name+", just now", "discarded, never landed", "1 file changed")

	revert, _ := settled(s, v, page.Press("Propose a revert"), change.Proposed)
	v.Get(pathOf(job)).Shows("A revert is waiting").Lacks("Propose a revert", "Reverted")
	revert.Press("Apply to main")
	v.Get(pathOf(job)).Shows("Reverted", "no longer in effect")
}

func TestTheNextStepIsOneThatThisPersonCanTakeOnThisHost(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	hosted := s.HostedRepo(hosttest.GitHub(t), "site", sampleFiles())
	plain := asked(s, body{"repositories": []string{"app"}}, change.Proposed, editA(), servertest.Finish())
	job := asked(s, body{"repositories": []string{"site"}}, change.Proposed, editA(), servertest.Finish())
	v := consoletest.SignIn(t, s.Replica, owner)
	v.Get(pathOf(plain)).Shows("Next step: Read the diff, then apply it.")
	s.Owner.OK("PUT /policy", body{"second_person": true})
	v.Get(pathOf(plain)).Shows("Next step: Ask a second person")
	s.Owner.OK("PUT /policy", body{"pull_request_only": true})
	v.Get(pathOf(plain)).Shows("merge its branch by hand").Lacks("pull request")
	v.Get(pathOf(job)).Shows("Next step: Read the diff, then open a pull request.")

	s.Owner.OK("PUT /policy", body{"apply_needs_green": true, "required_checks": []string{"lint"}})
	hosted.Report(job.Proposals[0].Commit, change.Check{Name: "unit", State: change.CIFailed})
	s.Owner.Until(job, func(j apitypes.Job) bool { return j.Proposals[0].CI.State == change.CIFailed })
	v.Get(pathOf(job)).Shows("Policy wants CI to pass", `the check "lint"`, "Next step: Have the agent fix CI.")
	viewer := consoletest.SignIn(t, s.Replica, s.Member("viewer@example.test", org.Viewer).User.Email)
	viewer.Get(pathOf(job)).Shows("Policy wants CI to pass", "An Editor or an Admin").Lacks("fix CI")
	s.Owner.OK("PUT /pause", nil)
	if page := v.Get(pathOf(job)).Shows("has to wait until the pause is lifted"); page.Offers("Fix CI") || page.Offers("Send") {
		t.Error("a run is on offer during the pause")
	}
}

func TestAFailedFollowUpIsTriedAgainWithItsComments(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	job := s.Ask(change.Proposed, editA())
	v := consoletest.SignIn(t, s.Replica, owner)
	v.Get(pathOf(job)).Press("Send", "comment_line", "2", "comment_text", "Why?").Is(http.StatusUnprocessableEntity).Shows("no line 2 in a.txt")
	s.Model.Then(llmtest.Raw(http.StatusUnauthorized, `{}`), llmtest.Say("It is a number."))
	failed, _ := settled(s, v, v.Get(pathOf(job)).Press("Send", "comment_line", "1", "comment_text", "Why two?"), change.Proposed)
	again, _ := settled(s, v, failed.Press("Try again"), change.Proposed)
	if n := strings.Count(again.Shows("It is a number.").Text(), "Why two?"); n != 2 {
		t.Errorf("the comment came with %d requests", n)
	}
	failed.Press("Try again").Is(http.StatusConflict)
}

func TestAFollowUpsQuestionKnowsOfTheEarlierPush(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	job := s.Ask(change.Proposed, editA())
	s.Model.Then(servertest.Write("b.txt", "b\n"), servertest.Finish())
	s.Owner.Settle(s.Owner.Act(job, "follow-up", body{"request": "More", "mode": "accept_edits"}), change.Waiting)
	v := consoletest.SignIn(t, s.Replica, owner)
	asking := v.Get(pathOf(job)).Shows("leaves the proposal as it was").Lacks("has nothing", "gets none")
	page, _ := settled(s, v, asking.Press("Yes, push it"), change.Proposed)
	page.Shows(s.Owner.User.Name + " said yes. just now")
}

// BenchmarkReview serves the pages of proposals that change one line in each of their files. The allocations are the whole process's.
func BenchmarkReview(b *testing.B) {
	many := gittest.Files{}
	for n := range 500 {
		many[fmt.Sprintf("service%d/part%d.go", n/20, n)] = strings.Repeat(shipping, 20) + "// needle\n" + strings.Repeat(shipping, 20)
	}
	around := func(line string, size int) gittest.Files {
		half := strings.Repeat(line, size/2/len(line))
		return gittest.Files{"data.json": half + "needle\n" + half}
	}
	const record = `  {"id": 1234, "name": "an item of the list", "price": 1995},` + "\n"
	for _, c := range []struct {
		name  string
		files gittest.Files
	}{
		{"4 KiB", around(record, 4*limits.KiB)},
		{"15 MiB", around(record, 15*limits.MiB)},
		{"15 MiB of short lines", around("1\n", 15*limits.MiB)},
		{"500 files", many},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := servertest.New(b)
			s.Repo("app", c.files)
			s.Owner.OK("PUT /policy", body{"max_files": 500})
			step := servertest.Edit("data.json", "needle", "thread")
			if len(c.files) > 1 {
				step = llmtest.Call("replace_in_files", llmtest.Args{"pattern": "needle", "replacement": "thread"})
			}
			job := s.Ask(change.Proposed, step, servertest.Finish(), servertest.Finish())
			v := consoletest.SignIn(b, s.Replica, owner)
			first := v.Get(pathOf(job)).Shows(fmt.Sprintf("0 of %d viewed", len(c.files)), "thread")
			for name, address := range map[string]string{"page": pathOf(job), "file": fileAddress(b, first)} {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						v.Get(address).Is(http.StatusOK)
					}
				})
			}
		})
	}
}
