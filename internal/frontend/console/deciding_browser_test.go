package console_test

import (
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

// standsIn waits for the box that says where the job stands to have each text.
func standsIn(tab *consoletest.Tab, texts ...string) *consoletest.Tab {
	for _, text := range texts {
		tab.Until(`document.querySelector("#standing").innerText.includes("` + text + `")`)
	}
	return tab
}

func TestBrowserSaysInOnePlaceWhatStandsInTheWay(t *testing.T) {
	inEachLook(t, func(t *testing.T, s stage) {
		repo := s.HostedRepo(hosttest.GitHub(t), "site", sampleFiles()).(hosttest.Team)
		_, issue := repo.NewIssue("The count is off", "It should be two.")
		s.Model.Then(servertest.Read("checkout/shipping.go"), editA(), servertest.Write("b.json", "{"), servertest.Finish(), servertest.Finish())
		tab := s.open(project).Fill("Ask for a change", "Count to two").Click("site")
		tab.Click("Issue or ticket").Fill("Issue", issue).Fill("Ticket", "SHOP-7").Click("Ask").Sees("Ready for review", "The count is off", "SHOP-7")
		job := s.Owner.Act(apitypes.Job{ID: strings.TrimPrefix(consoletest.Eval[string](tab, "location.pathname"), "/jobs/")}, "pull-request", nil)

		number := job.Proposals[0].PullRequest.Number
		repo.Review(number, repo.Join("ada", true), true)
		repo.Review(number, repo.Join("grace", true), false)
		repo.Report(job.Proposals[0].Commit, change.Check{Name: "unit", State: change.CIFailed, Log: "want three"})
		repo.Commit("main", gittest.Files{"checkout/shipping.go": strings.ToUpper(shipping)})
		standsIn(tab.Open(pathOf(job)), "1 warning", "CI failed", "Approved by ada", "Changes requested by grace", "Files have moved", "Have the agent fix CI")
		tab.IsLegible("deciding").Click("Apply…").Sees("Go on, although CI", "The agent read these").IsLegible("deciding-apply")

		viewer := s.openAs(s.Member("viewer@example.test", org.Viewer).User.Email, pathOf(job))
		standsIn(viewer, "CI failed", "An Editor or an Admin").Lacks("fix CI").Withholds("Apply…", "Fix CI", "Discard…")
	})
}

func TestBrowserAdvisesOnlyWhatThisHostAndPolicyAllow(t *testing.T) {
	inEachLook(t, func(t *testing.T, s stage) {
		plain := s.Ask(change.Proposed, editA())
		s.Owner.OK("PUT /policy", body{"pull_request_only": true})
		tab := s.open(pathOf(plain)).Sees("merge its branch by hand").Lacks("pull request").Withholds("Apply…")

		hosted := s.HostedRepo(hosttest.GitHub(t), "site", sampleFiles()).(hosttest.Team)
		hosted.RequireApproval("main")
		job := s.proposeIn([]string{"site"}, editA())
		s.Owner.OK("PUT "+project+"/policy", body{"require_host_account": true})
		tab.Open(pathOf(job)).Sees("Next step: Link your account on the host.").Withholds("Apply…", "Open a pull request…", "Send")
		s.Owner.OK("PUT "+project+"/policy", body{})
		tab.Open(pathOf(job)).Sees("Next step: Read the diff, then open a pull request.")
		tab.Click("Open a pull request…").Click("Open the pull request")
		tab.Until(`performance.getEntriesByType("navigation")[0].name.includes("/compare/main...")`) // the fake host has no page there
	})
}

func TestBrowserControlsFollowTheJob(t *testing.T) {
	inEachLook(t, func(t *testing.T, s stage) {
		job := asked(s.Server, body{"mode": "accept_edits"}, change.Waiting, editA(), servertest.Finish())
		tab := s.open(pathOf(job)).Sees("May this change be pushed?", "the host gets none of it")
		s.Owner.OK("PUT /pause", nil)
		if !tab.Sees("paused all AI work").Withholds("Yes, push it").IsLegible("deciding-paused").Offers("No") {
			t.Error("a no is not on offer during the pause")
		}
		s.Owner.OK("DELETE /pause", nil)
		tab.Click("Yes, push it").Sees("Test owner asked just now", "Test owner said yes", "Next step: Read the diff, then apply it.")

		s.Model.Then(servertest.Write("b.txt", "b\n"), servertest.Finish())
		tab.Fill("Follow up", "More").Click("Send").Sees("No leaves the proposal as it was pushed before.").Lacks("gets none")
		tab.Click("Yes, push it").Sees("2 files changed", "Next step", "Drop…", "Follow up")
		stayed := stay(t, tab)
		s.Member("editor@example.test", org.Editor).Act(job, "apply", body{"fingerprint": s.Owner.Job(job).Fingerprint})
		tab.Sees("Applied to main", "By Test editor, just now").Lacks("Drop…").Withholds("Follow up", "Send")
		stayed()
	})
}

func TestBrowserShowsOtherPeoplesCommitsBeforeTheyAreAdopted(t *testing.T) {
	inEachLook(t, func(_ *testing.T, s stage) {
		job := s.Ask(change.Proposed, editA())
		s.app.Commit(job.Proposals[0].Branch, gittest.Files{"yarn.lock": "locked\n"})
		s.Owner.Refused(fault.BranchChanged, "POST "+pathOf(job)+"/apply", nil)
		tab := s.open(pathOf(job)).Withholds("Apply…").Click("Review their commits").Sees("1 commit in app", "locked").IsLegible("commits-shown")
		tab.Click("Adopt these commits").Sees("With other people's commits", "2 files changed")
	})
}

func TestBrowserListFollowsAMerge(t *testing.T) {
	inEachLook(t, func(t *testing.T, s stage) {
		repo := s.HostedRepo(hosttest.GitHub(t), "site", sampleFiles())
		job := s.Owner.Act(s.proposeIn([]string{"site"}, editA()), "pull-request", nil)
		tab := s.open(project).Sees("In review")
		stayed := stay(t, tab)
		repo.Merge(job.Proposals[0].PullRequest.Number)
		tab.Sees("Merged").Lacks("In review")
		stayed()
	})
}

func TestBrowserSaysWhatBecameOfEachRepository(t *testing.T) {
	inEachLook(t, func(_ *testing.T, s stage) {
		s.Repo("site", gittest.Files{"a.txt": "one\n"})
		job := s.proposeIn([]string{"app", "site"}, servertest.WriteIn("app", "b.txt", "b\n"), servertest.WriteIn("site", "b.txt", "b\n"))
		followUp(s.Server, job, servertest.WriteIn("site", "older.txt", "x\n"), servertest.Finish())
		followUp(s.Server, job, servertest.WriteIn("app", "newer.txt", "x\n"), servertest.Finish())
		tab := s.open(pathOf(job)).Click("Last revision").Sees("1 file changed", "newer.txt").Lacks("older.txt")

		s.Member("editor@example.test", org.Editor).Act(job, "discard", body{"repository": "site"})
		s.Owner.OK("PATCH "+project+"/repositories/app", body{"name": "store"})
		s.Owner.OK("PATCH "+project+"/repositories/site", body{"name": "app"})
		tab.Open(pathOf(job)).Click("Apply…").Sees("2 files land on main of store.", "It was called app", "has moved in store").IsLegible("deciding-renamed")
		tab.Click("Apply to main").Sees("Applied to main of store", "Discarded in app By Test editor, just now", "discarded, never landed")

		tab.Click("Propose a revert").Sees("Proposed for main of store").Click("Apply…").Sees("Nothing that").Click("Apply to main").Sees("Applied to")
		tab.Click("an earlier job").Sees("Reverted", "no longer in effect").Withholds("Propose a revert").IsLegible("deciding-reverted")
		tab.Open("/jobs").Sees("Reverted shop: store, app")
	})
}

func TestBrowserKeepsMaestrosAnswerAndItsCard(t *testing.T) {
	inEachLook(t, func(_ *testing.T, s stage) {
		job := s.Ask(change.Proposed, editA())
		thinking := llmtest.Hold(llmtest.Call("follow_up", llmtest.Args{"job": job.ID, "request": "More"}))
		s.Model.Then(thinking.Step, llmtest.Say("Here is the card."))
		tab := s.open(project).Click("Maestro").Fill("Your question", "Ask for more").Click("Ask Maestro")
		<-thinking.Reached
		tab.Open(pathOf(job)).Click("Maestro").Sees("Maestro is looking into it")
		thinking.Open()
		tab.Sees("Here is the card.")

		s.Owner.OK("PUT /pause", nil)
		tab.Click("Confirm").Sees("wait until the pause is lifted").Withholds("Confirm").IsLegible("maestro-paused")
		s.Owner.OK("DELETE /pause", nil)
		tab.Open(project).Click("Maestro").Click("Confirm").Sees("Confirmed and done")
	})
}
