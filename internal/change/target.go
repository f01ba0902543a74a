package change

import (
	"iter"
	"slices"
	"strings"

	"flightroom/internal/fault"
	"flightroom/internal/plain"
)

// Target is one repository of a job.
type Target struct {
	RepositoryID string `json:"repository_id"`
	Repository   string `json:"repository"`
	// Base is empty until the host has named its default branch.
	Base string `json:"base,omitempty"`
	// DefaultBase reports that nobody chose Base, so it follows a rename on the host.
	DefaultBase bool `json:"default_base,omitempty"`
	// Generation counts the updates to a newer base, each of which needs a new review.
	Generation int       `json:"generation,omitempty"`
	Draft      *Draft    `json:"draft,omitempty"`
	Proposal   *Proposal `json:"proposal,omitempty"`
	// Own lists the versions of files that the agent was shown and had made itself, so that no base ever had them.
	Own []Excerpt `json:"own,omitempty"`
}

// Draft is work that the host does not have yet.
type Draft struct {
	// Parent is the commit that Files apply to.
	Parent string `json:"parent,omitempty"`
	Files  Files  `json:"files,omitempty"`
	// Redo is what no longer fits Parent. It is set aside while a run makes it again.
	Redo Files `json:"redo,omitempty"`
	// Restated are the proposal's files that other people have changed since, as they stand at Parent.
	Restated Files `json:"restated,omitempty"`
	// Unasked marks work that passed no tool call, such as a revert's, until it is pushed.
	Unasked bool `json:"unasked,omitempty"`
	// Unfinished marks work that the agent has not called done.
	Unfinished bool `json:"unfinished,omitempty"`
	// Replaces marks an update: it lands on a fresh branch, in place of the proposal.
	Replaces bool `json:"replaces,omitempty"`
	// Behind marks work whose other half was pushed to another repository.
	Behind bool `json:"behind,omitempty"`
	// Branch and Commit are recorded before the push, which may or may not have happened.
	Branch string  `json:"branch,omitempty"`
	Commit *Commit `json:"commit,omitempty"`
}

// ProposalState is where a pushed branch stands.
type ProposalState string

// The states of a proposal.
const (
	Open      ProposalState = "open"
	InReview  ProposalState = "in_review"
	Applied   ProposalState = "applied"
	Merged    ProposalState = "merged"
	Discarded ProposalState = "discarded"
)

// Proposal is a pushed branch.
type Proposal struct {
	State  ProposalState `json:"state"`
	Branch string        `json:"branch"`
	// Commit is our latest commit on the branch, and Parent that commit's parent.
	Commit string `json:"commit"`
	Parent string `json:"parent"`
	// BaseCommit is where the branch left the base.
	BaseCommit string `json:"base_commit"`
	// Files is the whole change, and Revision what the latest commit did.
	Files    Files `json:"files"`
	Revision Files `json:"revision,omitempty"`
	// Shared reports that somebody else has committed to the branch. It then
	// lands by pull request only, and is never deleted.
	Shared bool `json:"shared,omitempty"`
	// Moved is the last word on whether the branch has left Commit.
	Moved bool `json:"moved,omitempty"`
	// Landing is the commit that Apply is about to push, or has pushed.
	Landing       string `json:"landing,omitempty"`
	BranchRemoved bool   `json:"branch_removed,omitempty"`

	PullRequest *PullRequest `json:"pull_request,omitempty"`
	// Described names the latest text that was offered to the pull request. An edited body takes none.
	Described string `json:"described,omitempty"`
	CI        CI     `json:"ci"`
	// Protected is the last word on whether the base takes changes only by pull request.
	Protected bool `json:"protected,omitempty"`
	// Conflicts are the paths that stopped the last Apply.
	Conflicts []string `json:"conflicts,omitempty"`
}

// Pending reports whether the proposal still awaits a decision. A nil one does not.
func (p *Proposal) Pending() bool { return p != nil && (p.State == Open || p.State == InReview) }

// Landed reports whether the proposal reached its base.
func (p *Proposal) Landed() bool { return p != nil && (p.State == Applied || p.State == Merged) }

// HasDraft reports whether there is unpushed work.
func (t Target) HasDraft() bool { return t.Draft != nil && len(t.Draft.Files) > 0 }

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

// Unfinished reports whether the draft holds edits that the agent has not called done.
func (t Target) Unfinished() bool { return t.HasDraft() && t.Draft.Unfinished }

// Unsure reports whether a push was begun, and its outcome is not known.
func (t Target) Unsure() bool { return t.Draft != nil && t.Draft.Commit != nil }

// Pushed returns the part of the change that the draft builds on.
func (t Target) Pushed() Files {
	switch {
	case t.Proposal == nil || t.Draft != nil && t.Draft.Replaces:
		return nil
	case t.Draft == nil:
		return t.Proposal.Files
	}
	return t.Proposal.Files.With(t.Draft.Restated)
}

// Whole returns the change as it will be once the draft is pushed.
func (t Target) Whole() Files {
	if !t.HasDraft() && t.Draft != nil && !t.Draft.Replaces {
		t.Draft = nil // with nothing to push, nothing is restated
	}
	if t.Draft == nil {
		return t.Pushed()
	}
	return t.Pushed().Then(t.Draft.Files)
}

// HasPending reports whether any proposal awaits a decision.
func (j *Job) HasPending() bool {
	return slices.ContainsFunc(j.Targets, func(t Target) bool { return t.Proposal.Pending() })
}

// HasDraft reports whether any repository has unpushed work.
func (j *Job) HasDraft() bool { return slices.ContainsFunc(j.Targets, Target.HasDraft) }

// End finishes a run that would by itself leave the job in the given state. A
// later run that fails, is stopped or changes nothing leaves the earlier
// proposal as it was; beside it stays only work that a limit or the host held up.
func (j *Job) End(state State, failure *fault.Error) {
	j.Error, j.Question, j.StopRequested, j.LostLeases = failure, nil, false, 0
	resumable := j.Turn().OnDraft || failure != nil && slices.Contains(resumableCodes, failure.Code)
	earlier := j.Turn().Revises && j.HasPending()
	for i, t := range j.Targets {
		if t.Draft != nil { // a draft may be the only copy of what the run did not get to
			_, left := t.Draft.Redo.Split(t.Draft.Files.Paths())
			t.Draft.Files, t.Draft.Redo = t.Draft.Files.Then(left), nil
		}
		if !t.HasDraft() || earlier && !resumable && t.Draft.Commit == nil {
			j.Targets[i].Draft = nil
		}
	}
	if j.Turn().Stopped, j.Turn().Failed = state == Stopped, state == Failed; !j.HasDraft() {
		j.Latest = j.Pushed
	}
	decided := slices.ContainsFunc(j.Targets, func(t Target) bool { return t.Proposal != nil })
	switch {
	case earlier || state == NoChanges && j.HasPending():
		j.State = Proposed
	case state == NoChanges && j.HasDraft():
		j.State = Stopped
	case state == NoChanges && decided:
		j.State = Closed
	default:
		j.State = state
	}
}

var resumableCodes = []fault.Code{fault.RoundLimit, fault.SpendLimit, fault.PushRefused, fault.BranchChanged, fault.RepositoryUnreachable}

// Decided moves a job on after a proposal or a draft was applied, merged or discarded.
func (j *Job) Decided() {
	switch {
	case j.HasDraft() && j.State != Proposed:
	case j.HasPending():
		if j.State != Proposed || !j.HasDraft() && j.Error != nil && j.Error.Code == fault.PushRefused {
			j.Error = nil
		}
		j.State, j.Question = Proposed, nil
	default:
		j.State, j.Question, j.Error = Closed, nil, nil
		for i := range j.Targets {
			j.Targets[i].Draft = nil
		}
	}
}

// Target finds one of the job's repositories. A job with only one needs no name.
func (j *Job) Target(repository string) (*Target, error) {
	names := make([]string, len(j.Targets))
	for i, t := range j.Targets {
		if names[i] = t.Repository; strings.EqualFold(plain.Trim(repository), t.Repository) || repository == "" && len(names) == 1 {
			return &j.Targets[i], nil
		}
	}
	if repository == "" {
		return nil, fault.New(fault.Invalid, "The job has several repositories. Name one of: %s.", strings.Join(names, ", "))
	}
	return nil, fault.New(fault.NotFound, "The job has no repository %q. It has: %s.", plain.Line(repository, 100), strings.Join(names, ", "))
}

// Contents yields every blob that the job refers to, by hash, to be stored or filled in.
func (j *Job) Contents() iter.Seq2[string, *[]byte] {
	return func(yield func(string, *[]byte) bool) {
		var sets []Files
		if j.Question != nil {
			sets = append(sets, j.Question.Files)
		}
		for _, t := range j.Targets {
			if t.Proposal != nil {
				sets = append(sets, t.Proposal.Files, t.Proposal.Revision)
			}
			if t.Draft == nil {
				continue
			}
			sets = append(sets, t.Draft.Files, t.Draft.Redo, t.Draft.Restated)
			if t.Draft.Commit != nil && !yield(t.Draft.Commit.ID, &t.Draft.Commit.Pack) {
				return
			}
		}
		for _, files := range sets {
			for i := range files {
				for _, v := range []*Version{&files[i].Old, &files[i].New} {
					if v.Exists() && !yield(v.Hash, &v.Content) {
						return
					}
				}
			}
		}
	}
}

// CanRetryPush reports whether finished work is left over from a push that
// failed, also when questions have been asked about it since.
func (j *Job) CanRetryPush() bool {
	tried := slices.ContainsFunc(j.Targets, func(t Target) bool { return t.HasDraft() && t.Draft.Branch != "" })
	return j.State.Settled() && j.State != Closed && j.HasDraft() && (tried || j.Error != nil && j.Turn().Finished) &&
		!slices.ContainsFunc(j.Targets, Target.Unfinished)
}

// FailedChecks returns the failed checks of the pending proposals, by repository.
func (j *Job) FailedChecks() map[string][]Check {
	failed := map[string][]Check{}
	for _, t := range j.Targets {
		if !t.Proposal.Pending() {
			continue
		}
		for _, check := range t.Proposal.CI.Checks {
			if check.State == CIFailed {
				failed[t.Repository] = append(failed[t.Repository], check)
			}
		}
	}
	return failed
}
