package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/gate"
	"flightroom/internal/remote"
	"flightroom/internal/workcopy"
)

// place is one repository of the job, open for work.
type place struct {
	target *change.Target
	remote *remote.Remote
	work   *workcopy.Copy
	// built reports that this attempt made the draft's commit, so no earlier one can have pushed it.
	built bool
}

// open pins a work copy for each repository, lays its draft over it, and puts the gate in front.
func (r *run) open(ctx context.Context, fresh bool) error {
	project, err := r.DB.Project(ctx, r.job.ProjectID)
	if err != nil {
		return err
	}
	// The job changes only once all are open, so a failure here loses no draft.
	targets := slices.Clone(r.job.Targets)
	var group errgroup.Group
	group.SetLimit(4)
	for i, t := range targets {
		if dispensable := len(targets) > 1 && !t.Proposal.Pending() && !t.HasDraft(); dispensable {
			if _, err := r.Remotes.Stored(ctx, t); remote.IsRemoved(err) {
				continue
			}
		}
		p := &place{target: &targets[i]}
		r.places = append(r.places, p)
		group.Go(func() (err error) {
			if p.remote, err = r.Remotes.Of(ctx, *p.target); err != nil {
				return err
			}
			return p.open(ctx, *r.job.Turn(), fresh, r.job.AIID != "")
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if len(r.places) == 0 {
		return fault.New(fault.RepositoryUnreachable, "All of the job's repositories have been removed from the project.")
	}
	sources := make([]gate.Source, len(r.places))
	for i, p := range r.places {
		t := p.target
		sources[i] = gate.Source{Name: t.Repository, Work: p.work, Base: p.work.Base(), Decided: t.Proposal != nil && !t.Proposal.Pending()}
		if p.onBranch() {
			sources[i].Pushed = t.Pushed()
		}
	}
	g, err := gate.New(sources, &r.state.Ledger, r.terms)
	if err != nil {
		return err
	}
	g.Answers = r.job.Answers
	r.job.Targets, r.notes, r.gate = targets, project.Notes, g
	return nil
}

// onBranch reports whether the draft builds on the proposal's branch, not on the base.
func (p *place) onBranch() bool { return p.target.Proposal.Pending() && !p.target.Draft.Replaces }

func (p *place) open(ctx context.Context, turn change.Turn, fresh, hasAI bool) error {
	t := p.target
	if err := p.remote.NeedOpen(ctx, t.Proposal); err != nil {
		return err
	}
	draft := change.Draft{}
	if t.Draft != nil {
		draft = *t.Draft
	}
	if fresh && turn.Kind == change.Update && (t.Proposal == nil || t.Proposal.Pending()) {
		if err := p.needOursAlone(ctx); err != nil {
			return err
		}
		draft = change.Draft{Files: t.Whole(), Replaces: t.Proposal != nil, Unasked: draft.Unasked}
	}
	t.Draft = &draft
	if err := p.pin(ctx, fresh); err != nil {
		return err
	}
	if err := p.restate(); err != nil {
		return err
	}
	if fresh {
		if err := p.drop(turn.Drop); err != nil {
			return err
		}
	}
	conflicts, err := p.work.Conflicts(draft.Files)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 && (!fresh || !hasAI || turn.Finished || turn.Kind == change.Drop) {
		return conflict(t.Repository, conflicts, byFollowUp)
	}
	if draft.Parent != p.work.Head() {
		draft.Parent, draft.Commit = p.work.Head(), nil
	}
	if len(conflicts) > 0 {
		draft.Redo, draft.Files = draft.Files.Split(conflicts)
		// What the newer commits hold already needs no redoing.
		missing, err := p.work.Conflicts(draft.Redo.Inverse())
		if err != nil {
			return err
		}
		draft.Redo, _ = draft.Redo.Split(missing)
	}
	return p.work.Stage(draft.Files)
}

// needOursAlone refuses to update a branch that people have worked on: the fresh
// one would lack their work, and could be applied in its place.
func (p *place) needOursAlone(ctx context.Context) error {
	proposal := p.target.Proposal
	if proposal == nil {
		return nil
	}
	refs, err := p.remote.Refs(ctx)
	if tip, there := refs.Branches[proposal.Branch]; there && (proposal.Shared || tip != proposal.Commit) {
		return fault.New(fault.BranchChanged, "Somebody else has committed to %s, and an update would leave their work behind. "+
			"Merge %s into that branch by hand, and land it by pull request or with git.", proposal.Branch, p.target.Base)
	}
	return err
}

// What to do about a conflict.
const (
	byFollowUp = "follow up to have the change made on top of them"
	notRedone  = "the agent did not make the change again. Try the update once more"
)

func conflict(repository string, paths []string, advice string) *fault.Error {
	refusal := fault.New(fault.Conflict, "Newer commits in %s have changed %s. Nothing was pushed; %s.", repository, strings.Join(paths, ", "), advice)
	refusal.Files = paths
	return refusal
}

// pin chooses the commit to work on. A run stays on the one that it began with.
// A new turn takes the branch's present tip, because the old tree on top of
// somebody's commit would be a valid fast-forward that undoes their work.
func (p *place) pin(ctx context.Context, fresh bool) (err error) {
	t := p.target
	if t.Draft.Parent != "" && (!fresh || t.HasDraft() && !p.onBranch()) {
		if p.work, err = p.remote.At(ctx, t.Draft.Parent); !errors.Is(err, workcopy.ErrCommitGone) {
			return err
		}
	}
	if !p.onBranch() {
		if p.work, err = p.remote.FetchBase(ctx, *t); err == nil {
			t.Base = p.work.Branch()
		}
		return err
	}
	return p.fetchBranch(ctx)
}

func (p *place) fetchBranch(ctx context.Context) error {
	branch := p.target.Proposal.Branch
	work, err := p.remote.Fetch(ctx, branch)
	if errors.Is(err, workcopy.ErrNoBranch) {
		return fault.New(fault.BranchChanged, "The branch %s is gone from %s. Update to the latest base to push the change again.", branch, p.target.Repository)
	} else if err != nil {
		return err
	}
	if p.work != nil {
		p.work.Close()
	}
	p.work = work
	return nil
}

// noteOwn remembers which of the versions that are being sent are the job's own work.
func (p *place) noteOwn(sending []change.Excerpt) {
	t, base, proposed := p.target, p.work.Base(), p.target.Pushed()
	for _, e := range sending {
		if e.Repository != t.Repository {
			continue
		}
		committed, err := base.Stat(e.Path)
		pushed, _ := proposed.Find(e.Path)
		if e = e.Version(); err == nil && (committed.Hash != e.Hash || pushed.New.Hash == e.Hash) && !slices.Contains(t.Own, e) {
			t.Own = append(t.Own, e)
		}
	}
}

// sync copies the work copies' edits, and what the gate has used up, into the job.
func (r *run) sync() {
	r.job.Answers = r.gate.Answers
	if r.job.Turn().Finished {
		return // the drafts are final, and pushing may swap the work copies
	}
	for i, repository := range r.gate.Repositories() {
		draft, files := r.places[i].target.Draft, repository.Draft()
		same := slices.EqualFunc(draft.Files, files, func(a, b change.File) bool { return a.Path == b.Path && a.New.Same(b.New) })
		draft.Files, draft.Unfinished = files, draft.Unfinished || !same
	}
	if !r.state.Modelless {
		r.state.Seen = r.seen()
	}
}

// seen names the change as it stands, pushed or not.
func (r *run) seen() string {
	var out strings.Builder
	for _, t := range r.job.Targets {
		fmt.Fprintf(&out, "%d", t.Generation)
		for _, f := range t.Whole() {
			fmt.Fprintf(&out, " %q %.8s", f.Path, f.New.Hash)
		}
		out.WriteString(";")
	}
	return out.String()
}

func (r *run) othersCommitted() bool {
	return slices.ContainsFunc(r.places, func(p *place) bool { return p.onBranch() && p.work.Head() != p.target.Proposal.Commit })
}

// hasWork reports whether anything is left to push, or to withdraw.
func (r *run) hasWork() bool { return slices.ContainsFunc(r.job.Targets, needsPush) }

func needsPush(t change.Target) bool { return t.HasDraft() || t.Draft != nil && t.Draft.Replaces }

func (r *run) hasProposal() bool {
	return slices.ContainsFunc(r.job.Targets, func(t change.Target) bool { return t.Proposal != nil })
}

func (r *run) close() {
	for _, p := range r.places {
		if p.work != nil {
			p.work.Close()
		}
	}
}
