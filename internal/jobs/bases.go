package jobs

import (
	"context"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/hostrepo"
	"flightroom/internal/limits"
)

// CheckBase refuses a request whose base branch one of its repositories lacks. It
// asks the hosts, and so is for a person who can still correct what they typed.
func (s *Service) CheckBase(ctx context.Context, actor org.Actor, projectName string, r Request) error {
	if safetext.Trim(r.BaseBranch) == "" {
		return nil
	}
	job, err := s.Plan(ctx, actor, projectName, r)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, limits.HostGlanceTime)
	defer cancel()
	for _, t := range job.Targets {
		if missing := s.missingBase(ctx, t); missing != "" {
			return fault.New(fault.Invalid, "%s", missing)
		}
	}
	return nil
}

// CheckBaseOfAny refuses a base branch that none of the repositories has. One that only some lack fails in those alone.
func (s *Service) CheckBaseOfAny(ctx context.Context, repositories []org.Repository, typed string) error {
	base, err := org.CleanBranch(typed)
	if err != nil || base == "" {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, limits.HostGlanceTime)
	defer cancel()
	var missing string
	for _, r := range repositories {
		missing = s.missingBase(ctx, change.Target{RepositoryID: r.ID, Repository: r.Name, Base: base})
		if missing == "" {
			return nil
		}
	}
	return fault.New(fault.Invalid, "None of the chosen repositories has that base branch. %s", missing)
}

// missingBase says nothing if the host does not answer, as the job will then find out.
func (s *Service) missingBase(ctx context.Context, t change.Target) string {
	repository, err := s.remotes.Of(ctx, t)
	if err != nil {
		return ""
	}
	refs, err := repository.Refs(ctx)
	if err != nil || refs.Branches[t.Base] != "" {
		return ""
	}
	return hostrepo.NoBranch(t.Name(), t.Base, refs)
}
