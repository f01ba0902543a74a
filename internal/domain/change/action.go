package change

import (
	"slices"

	"flightroom/internal/domain/fault"
)

// Action is something that a person can do with a job.
type Action string

// The actions.
const (
	DoFollowUp    Action = "follow_up"
	DoStop        Action = "stop"
	DoAnswer      Action = "answer"
	DoUpdate      Action = "update"
	DoAdopt       Action = "adopt"
	DoFixCI       Action = "fix_ci"
	DoRetryPush   Action = "retry_push"
	DoApply       Action = "apply"
	DoPullRequest Action = "pull_request"
	DoDiscard     Action = "discard"
	DoRevert      Action = "revert"
)

// Actions lists every action.
func Actions() []Action {
	return []Action{DoFollowUp, DoStop, DoAnswer, DoUpdate, DoAdopt, DoFixCI, DoRetryPush, DoApply, DoPullRequest, DoDiscard, DoRevert}
}

// Refusals holds, for each action that one person cannot take now, the reason why not.
type Refusals map[Action]*fault.Error

// Allows reports whether nothing is known to stand in an action's way.
func (r Refusals) Allows(action Action) bool { return r[action] == nil }

// Outlook is what one person can do with a job, as far as is known without asking a host.
type Outlook struct {
	// Refusals are about the job as a whole.
	Refusals
	// Alone has the refusals for each repository, were it decided on by itself.
	Alone map[string]Refusals
}

// Concern is a reason to confirm before a change lands.
type Concern string

// The concerns, in the order in which they are given.
const (
	ConcernIncomplete  Concern = "incomplete"
	ConcernSyntaxError Concern = "syntax_error"
	ConcernCIFailed    Concern = "ci_failed"
	ConcernCIUnknown   Concern = "ci_unknown"
	// ConcernChangesRequested is a person's verdict on the pull request.
	ConcernChangesRequested Concern = "changes_requested"
	// ConcernUnreviewed is the policy unreviewed_apply, which holds for pull requests too.
	ConcernUnreviewed Concern = "unreviewed"
)

var concernFacts = map[Concern]string{
	ConcernIncomplete:       "a limit refused an edit, so the change may be incomplete",
	ConcernSyntaxError:      "the change brings in a syntax error",
	ConcernCIFailed:         "CI has failed",
	ConcernCIUnknown:        "CI's verdict could not be read",
	ConcernChangesRequested: "a reviewer has requested changes",
	ConcernUnreviewed:       "the AI reviewer has not agreed to the change as it stands",
}

// Fact completes the sentence "Go on, although …".
func (c Concern) Fact() string { return concernFacts[c] }

// Concerns returns what a person has to accept before the targets are applied.
func (j *Job) Concerns(targets []*Target) []Concern {
	found := map[Concern]bool{}
	for _, warning := range j.Findings().Warnings {
		if slices.ContainsFunc(targets, func(t *Target) bool { return warning.Concerns(t.Repository) }) {
			found[Concern(warning.Kind)] = true
		}
	}
	for _, t := range targets {
		if t.Pending() && !j.WaitsToPush() {
			found["ci_"+Concern(t.Proposal.CI.State)] = true
		}
		if t.Pending() && len(t.Proposal.Reviews.ChangesRequestedBy) > 0 {
			found[ConcernChangesRequested] = true
		}
	}
	var concerns []Concern
	for _, concern := range []Concern{ConcernIncomplete, ConcernSyntaxError, ConcernCIFailed, ConcernCIUnknown, ConcernChangesRequested} {
		if found[concern] {
			concerns = append(concerns, concern)
		}
	}
	return concerns
}
