// Package maestro is the console's assistant. It answers from one project
// through the catalogue of actions, and turns every write that its model wants
// into a card, which only the user can press.
package maestro

import (
	"context"
	"log/slog"

	"flightroom/internal/access"
	"flightroom/internal/assistant/actions"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

type (
	// Summary is a conversation without its exchanges.
	Summary = store.Conversation
	// Exchange is a question and what came of it. Its Answer is a model's
	// Markdown: show no HTML from it, and load no image that it names.
	Exchange = store.Exchange
	// Card is a write that waits for its user to confirm it.
	Card = store.Card
	// CardState is where a card stands.
	CardState = store.CardState
	// Page asks for part of a list.
	Page = store.Page
)

// The states of a card. Only a pending one can be pressed; a pressed one is being carried out.
const (
	Pending  = store.CardPending
	Pressed  = store.CardPressed
	Done     = store.CardDone
	Refused  = store.CardRefused
	Declined = store.CardDeclined
	Expired  = store.CardExpired
)

// Service holds the operations. A conversation and its cards exist only for
// their own user, and only while that user sees the project.
type Service struct {
	DB      *store.DB
	Actions *actions.Catalogue
	Models  spend.Models
	Log     *slog.Logger
	// PerMinute is each user's rate of requests, which questions share with jobs.
	PerMinute int
}

// Thread is a conversation with its exchanges, oldest first.
type Thread struct {
	Summary
	Exchanges []Exchange `json:"exchanges"`
}

// Availability says whether Maestro can answer in a project.
type Availability struct {
	AIs []string     `json:"ais" doc:"The AIs that can answer; the first is the default"`
	Off *fault.Error `json:"off,omitempty" doc:"Why no question would be taken now"`
}

// Available returns what a panel needs to offer only what will be accepted.
func (s *Service) Available(ctx context.Context, actor org.Actor, projectName string) (Availability, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.See)
	if err != nil {
		return Availability{}, err
	}
	rules, err := s.DB.Policy(ctx, project.ID, actor.ID)
	if err != nil {
		return Availability{}, err
	}
	ais, err := s.DB.ProjectAIs(ctx, project.ID)
	if err != nil {
		return Availability{}, err
	}
	a := Availability{AIs: []string{}}
	for _, ai := range ais {
		if ai.Priced() || !rules.HasDollarCeiling() {
			a.AIs = append(a.AIs, ai.Name)
		}
	}
	if err = spend.NotPaused(ctx, s.DB.Queries); err == nil && len(a.AIs) == 0 {
		_, err = spend.Choose(ctx, s.DB.Queries, project.ID, "", rules)
	}
	if off, ok := fault.As(err); ok {
		a.Off = off
		err = nil
	}
	return a, err
}

// List returns a page of the actor's conversations in a project, the latest first, and the cursor of the next.
func (s *Service) List(ctx context.Context, actor org.Actor, projectName string, page Page) ([]Summary, string, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.See)
	if err != nil {
		return nil, "", err
	}
	return s.DB.Conversations(ctx, actor.ID, project.ID, page)
}

// Get returns one of the actor's conversations.
func (s *Service) Get(ctx context.Context, actor org.Actor, id string) (Thread, error) {
	return s.thread(ctx, actor, id, 0)
}

func (s *Service) thread(ctx context.Context, actor org.Actor, id string, transcripts int) (t Thread, err error) {
	if t.Summary, err = s.DB.Conversation(ctx, actor.ID, safetext.Word(id)); err != nil {
		return Thread{}, err
	}
	if _, err := access.Project(ctx, s.DB.Queries, actor, t.Project, org.See); err != nil {
		return Thread{}, err
	}
	t.Exchanges, err = s.DB.Exchanges(ctx, t.ID, transcripts)
	for _, e := range t.Exchanges {
		for i, card := range e.Cards {
			if card.State == Pending && !card.ExpiresAt.After(store.Now()) {
				e.Cards[i].State = Expired
			}
		}
	}
	return t, err
}

// Delete removes one of the actor's conversations, and declines its pending cards. Usage, receipts and audit entries stay.
func (s *Service) Delete(ctx context.Context, actor org.Actor, id string) error {
	t, err := s.Get(ctx, actor, id)
	if err == nil {
		err = mayConverse(actor)
	}
	if err != nil {
		return err
	}
	for _, e := range t.Exchanges {
		for _, card := range e.Cards {
			if _, err := s.withdraw(ctx, card, Declined); err != nil {
				return err
			}
		}
	}
	return s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.DeleteConversation(ctx, t.ID) })
}

// mayConverse lets every role talk, but no token that is only for reading: a question costs money.
func mayConverse(actor org.Actor) error {
	if actor.Scope == org.ScopeRead {
		return actor.May(org.OwnAccount, "")
	}
	return nil
}
