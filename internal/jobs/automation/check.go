package automation

import (
	"context"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/jobs"
)

// atFloor returns an automation's request with its mode raised to the floor, which may have risen since it was saved.
func (s *Service) atFloor(ctx context.Context, actor org.Actor, a Automation) (jobs.Request, error) {
	r := request(a)
	rules, err := s.DB.Policy(ctx, a.ProjectID, actor.ID)
	if err == nil && r.Mode != "" {
		r.Mode = rules.Tighten(r.Mode, false)
	}
	return r, err
}

// plan returns the job that a run would start, and refuses what a change to the automation has made unworkable.
func (s *Service) plan(ctx context.Context, actor org.Actor, was, a Automation) (*change.Job, error) {
	r, err := s.atFloor(ctx, actor, a)
	if err != nil {
		return nil, err
	}
	if a.Mode != was.Mode {
		r.Mode = a.Mode // whoever chooses a mode is told if it is not allowed
	}
	job, err := s.Jobs.Plan(ctx, actor, a.Project, r)
	if err != nil {
		return nil, err
	}
	hasMoved := !slices.Equal(a.Repositories, was.Repositories)
	if hasMoved || a.BaseBranch != was.BaseBranch {
		if err := s.Jobs.CheckBase(ctx, actor, a.Project, r); err != nil {
			return nil, err
		}
	}
	if a.PullRequest && (hasMoved || !was.PullRequest) {
		return job, s.needPullRequests(ctx, job)
	}
	return job, nil
}

func (s *Service) needPullRequests(ctx context.Context, job *change.Job) error {
	for _, t := range job.Targets {
		provider, err := s.DB.ProviderOf(ctx, t.RepositoryID)
		if err != nil {
			return err
		}
		if provider == org.PlainGit {
			return fault.New(fault.PullRequestsUnsupported, "%s is on a plain git host, which has no pull requests. Turn pull requests off for this automation, or leave that repository out.", t.Repository)
		}
	}
	return nil
}
