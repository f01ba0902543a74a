package jobs

import (
	"context"
	"slices"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/hostrepo"
)

// resolveIssue is the request of somebody who gives only an issue.
const resolveIssue = "Resolve the issue."

// Plan makes all of Ask's checks but those of pause and rate, and returns the job that Ask would queue. It may use the network.
func (s *Service) Plan(ctx context.Context, actor org.Actor, projectName string, r Request) (*change.Job, error) {
	var (
		holder *hostrepo.Remote
		number int
	)
	if safetext.Trim(r.Issue) != "" {
		candidates, err := s.candidates(ctx, actor, projectName, r.Repositories)
		if err != nil {
			return nil, err
		}
		holder, number, err = s.FindIssue(ctx, candidates, r.Issue)
		if err != nil {
			return nil, err
		}
		// A work item belongs to a whole project of the host's, and so does not choose among its repositories.
		if len(r.Repositories) == 0 && !holder.SharesIssues() {
			r.Repositories = []string{holder.Name}
		}
	}
	job, err := plan(ctx, s.db.Queries, actor, projectName, r)
	if err != nil || r.Campaign != "" {
		return job, err // Each of a campaign's jobs asks its own host when it runs, and fails alone.
	}
	situation, err := access.Situate(ctx, s.db.Queries, actor, job)
	if err != nil {
		return nil, err
	}
	if err := s.needWrite(ctx, situation, job, isOpenToChange); err != nil {
		return nil, err
	}
	if number != 0 {
		job.Turn().Issue, err = holder.Issue(ctx, number)
	}
	return job, err
}

// candidates returns the named repositories of a project, or all of them.
func (s *Service) candidates(ctx context.Context, actor org.Actor, projectName string, names []string) ([]org.Repository, error) {
	project, err := access.Project(ctx, s.db.Queries, actor, projectName, org.Propose)
	if err != nil {
		return nil, err
	}
	every, err := s.db.Repositories(ctx, project.ID)
	return slices.DeleteFunc(every, func(r org.Repository) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(safetext.Trim(name), r.Name) })
	}), err
}

func isOpenToChange(t *change.Target) bool { return !t.Decided() }

func hasLanded(t *change.Target) bool { return t.Proposal.Landed() }

// needWrite asks the hosts whether the actor may write to those of a job's repositories that matter.
func (s *Service) needWrite(ctx context.Context, situation access.Situation, j *change.Job, matters func(*change.Target) bool) error {
	targets, _ := j.Chosen("") // no name is never refused
	targets = slices.DeleteFunc(targets, func(t *change.Target) bool { return !matters(t) })
	return s.remotes.NeedWrite(ctx, access.Person(situation.Actor), situation.Policy, targets)
}

// mayPush refuses a turn before any model is called, if its push would be refused for who asks.
func (s *Service) mayPush(ctx context.Context, situation access.Situation, j *change.Job, action change.Action, turn change.Turn) error {
	targets, err := j.Chosen(turn.Repository)
	if err != nil || situation.Refusal(j, action, targets) != nil {
		return err // A turn that is refused anyway need not wait for a host.
	}
	if err := s.needWrite(ctx, situation, j, isOpenToChange); err != nil {
		return err
	}
	for _, t := range targets {
		if !t.Pending() || situation.Reach[t.RepositoryID] != access.WithAPI {
			continue
		}
		repository, err := s.remotes.Of(ctx, *t)
		if err != nil {
			return err
		}
		if _, err := repository.Pusher(ctx, j, *t, turn.By, situation.Policy); err != nil {
			return err
		}
	}
	return nil
}

// FindIssue returns the first of the repositories that holds the issue whose page was pasted, and the issue's number. It uses no network.
func (s *Service) FindIssue(ctx context.Context, repositories []org.Repository, pasted string) (*hostrepo.Remote, int, error) {
	for _, repository := range repositories {
		holder, err := s.remotes.Open(ctx, repository)
		if err != nil {
			return nil, 0, err
		}
		if number := holder.IssueNumber(pasted); number != 0 {
			return holder, number, nil
		}
	}
	return nil, 0, fault.New(fault.Invalid, "That is not the address of an issue or work item of one of the chosen repositories. Copy it from the issue's own page.")
}
