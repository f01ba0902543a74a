package change

import (
	"cmp"
	"slices"
	"time"
)

// Target is one repository of a job.
type Target struct {
	RepositoryID string `json:"repository_id"`
	// Repository is what it was called when the job was asked. The job's own records know it by that.
	Repository string `json:"repository"`
	// RenamedTo is what it is called today, if that is something else.
	RenamedTo string `json:"-"`
	// Base is empty until the host has named its default branch.
	Base string `json:"base,omitempty"`
	// DefaultBase reports that nobody chose Base, so it follows a rename on the host.
	DefaultBase bool `json:"default_base,omitempty"`
	// Ticket is the team's own name for the work, for their conventions.
	Ticket string `json:"ticket,omitempty"`
	// Template is the repository's template for pull requests, as the base had it when the branch was made.
	Template string `json:"template,omitempty"`
	// Generation counts the updates and adoptions. Each needs a new review, even if the diff reads the same.
	Generation int       `json:"generation,omitempty"`
	Draft      *Draft    `json:"draft,omitempty"`
	Proposal   *Proposal `json:"proposal,omitempty"`
	// Pushes are the commits that may have left, and that the host has not confirmed.
	Pushes []Push `json:"pushes,omitempty"`
	// Leftovers are the branches that are still to be deleted.
	Leftovers []Leftover `json:"leftovers,omitempty"`
	// OwnVersions are the versions of files that the agent read back after writing
	// them. No base ever had them, so they are left out when asking what has moved there.
	OwnVersions []Excerpt `json:"own,omitempty"`
	// Decision is who applied or discarded the change here. It is zero if people did so on the host.
	Decision Decision `json:"decision,omitzero"`
}

// Decision is a person's press of Apply or Discard.
type Decision struct {
	By Person    `json:"by"`
	At time.Time `json:"at"`
}

// Name is the name to give to people. The job's own may since have gone to another repository.
func (t Target) Name() string { return cmp.Or(t.RenamedTo, t.Repository) }

// Clone returns a target whose states can change without touching t's.
func (t Target) Clone() Target {
	if t.Draft != nil {
		t.Draft = new(*t.Draft)
	}
	if t.Proposal != nil {
		t.Proposal = new(*t.Proposal)
	}
	t.Pushes = slices.Clone(t.Pushes)
	t.Leftovers = slices.Clone(t.Leftovers)
	return t
}

// Pending reports whether there is a proposal that awaits a decision.
func (t Target) Pending() bool { return t.Proposal.Pending() }

// Decided reports whether the proposal has landed or been discarded, so that the job can change the repository no more.
func (t Target) Decided() bool { return t.Proposal != nil && !t.Pending() }

// HasLooseEnds reports whether the host may have something that the record does not yet account for.
func (t Target) HasLooseEnds() bool { return len(t.Pushes) > 0 || len(t.Leftovers) > 0 || t.Landing() }

// Landing reports whether an Apply has been sent, and its outcome is not known.
func (t Target) Landing() bool { return t.Pending() && t.Proposal.Landing != nil }

// HasDraft reports whether there is unpushed work.
func (t Target) HasDraft() bool { return t.Draft != nil && !t.Draft.empty() }

// Unfinished reports whether the draft holds edits that the agent has not called done.
func (t Target) Unfinished() bool { return t.draftIs(Editing) }

// Held reports whether the draft is finished and waits for a person's yes.
func (t Target) Held() bool { return t.draftIs(Held) }

func (t Target) draftIs(state DraftState) bool { return t.HasDraft() && t.Draft.State == state }

// OnBranch reports whether new work builds on the proposal's branch, and not on the base.
func (t Target) OnBranch() bool { return t.Pending() && (t.Draft == nil || t.Draft.Way == Adds) }

// PathsAmong returns the paths of those places that lie in the repository.
func (t Target) PathsAmong(places []Place) []string {
	var paths []string
	for _, place := range places {
		if place.Repository == t.Repository {
			paths = append(paths, place.Path)
		}
	}
	return paths
}

// Beneath returns the part of the change that the draft's own files build on.
func (t Target) Beneath() Files {
	switch {
	case t.Draft == nil && t.Proposal == nil:
		return nil
	case t.Draft == nil:
		return t.Proposal.Files
	case t.Proposal != nil && t.Draft.Way == Adds:
		return t.Proposal.Files.With(t.Draft.Restated)
	}
	return t.Draft.Carried.Where(func(f File) bool { return f.Share != "" })
}

// Whole returns the change as it will be once the draft is pushed.
func (t Target) Whole() Files {
	if !t.HasDraft() {
		t.Draft = nil // with nothing to push, nothing is restated
		return t.Beneath()
	}
	return t.Beneath().Then(t.Draft.Files)
}

// Unpushed returns what a push would put on the host.
func (t Target) Unpushed() Files {
	switch {
	case !t.HasDraft():
		return nil
	case t.OnBranch():
		return t.Draft.Files
	}
	return t.Whole()
}
