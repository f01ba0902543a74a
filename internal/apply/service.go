// Package apply decides a proposal's fate: it applies it, hands it over as a
// pull request, adopts other people's commits into it, or discards it. No other
// code moves a base branch.
package apply

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/hostrepo"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// Service holds the operations. Each is safe to repeat.
type Service struct {
	DB        *store.DB
	Remotes   *hostrepo.Remotes
	Jobs      *jobs.Service
	Log       *slog.Logger
	PublicURL string
}

// press is one decision at work, on a job that nobody else can decide on or continue meanwhile.
type press struct {
	*Service
	access.Situation
	lease store.Lease
	// job is our own copy, with contents, and targets are those of its repositories that the decision is about.
	job     *change.Job
	targets []*change.Target
}

// decide runs a decision under the job's lease, waiting its turn behind another
// press. It goes on if the caller hangs up, as half a decision helps nobody.
func (s *Service) decide(ctx context.Context, situation access.Situation, id string, d Decision, run func(context.Context, *press) error) (*change.Job, error) {
	lease, err := s.takeLease(ctx, id)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limits.RequestTime)
	defer cancel()
	p := &press{Service: s, Situation: situation, lease: lease}
	leased, release := lease.Keep(ctx)
	outcome := p.load(leased, id, d)
	if outcome == nil && !d.windingDown {
		outcome = p.needWrite(leased)
	}
	if outcome == nil {
		outcome = run(leased, p)
	}
	if outcome == nil {
		s.tidy(leased, p.job) // under the lease, or a look would race us to the host
	}
	release()
	job, err := lease.Update(context.WithoutCancel(ctx), func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		store.EndLease(j)
		refusal, refused := fault.As(outcome)
		if !refused || refusal.RetryAfter > 0 && p.Actor.InBulk {
			return nil // waiting for the host is no refusal
		}
		if p.Actor.Via != org.ViaAutomation { // or the look that pressed would press again at once
			j.LookSoon() // the host may know more than we do
		}
		return tx.Audit(ctx, p.Actor.Did("job.decision_refused", j.Project, j.ID, string(refusal.Code)+": "+refusal.Message))
	})
	if outcome != nil {
		return nil, hostrepo.AsAnswer(outcome)
	}
	return job, err
}

var errLeased = errors.New("somebody else holds the job")

func (s *Service) takeLease(ctx context.Context, id string) (lease store.Lease, err error) {
	changed, unwatch := s.DB.Watch(id)
	defer unwatch()
	for {
		_, err = s.DB.UpdateJob(ctx, id, func(_ context.Context, tx *store.Tx, j *change.Job) error {
			if j.State.Busy() {
				return fault.New(fault.WrongState, "The job is %s. Wait until it has finished, or stop it.", j.State)
			}
			if j.Leased(store.Now()) {
				return errLeased
			}
			lease = tx.TakeLease(j)
			return nil
		})
		if !errors.Is(err, errLeased) {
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

// load brings the record up to date with any push whose answer was lost, and checks that the job is still what was reviewed.
func (p *press) load(ctx context.Context, id string, d Decision) (err error) {
	if p.job, err = p.DB.JobWithContents(ctx, id); err != nil {
		return err
	}
	found := p.job.Fingerprint()
	if p.job.HasLooseEnds() {
		if err := p.settle(ctx, p.job, p.lease.Update); err != nil {
			return err
		}
		if p.job, err = p.DB.JobWithContents(ctx, id); err != nil {
			return err
		}
	}
	if p.targets, err = p.job.Chosen(d.Repository); err != nil {
		return err
	}
	if d.Fingerprint == nil && p.job.HasPending() && p.job.Fingerprint() != found {
		return fault.New(fault.NotWhatWasReviewed, "A push whose answer was lost has turned out to have arrived, and is part of the change now. Review it again.").Because("unconfirmed_push")
	}
	return d.matches(p.job)
}

// needWrite asks the hosts whether the actor may write where something is still to be decided.
func (p *press) needWrite(ctx context.Context) error {
	undecided := slices.DeleteFunc(slices.Clone(p.targets), func(t *change.Target) bool { return !t.Pending() && !t.HasDraft() })
	return p.Remotes.NeedWrite(ctx, access.Person(p.Actor), p.Policy, undecided)
}

// WindDown is Discard for an administrator who deletes the project, and who needs no rights of their own on its hosts for that.
func (s *Service) WindDown(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
	if err := actor.May(org.Administer, ""); err != nil {
		return nil, err
	}
	return s.Discard(ctx, actor, id, Decision{windingDown: true})
}

// enforce refuses a handover that is not allowed. A push that waits has had its yes by now, or is a later one.
func (p *press) enforce(action change.Action) error {
	if p.job.State == change.Waiting {
		return fault.New(fault.WrongState, "The job is waiting on a question. Read that first.")
	}
	return p.Enforce(p.job, action, p.targets)
}

// pending returns the decision's targets whose proposals await it.
func (p *press) pending() []*change.Target {
	return slices.DeleteFunc(slices.Clone(p.targets), func(t *change.Target) bool { return !t.Pending() })
}

// step changes one target, and returns what the timeline and the audit log are to say of that.
type step func(j *change.Job, t *change.Target) []entry

// entry is a line of the timeline. With an action, it is also one of the audit log.
type entry struct {
	org.AuditEntry
	text string
}

func (p *press) did(action, text string) []entry {
	return []entry{{p.Actor.Did(action, p.job.Project, p.job.ID, text), text}}
}

// save takes a step, both in the stored job and in our copy.
func (p *press) save(ctx context.Context, t *change.Target, take step) error {
	if _, err := p.lease.Update(ctx, recording(t.Repository, take)); err != nil {
		return err
	}
	take(p.job, t)
	return nil
}

// observe is save for what a host has said.
func (p *press) observe(ctx context.Context, t *change.Target, s change.Sighting) error {
	_, err := p.lease.Update(ctx, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		return tx.Observe(ctx, j, t.Repository, s)
	})
	if err != nil {
		return err
	}
	p.job.Observe(t, s)
	if s.Decides() && t.Pending() && !t.Landing() {
		return justMoved(*t)
	}
	return nil
}

func justMoved(t change.Target) error {
	return fault.New(fault.WrongState, "The branch %s has moved just now, perhaps by a push of the job's own. Try again in a moment.", t.Proposal.Branch)
}

func recording(repository string, take step) store.JobEdit {
	return func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		t, err := j.Target(repository)
		if err != nil {
			return err
		}
		for _, e := range take(j, t) {
			j.ActiveAt = store.Now()
			if err := tx.AddEvents(ctx, j.ID, change.Event{Kind: change.EventHost, Text: e.text}); err != nil {
				return err
			}
			if e.Action == "" {
				continue
			}
			if err := tx.Audit(ctx, e.AuditEntry); err != nil {
				return err
			}
		}
		return nil
	}
}
