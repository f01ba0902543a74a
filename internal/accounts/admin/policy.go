package admin

import (
	"cmp"
	"context"
	"encoding/json"

	"flightroom/internal/access"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/store"
)

// LevelPolicy is one level's policy, with its version.
type LevelPolicy = store.LevelPolicy

// Policy returns one level's policy: the organization's, the named project's,
// or the actor's own. Everybody may read the rules that bind them.
func (s *Service) Policy(ctx context.Context, actor org.Actor, level policy.Level, projectName string) (LevelPolicy, error) {
	if level != policy.Project {
		return s.DB.LevelPolicy(ctx, level, actor.ID)
	}
	project, err := s.Project(ctx, actor, projectName)
	if err != nil {
		return LevelPolicy{}, err
	}
	return s.DB.LevelPolicy(ctx, level, project.ID)
}

// SetPolicy replaces one level's whole policy, and returns it in one spelling.
func (s *Service) SetPolicy(ctx context.Context, actor org.Actor, level policy.Level, projectName string, p policy.Policy, seen org.Seen) (LevelPolicy, error) {
	project, err := s.maySetPolicy(ctx, actor, level, projectName)
	if err != nil {
		return LevelPolicy{}, err
	}
	if err := s.checkRules(ctx, level, project.ID, p.Rules); err != nil {
		return LevelPolicy{}, err
	}
	if p, err = p.Clean(); err != nil {
		return LevelPolicy{}, err
	}
	detail, err := json.Marshal(p)
	if err != nil {
		return LevelPolicy{}, err
	}
	owner := cmp.Or(project.ID, actor.ID)
	return store.Revise(func() (LevelPolicy, error) {
		stored, err := s.DB.LevelPolicy(ctx, level, owner)
		if err != nil {
			return LevelPolicy{}, err
		}
		if err := seen.Check(stored.Version); err != nil {
			return LevelPolicy{}, err
		}
		stored.Policy = p
		err = s.DB.Audited(ctx, actor.Did("policy.set", project.Name, string(level), string(detail)), func(ctx context.Context, tx *store.Tx) error {
			return tx.SavePolicy(ctx, level, owner, &stored)
		})
		return stored, err
	})
}

// checkRules refuses rules that name a repository wrongly, and so would guard nothing.
func (s *Service) checkRules(ctx context.Context, level policy.Level, projectID, rules string) error {
	repositories, err := s.DB.Repositories(ctx, projectID)
	if err != nil {
		return err
	}
	names := make([]string, len(repositories))
	for i, repository := range repositories {
		names[i] = repository.Name
	}
	return policy.CheckRules(rules, level, names)
}

// maySetPolicy returns the project if the level is a project's.
func (s *Service) maySetPolicy(ctx context.Context, actor org.Actor, level policy.Level, projectName string) (org.Project, error) {
	switch level {
	case policy.Project:
		return access.Project(ctx, s.DB.Queries, actor, projectName, org.Manage)
	case policy.Member:
		if err := actor.May(org.OwnAccount, ""); err != nil {
			return org.Project{}, err
		}
		// It bears only on what an Editor does, which an Auditor never may.
		return org.Project{}, actor.May(org.Decide, org.Editor)
	default:
		return org.Project{}, actor.May(org.Administer, "")
	}
}
