package runner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/gate"
	"flightroom/internal/hostrepo"
	"flightroom/internal/workcopy"
)

// openTarget is one repository of the job, open for work.
type openTarget struct {
	*change.Target
	remote *hostrepo.Remote
	// work is the draft's tree, and before is that without the draft's own files.
	work, before *workcopy.Copy
	// branch is where the draft goes, once it is about to be pushed.
	branch string
	pusher pusher
	// inBase reports that an update found the branch merged by hand.
	inBase bool
	// sentBefore reports that an earlier run has sent the very commit that this one sends.
	sentBefore bool
	// linesKept are the paths in which other people's later lines were merged with the draft's.
	linesKept []string
}

// open pins a work copy for each repository, lays its draft over it, and puts the gate in front.
func (r *run) open(ctx context.Context, fresh bool) error {
	if err := r.needWrite(ctx); err != nil {
		return err
	}
	project, err := r.DB.Project(ctx, r.job.ProjectID)
	if err != nil {
		return err
	}
	// The job changes only once all are open, so a failure here loses no draft.
	targets := make([]change.Target, len(r.job.Targets))
	var group errgroup.Group
	group.SetLimit(4)
	for i, t := range r.job.Targets {
		targets[i] = t.Clone()
		if r.canDoWithout(ctx, t) {
			continue
		}
		o := &openTarget{Target: &targets[i]}
		r.targets = append(r.targets, o)
		group.Go(func() error { return r.openOne(ctx, o, fresh) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if len(r.targets) == 0 {
		return fault.New(fault.RepositoryUnreachable, "All of the job's repositories have been removed from the project.")
	}
	sources := make([]gate.Source, len(r.targets))
	for i, o := range r.targets {
		sources[i] = o.source()
	}
	if r.gate, err = gate.New(sources, &r.state.Ledger, r.terms); err != nil {
		return err
	}
	r.gate.Answers = r.job.Answers
	r.gate.WithholdCopies(r.state.Copies)
	r.job.Targets = targets
	r.notes = project.Notes
	return nil
}

// canDoWithout reports whether a repository has left the project, and the job has nothing undecided in it.
func (r *run) canDoWithout(ctx context.Context, t change.Target) bool {
	if len(r.job.Targets) == 1 || t.Pending() || t.HasDraft() {
		return false
	}
	_, err := r.Remotes.Stored(ctx, t)
	return hostrepo.IsRemoved(err)
}

func (r *run) openOne(ctx context.Context, o *openTarget, fresh bool) (err error) {
	turn := *r.job.Turn()
	if o.remote, err = r.Remotes.Of(ctx, *o.Target); err != nil {
		return err
	}
	if err := o.remote.NeedOpen(ctx, o.Proposal); err != nil {
		return err
	}
	if o.Draft == nil {
		o.Draft = change.NewDraft(nil)
	}
	if fresh && turn.Kind != change.Update && o.Draft.Way == change.Merges && r.job.Describing(o.Draft.Turns).Kind == change.Update {
		// An unpushed update is given up whenever the branch moves, and would take this turn's work with it.
		o.Draft.GiveUpUpdate()
	}
	if fresh && turn.Kind == change.Update && (turn.Repository == "" || turn.Repository == o.Repository) {
		err = o.update(ctx)
	} else {
		err = o.pin(ctx, fresh || turn.Over())
	}
	if err != nil {
		return err
	}
	carried, err := o.layCarried()
	if err != nil {
		return err
	}
	if o.OnBranch() {
		if o.Draft.Restated, err = o.before.Restate(o.Proposal.Files); err != nil {
			return err
		}
	}
	if fresh && !o.Decided() {
		if err := o.drop(turn.Drop); err != nil {
			return err
		}
	}
	canRedo := fresh && r.job.AIID != "" && turn.Kind != change.Drop
	return o.layDraft(carried, canRedo)
}

// pin chooses the commit to work on. A turn stays on the one that it began with
// until it comes to push. Work on the branch then takes its present tip, because
// the old tree on top of somebody's commit would be a valid fast-forward that undoes their work.
func (o *openTarget) pin(ctx context.Context, wantsTip bool) (err error) {
	if o.Draft.Parent != "" && (!wantsTip || o.HasDraft() && !o.OnBranch()) {
		o.work, err = o.remote.At(ctx, o.Draft.Parent)
		if !errors.Is(err, workcopy.ErrCommitGone) {
			return err
		}
	}
	if !o.OnBranch() {
		return o.fetchBase(ctx)
	}
	o.work, err = o.remote.Fetch(ctx, o.Proposal.Branch)
	if errors.Is(err, workcopy.ErrNoBranch) {
		return fault.New(fault.BranchChanged, "The branch %s is gone from %s. Update to the latest base to push the change again.", o.Proposal.Branch, o.Name())
	}
	if err != nil {
		return err
	}
	return o.needSettled(o.work.Head())
}

// needSettled starts the run again if a push may have arrived since it asked, or it would take that commit for somebody else's.
func (o *openTarget) needSettled(tip string) error {
	if !o.MayBeOwn(tip) {
		return nil
	}
	return restart{fault.New(fault.BranchChanged, "The branch %s keeps moving, so nothing was added to it. Try again.", o.Proposal.Branch)}
}

func (o *openTarget) fetchBase(ctx context.Context) (err error) {
	if o.work, err = o.remote.FetchBase(ctx, *o.Target); err != nil {
		return err
	}
	o.Base = o.work.Branch()
	return nil
}

// layCarried puts other people's work on the pinned commit. No model ever redoes that.
func (o *openTarget) layCarried() (change.Files, error) {
	carried, clashing, err := o.work.Carry(o.Draft.Carried)
	if err != nil {
		return nil, err
	}
	if len(clashing) > 0 {
		refusal := fault.New(fault.Conflict, "Other people's edits to %s conflict with newer commits on %s of %s. Nothing was pushed; those have to be merged by hand.",
			strings.Join(clashing.Paths(), ", "), o.Base, o.Name()).Because("theirs")
		refusal.Files = clashing.Paths()
		return nil, refusal
	}
	if err := o.work.Stage(carried); err != nil {
		return nil, err
	}
	o.before = o.work.Snapshot()
	return carried, nil
}

// layDraft puts the draft's own files on top, merged by line with whatever has changed under them.
func (o *openTarget) layDraft(carried change.Files, canRedo bool) error {
	fitting, clashing, err := o.before.Carry(o.Draft.Files)
	if err != nil {
		return err
	}
	if len(clashing) > 0 && !canRedo {
		refusal := conflict(o.Name(), clashing.Paths(), "follow up to have the change made on top of them")
		if o.OnBranch() {
			refusal.Code = fault.BranchChanged
		}
		return refusal
	}
	for _, f := range fitting {
		if was, _ := o.Draft.Files.Find(f.Path); !was.New.Same(f.New) {
			o.linesKept = append(o.linesKept, f.Path)
		}
	}
	o.Draft.Rebase(o.work.Head(), carried, fitting, clashing)
	return o.work.Stage(fitting)
}

func conflict(repository string, paths []string, advice string) *fault.Error {
	refusal := fault.New(fault.Conflict, "Newer commits in %s have changed %s. Nothing was pushed; %s.", repository, strings.Join(paths, ", "), advice)
	refusal.Files = paths
	return refusal
}

// drop drafts the undoing of the named files.
func (o *openTarget) drop(places []change.Place) error {
	draft := o.Draft
	dropped, _ := o.Beneath().Then(draft.Files).Split(o.PathsAmong(places))
	if len(dropped) == 0 {
		return nil
	}
	draft.Undo(dropped)
	conflicts, err := o.before.Conflicts(draft.Files)
	for _, f := range dropped {
		if f.Share != "" || slices.Contains(conflicts, f.Path) {
			refusal := fault.New(fault.BranchChanged, "Somebody else's lines in %s cannot be told from the change's, and dropping it would undo them too. "+
				"Say in a follow-up what should go, or undo it by hand.", f.Path)
			refusal.Files = []string{f.Path}
			return refusal
		}
	}
	return err
}

// source is the repository as the gate sees it.
func (o *openTarget) source() gate.Source {
	source := gate.Source{Name: o.Repository, Work: ownEdits{o.work, o.Draft.Carried}, Base: o.before, Folder: o.remote.Folder, Decided: o.Decided()}
	if !source.Decided {
		source.Pushed = o.Beneath()
	}
	return source
}

// ownEdits is a work copy whose changes leave out what it carries for other people.
type ownEdits struct {
	*workcopy.Copy
	carried change.Files
}

func (w ownEdits) Changes() change.Files {
	if len(w.carried) == 0 {
		return w.Copy.Changes()
	}
	own := w.carried.Inverse().Then(w.Copy.Changes())
	for i := range own {
		own[i].Share = ""
	}
	return own
}

func (r *run) close() {
	for _, o := range r.targets {
		if o.work != nil {
			o.work.Close()
		}
	}
	for _, work := range r.fetched {
		work.Close()
	}
}
