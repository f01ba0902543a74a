package change

import "slices"

// RevertState says what has come of undoing a landed proposal. It is empty if nobody tried, or the try was given up.
type RevertState string

// The states of a revert.
const (
	RevertWaiting RevertState = "waiting"
	RevertLanded  RevertState = "landed"
	// RevertUndone means that the revert was itself reverted, so the change is in effect again.
	RevertUndone RevertState = "undone"
)

// RevertOf returns how far this job, which is a revert, has come in a repository.
func (j *Job) RevertOf(repositoryID string) RevertState {
	for _, t := range j.Targets {
		switch {
		case t.RepositoryID != repositoryID:
		case t.Proposal.Landed() && t.Proposal.Revert == RevertLanded:
			return RevertUndone
		case t.Proposal.Landed():
			return RevertLanded
		case t.Pending() || t.HasDraft() || j.State.Busy():
			return RevertWaiting
		}
	}
	return ""
}

// HasEffect reports whether the proposal changed its base.
func (t Target) HasEffect() bool { return t.Proposal.Landed() && len(t.Proposal.Files) > 0 }

// Revertible reports whether the proposal changed its base, and no revert of it stands.
func (t Target) Revertible() bool {
	return t.HasEffect() && (t.Proposal.Revert == "" || t.Proposal.Revert == RevertUndone)
}

// Reverted reports whether the job is closed, and all that it landed has been undone.
func (j *Job) Reverted() bool {
	stands := func(t Target) bool { return t.HasEffect() && t.Proposal.Revert != RevertLanded }
	return j.State == Closed && slices.ContainsFunc(j.Targets, Target.HasEffect) && !slices.ContainsFunc(j.Targets, stands)
}
