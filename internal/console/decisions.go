package console

import (
	"fmt"
	"slices"

	"flightroom/internal/apply"
	"flightroom/internal/change"
	"flightroom/internal/fault"
)

// proposal is one repository's branch, and what can be done with it alone.
type proposal struct {
	change.Target
	Obstacle *fault.Error
	Alone    *decision
}

// decision is a row of buttons for one or several repositories.
type decision struct {
	// ID tells its dialogs from the others'. Repository is empty for all of them.
	ID, Repository string
	Job            *change.Job
	Fingerprint    string
	Targets        []change.Target
	// Unreviewed is the objection that the person must confirm, if there is one.
	Unreviewed *fault.Error

	Apply, Blocked, PullRequest, Discard bool
}

// Mendable reports whether Fix CI or an update, and not a decision, is the next step.
func (d decision) Mendable() bool {
	return len(d.Job.FailedChecks()) > 0 || slices.ContainsFunc(d.Targets, func(t change.Target) bool { return len(t.Proposal.Conflicts) > 0 })
}

// blocks reports whether an obstacle rules Apply out. A host with no API is not
// polled, so only another press finds that its protection is lifted or the branch merged.
func (p *jobPage) blocks(obstacle *fault.Error, t change.Target) bool {
	mayPass := obstacle != nil && (obstacle.Code == fault.ProtectedBranch || obstacle.Code == fault.BranchChanged)
	return obstacle != nil && (!mayPass || p.console.Apply.TakesPullRequests(p.ctx, t))
}

// weigh works out which decisions are open to the actor.
func (p *jobPage) weigh() error {
	job := p.Job
	obstacles, err := p.console.Apply.Outlook(p.ctx, p.Actor, job)
	if err != nil {
		return err
	}
	unreviewed := apply.Unreviewed(p.Policy, job)
	refused := unreviewed != nil && unreviewed.Reason != apply.ReasonUnreviewed
	removed := func(t change.Target) bool {
		return obstacles[t.Repository] != nil && obstacles[t.Repository].Code == fault.RepositoryUnreachable
	}
	decide := func(id, repository string, targets ...change.Target) decision {
		d := decision{ID: id, Repository: repository, Job: job, Fingerprint: job.Fingerprint(), Targets: targets, Unreviewed: unreviewed}
		proposed := job.State == change.Proposed
		d.Apply = proposed && p.Decides() && !p.Policy.PullRequestOnly
		d.Blocked = slices.ContainsFunc(targets, func(t change.Target) bool { return p.blocks(obstacles[t.Repository], t) })
		d.PullRequest = proposed && p.Proposes() && !refused && !slices.ContainsFunc(targets, removed) &&
			slices.ContainsFunc(targets, func(t change.Target) bool { return t.Proposal.PullRequest == nil }) &&
			!slices.ContainsFunc(targets, func(t change.Target) bool { return !p.console.Apply.TakesPullRequests(p.ctx, t) })
		d.Discard = p.Decides() && (proposed || job.State == change.Failed || job.State == change.Stopped)
		return d
	}
	pending := slices.DeleteFunc(slices.Clone(job.Targets), func(t change.Target) bool { return !t.Proposal.Pending() })
	p.All = decide("all", "", pending...)
	p.Updates = p.Continues() && len(pending) > 0 && !slices.ContainsFunc(job.Targets, change.Target.Unfinished) &&
		!slices.ContainsFunc(pending, func(t change.Target) bool { return t.Proposal.Shared || t.Proposal.Moved || removed(t) })
	// A revert or a draft that met a conflict has no proposal yet.
	p.Updates = p.Updates || p.Continues() && len(pending) == 0 && job.HasDraft() && p.Conflicted()
	for i, t := range job.Targets {
		if t.Proposal == nil && t.HasDraft() && len(pending) > 0 && job.State.Settled() {
			p.Unpushed = append(p.Unpushed, decision{ID: fmt.Sprint(i), Repository: t.Repository, Job: job, Fingerprint: job.Fingerprint(), Discard: p.Decides()})
		}
		if t.Proposal == nil {
			continue
		}
		row := proposal{Target: t, Obstacle: obstacles[t.Repository]}
		if len(pending) > 1 && t.Proposal.Pending() && job.State == change.Proposed {
			row.Alone = new(decide(fmt.Sprint(i), t.Repository, t))
		}
		p.Proposals = append(p.Proposals, row)
	}
	return nil
}
