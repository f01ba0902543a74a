package apply

import (
	"cmp"
	"context"
	"strings"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/gate"
	"flightroom/internal/org"
	"flightroom/internal/policy"
)

// forbids returns the policy's reason against an actor applying a job, or nil.
func forbids(rules policy.Effective, j *change.Job, actor org.Actor) *fault.Error {
	switch {
	case rules.PullRequestOnly:
		return fault.New(fault.BlockedByPolicy, "Policy turns Apply off. Open a pull request instead.").Because("pull_request_only")
	case rules.SecondPerson && j.Involves(actor.ID):
		return fault.New(fault.BlockedByPolicy, "Policy wants a second person: somebody who neither asked nor followed up must apply.").Because("second_person")
	}
	// A rule may have come since the push.
	for _, t := range j.Targets {
		if !t.Proposal.Pending() {
			continue
		}
		for _, f := range t.Proposal.Files {
			for _, name := range f.Names() {
				if verdict := gate.Judge(rules, policy.Edit, name); verdict.Action == policy.Deny {
					// It names no path, as an assistant may be the one who is told.
					return fault.New(fault.BlockedByPolicy, "A file that this changes in %s is now denied by line %d of the %s's rules. Discard the change, or have the rule changed.",
						t.Repository, verdict.Ruling.Line, verdict.Ruling.Level).Because("rules")
				}
			}
		}
	}
	return nil
}

// halfPushed refuses a change of which some repositories lack their part.
func halfPushed(j *change.Job) *fault.Error {
	for _, t := range j.Targets {
		if t.HasDraft() && t.Draft.Behind {
			return fault.New(fault.WrongState, "Only part of the change was pushed. Retry the push to %s, or discard the change to it.", t.Repository).Because("half_pushed")
		}
	}
	return nil
}

// ReasonUnreviewed marks the refusal that Decision.Confirm lifts.
const ReasonUnreviewed = "unreviewed"

// Unreviewed returns the policy's objection to a job whose AI reviewer has not agreed to it as it stands.
func Unreviewed(rules policy.Effective, j *change.Job) *fault.Error {
	wanted := j.Findings().Review != nil || rules.MinReviewRounds > 0 && j.Reverts == ""
	if !wanted || j.Reviewed() || rules.UnreviewedApply == policy.UnreviewedOff {
		return nil
	}
	const fact = "The AI reviewer has not agreed to the change as it stands now."
	if rules.UnreviewedApply == policy.UnreviewedRefuse {
		return fault.New(fault.BlockedByPolicy, "%s Follow up with a review round to have it looked at again.", fact).Because("unreviewed_refused")
	}
	return fault.New(fault.BlockedByPolicy, "%s Confirm to go on all the same.", fact).Because(ReasonUnreviewed)
}

func (h *held) needReview(d Decision) error {
	if objection := Unreviewed(h.rules, h.job); objection != nil && (!d.Confirm || objection.Reason != ReasonUnreviewed) {
		return objection
	}
	return nil
}

func notGreen(rules policy.Effective, t change.Target, ci change.CI) *fault.Error {
	if !rules.ApplyNeedsGreen || ci.State == change.CIPassed {
		return nil
	}
	state := map[change.CIState]string{change.CIPending: "is still running", change.CIFailed: "has failed"}[ci.State]
	if state == "" {
		state = "has reported nothing"
	}
	return fault.New(fault.BlockedByPolicy, "Policy wants CI to pass before Apply, and for %s it %s.", t.Repository, state).Because("apply_needs_green")
}

const reasonShared = "shared"

func shared(t change.Target, pullRequests bool) *fault.Error {
	advice := map[bool]string{true: "Land it by pull request instead.", false: "Merge it by hand; Apply then records that."}[pullRequests]
	return fault.New(fault.BranchChanged, "Somebody else has committed to %s, so it is not what was reviewed here. %s", t.Proposal.Branch, advice).Because(reasonShared)
}

func branchGone(t change.Target) *fault.Error {
	return fault.New(fault.BranchChanged, "The branch %s is gone from %s. Update to the latest base to push the change again, or discard it.", t.Proposal.Branch, t.Repository)
}

func conflict(t change.Target, paths []string) *fault.Error {
	refusal := fault.New(fault.Conflict, "Since the agent read them, these have changed on %s of %s: %s. Update to the latest base, or open a pull request.",
		t.Base, t.Repository, strings.Join(paths, ", "))
	refusal.Files = paths
	return refusal
}

// Permits returns the refusal that the job's state or policy has for Apply, whatever the hosts say.
func (s *Service) Permits(ctx context.Context, actor org.Actor, j *change.Job) error {
	if j.State != change.Proposed {
		return nothingPending(j, "apply")
	}
	rules, err := s.DB.Policy(ctx, j.ProjectID, actor.ID)
	if refusal := forbids(rules, j, actor); err == nil && refusal != nil {
		return refusal
	}
	return err
}

// Outlook returns, by repository, what would stop the actor from applying a
// pending proposal, as far as is known without asking a host.
func (s *Service) Outlook(ctx context.Context, actor org.Actor, j *change.Job) (map[string]*fault.Error, error) {
	if !j.HasPending() {
		return nil, nil
	}
	rules, err := s.DB.Policy(ctx, j.ProjectID, actor.ID)
	if err != nil {
		return nil, err
	}
	obstacles := map[string]*fault.Error{}
	for _, t := range j.Targets {
		if !t.Proposal.Pending() {
			continue
		}
		_, err := s.Remotes.Stored(ctx, t)
		removed, refused := fault.As(err)
		if err != nil && !refused {
			return nil, err
		}
		obstacles[t.Repository] = cmp.Or(removed, s.obstacle(ctx, rules, j, t, actor))
	}
	return obstacles, nil
}

func (s *Service) obstacle(ctx context.Context, rules policy.Effective, j *change.Job, t change.Target, actor org.Actor) *fault.Error {
	refusal, unreviewed := cmp.Or(halfPushed(j), forbids(rules, j, actor)), Unreviewed(rules, j)
	switch p := t.Proposal; {
	case refusal != nil:
		return refusal
	case p.Protected:
		return fault.New(fault.ProtectedBranch, "The branch %s of %s takes changes only by pull request.", t.Base, t.Repository)
	case p.Shared || p.Moved:
		return shared(t, s.TakesPullRequests(ctx, t))
	case len(p.Conflicts) > 0:
		return conflict(t, p.Conflicts)
	case unreviewed != nil && unreviewed.Reason != ReasonUnreviewed:
		return unreviewed
	default:
		return notGreen(rules, t, p.CI)
	}
}
