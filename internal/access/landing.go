package access

import (
	"cmp"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/gate"
	"flightroom/internal/pathguard"
)

func nothingTo(j *change.Job, verb string) *fault.Error {
	switch {
	case j.State == change.Proposed || j.State == change.Closed:
		return fault.New(fault.WrongState, "There is no open proposal to %s.", verb)
	case j.HasPending():
		return fault.New(fault.WrongState, "The job is not ready to %s. It stands at: %s", verb, j.Status())
	}
	return fault.New(fault.WrongState, "There is no proposal to %s. The job stands at: %s", verb, j.Status())
}

func notProposed(j *change.Job, targets []*change.Target, verb string) *fault.Error {
	if j.State == change.Proposed && slices.ContainsFunc(targets, (*change.Target).Pending) {
		return nil
	}
	return nothingTo(j, verb)
}

// notOffered refuses a decision unless there is a change to decide on: a
// proposal, or work that waits to be pushed and that the actor may say yes to.
func (s Situation) notOffered(j *change.Job, targets []*change.Target, verb string) *fault.Error {
	if j.WaitsToPush() && slices.ContainsFunc(targets, undecided) {
		return cmp.Or(s.Refusal(j, change.DoAnswer, targets), s.paused())
	}
	for _, t := range targets {
		if j.State == change.Proposed && t.Pending() && len(t.Proposal.Files) == 0 {
			return fault.New(fault.WrongState, "No file is left in the change to %s. Discard it.", t.Name()).Because("empty")
		}
	}
	return notProposed(j, targets, verb)
}

func (s Situation) noApply(j *change.Job, targets []*change.Target) *fault.Error {
	if refusal := cmp.Or(halfPushed(j), s.notOffered(j, targets, "apply"), s.removed(targets)); refusal != nil {
		return refusal
	}
	switch {
	case s.Policy.PullRequestOnly:
		return fault.New(fault.BlockedByPolicy, "Policy turns Apply off, so %s.", s.handOver(*targets[0])).Because("pull_request_only")
	case !s.SecondPerson(j):
		return needsSecondPerson("apply")
	}
	for _, t := range j.Targets {
		if refusal := s.guardedFiles(j, t); refusal != nil && undecided(&t) {
			return refusal
		}
	}
	return s.unreviewedRefused(j)
}

// guardedFiles judges the files again, as a rule may have come since the push.
// It names no path, since an assistant may be the one who is told.
func (s Situation) guardedFiles(j *change.Job, t change.Target) *fault.Error {
	for _, f := range j.Shown(t) {
		if NeedsPullRequest(f) {
			return fault.New(fault.BlockedByPolicy, "The change to %s holds people's edits that the agent could not have made without a question, so %s.",
				t.Name(), s.handOver(t)).Because("adopted")
		}
		for _, name := range f.Names() {
			if verdict := gate.Judge(s.Policy.In(t.Repository), policy.Edit, name); verdict.Action == policy.Deny && f.Share != change.Guarded {
				return fault.New(fault.BlockedByPolicy, "A file that this changes in %s is now denied by line %d of the %s's rules. Discard the change, or have the rule changed.",
					t.Name(), verdict.Ruling.Line, verdict.Ruling.Level).Because("rules")
			}
		}
	}
	return nil
}

// NeedsPullRequest reports whether a file holds adopted work that Apply may not land.
// A regenerated lockfile is what adopting is for, so that is the one exception.
func NeedsPullRequest(f change.File) bool {
	return f.Share == change.Guarded && !pathguard.IsLockfile(f.Path)
}

// handOver advises the way to land a change that Apply cannot.
func (s Situation) handOver(t change.Target) string {
	if s.Reach[t.RepositoryID] == WithAPI {
		return "land it by pull request"
	}
	return "merge it by hand, which Flightroom then records"
}

// halfPushed refuses a change of which some repositories lack their part.
func halfPushed(j *change.Job) *fault.Error {
	for _, t := range j.Targets {
		if !j.Behind(t) || !j.State.Settled() {
			continue
		}
		advice := "Retry the push"
		if noRetry(j) != nil {
			advice = "Follow up to have the rest finished"
		}
		return fault.New(fault.WrongState, "Part of the change was not pushed to %s. %s, or discard the change to it.", t.Name(), advice).Because("half_pushed")
	}
	return nil
}

func (s Situation) noPullRequest(j *change.Job, targets []*change.Target) *fault.Error {
	if refusal := cmp.Or(s.notOffered(j, targets, "open a pull request for"), landing(j), s.removed(targets)); refusal != nil {
		return refusal
	}
	if !slices.ContainsFunc(targets, s.TakesPullRequest) {
		return fault.New(fault.PullRequestsUnsupported, "The host is plain git, which has no pull requests. Apply the change, or merge its branch by hand.")
	}
	return s.unreviewedRefused(j)
}

// TakesPullRequest reports whether a target has an undecided change on a host with pull requests.
func (s Situation) TakesPullRequest(t *change.Target) bool {
	return undecided(t) && s.Reach[t.RepositoryID] == WithAPI
}

// Unreviewed reports whether policy minds that the AI reviewer has not agreed to the job as it stands.
func (s Situation) Unreviewed(j *change.Job) bool {
	wanted := j.Findings().Review != nil || s.Policy.MinReviewRounds > 0 && j.Reverts == ""
	return wanted && !j.Reviewed() && s.Policy.UnreviewedApply != policy.UnreviewedOff
}

func (s Situation) unreviewedRefused(j *change.Job) *fault.Error {
	if !s.Unreviewed(j) || s.Policy.UnreviewedApply != policy.UnreviewedRefuse {
		return nil
	}
	return fault.New(fault.BlockedByPolicy, "The AI reviewer has not agreed to the change as it stands now. Follow up with a review round to have it looked at again.").Because("unreviewed_refused")
}

// foreseen returns what would come of an action going by the hosts' last word. An operation asks them afresh.
func (s Situation) foreseen(j *change.Job, action change.Action, targets []*change.Target) *fault.Error {
	if s.Unlinked != nil && !slices.Contains([]change.Action{change.DoStop, change.DoAnswer, change.DoRevert}, action) {
		return s.Unlinked
	}
	switch action {
	case change.DoApply:
		for _, t := range targets {
			if obstacle := s.Obstacle(*t); obstacle != nil && !j.WaitsToPush() {
				return obstacle
			}
		}
	case change.DoAnswer:
		return s.paused() // a no to a push starts no run, so the operation still takes that
	case change.DoAdopt:
		if !slices.ContainsFunc(targets, func(t *change.Target) bool { return t.Pending() && t.Proposal.HidesWork() }) {
			return fault.New(fault.WrongState, "Nobody else has been seen to commit to the branch.")
		}
	case change.DoPullRequest:
		if !slices.ContainsFunc(targets, func(t *change.Target) bool {
			return s.TakesPullRequest(t) && (t.Proposal == nil || t.Proposal.PullRequest == nil)
		}) {
			return fault.New(fault.WrongState, "The pull request is open already.")
		}
	}
	return nil
}

// Obstacle returns the first of the Obstacles, or nil.
func (s Situation) Obstacle(t change.Target) *fault.Error { return cmp.Or(s.Obstacles(t)...) }

// Obstacles returns all that the host's last word puts between a proposal and its base.
// They advise only what the actor could do.
func (s Situation) Obstacles(t change.Target) (all []*fault.Error) {
	p := t.Proposal
	if !p.Pending() {
		return nil
	}
	advice := func(text string) string {
		if !s.Actor.Can(org.Propose, s.Role) {
			return ""
		}
		return " " + text
	}
	if p.HidesWork() {
		all = append(all, fault.New(fault.BranchChanged, "Somebody else has committed to %s, so it is not what was reviewed here.%s",
			p.Branch, advice("Adopt their commits, or "+s.handOver(t)+".")).Because("shared"))
	}
	if p.Protected {
		all = append(all, fault.New(fault.ProtectedBranch, "The branch %s of %s takes changes only by pull request.", t.Base, t.Name()))
	}
	if len(p.Conflicts) > 0 {
		refusal := fault.New(fault.Conflict, "Since the agent read them, these have changed on %s of %s: %s.%s",
			t.Base, t.Name(), strings.Join(p.Conflicts, ", "), advice("Update to the latest base."))
		refusal.Files = p.Conflicts
		all = append(all, refusal)
	}
	if s.Policy.ApplyNeedsGreen && p.CI.State != change.CIPassed {
		state := cmp.Or(notGreen[p.CI.State], "has reported nothing")
		all = append(all, fault.New(fault.BlockedByPolicy, "Policy wants CI to pass before Apply, and for %s it %s.", t.Name(), state).Because("apply_needs_green"))
	}
	for _, name := range s.Policy.RequiredChecks {
		if !p.CI.HasPassed(name) {
			all = append(all, fault.New(fault.BlockedByPolicy, "Policy wants the check %q to pass before Apply, and for %s it has not.", name, t.Name()).Because("required_checks"))
		}
	}
	return all
}

var notGreen = map[change.CIState]string{change.CIPending: "is still running", change.CIFailed: "has failed", change.CIUnknown: "cannot be read"}
