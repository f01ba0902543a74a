package access

import (
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
)

// Step is the one sensible thing to do next with a job at rest.
type Step struct {
	// Action is one that the actor is allowed. It is empty if the step is to wait, somebody else's, or taken on the host.
	Action change.Action
	Text   string
}

// NextStep says how a proposal gets closer to its base. It is zero for a job with no proposal to decide on.
func (s Situation) NextStep(j *change.Job, outlook change.Outlook) Step {
	if j.State != change.Proposed {
		return Step{}
	}
	if refusal := outlook.Refusals[change.DoFollowUp]; refusal != nil && refusal.Code == fault.Forbidden {
		return Step{Text: "An Editor or an Admin of the project decides on this change."}
	}
	if s.Unlinked != nil && s.Unlinked.Code == fault.HostAccountNeeded {
		return Step{Text: "Link your account on the host."}
	}
	if landing(j) != nil {
		return Step{Text: "Wait until the host has confirmed the Apply."}
	}
	if step, needed := s.mending(j); needed {
		switch {
		case outlook.Allows(step.Action):
			return step
		case s.Paused:
			return Step{Text: "The change needs more work, which has to wait until the pause is lifted."}
		case outlook.Allows(change.DoFollowUp):
			return Step{change.DoFollowUp, "Follow up below, and say how the agent should mend it."}
		}
	}
	return s.handingOver(j, outlook)
}

func anyPending(j *change.Job, holds func(*change.Proposal) bool) bool {
	return slices.ContainsFunc(j.Targets, func(t change.Target) bool { return t.Pending() && holds(t.Proposal) })
}

// mending returns what the change needs before it is fit to land, whoever may do that.
func (s Situation) mending(j *change.Job) (step Step, needed bool) {
	all, _ := j.Chosen("") // no name is never refused
	switch {
	case s.removed(all) != nil:
		return Step{change.DoDiscard, "Discard the change to the repository that has left the project."}, true
	case noRetry(j) == nil:
		return Step{change.DoRetryPush, "Push the finished work again."}, true
	case halfPushed(j) != nil:
		return Step{change.DoFollowUp, "Follow up below to have the rest of the change finished."}, true
	case anyPending(j, (*change.Proposal).HidesWork):
		return Step{change.DoAdopt, "Read the commits that others have added, and adopt them."}, true
	case anyPending(j, func(p *change.Proposal) bool { return len(p.Conflicts) > 0 }):
		return Step{change.DoUpdate, "Update the change to the latest base."}, true
	case len(j.FailedChecks()) > 0:
		return Step{change.DoFixCI, "Have the agent fix CI."}, true
	case anyPending(j, func(p *change.Proposal) bool { return len(p.Reviews.ChangesRequestedBy) > 0 }):
		return Step{change.DoFollowUp, "Follow up below with the pull request's comments, or have the reviewer look again."}, true
	case s.unreviewedRefused(j) != nil:
		return Step{change.DoFollowUp, "Follow up below with a review round."}, true
	case len(j.Concerns(all)) > 0 && len(j.Findings().Warnings) > 0:
		return Step{change.DoFollowUp, "Follow up below to have the warnings settled."}, true
	}
	return Step{}, false
}

// handingOver returns the way in which a change that needs no more work can land.
func (s Situation) handingOver(j *change.Job, outlook change.Outlook) Step {
	apply := outlook.Refusals[change.DoApply]
	inReview := !anyPending(j, func(p *change.Proposal) bool { return p.State != change.InReview })
	needsGreen := apply != nil && (apply.Reason == "apply_needs_green" || apply.Reason == "required_checks")
	switch {
	case (apply == nil || needsGreen) && anyPending(j, func(p *change.Proposal) bool { return p.CI.State == change.CIPending }):
		return Step{Text: "Read the diff while CI runs."}
	case inReview:
		return Step{Text: "Have the pull request reviewed and merged on the host."}
	case apply == nil:
		return Step{change.DoApply, "Read the diff, then apply it."}
	case outlook.Allows(change.DoPullRequest):
		return Step{change.DoPullRequest, "Read the diff, then open a pull request."}
	case apply.Reason == "second_person":
		return Step{Text: "Ask a second person to read the diff and apply it."}
	case apply.Reason == "empty":
		return Step{Text: "No file is left in the change, so it can only be discarded."}
	}
	return Step{Text: "Apply cannot land this change. Somebody who may write to the base can merge its branch by hand."}
}
