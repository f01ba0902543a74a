package runner

import (
	"slices"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/patch"
)

// restate tells our lines from other people's, in the proposal's files that they
// have changed on the branch or merged the base into. Otherwise their lines would
// pass for ours, and go when a file is dropped or the change is reverted.
func (p *place) restate() error {
	t := p.target
	if t.Draft.Restated = nil; !p.onBranch() {
		return nil
	}
	tip := p.work.Base()
	for _, f := range t.Proposal.Files {
		now, err := tip.Stat(f.Path)
		if err != nil {
			return err
		}
		at := change.Version{Mode: now.Mode, Hash: now.Hash}
		if at.Same(f.Old) {
			t.Draft.Restated = append(t.Draft.Restated, change.File{Path: f.Path, Old: f.Old, New: f.Old})
			continue
		}
		if at.Same(f.New) || !at.Mode.IsFile() || !f.Old.Mode.IsFile() || !f.New.Mode.IsFile() {
			continue
		}
		if size, _ := tip.Size(f.Path); size > limits.FileBytes {
			continue
		}
		content, err := tip.Read(f.Path)
		if err != nil {
			return err
		}
		// What cannot be told apart becomes Mixed once the draft touches it.
		if theirs, clean := patch.Merge(f.New.Content, f.Old.Content, content); clean {
			f.Old, f.New = change.NewVersion(now.Mode, theirs), change.NewVersion(now.Mode, content)
			t.Draft.Restated = append(t.Draft.Restated, f)
		}
	}
	return nil
}

// drop drafts the undoing of the named files.
func (p *place) drop(places []change.Place) error {
	t := p.target
	dropped, _ := t.Pushed().Then(t.Draft.Files).Split(t.PathsAmong(places))
	t.Draft.Files, t.Draft.Unasked = t.Draft.Files.Then(dropped.Inverse()), t.Draft.Unasked || len(dropped) > 0
	conflicts, err := p.work.Conflicts(t.Draft.Files)
	for _, f := range dropped {
		if f.Mixed || slices.Contains(conflicts, f.Path) {
			refusal := fault.New(fault.BranchChanged, "Somebody else's lines in %s cannot be told from the change's, and dropping it would undo them too. "+
				"Say in a follow-up what should go, or undo it by hand.", f.Path)
			refusal.Files = []string{f.Path}
			return refusal
		}
	}
	return err
}
