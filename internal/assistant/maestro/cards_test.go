package maestro_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"flightroom/internal/assistant/maestro"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/frontend/api"
	"flightroom/internal/limits"
	"flightroom/internal/store"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	st "flightroom/internal/testkit/servertest"
)

func card(t *testing.T, s *st.Server, as *st.Client, action string, arguments args) maestro.Card {
	t.Helper()
	_, e := ask(s, as, "", llmtest.Call(action, arguments))
	if len(e.Cards) != 1 {
		t.Fatalf("no card for %s: %v", action, s.Model.Last().Results())
	}
	return e.Cards[0]
}

func confirm(c maestro.Card) string { return "POST /cards/" + c.ID + "/confirm" }

func recorded(t *testing.T, s *st.Server, want ...string) {
	t.Helper()
	if got := s.AssistantWrites(); !slices.Equal(got, want) {
		t.Errorf("logged %q, want %q", got, want)
	}
	if audit := st.Decode[api.List[org.AuditEntry]](s.Owner.OK("GET /audit?q=assistant.tool_call", nil)).Items; len(audit) != len(want) {
		t.Errorf("%d audit entries, want %d", len(audit), len(want))
	}
}

func TestOnlyItsUserCanPressACardAndNoModel(t *testing.T) {
	s, repo, job := proposed(t)
	editor, tip := s.Member("ed@example.test", org.Editor), repo.Tip("main")
	applying := llmtest.Call("apply", args{"job": job.ID, "fingerprint": job.Fingerprint})
	id, e := ask(s, editor, "", applying, applying)
	if len(e.Cards) != 1 {
		t.Fatalf("cards: %+v", e.Cards)
	}
	c := e.Cards[0]
	for _, want := range []string{job.Fingerprint, job.Proposals[0].Branch + " onto main", "modified hr/pay.txt"} {
		if !strings.Contains(fmt.Sprint(c.Facts), want) || !c.Destructive {
			t.Errorf("the card lacks %q: %+v", want, c)
		}
	}
	ask(s, editor, id, llmtest.Call("confirm", args{"card": c.ID}), llmtest.Call("apply", args{"job": job.ID, "fingerprint": job.Fingerprint, "confirm": true}),
		llmtest.Say("Confirmed. "+confirm(c)))
	s.Owner.Refused(fault.NotFound, confirm(c), nil)
	s.Owner.Refused(fault.NotFound, "POST /cards/"+c.ID+"/decline", nil)
	if repo.Tip("main") != tip {
		t.Fatal("applied with no press")
	}
	if done := st.Decode[maestro.Card](editor.OK(confirm(c), nil)); done.State != maestro.Done || repo.Tip("main") != job.Proposals[0].Commit {
		t.Errorf("after the press: %+v", done)
	}
	editor.Refused(fault.WrongState, confirm(c), nil)
	recorded(t, s, "apply not_found", "apply done", "apply wrong_state card_used")
}

func TestACardWorksOnceAcrossReplicas(t *testing.T) {
	t.Parallel()
	st.EachPair(t, func(t *testing.T, s *st.Server, second *st.Replica) {
		s.Repo("app", gittest.Files{"a.txt": "a\n"})
		c := card(t, s, s.Owner, "ask_for_change", args{"request": "Tidy\u202e up", "mode": "plan"})
		if facts := fmt.Sprint(c.Facts); !strings.Contains(facts, "Tidy<U+202E> up") || !strings.Contains(string(c.Arguments), `"repositories":["app"]`) {
			t.Errorf("%s, with %s", facts, c.Arguments)
		}
		var presses sync.WaitGroup
		var worked atomic.Int32
		for i := range 12 {
			presses.Go(func() {
				if _, err := []*st.Replica{s.Replica, second}[i%2].Maestro.Confirm(t.Context(), s.Owner.Actor(), c.ID); err == nil {
					worked.Add(1)
				} else if !fault.Is(err, fault.WrongState) {
					t.Error(err)
				}
			})
		}
		presses.Wait()
		jobs := st.Decode[api.List[apitypes.Job]](s.Owner.OK("GET /projects/shop/jobs", nil)).Items
		if worked.Load() != 1 || len(jobs) != 1 || jobs[0].Mode != "plan" {
			t.Errorf("%d presses worked, and made %+v", worked.Load(), jobs)
		}
	})
}

func TestACardIsForTheChangeThatItShowed(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	repo := s.HostedRepo(hosttest.GitHub(t), "app", gittest.Files{"hr/pay.txt": "salary 100\n"}).View()
	job := s.Ask(change.Proposed, st.Edit("hr/pay.txt", "100", "200"))
	var cards []maestro.Card
	for _, action := range []string{"apply", "open_pull_request", "discard"} {
		cards = append(cards, card(t, s, s.Owner, action, args{"job": job.ID, "fingerprint": ""}))
	}
	more := card(t, s, s.Owner, "follow_up", args{"job": job.ID, "request": "More"})
	s.Model.Then(st.Write("more.txt", "more\n"), st.Finish())
	s.Owner.OK(confirm(more), nil)
	now := s.Owner.Settle(job, change.Proposed)
	for _, c := range cards {
		s.Owner.Refused(fault.NotWhatWasReviewed, confirm(c), nil)
	}
	if _, e := ask(s, s.Owner, "", llmtest.Call("apply", args{"job": job.ID, "fingerprint": job.Fingerprint})); len(e.Cards) > 0 {
		t.Error("a card for an old fingerprint")
	}
	if repo.Tip(now.Proposals[0].Branch) != now.Proposals[0].Commit || repo.Read("main", "hr/pay.txt") != "salary 100\n" {
		t.Error("the host has changed")
	}
}

func TestRoleAndScopeAreCheckedAtThePress(t *testing.T) {
	s, _, job := proposed(t)
	editor := s.Member("ed@example.test", org.Editor)
	first, second := card(t, s, editor, "discard", args{"job": job.ID}), card(t, s, editor, "discard", args{"job": job.ID})
	s.Client(editor.User, org.ScopePropose).Refused(fault.Forbidden, confirm(first), nil)
	s.Owner.OK("PUT /projects/shop/members/ed@example.test", st.Body{"role": "viewer"})
	editor.Refused(fault.Forbidden, confirm(second), nil)
	s.Owner.Settle(job, change.Proposed)
	recorded(t, s, "discard forbidden", "discard forbidden")
}

func TestAViewerGetsNoCard(t *testing.T) {
	s, _, job := proposed(t)
	_, e := ask(s, s.Member("vi@example.test", org.Viewer), "", llmtest.Together(
		llmtest.Call("ask_for_change", args{"request": "More"}), llmtest.Call("follow_up", args{"job": job.ID, "request": "More"}),
		llmtest.Call("stop_job", args{"job": job.ID}), llmtest.Call("open_pull_request", args{"job": job.ID}), llmtest.Call("discard", args{"job": job.ID}),
		llmtest.Call("apply", args{"job": job.ID, "fingerprint": job.Fingerprint}), llmtest.Call("get_job", args{"job": job.ID}),
	))
	if len(e.Cards) > 0 || s.Outcomes() != "xxxxxx." || slices.Contains(s.Model.Last().Tools, "apply") {
		t.Errorf("%+v, with outcomes %s", e, s.Outcomes())
	}
	recorded(t, s, "ask_for_change forbidden", "follow_up forbidden", "stop_job forbidden", "open_pull_request forbidden", "discard forbidden", "apply forbidden")
}

func TestBadOrCutOffCallsMakeNoCardAndCardsAreBounded(t *testing.T) {
	s, _, job := proposed(t)
	var many []llmtest.Step
	for i := range limits.AnswerCards + 1 {
		many = append(many, llmtest.Call("ask_for_change", args{"request": fmt.Sprint("Change ", i)}))
	}
	_, e := ask(s, s.Owner, "", llmtest.Call("discard", args{"job": 7}), llmtest.CutOff(llmtest.Call("discard", args{"job": job.ID})), llmtest.Together(many...))
	if len(e.Cards) != limits.AnswerCards {
		t.Errorf("%d cards", len(e.Cards))
	}
	recorded(t, s, "discard invalid", "discard invalid", "ask_for_change round_limit")
}

func TestADeclinedOrExpiredCardDoesNothing(t *testing.T) {
	s, _, job := proposed(t)
	discard := func() maestro.Card { return card(t, s, s.Owner, "discard", args{"job": job.ID}) }
	declined, late, forgotten := discard(), discard(), discard()
	if life := time.Until(late.ExpiresAt); life > limits.CardLife || life < limits.CardLife/2 {
		t.Errorf("a card lives %s", life)
	}
	s.Owner.OK("POST /cards/"+declined.ID+"/decline", nil)
	s.Owner.Refused(fault.WrongState, confirm(declined), nil)

	late.ExpiresAt = store.Now()
	if err := s.DB.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
		_, err := tx.MoveCard(ctx, maestro.Pending, late)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	s.Owner.Refused(fault.WrongState, confirm(late), nil)
	for _, now := range []time.Time{forgotten.ExpiresAt.Add(-time.Microsecond), forgotten.ExpiresAt, forgotten.ExpiresAt} {
		if err := s.Maestro.Expire(t.Context(), now); err != nil {
			t.Fatal(err)
		}
	}
	s.Owner.Settle(job, change.Proposed)
	const no, lapsed = "discard wrong_state card_declined", "discard wrong_state card_expired"
	recorded(t, s, no, no, lapsed, lapsed)
}

func TestNoCardPromisesWhatWouldBeRefused(t *testing.T) {
	s, _, job := proposed(t)
	noCard := func(action string, arguments args) {
		t.Helper()
		if _, e := ask(s, s.Owner, "", llmtest.Call(action, arguments)); len(e.Cards) > 0 {
			t.Errorf("a card for %s", action)
		}
	}
	s.Owner.OK("PUT /policy", st.Body{"second_person": true})
	noCard("apply", args{"job": job.ID, "fingerprint": job.Fingerprint})
	noCard("open_pull_request", args{"job": job.ID})
	s.Owner.Act(job, "discard", nil)
	noCard("follow_up", args{"job": job.ID, "request": "More"})
}
