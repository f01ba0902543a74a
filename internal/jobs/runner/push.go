package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/remote"
	"flightroom/internal/store"
	"flightroom/internal/workcopy"
)

// push sends every draft to its host. One host's refusal does not hold up the others.
func (r *run) push(ctx context.Context) error {
	for _, p := range r.places {
		if err := r.needWanted(ctx, p); err != nil {
			return err
		}
	}
	for _, p := range r.places {
		if err := r.build(p); err != nil {
			return err
		}
	}
	// The host cannot see our lease. With the commits on record first, whoever
	// takes over sends the same bytes to the same branch.
	if err := r.Checkpoint(ctx, nil); err != nil {
		for _, p := range r.places {
			p.unbuild()
		}
		return err
	}
	var (
		failed error
		sent   bool
	)
	for _, p := range r.places {
		if !needsPush(*p.target) {
			continue
		}
		replaced := p.target.Proposal
		if !p.target.Draft.Replaces {
			replaced = nil
		}
		guarded := p.askGuarded(ctx)
		if err := r.send(ctx, p); err != nil {
			failed = cmp.Or(failed, err)
			continue
		}
		if sent = true; <-guarded {
			p.target.Proposal.Protected = true
		}
		if replaced != nil {
			r.withdraw(ctx, p.remote, *replaced)
		}
	}
	for _, t := range r.job.Targets {
		if sent && t.HasDraft() {
			t.Draft.Behind = true
		}
	}
	return failed
}

// askGuarded finds out beside the push whether Apply would be refused, so that
// a job never first offers it and then takes it back. Polls make up for silence.
func (p *place) askGuarded(ctx context.Context) <-chan bool {
	answer, target := make(chan bool, 1), *p.target
	go func() {
		ctx, cancel := context.WithTimeout(ctx, limits.HostGlanceTime)
		defer cancel()
		guarded, _ := p.remote.Guarded(ctx, target)
		answer <- guarded
	}()
	return answer
}

// needWanted refuses a push that would mislead: to a repository that was removed or
// a pull request that was merged during the run, or of an update that has lost the whole change.
func (r *run) needWanted(ctx context.Context, p *place) error {
	t := p.target
	if !needsPush(*t) {
		return nil
	}
	if _, err := r.Remotes.Stored(ctx, *t); err != nil {
		return err
	}
	if err := p.remote.NeedOpen(ctx, t.Proposal); err != nil || t.HasDraft() {
		return err
	}
	missing, err := p.work.Conflicts(t.Proposal.Files.Inverse())
	if err == nil && len(missing) > 0 {
		return conflict(t.Repository, missing, notRedone+", or open a pull request and merge by hand")
	}
	return err
}

// build names the branch and makes the commit, unless an earlier attempt has.
func (r *run) build(p *place) error {
	t, turn := p.target, r.job.Described()
	if !t.HasDraft() || t.Draft.Commit != nil {
		return nil
	}
	message := remote.Message{Author: r.job.Asker(), Title: r.job.Title, Body: r.job.Summary, Link: r.job.Link(r.PublicURL)}
	switch {
	case p.onBranch():
		t.Draft.Branch = t.Proposal.Branch
		message.Author, message.Title, message.Body = turn.By, turn.Title, turn.Answer
	case t.Draft.Branch == "":
		t.Draft.Branch = r.branchName()
	}
	commit, err := p.remote.Commit(p.work, message)
	if err != nil {
		return fmt.Errorf("commit to %s: %w", t.Repository, err)
	}
	t.Draft.Commit, p.built = &commit, true
	return nil
}

// unbuild forgets a commit that has certainly not left.
func (p *place) unbuild() {
	if p.built {
		p.target.Draft.Commit = nil
	}
}

// branchName gives the new branches of one run the same name, so that people can tell that they belong together.
func (r *run) branchName() string {
	if r.branch == "" {
		r.branch = change.BranchName(r.job.Title, time.Now())
	}
	return r.branch
}

func (r *run) send(ctx context.Context, p *place) error {
	t := p.target
	if !t.HasDraft() {
		if t.Proposal.State, t.Draft = change.Merged, nil; len(t.Proposal.Files) == 0 {
			t.Proposal.State = change.Discarded
			return nil
		}
		r.tell(change.EventHost, fmt.Sprintf("%s of %s holds all of the change already.", t.Base, t.Repository))
		return nil
	}
	for range limits.ApplyAttempts {
		old := ""
		if p.onBranch() {
			old = t.Draft.Parent
		}
		err := p.remote.PushProposal(ctx, t.Draft.Branch, old, *t.Draft.Commit)
		moved := errors.Is(err, workcopy.ErrMoved)
		switch {
		case fault.Is(err, fault.PushRefused) || fault.Is(err, fault.ProtectedBranch):
			// A retry makes a new commit, for the committer or signing key may have been put right.
			t.Draft.Commit = nil
			return err
		case moved && old == "" && p.built:
			r.branch, t.Draft.Branch, t.Draft.Commit = "", "", nil
		case moved && old != "":
			landed, err := p.rebase(ctx)
			if err != nil {
				return err
			} else if landed {
				r.pushed(t, true)
				return nil
			}
		case err == nil || moved:
			// Our new branch can only have moved if an earlier attempt's push got through.
			r.pushed(t, moved)
			return nil
		default:
			return err
		}
		if err := r.build(p); err != nil {
			return err
		}
		if err := r.save(ctx, func(context.Context, *store.Tx, *change.Job) error { return nil }); err != nil {
			return err
		}
	}
	return fault.New(fault.BranchChanged, "The branch %s keeps moving, so nothing was added to it. Retry the push.", t.Draft.Branch)
}

// rebase moves the draft onto a commit that somebody pushed during the run. It
// reports whether the branch holds the draft already.
func (p *place) rebase(ctx context.Context) (landed bool, err error) {
	draft := p.target.Draft
	if err := p.fetchBranch(ctx); err != nil {
		return false, err
	}
	conflicts, err := p.work.Conflicts(draft.Files)
	if err != nil {
		return false, err
	}
	if len(conflicts) == 0 {
		draft.Parent, draft.Commit = p.work.Head(), nil
		return false, cmp.Or(p.restate(), p.work.Stage(draft.Files))
	}
	if missing, err := p.work.Conflicts(draft.Files.Inverse()); err != nil || len(missing) == 0 {
		return err == nil, err
	}
	draft.Commit = nil
	refusal := conflict(p.target.Repository, conflicts, byFollowUp)
	refusal.Code = fault.BranchChanged
	return false, refusal
}
