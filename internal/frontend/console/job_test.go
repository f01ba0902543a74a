package console_test

import (
	"fmt"
	"net/http"
	"regexp"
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

// settled waits for the job on a page, and returns the page as it is then.
func settled(s *servertest.Server, v *consoletest.Visitor, page consoletest.Page, want change.State) (consoletest.Page, apitypes.Job) {
	job := s.Owner.Settle(apitypes.Job{ID: strings.TrimPrefix(page.Is(http.StatusOK).Path, "/jobs/")}, want)
	return v.Get(pathOf(job)), job
}

func TestAskCountsALineBreakOnceAndKeepsARefusedRequest(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	v := consoletest.SignIn(t, s.Replica, owner)
	longest := "\n" + strings.Repeat("é\n", limits.RequestCharacters/2-1) + "é"
	refused := v.Get(project).Press("Ask in app", "request", longest+"!", "effort", "high").Is(http.StatusUnprocessableEntity).Shows("8001 characters")
	if refused.Value("Ask in app", "request") != longest+"!" || refused.Value("Ask in app", "effort") != "high" {
		t.Error("the refusal lost what was typed")
	}
	_, job := settled(s, v, refused.Press("Ask in app", "request", longest, "mode", "manual"), change.NoChanges)
	if job.Request != longest || job.Mode != "manual" || job.Effort != "high" {
		t.Errorf("the job got %d bytes, mode %s and effort %s", len(job.Request), job.Mode, job.Effort)
	}
}

func TestDecisionsHoldOnlyForTheDiffOnScreen(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	repo := s.HostedRepo(hosttest.GitHub(t), "app", sampleFiles())
	job := s.Ask(change.Proposed, editA())
	v := consoletest.SignIn(t, s.Replica, owner)
	old := v.Get(pathOf(job))
	s.Model.Then(servertest.Write("b.txt", "b\n"), servertest.Finish())
	s.Owner.Settle(s.Owner.Act(job, "follow-up", body{"request": "More"}), change.Proposed)
	for button, do := range map[string]string{"Apply to main": "apply", "Open the pull request": "pull-request", "Discard": "discard"} {
		old.Press(button).Is(http.StatusConflict).Shows("no longer the one with that fingerprint")
		v.Post(pathOf(job), "do", do, "fingerprint", " ").Is(http.StatusConflict)
	}
	v.Get(fileAddress(t, old)).Is(http.StatusConflict)
	if now := s.Owner.Job(job); now.Proposals[0].State != change.Open || repo.View().Read("main", "a.txt") != "one\n" {
		t.Errorf("the proposal is %s", now.Proposals[0].State)
	}
}

func TestAnAnswerHoldsOnlyForTheQuestionOnScreen(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	job := asked(s, body{"mode": "manual"}, change.Waiting, editA(), servertest.Finish())
	v := consoletest.SignIn(t, s.Replica, owner)
	first := v.Get(pathOf(job)).Shows("May the agent make this edit?", "two")
	second, _ := settled(s, v, first.Press("Yes, allow it"), change.Waiting)
	first.Press("Yes, allow it").Is(http.StatusConflict).Shows("not the job's open question")
	second.Shows("May this change be pushed?", "1 file changed").Press("No").Shows("The job was stopped", "has not been pushed")
	if len(repo.Branches()) != 1 {
		t.Errorf("the host has %v", repo.Branches())
	}
}

func TestAPlanRunsAndItsChangeIsRevisedAppliedAndReverted(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	job := asked(s, body{"mode": "plan"}, change.NoChanges, finish("Plan", "1. Count"))
	v := consoletest.SignIn(t, s.Replica, owner)
	s.Model.Then(editA(), servertest.Write("extra.txt", "unwanted\n"), servertest.Finish())
	page, _ := settled(s, v, v.Get(pathOf(job)).Shows("Plan ready").Press("Run this plan"), change.Proposed)

	s.Model.Then(servertest.Write("b.txt", "b\n"), servertest.Finish())
	page, _ = settled(s, v, page.Shows("2 files changed").Press("Send", "comment_path", "a.txt", "comment_line", "1", "comment_text", "And b?"), change.Proposed)
	page.Shows("3 files changed", "a.txt:1", "And b?")
	v.Get(pathOf(job) + "?part=revision").Shows("1 file changed").Lacks("unwanted")
	refused := page.Press("Send", "request", "Keep me", "comment_line", "one", "comment_text", "Me too").Is(http.StatusUnprocessableEntity)
	if refused.Value("Send", "request") != "Keep me" || refused.Value("Send", "comment_text") != "Me too" {
		t.Error("the refusal lost what was typed")
	}

	page, _ = settled(s, v, page.Press("Drop the file", "path", "extra.txt"), change.Proposed)
	if patch := v.Get(pathOf(job) + "/patch"); patch.Body != s.Owner.OK("GET "+pathOf(job)+"/diff", nil).Text || !strings.HasPrefix(patch.Header.Get("Content-Disposition"), "attachment") {
		t.Errorf("the patch is %q", patch.Body)
	}
	page = page.Shows("2 files changed").Lacks("unwanted").Press("Apply to main").Shows("Applied to")
	requireFile(t, repo, "a.txt", "two\n")
	page, _ = settled(s, v, page.Press("Propose a revert"), change.Proposed)
	page.Shows("to undo an earlier job").Press("Apply to main")
	requireFile(t, repo, "a.txt", "one\n")
}

func TestAFollowUpThatComesTooLateKeepsItsText(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	job := s.Ask(change.Proposed, editA())
	page := consoletest.SignIn(t, s.Replica, owner).Get(pathOf(job))
	s.Model.Then(llmtest.Hold(servertest.Finish()).Step)
	s.Owner.Act(job, "follow-up", body{"request": "Somebody was quicker"})
	refused := page.Press("Send", "request", "Keep me", "comment_text", "Me too").Is(http.StatusConflict)
	if refused.Value("Send", "request") != "Keep me" || refused.Value("Send", "comment_text") != "Me too" || refused.Value("Send", "comment_path") != "a.txt" {
		t.Error("the refusal lost what was typed")
	}
}

func TestAnUnreviewedChangeNeedsItsBoxTicked(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	job := asked(s, body{"review_rounds": 1}, change.Proposed, editA(), servertest.Finish(), llmtest.Say("Two is too many."), servertest.Finish())
	page := consoletest.SignIn(t, s.Replica, owner).Get(pathOf(job)).Shows("The AI reviewer objected", "Two is too many.").Lacks("Open a pull request")
	page.Press("Apply to main").Is(http.StatusConflict).Press("Apply to main", "accept", "unreviewed").Shows("Applied to")
	requireFile(t, repo, "a.txt", "two\n")
}

func TestARefusedPushShowsTheRuleAndCanBeRetried(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	repo.Hook(`echo "commits need a ticket" >&2; exit 1`)
	job := s.Ask(change.Failed, editA())
	v := consoletest.SignIn(t, s.Replica, owner)
	page := v.Get(pathOf(job)).Shows("The job failed", "commits need a ticket", "1 file changed")
	repo.Hook("true")
	page, _ = settled(s, v, page.Press("Push again"), change.Proposed)
	page.Press("Discard").Shows("Discarded in app")
}

func TestAFailedJobIsTriedAgainWithOnePress(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	job := asked(s, nil, change.Failed, llmtest.Raw(http.StatusUnauthorized, `{}`), editA(), servertest.Finish())
	v := consoletest.SignIn(t, s.Replica, owner)
	settled(s, v, v.Get(pathOf(job)).Shows("refused the key").Press("Try again"), change.Proposed)
}

func TestReviewCommentsArePulledInWithOnePress(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	repo := s.HostedRepo(hosttest.GitLab(t), "app", sampleFiles())
	v := consoletest.SignIn(t, s.Replica, owner)
	page := v.Get(pathOf(s.Ask(change.Proposed, editA()))).Press("Open the pull request")
	repo.Comment(1, change.Comment{Path: "a.txt", Line: 1, Text: "Spell it in capitals"})
	page, _ = settled(s, v, page.Press("Send with the pull request's comments"), change.Proposed)
	page.Shows("Spell it in capitals")
}

func TestOneOfSeveralRepositoriesIsDecidedAlone(t *testing.T) {
	t.Parallel()
	s, app := newShop(t)
	site := s.Repo("site", gittest.Files{"a.txt": "one\n"})
	job := asked(s, body{"repositories": []string{"app", "site"}}, change.Proposed,
		servertest.WriteIn("app", "b.txt", "b\n"), servertest.WriteIn("site", "b.txt", "b\n"), servertest.Finish())
	page := consoletest.SignIn(t, s.Replica, owner).Get(pathOf(job)).Shows("Apply all", "2 files changed")
	if flaws := flawsOf(page); flaws != nil {
		t.Error(flaws)
	}
	page.Press("Apply to main").Shows("Applied to main of app", "Proposed for main of site").Lacks("Apply all")
	if requireFile(t, app, "b.txt", "b\n"); len(site.Changed("main", job.Proposals[1].Branch)) != 1 {
		t.Error("the other repository was applied too")
	}
}

func TestUsageThatNobodyReportedShowsAsUnknown(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	v := consoletest.SignIn(t, s.Replica, owner)
	silent := asked(s, nil, change.NoChanges, llmtest.Raw(http.StatusOK, `{"choices":[{"message":{"role":"assistant","content":"No."},"finish_reason":"stop"}]}`))
	v.Get(pathOf(silent)).Shows("Tokens and cost unknown").Lacks("0 tokens", "$0")
	v.Get("/admin/usage").Shows("unknown").Lacks("$0")
	v.Get(pathOf(s.Ask(change.NoChanges))).Shows("100 tokens in", "Cost unknown")
	v.Get("/admin/usage").Shows("at least 100")
}

func TestWhatWaitsForMeComesFirstAndTheRestIsSearchedAndPaged(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	editor := s.Member("editor@example.test", org.Editor)
	asked(s, nil, change.Proposed, editA(), finish("The oldest", "Done."))
	var latest apitypes.Job
	for i := range limits.JobsPerPage + 1 {
		latest = editor.Submit(body{"request": fmt.Sprintf("Question number-%d-", i)})
	}
	editor.Settle(latest, change.NoChanges)
	v := consoletest.SignIn(t, s.Replica, owner)
	first := v.Get(project).Shows("Needs me The oldest", "number-25-").Lacks("number-0-")
	older := regexp.MustCompile(`rel="next" href="([^"]+)"`).FindStringSubmatch(first.Body)
	v.Get(older[1]).Shows("number-0-").Lacks("number-25-")
	v.Get(project+"?q=NUMBER-7-").Shows("number-7-").Lacks("number-8-", "The oldest")
	v.Get(project + "?state=proposed").Shows("The oldest").Lacks("number-")
	v.Get(project + "?state=failed").Shows("No job matches")

	theirs := consoletest.SignIn(t, s.Replica, editor.User.Email)
	theirs.Get(project).Shows("Needs me The oldest")
	s.Owner.OK("PUT /policy", body{"second_person": true})
	theirs.Get(project).Shows("Needs me The oldest")
	v.Get(project).Lacks("Needs me The oldest")
}

// largeJob proposes 20 new Go files that together come just under the limit of 500 KiB.
func largeJob(b *testing.B) (*consoletest.Visitor, apitypes.Job) {
	s, _ := newShop(b)
	var steps []llmtest.Step
	for file := range limits.FilesPerRepository {
		source := "package generated\n"
		for n := 0; len(source) < limits.ContentPerRepo/limits.FilesPerRepository-300; n++ {
			source += fmt.Sprintf("\n// Price%d returns what %d items of kind %d cost, in cents.\nfunc Price%[1]d(order Order) (int, error) {\n"+
				"\tif order.Items > %[1]d {\n\t\treturn 0, fmt.Errorf(\"too many items: %%d\", order.Items)\n\t}\n\treturn order.Items * %[3]d, nil\n}\n", n, n+1, file)
			source += "// Each price is worked out from the list that the shop keeps for it.\n"
		}
		steps = append(steps, servertest.Write(fmt.Sprintf("generated/price%d.go", file), source[:strings.LastIndex(source, "\n\n")+1]))
	}
	job := s.Ask(change.Proposed, steps...)
	if len(job.Proposals[0].Files) != limits.FilesPerRepository {
		b.Fatalf("only %d files were written", len(job.Proposals[0].Files))
	}
	return consoletest.SignIn(b, s.Replica, owner), job
}

func BenchmarkJobPage(b *testing.B) {
	v, job := largeJob(b)
	if page := v.Get(pathOf(job)).Shows("20 files changed"); !strings.Contains(page.Body, `<span class="k">func</span>`) {
		b.Fatal("the page shows no coloured diff")
	}
	for name, path := range map[string]string{
		"unified": "", "split": "?view=split", "status": "?only=status", "one file": strings.TrimPrefix(fileAddress(b, v.Get(pathOf(job))), pathOf(job)),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(len(v.Get(pathOf(job)+path).Is(http.StatusOK).Body)/limits.KiB), "KiB")
			}
		})
	}
}

func TestARepositoryThatRefusedItsPartIsDiscardedAlone(t *testing.T) {
	t.Parallel()
	s, app := newShop(t)
	s.Repo("site", gittest.Files{"a.txt": "one\n"}).Hook("exit 1")
	job := asked(s, body{"repositories": []string{"app", "site"}}, change.Failed,
		servertest.WriteIn("app", "b.txt", "b\n"), servertest.WriteIn("site", "b.txt", "b\n"), servertest.Finish())
	page := consoletest.SignIn(t, s.Replica, owner).Get(pathOf(job)).Shows("Not pushed to site")
	if flaws := flawsOf(page); flaws != nil {
		t.Error(flaws)
	}
	page.Press("Discard").Press("Apply to main")
	requireFile(t, app, "b.txt", "b\n")
}

func TestAStoppedFollowUpSaysSo(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	job := s.Ask(change.Proposed, editA())
	s.Model.Then(llmtest.Hold(servertest.Finish()).Step)
	s.Owner.Settle(s.Owner.Act(s.Owner.Act(job, "follow-up", body{"request": "More"}), "stop", nil), change.Proposed)
	consoletest.SignIn(t, s.Replica, owner).Get(pathOf(job)).Shows("This request was stopped")
}

func TestUpdateIsOfferedWhereItIsTheNextStep(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	v := consoletest.SignIn(t, s.Replica, owner)
	shared := s.Ask(change.Proposed, servertest.Write("b.txt", "b\n"))
	repo.Commit(shared.Proposals[0].Branch, gittest.Files{"theirs.txt": "x"})
	v.Get(pathOf(shared)).Press("Apply to main").Shows("merge it by hand", "Review their commits")
	repo.Git("branch", "-f", "main", shared.Proposals[0].Branch)
	v.Get(pathOf(s.Owner.Act(shared, "apply", nil))).Shows("Merged into main")

	repo.Commit("main", gittest.Files{"b.txt": "later"})
	v.Get(pathOf(s.Owner.Settle(s.Owner.Act(shared, "revert", nil), change.Failed))).Shows("Update to the latest base")
}
