package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/conventions"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/gate"
	"flightroom/internal/hostrepo"
	"flightroom/internal/limits"
	"flightroom/internal/store"
	"flightroom/internal/workcopy"
)

// Apply lands proposals on their base branches. Every repository is checked
// before any is pushed; if a push still fails, the others keep their state and
// Apply can be pressed again.
func (s *Service) Apply(ctx context.Context, actor org.Actor, id string, d Decision) (*change.Job, error) {
	job, situation, err := s.begin(ctx, actor, id, change.DoApply, d)
	if err != nil {
		return nil, err
	}
	return s.decide(ctx, situation, job.ID, d, func(ctx context.Context, p *press) error {
		landed := func(t *change.Target) bool { return t.Proposal.Landed() }
		if len(p.pending()) == 0 && slices.ContainsFunc(p.targets, landed) {
			return nil
		}
		if err := p.enforce(change.DoApply); err != nil {
			return err
		}
		if err := needReview(p.Situation, p.job, d); err != nil {
			return err
		}
		return p.apply(ctx, d)
	})
}

func (p *press) apply(ctx context.Context, d Decision) error {
	var landings []*landing
	for _, t := range p.pending() {
		l := &landing{press: p, target: t}
		defer l.close()
		if err := l.check(ctx); err != nil {
			return err
		}
		landings = append(landings, l)
	}
	if len(p.pending()) == 0 {
		return nil
	}
	if err := p.needSeen(d); err != nil {
		return err
	}
	if err := p.needConfirmed(d); err != nil {
		return err
	}
	for _, l := range landings {
		if err := l.land(ctx); err != nil {
			return err
		}
	}
	return nil
}

// landing is one proposal on its way to its base.
type landing struct {
	*press
	target *change.Target
	remote *hostrepo.Remote
	// base is the tip that has been checked.
	base *workcopy.Copy
}

func (l *landing) close() {
	if l.base != nil {
		l.base.Close()
		l.base = nil
	}
}

// check asks the host afresh about all that bears on Apply, and records the
// answers, so that the job shows a refusal beforehand next time. A proposal that people have merged passes, as decided.
func (l *landing) check(ctx context.Context) (err error) {
	t := l.target
	if l.remote, err = l.Remotes.Of(ctx, *t); err != nil {
		return err
	}
	s := change.Sighting{Commit: t.Proposal.Commit}
	refusal, err := l.see(ctx, &s)
	if err != nil {
		return err
	}
	if err := l.observe(ctx, t, s); err != nil {
		return err
	}
	switch {
	case t.Proposal.Landed():
		return nil
	case !t.Pending():
		return fault.New(fault.WrongState, "The pull request for %s has been closed, which discards the change. Ask for it again in a new job.", t.Name())
	case refusal != nil && !t.Proposal.HidesWork():
		return refusal
	}
	if obstacle := l.Obstacle(*t); obstacle != nil {
		return obstacle
	}
	return nil
}

// see fills in a sighting, and returns the refusal that it has no room for, if there is one.
func (l *landing) see(ctx context.Context, s *change.Sighting) (*fault.Error, error) {
	t := *l.target
	refs, err := l.remote.See(ctx, l.job.ID, t, s)
	if err != nil || s.Decides() && !t.Landing() {
		return nil, err
	}
	t.Base = s.Base
	if refs.Branches[t.Base] == "" {
		return nil, fault.New(fault.RepositoryUnreachable, "%s", hostrepo.NoBranch(t.Name(), t.Base, refs)).Because("no_branch")
	}
	if *s.Tip == "" {
		return branchGone(t), nil
	}
	refusal, err := l.remote.Guard(ctx, t, refs.Default)
	s.Protected = new(refusal != nil)
	if err != nil || refusal != nil {
		return refusal, err
	}
	if err := l.remote.SeeReviews(ctx, s); err != nil {
		return nil, err
	}
	s.CI = new(l.remote.CI(ctx, t.Proposal))
	if t.Landing() {
		return nil, nil // its commit is made, and fits the base or fails to move it
	}
	conflicts, err := l.fetchBase(ctx, refs.Branches[t.Base])
	s.Conflicts = &conflicts
	return nil, err
}

// fetchBase takes the base's tip, and returns the changed paths that are no longer as the agent saw them.
func (l *landing) fetchBase(ctx context.Context, tip string) (conflicts []string, err error) {
	l.close()
	l.base, err = l.remote.At(ctx, tip)
	if errors.Is(err, workcopy.ErrCommitGone) {
		return nil, keptMoving(*l.target)
	}
	if err != nil {
		return nil, err
	}
	p := l.target.Proposal
	files := p.Files
	if conflicts, err = l.base.Conflicts(files); err != nil || len(conflicts) > 0 {
		return conflicts, err
	}
	if p.Earliest != "" {
		// If people have merged an earlier revision and reverted it, the files alone would let it come back.
		merged, err := l.remote.Holds(ctx, tip, p.Earliest, p.BaseCommit)
		if err != nil || merged {
			return files.Paths(), err
		}
	}
	// A file that the base has since linked to from a guarded path counts as
	// changed, so that an update takes it through the gate again.
	links, err := l.base.Links()
	if err != nil {
		return nil, err
	}
	return gate.NewlyGuarded(l.Policy.In(l.target.Repository), l.base, links, files)
}

func (l *landing) land(ctx context.Context) error {
	t := l.target
	for range limits.ApplyAttempts {
		if !t.Pending() {
			return nil
		}
		commit, err := l.commit()
		if err != nil {
			return err
		}
		sentBefore := t.Landing()
		// On record first, so that after a crash or a lost answer we can find out what happened.
		intent := change.Landing{Commit: commit, By: access.Person(l.Actor), Via: string(l.Actor.Via), At: store.Now()}
		err = l.save(ctx, t, func(j *change.Job, t *change.Target) []entry {
			j.BeginLanding(t, intent)
			return nil
		})
		if err != nil {
			return err
		}
		if err := l.send(ctx, sentBefore); err != nil || !t.Pending() {
			return err
		}
		if err := l.check(ctx); err != nil {
			return err
		}
	}
	return keptMoving(*t)
}

// commit returns the very commit that CI tested if it sits on the tip.
// Otherwise it makes one with the final files, so that neither a merge nor
// what a later revision dropped ever enters the base's history.
func (l *landing) commit() (change.Commit, error) {
	p := l.target.Proposal
	switch {
	case p.Landing != nil:
		return p.Landing.Commit, nil
	case p.Others == "" && p.Parent == p.BaseCommit && p.Parent == l.base.Head():
		return change.Commit{ID: p.Commit, Parent: p.Parent}, nil
	}
	if err := l.base.Stage(p.Files); err != nil {
		return change.Commit{}, err
	}
	return l.remote.Commit(l.base, hostrepo.Message{
		Author: l.job.Asker(), CoAuthors: p.CoAuthors, Link: l.job.Link(l.PublicURL),
		Values: conventions.Of(l.job, *l.target, l.job.Title, store.Now()), Body: l.job.Summary,
	})
}

// send pushes the commit on record. If the base has moved without it, it returns nil and leaves the proposal pending.
func (l *landing) send(ctx context.Context, sentBefore bool) error {
	t := l.target
	err := l.remote.MoveBase(ctx, t.Base, t.Proposal.Landing.Commit)
	switch {
	case err == nil:
		return l.save(ctx, t, landed)
	case errors.Is(err, workcopy.ErrMoved):
		take, err := findLanding(ctx, l.remote, *t)
		if err != nil {
			return unconfirmed(err)
		}
		return l.save(ctx, t, take)
	case fault.Is(err, fault.PushRefused) || fault.Is(err, fault.ProtectedBranch):
		protected := change.Sighting{Commit: t.Proposal.Commit, Protected: new(fault.Is(err, fault.ProtectedBranch))}
		return errors.Join(err, l.save(ctx, t, func(j *change.Job, t *change.Target) []entry {
			if !sentBefore { // or else the earlier try may yet arrive
				t.ForgetLanding()
			}
			j.Observe(t, protected)
			return nil
		}))
	}
	return unconfirmed(err)
}

// landed is the step of an Apply that has arrived. It goes on record under whoever pressed, however much later that is found out.
func landed(j *change.Job, t *change.Target) []entry {
	pressed := *t.Proposal.Landing
	j.RecordLanding(t)
	text := fmt.Sprintf("Applied to %s of %s as %.10s.", t.Base, t.Name(), pressed.Commit.ID)
	detail := fmt.Sprintf("Applied to %s of %s as %s: %s", t.Base, t.Name(), pressed.Commit.ID, strings.Join(t.Proposal.Files.Paths(), ", "))
	return []entry{{org.AuditEntry{
		Actor: pressed.By.Email, Via: org.Via(pressed.Via), Action: "job.apply", Project: j.Project, Subject: j.ID,
		Detail: safetext.Line(detail, limits.AuditedFilesCharacters),
	}, text}}
}

// unconfirmed tells the person that a failure may be none.
func unconfirmed(err error) error {
	told := fault.New(fault.HostUnreachable, "The host did not confirm the Apply, so it may still land. Flightroom keeps trying for a few minutes, and the job shows the outcome.")
	if cause, ok := fault.As(err); ok {
		told.Message += " " + cause.Message
		told.Reason = cause.Reason
	}
	return told
}

func branchGone(t change.Target) *fault.Error {
	return fault.New(fault.BranchChanged, "The branch %s is gone from %s. Update to the latest base to push the change again, or discard it.", t.Proposal.Branch, t.Name())
}

func keptMoving(t change.Target) error {
	return fault.New(fault.Conflict, "The branch %s of %s kept moving while Apply tried to land. Try again.", t.Base, t.Name())
}
