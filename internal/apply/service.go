// Package apply decides a proposal's fate: it applies it, hands it over as a
// pull request, or discards it. No other code moves a base branch.
package apply

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/plain"
	"flightroom/internal/policy"
	"flightroom/internal/remote"
	"flightroom/internal/store"
)

// Service holds the operations. Each is safe to repeat.
type Service struct {
	DB        *store.DB
	Remotes   *remote.Remotes
	Log       *slog.Logger
	PublicURL string
}

// Decision says what is being decided on.
type Decision struct {
	Repository  string `json:"repository,omitempty" doc:"Only this repository; by default all of them"`
	Fingerprint string `json:"fingerprint,omitempty" doc:"The job's fingerprint when it was reviewed"`
	Confirm     bool   `json:"confirm,omitempty" doc:"Go on although the AI reviewer has not agreed to this fingerprint"`
	Draft       bool   `json:"draft,omitempty" doc:"Open the pull request as a draft"`
}

// held is a job that nobody else can decide on or continue for the moment.
type held struct {
	*Service
	actor org.Actor
	job   *change.Job
	lease store.Lease
	rules policy.Effective
	// targets are those that the decision is about.
	targets []*change.Target
}

var errHeld = errors.New("somebody else holds the job")

// hold runs decide under the job's lease, waiting its turn behind another
// press. Decide goes on if the caller hangs up, as half a decision helps nobody.
func (s *Service) hold(ctx context.Context, actor org.Actor, id string, action org.Action, d Decision, decide func(context.Context, *held) error) (*change.Job, error) {
	job, err := access.Job(ctx, s.DB.Queries, actor, id, action)
	if err != nil {
		return nil, err
	}
	h := &held{Service: s, actor: actor}
	if h.lease, err = s.takeLease(ctx, job.ID); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limits.RequestTime)
	defer cancel()
	leased, release := h.lease.Keep(ctx)
	if err = h.load(leased, job.ID, d); err == nil {
		err = decide(leased, h)
	}
	release()
	job, endErr := h.lease.Update(context.WithoutCancel(ctx), func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		store.EndLease(j)
		if refusal, ok := fault.As(err); ok {
			j.PollAt = store.Now() // the host may know more than we do
			return tx.Audit(ctx, actor.Did("job.decision_refused", j.Project, j.ID, string(refusal.Code)+": "+refusal.Message))
		}
		return nil
	})
	if err = cmp.Or(err, endErr); err != nil {
		return nil, asHostFault(err)
	}
	return job, nil
}

func (s *Service) takeLease(ctx context.Context, id string) (lease store.Lease, err error) {
	changed, unwatch := s.DB.Watch(id)
	defer unwatch()
	for {
		err = s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
			_, err := tx.UpdateJob(ctx, id, func(j *change.Job) error {
				if j.State.Busy() {
					return fault.New(fault.WrongState, "The job is %s. Wait until it has finished, or stop it.", j.State)
				}
				if j.Held(store.Now()) {
					return errHeld
				}
				lease = tx.TakeLease(j)
				return nil
			})
			return err
		})
		if !errors.Is(err, errHeld) {
			return lease, err
		}
		select {
		case <-changed:
		case <-time.After(time.Second): // a lease that lapses wakes nobody
		case <-ctx.Done():
			return lease, ctx.Err()
		}
	}
}

func (h *held) load(ctx context.Context, id string, d Decision) (err error) {
	if h.job, err = h.DB.JobWithContents(ctx, id); err != nil {
		return err
	}
	if h.rules, err = h.DB.Policy(ctx, h.job.ProjectID, h.actor.ID); err != nil {
		return err
	}
	if current := h.job.Fingerprint(); d.Fingerprint != "" && current != "" && plain.Word(d.Fingerprint) != current {
		return fault.New(fault.NotWhatWasReviewed, "The change is no longer the one with that fingerprint. Review it again.")
	}
	if d.Repository != "" {
		target, err := h.job.Target(d.Repository)
		h.targets = []*change.Target{target}
		return err
	}
	for i := range h.job.Targets {
		h.targets = append(h.targets, &h.job.Targets[i])
	}
	return nil
}

func (h *held) where(keep func(*change.Proposal) bool) []*change.Target {
	return slices.DeleteFunc(slices.Clone(h.targets), func(t *change.Target) bool { return !keep(t.Proposal) })
}

// note is what a save adds to the timeline and the audit log.
type note struct{ action, text string }

// save edits one target, both as stored and in our copy of the job.
func (h *held) save(ctx context.Context, t *change.Target, n note, edit func(*change.Target)) error {
	_, err := h.lease.Update(ctx, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		stored, err := j.Target(t.Repository)
		if err != nil {
			return err
		}
		// Should we die now, polling finds out what became of the push.
		j.PollAt = store.Now()
		if edit(stored); n.text == "" {
			return nil
		}
		j.ActiveAt = store.Now()
		j.Decided()
		if err := tx.AddEvents(ctx, j.ID, change.Event{Kind: change.EventHost, Text: n.text}); err != nil {
			return err
		}
		return tx.Audit(ctx, h.actor.Did(n.action, j.Project, j.ID, n.text))
	})
	if err == nil {
		edit(t)
	}
	return err
}

// asHostFault spells git's faults in the code that answers a request.
func asHostFault(err error) error {
	if f, ok := fault.As(err); ok && (f.Code == fault.RepositoryUnreachable || f.Code == fault.RepositoryEmpty) {
		spelled := *f
		if spelled.Code = fault.HostUnreachable; remote.IsRemoved(err) {
			spelled.Code = fault.WrongState
		}
		return &spelled
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.HostUnreachable, "The host took too long. Try again; nothing will be done twice.")
	}
	return err
}

func nothingPending(j *change.Job, verb string) error {
	if j.State == change.Proposed || j.State == change.Closed {
		return fault.New(fault.WrongState, "There is no open proposal to %s.", verb)
	}
	if j.HasPending() {
		return fault.New(fault.WrongState, "The job is not ready to %s. It stands at: %s", verb, j.Status())
	}
	return fault.New(fault.WrongState, "There is no proposal to %s. The job stands at: %s", verb, j.Status())
}
