package console

import (
	"fmt"
	"slices"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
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
	// Concerns must be accepted for Apply, and Reservations for a pull request.
	Concerns, Reservations []change.Concern

	// Apply is offered, but Blocked, when something that the page explains stands in its way.
	Apply, Blocked, PullRequest, Discard bool
}

// Mendable reports whether Fix CI, an update or an adoption, and not a decision, is the next step.
func (d decision) Mendable() bool {
	return len(d.Job.FailedChecks()) > 0 || slices.ContainsFunc(d.Targets, func(t change.Target) bool {
		return t.Pending() && (len(t.Proposal.Conflicts) > 0 || t.Proposal.HidesWork())
	})
}

// Can reports whether nothing is known to stand in the way of an action on the job.
func (p jobPage) Can(action change.Action) bool { return p.outlook.Allows(action) }

// weigh lays out the decisions that are open to the actor.
func (p *jobPage) weigh() error {
	job := p.Job
	situation, err := p.console.Jobs.Situation(p.ctx, p.Actor, job)
	if err != nil {
		return err
	}
	p.outlook = access.Allowed(job, situation)
	undecided := slices.DeleteFunc(slices.Clone(job.Targets), func(t change.Target) bool { return !t.Pending() && !(job.WaitsToPush() && t.HasDraft()) })
	p.All = p.decision(situation, "all", "", undecided)
	for i, t := range job.Targets {
		if t.Proposal == nil && t.HasDraft() && job.HasPending() && job.State.Settled() {
			p.Unpushed = append(p.Unpushed, p.decision(situation, fmt.Sprint(i), t.Repository, nil))
		}
		if t.Proposal == nil {
			continue
		}
		row := proposal{Target: t}
		if refusal := p.outlook.Alone[t.Repository][change.DoApply]; t.Pending() && job.State == change.Proposed && refusal != nil && refusal.Code != fault.Forbidden {
			row.Obstacle = refusal
		}
		if len(undecided) > 1 && t.Pending() && job.State == change.Proposed {
			row.Alone = new(p.decision(situation, fmt.Sprint(i), t.Repository, []change.Target{t}))
		}
		p.Proposals = append(p.Proposals, row)
	}
	return nil
}

func (p *jobPage) decision(situation access.Situation, id, repository string, targets []change.Target) decision {
	job, refusals := p.Job, p.outlook.Refusals
	if repository != "" {
		refusals = p.outlook.Alone[repository]
	}
	chosen, _ := job.Chosen(repository) // the name is the job's own
	d := decision{
		ID: id, Repository: repository, Job: job, Fingerprint: job.Fingerprint(), Targets: targets,
		PullRequest: refusals.Allows(change.DoPullRequest), Discard: refusals.Allows(change.DoDiscard) && job.State != change.Waiting,
	}
	if situation.Unreviewed(job) {
		d.Reservations = []change.Concern{change.ConcernUnreviewed}
	}
	d.Concerns = slices.Concat(job.Concerns(chosen), d.Reservations)
	obstacle := refusals[change.DoApply]
	d.Apply = obstacle == nil || job.State == change.Proposed && len(targets) > 0 && p.Decides() && !p.Policy.PullRequestOnly
	// Only another press finds that a host with no API has lifted its protection.
	worthPressing := obstacle != nil && obstacle.Code == fault.ProtectedBranch && !slices.ContainsFunc(chosen, situation.TakesPullRequest)
	d.Blocked = obstacle != nil && !worthPressing
	return d
}
