// Package jobs holds what people do with a job short of landing it: ask, read,
// stop, answer and follow up. Each operation takes an actor and checks it.
package jobs

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/hostrepo"
	"flightroom/internal/limits"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// Service holds the operations.
type Service struct {
	db        *store.DB
	remotes   *hostrepo.Remotes
	perMinute int
	// streamsEnded is closed by EndStreams.
	streamsEnded chan struct{}
}

// New returns the operations. Each user may make perMinute requests a minute.
func New(db *store.DB, remotes *hostrepo.Remotes, perMinute int) *Service {
	return &Service{db: db, remotes: remotes, perMinute: perMinute, streamsEnded: make(chan struct{})}
}

// CleanRequest checks a request and masks its secrets, so that none is ever
// stored. The words stay exactly as they were typed.
func CleanRequest(request string) (string, error) {
	switch length := utf8.RuneCountInString(request); {
	case safetext.Trim(request) == "":
		return "", fault.New(fault.Invalid, "The request is empty. Say what should change.")
	case length > limits.RequestCharacters:
		return "", fault.New(fault.Invalid, "The request has %d characters, and the limit is %d. Shorten it, or ask in steps.", length, limits.RequestCharacters)
	case !utf8.ValidString(request) || strings.ContainsRune(request, 0):
		return "", fault.New(fault.Invalid, "The request is not UTF-8 text. If it came from a file, save that as UTF-8.")
	}
	return secrets.Mask(request), nil
}

func newTurn(actor org.Actor, kind change.TurnKind, request string) change.Turn {
	turn := change.Turn{Kind: kind, Origin: change.ByPerson, By: access.Person(actor), At: store.Now(), Request: request}
	switch {
	case actor.Via == org.ViaAutomation:
		turn.Origin = change.ByAutomation
	case actor.Via == org.ViaComment:
		turn.Origin = change.ByComment
		turn.Command = actor.CommentID
	case actor.InBulk:
		turn.Origin = change.ByCampaign
	}
	return turn
}

// admit lets one more run into a project's queue.
func (s *Service) admit(ctx context.Context, tx *store.Tx, actor org.Actor, projectID string) error {
	if err := spend.Admit(ctx, tx, actor, s.perMinute); err != nil || actor.InBulk {
		return err
	}
	if err := tx.LockProject(ctx, projectID); err != nil {
		return err
	}
	slots, err := tx.Slots(ctx, projectID)
	if err != nil {
		return err
	}
	queued, err := tx.Load(ctx, projectID, change.Queued)
	if err != nil {
		return err
	}
	running, err := tx.Load(ctx, projectID, change.Running)
	if err != nil || queued.Own+running.Own < limits.QueuedPerProject+slots.All {
		return err
	}
	refusal := fault.New(fault.RateLimited, "The project has %d jobs waiting for their turn. Try again when some have run.", limits.QueuedPerProject)
	refusal.RetryAfter = 30 * time.Second
	return refusal
}

// notLeased refuses while Apply, Discard or a pull request is under way.
func notLeased(j *change.Job) error {
	if j.Leased(store.Now()) {
		return fault.New(fault.WrongState, "Somebody is applying, discarding or handing over this job right now. Try again in a moment.")
	}
	return nil
}
