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
