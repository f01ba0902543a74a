// Package hooks takes in the webhooks that hosts send. An event has the jobs that
// it concerns looked at, and a comment that starts with /flightroom becomes a request.
package hooks

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/hostrepo"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/providers/inbound"
	"flightroom/internal/store"
)

// Service receives deliveries, and acts on their comments.
type Service struct {
	DB        *store.DB
	Remotes   *hostrepo.Remotes
	Jobs      *jobs.Service
	Log       *slog.Logger
	PublicURL string
}

// errUnsigned is also the answer for a connection that does not exist, so that nobody can find out which do.
var errUnsigned = fault.New(fault.Unauthenticated, "The delivery is not signed with this connection's hook_secret. Give the webhook and the connection the same secret.")

// Receive takes one delivery, and says what came of it. Hosts wait only seconds for that, so it uses no network.
func (s *Service) Receive(ctx context.Context, connection string, header http.Header, body []byte) (outcome string, err error) {
	c, err := s.DB.ConnectionByName(ctx, connection)
	if fault.Is(err, fault.NotFound) {
		return "", errUnsigned
	}
	if err != nil {
		return "", err
	}
	receiver, ok := inbound.For(c.Provider)
	if !ok || !receiver.Verify(string(c.HookSecret), header, body) {
		return "", s.refuse(ctx, c)
	}
	d, err := receiver.Decode(header, body)
	if err != nil {
		return "", err
	}
	repositories, err := s.DB.RepositoriesOn(ctx, c.ID)
	if err != nil {
		return "", err
	}
	repositories = slices.DeleteFunc(repositories, func(r org.Repository) bool {
		address, err := providers.ParseAddress(r.URL)
		return err != nil || !receiver.IsAbout(d, address)
	})
	concerned, err := s.concerned(ctx, d, repositories)
	if err != nil {
		return "", err
	}
	err = s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		switch {
		case len(repositories) == 0:
			outcome = "It is about no repository of this connection."
		case d.Comment != nil:
			outcome, err = take(ctx, tx, c, d, repositories)
		default:
			outcome = fmt.Sprintf("Jobs to look at: %d.", len(concerned))
			err = lookSoon(ctx, tx, concerned)
		}
		if err != nil {
			return err
		}
		return tx.NoteHookDelivery(ctx, c.ID, safetext.Line(d.Event, limits.NameCharacters), outcome)
	})
	return outcome, err
}

// refuse puts a refusal on record now and then, for whoever sets the webhook up.
func (s *Service) refuse(ctx context.Context, c org.Connection) error {
	last, err := s.DB.HookDelivery(ctx, c.ID)
	if err == nil && time.Since(last.RefusedAt) > limits.HookRefusalPause {
		err = s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.NoteHookRefusal(ctx, c.ID) })
	}
	if err != nil {
		s.Log.Warn("hook_refusal_not_recorded", "connection", c.Name, "error", err)
	}
	return errUnsigned
}

// concerned returns the ids of the jobs that an event may be news of, in the order in which to lock them.
func (s *Service) concerned(ctx context.Context, d inbound.Delivery, repositories []org.Repository) (ids []string, err error) {
	if d.Comment != nil || d.Branch == "" && d.Commit == "" && d.PullRequest == 0 {
		return nil, nil
	}
	for _, r := range repositories {
		unclosed, err := s.DB.UnclosedJobsIn(ctx, r)
		if err != nil {
			return nil, err
		}
		for _, j := range unclosed {
			if slices.ContainsFunc(j.Targets, func(t change.Target) bool { return t.RepositoryID == r.ID && concerns(d, t) }) {
				ids = append(ids, j.ID)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

func concerns(d inbound.Delivery, t change.Target) bool {
	p := t.Proposal
	switch {
	case !p.Pending():
		return false
	case d.Branch == p.Branch || d.Commit == p.Commit:
		return true
	case p.PullRequest != nil:
		return d.PullRequest == p.PullRequest.Number
	}
	return d.Pushed && d.Branch == t.Base // the branch may have been merged by hand
}

func lookSoon(ctx context.Context, tx *store.Tx, ids []string) error {
	for _, id := range ids {
		_, err := tx.UpdateJob(ctx, id, func(j *change.Job) error {
			j.HeardAt = store.Now()
			j.LookSoon()
			return nil
		})
		if err != nil && !fault.Is(err, fault.NotFound) {
			return err
		}
	}
	return nil
}
