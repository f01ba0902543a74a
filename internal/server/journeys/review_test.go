package journeys

import (
	"strings"
	"testing"

	"flightroom/internal/assistant/maestro"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func TestACommentMustNameALineOfTheChange(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Repo("app", gittest.Files{"a.txt": "one\nlast", "other.txt": "x\n"})
	job := s.Ask(change.Proposed, servertest.Edit("a.txt", "one", "two"))
	route := "POST /jobs/" + job.ID + "/follow-up"
	for want, comment := range map[string]body{
		"no line 3 in a.txt, which ends at line 2": {"path": "a.txt", "line": 3, "text": "Why?"},
		"no line -1":          {"path": "a.txt", "line": -1, "text": "Why?"},
		`no file "other.txt"`: {"path": "other.txt", "line": 1, "text": "Why?"},
		"names no file":       {"line": 1, "text": "Why?"},
	} {
		if problem := s.Owner.Refused(fault.Invalid, route, body{"comments": []body{comment}}); !strings.Contains(problem.Detail, want) {
			t.Errorf("got %q, want %q", problem.Detail, want)
		}
	}
	s.Owner.OK(route, body{"comments": []body{{"path": " a.txt ", "line": 2, "text": "Why?"}, {"path": "a.txt", "text": "All of it"}, {"text": "In general"}}})
}

func TestTheLastRevisionLeavesOutARepositoryThatItDidNotTouch(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Repo("app", gittest.Files{"a.txt": "one\n"})
	s.Repo("site", gittest.Files{"a.txt": "one\n"})
	s.Model.Then(servertest.WriteIn("app", "b.txt", "b\n"), servertest.WriteIn("site", "b.txt", "b\n"), servertest.Finish())
	job := s.Owner.Settle(s.Owner.Submit(body{"repositories": []string{"app", "site"}}), change.Proposed)
	s.Model.Then(servertest.WriteIn("app", "c.txt", "c\n"), servertest.Finish())
	s.Owner.Settle(s.Owner.Act(job, "follow-up", body{"request": "More"}), change.Proposed)
	revision := "GET /jobs/" + job.ID + "/diff?part=revision&repository="
	if got := s.Owner.OK(revision+"site", nil).Text; got != "" {
		t.Errorf("the last revision of site is %q", got)
	}
	if got := s.Owner.OK(revision+"app", nil).Text; !strings.Contains(got, "c.txt") {
		t.Errorf("the last revision of app is %q", got)
	}

	s.Owner.Act(job, "discard", body{"repository": "site"})
	for _, p := range s.Owner.Act(job, "apply", nil).Proposals {
		if p.DecidedBy != servertest.OwnerEmail || p.DecidedAt.IsZero() {
			t.Errorf("%s was %s by %q at %v", p.Repository, p.State, p.DecidedBy, p.DecidedAt)
		}
	}
}

func TestACardOutlastsAPause(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Repo("app", gittest.Files{"a.txt": "one\n"})
	job := s.Ask(change.Proposed, servertest.Edit("a.txt", "one", "two"))
	s.Model.Then(llmtest.Call("follow_up", llmtest.Args{"job": job.ID, "request": "More"}), llmtest.Say("Confirm it."))
	thread := servertest.Decode[maestro.Thread](s.Owner.OK("POST /projects/"+servertest.Project+"/maestro", body{"question": "Ask for more"}))
	card := thread.Exchanges[0].Cards[0]
	s.Owner.OK("PUT /pause", nil)
	if _, err := s.Maestro.Confirm(t.Context(), s.Owner.Actor(), card.ID); !fault.Is(err, fault.Paused) {
		t.Fatalf("during the pause: %v", err)
	}
	s.Owner.OK("DELETE /pause", nil)
	if pressed, err := s.Maestro.Confirm(t.Context(), s.Owner.Actor(), card.ID); err != nil || pressed.State != maestro.Done {
		t.Errorf("after the pause the card is %s: %v", pressed.State, err)
	}
}
