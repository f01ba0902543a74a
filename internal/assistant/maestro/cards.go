package maestro

import (
	"context"
	"slices"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/assistant/actions"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// Confirm presses a card: it runs the stored action with the stored arguments,
// as the actor is now. Only the first press of a pending card does. If the
// action is refused, that is the error, and the card is used up all the same,
// unless only a pause or the rate stood in the way.
// With any error, the card is returned as it stands if it is the actor's.
func (s *Service) Confirm(ctx context.Context, actor org.Actor, id string) (Card, error) {
	actor.Via = org.ViaMaestro
	card, err := s.claim(ctx, actor, id)
	if err != nil {
		return card, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limits.RequestTime)
	defer cancel()
	action, err := actions.Find(actions.ForMaestro(), card.Action)
	if err != nil {
		return card, err
	}
	result, refusal := s.Actions.Run(ctx, actions.Caller{Actor: actor, Within: card.ProjectID}, action, card.Arguments)
	switch {
	case refusal == nil:
		card.State = Done
		if job, ok := result.(apitypes.Job); ok {
			card.Job = job.ID
		}
	case refusal.Code == fault.Paused || refusal.Code == fault.RateLimited:
		card.State = Pending
	default:
		card.State = Refused
		card.Error = refusal
	}
	if _, err := s.move(context.WithoutCancel(ctx), Pressed, card); err != nil || refusal == nil {
		return card, err
	}
	return card, refusal
}

// WorksInPause reports whether a card's action starts no run, and so can be confirmed during a pause.
func WorksInPause(card Card) bool {
	return slices.Contains([]string{"stop_job", "open_pull_request", "discard", "apply"}, card.Action)
}

// claim takes a pending card for its user, and records a press that gets no further.
func (s *Service) claim(ctx context.Context, actor org.Actor, id string) (Card, error) {
	card, err := s.DB.Card(ctx, safetext.Word(id))
	if err != nil {
		return Card{}, err
	}
	refuse := func(err error) error {
		refusal := fault.Public(s.Log, err)
		s.Actions.Record(ctx, actor, writeOf(card), refusal)
		return refusal
	}
	if err := s.owns(ctx, actor, card); err != nil {
		return Card{}, refuse(err)
	}
	if card.State == Pending && !card.ExpiresAt.After(store.Now()) {
		card.State = Expired
		if _, err := s.move(ctx, Pending, card); err != nil {
			return card, err
		}
	}
	if card.State != Pending {
		return card, refuse(spent(card.State))
	}
	card.State = Pressed
	won, err := s.move(ctx, Pending, card)
	if err == nil && !won {
		err = refuse(spent(Pressed))
	}
	return card, err
}

// Decline says no to a card. One that is no longer pending stays as it is.
func (s *Service) Decline(ctx context.Context, actor org.Actor, id string) (Card, error) {
	card, err := s.DB.Card(ctx, safetext.Word(id))
	if err == nil {
		err = s.owns(ctx, actor, card)
	}
	if err != nil {
		return Card{}, err
	}
	if withdrawn, err := s.withdraw(ctx, card, Declined); err != nil || !withdrawn {
		return card, err
	}
	card.State = Declined
	return card, nil
}

// Expire ends the cards that nobody pressed by now, so that each leaves its record. Every replica may call it.
func (s *Service) Expire(ctx context.Context, now time.Time) error {
	lapsed, err := s.DB.LapsedCards(ctx, now)
	for i := 0; err == nil && i < len(lapsed); i++ {
		_, err = s.withdraw(ctx, lapsed[i], Expired)
	}
	return err
}

func (s *Service) owns(ctx context.Context, actor org.Actor, card Card) error {
	if card.User.ID != actor.ID {
		return store.NoCard(card.ID)
	}
	if _, err := access.Project(ctx, s.DB.Queries, actor, card.Project, org.See); err != nil {
		return err
	}
	return mayConverse(actor)
}

// withdraw ends a card if it is still pending, and records that its write did not happen.
func (s *Service) withdraw(ctx context.Context, card Card, as CardState) (bool, error) {
	if card.State != Pending && card.State != Expired {
		return false, nil
	}
	card.State = as
	withdrawn, err := s.move(ctx, Pending, card)
	if withdrawn {
		s.Actions.Record(ctx, org.Actor{User: org.User{Email: card.User.Email}, Via: org.ViaMaestro}, writeOf(card), spent(as))
	}
	return withdrawn, err
}

func (s *Service) move(ctx context.Context, from CardState, card Card) (moved bool, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		moved, err = tx.MoveCard(ctx, from, card)
		return err
	})
	return moved && err == nil, err
}

func writeOf(card Card) actions.Write {
	return actions.Write{Action: card.Action, Project: card.Project, Job: card.Job}
}

// spent is the refusal of a card that is no longer pending.
func spent(state CardState) *fault.Error {
	switch state {
	case Expired:
		return fault.New(fault.WrongState, "The card was not confirmed within %g minutes. Ask Maestro again.", limits.CardLife.Minutes()).Because("card_expired")
	case Declined:
		return fault.New(fault.WrongState, "The card was declined. Ask Maestro again.").Because("card_declined")
	default:
		return fault.New(fault.WrongState, "The card has been pressed already, and works only once.").Because("card_used")
	}
}
