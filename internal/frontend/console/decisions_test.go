package console_test

import (
	"net/http"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/servertest"
)

func TestAQuestionAboutAPushStandsOnlyAboveWhatAYesPushes(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	job := s.Ask(change.Proposed, editA())
	s.Model.Then(servertest.Write("b.txt", "harmless\n"), servertest.Finish(), servertest.Write("run.sh", "risky\n"), servertest.Finish())
	s.Owner.Settle(s.Owner.Act(job, "follow-up", body{"request": "More"}), change.Proposed)
	s.Owner.Settle(s.Owner.Act(job, "follow-up", body{"request": "A script"}), change.Waiting)
	page := consoletest.SignIn(t, s.Replica, owner).Get(pathOf(job) + "?part=revision")
	page.Shows("May this change be pushed?", "run.sh", "risky").Lacks("Last revision").Press("Apply to main").Shows("Applied to")
	requireFile(t, repo, "run.sh", "risky\n")
}

func TestOnlyTheCommitsOnScreenAreAdopted(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	job := s.Ask(change.Proposed, editA())
	v := consoletest.SignIn(t, s.Replica, owner)
	repo.Commit(job.Proposals[0].Branch, gittest.Files{"yarn.lock": "locked\n"})
	v.Get(pathOf(job)).Press("Apply to main").Is(http.StatusConflict).Shows("Review their commits")
	first := v.Get(pathOf(job)+"/commits").Shows("1 commit in app", "locked")
	repo.Commit(job.Proposals[0].Branch, gittest.Files{"late.txt": "unseen\n"})
	second := first.Press("Adopt these commits").Is(http.StatusConflict).Shows("has moved again", "unseen")
	second.Press("Adopt these commits").Shows("3 files changed").Press("Apply to main").Shows("Applied to")
	requireFile(t, repo, "yarn.lock", "locked\n")
}

func TestApplyNeedsEachReasonTicked(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	job := s.Ask(change.Proposed, servertest.Write("b.json", "{"), servertest.Finish())
	page := consoletest.SignIn(t, s.Replica, owner).Get(pathOf(job)).Shows("Go on, although the change brings in a syntax error")
	page.Press("Apply to main").Is(http.StatusConflict).Press("Apply to main", "accept", "syntax_error").Shows("Applied to")
}
