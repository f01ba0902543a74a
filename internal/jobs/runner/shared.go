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
		if now.Hash == f.New.Hash && now.Mode == f.New.Mode || !now.Mode.IsFile() || !f.Old.Mode.IsFile() || !f.New.Mode.IsFile() {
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
	if i := slices.IndexFunc(dropped, func(f change.File) bool { return f.Mixed }); i >= 0 {
		refusal := fault.New(fault.BranchChanged, "Somebody else has changed the same lines of %s on the branch, and dropping it would undo their work too. "+
			"Follow up in words, or undo it by hand.", dropped[i].Path)
		refusal.Files = []string{dropped[i].Path}
		return refusal
	}
	t.Draft.Files = t.Draft.Files.Then(dropped.Inverse())
	return nil
}
