package console

import (
	"slices"
	"strconv"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
)

// target is one of a job's repositories, with its address. That is empty if it has left the project.
type target struct {
	change.Target
	URL string
}

func (p onJob) target(t change.Target) target {
	i := slices.IndexFunc(p.Repositories, func(r org.Repository) bool { return r.ID == t.RepositoryID })
	if i < 0 {
		return target{Target: t}
	}
	return target{t, p.Repositories[i].URL}
}

// Targets are all of the job's repositories.
func (p onJob) Targets() []target {
	all := make([]target, len(p.Job.Targets))
	for i, t := range p.Job.Targets {
		all[i] = p.target(t)
	}
	return all
}

// proposal is one repository's branch, and what can be done with it alone.
type proposal struct {
	target
	Obstacles []*fault.Error
	Alone     *decision
}

// decision is a row of buttons for one or several repositories.
type decision struct {
	// ID tells its dialogs from the others'. Only is nil for all repositories at once.
	ID          string
	Only        *target
	Job         *change.Job
	Fingerprint string
	Targets     []target
	// Concerns must be accepted for Apply, and Reservations for a pull request.
	Concerns, Reservations []change.Concern
	// Next is the action to stress.
	Next change.Action

	// Apply is offered, but Blocked, when something that the page explains stands in its way.
	Apply, Blocked, PullRequest, Discard bool
}

// InReview reports whether any of the repositories has an open pull request.
func (d decision) InReview() bool {
	return slices.ContainsFunc(d.Targets, func(t target) bool { return t.Pending() && t.Proposal.State == change.InReview })
}

// standing is all that the page says about what can be done with the job, and by whom.
type standing struct {
	Proposals []proposal
	// Unpushed are the repositories that lack their part of a change which others have.
	Unpushed []decision
	// All decides on every pending proposal at once.
	All      decision
	NextStep access.Step

	situation access.Situation
	outlook   change.Outlook
}

// Can reports whether nothing is known to stand in the way of an action on the job.
func (s standing) Can(action change.Action) bool { return s.outlook.Allows(action) }

// Refusal is why the actor cannot take an action, or nil.
func (s standing) Refusal(action change.Action) *fault.Error { return s.outlook.Refusals[action] }

// Reverts reports whether to offer a revert: one is allowed, and would be new.
func (p jobPage) Reverts() bool {
	return p.Can(change.DoRevert) && slices.ContainsFunc(p.Job.Targets, change.Target.Revertible)
}

// weigh lays out the decisions that are open to the actor.
func (p *jobPage) weigh() (err error) {
	job := p.Job
	if p.situation, err = p.console.Jobs.Situation(p.ctx, p.Actor, job); err != nil {
		return err
	}
	p.outlook = access.Allowed(job, p.situation)
	p.NextStep = p.situation.NextStep(job, p.outlook)
	undecided := slices.DeleteFunc(p.Targets(), func(t target) bool { return !t.Pending() && (!job.WaitsToPush() || !t.HasDraft()) })
	p.All = p.decision("all", nil, undecided)
	p.All.Next = p.NextStep.Action
	for i, t := range p.Targets() {
		if t.Proposal == nil && t.HasDraft() && job.HasPending() && job.State.Settled() {
			p.Unpushed = append(p.Unpushed, p.decision(strconv.Itoa(i), &t, nil))
		}
		if t.Proposal == nil {
			continue
		}
		row := proposal{target: t}
		if t.Pending() && job.State == change.Proposed {
			row.Obstacles = p.obstacles(t)
			if len(undecided) > 1 {
				row.Alone = new(p.decision(strconv.Itoa(i), &t, []target{t}))
			}
		}
		p.Proposals = append(p.Proposals, row)
	}
	return nil
}

// obstacles lists all that keeps Apply from a proposal: what the host has said, and then what policy does.
func (p *jobPage) obstacles(t target) []*fault.Error {
	all := p.situation.Obstacles(t.Target)
	refusal := p.outlook.Alone[t.Repository][change.DoApply]
	if refusal == nil || refusal.Code == fault.Forbidden {
		return all
	}
	if slices.ContainsFunc(all, func(o *fault.Error) bool { return o.Code == refusal.Code && o.Reason == refusal.Reason }) {
		return all
	}
	return append(all, refusal)
}

func (p *jobPage) decision(id string, only *target, targets []target) decision {
	job := p.Job
	refusals := p.outlook.Refusals
	repository := ""
	if only != nil {
		repository = only.Repository
		refusals = p.outlook.Alone[repository]
	}
	chosen, _ := job.Chosen(repository) // the name is the job's own
	d := decision{
		ID: id, Only: only, Job: job, Fingerprint: job.Fingerprint(), Targets: targets,
		PullRequest: refusals.Allows(change.DoPullRequest), Discard: refusals.Allows(change.DoDiscard) && job.State != change.Waiting,
	}
	if p.situation.Unreviewed(job) {
		d.Reservations = []change.Concern{change.ConcernUnreviewed}
	}
	d.Concerns = slices.Concat(job.Concerns(chosen), d.Reservations)
	obstacle := refusals[change.DoApply]
	d.Apply = obstacle == nil || job.State == change.Proposed && len(targets) > 0 && p.Decides() && !p.Policy.PullRequestOnly
	// Only another press finds that a host with no API has lifted its protection.
	worthPressing := obstacle != nil && obstacle.Code == fault.ProtectedBranch && !slices.ContainsFunc(chosen, p.situation.TakesPullRequest)
	d.Blocked = obstacle != nil && !worthPressing
	return d
}
