package admin

import (
	"cmp"
	"context"
	"encoding/json"

	"flightroom/internal/access"
	"flightroom/internal/domain/conventions"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/providers"
	"flightroom/internal/store"
)

// Conventions returns what a project has set or, with a repository's name, what that one has.
func (s *Service) Conventions(ctx context.Context, actor org.Actor, projectName, repository string) (conventions.Conventions, error) {
	_, owner, err := s.conventionsOwner(ctx, actor, projectName, repository, org.See)
	if err != nil {
		return conventions.Conventions{}, err
	}
	return s.DB.OwnConventions(ctx, owner)
}

// SetConventions replaces what Conventions returns, and returns it in one spelling.
func (s *Service) SetConventions(ctx context.Context, actor org.Actor, projectName, repository string, c conventions.Conventions, seen org.Seen) (conventions.Conventions, error) {
	project, owner, err := s.conventionsOwner(ctx, actor, projectName, repository, org.Manage)
	if err != nil {
		return c, err
	}
	c, err = CleanConventions(c)
	if err != nil {
		return c, err
	}
	detail, err := json.Marshal(c)
	if err != nil {
		return c, err
	}
	entry := actor.Did("conventions.set", project.Name, cmp.Or(safetext.Trim(repository), project.Name), string(detail))
	return store.Revise(func() (conventions.Conventions, error) {
		stored, err := s.DB.OwnConventions(ctx, owner)
		if err != nil {
			return c, err
		}
		if err := seen.Check(stored.Version); err != nil {
			return c, err
		}
		c.Version = stored.Version
		err = s.DB.Audited(ctx, entry, func(ctx context.Context, tx *store.Tx) error { return tx.SaveConventions(ctx, owner, &c) })
		return c, err
	})
}

// CleanConventions also refuses a template whose own words a host would act on.
// They would be broken on their way to the host, and then no longer fit the team's hooks.
func CleanConventions(typed conventions.Conventions) (conventions.Conventions, error) {
	c, err := typed.Clean()
	if err != nil {
		return c, err
	}
	sample := conventions.Sample("ada@example.com", store.Now())
	for _, line := range []struct{ field, text string }{{"subject", c.CommitSubject(sample)}, {"title", c.PullRequestTitle(sample)}} {
		if providers.Neutralize(line.text) != line.text {
			return c, fault.New(fault.Invalid, "The %s template gives %q, which a host would take for a command: it skips CI, closes an issue, mentions somebody, "+
				"or starts with a slash or a trailer. Reword it, for instance as fix({ticket}): {title}.", line.field, line.text)
		}
	}
	return c, nil
}

func (s *Service) conventionsOwner(ctx context.Context, actor org.Actor, projectName, repository string, action org.Action) (org.Project, store.ConventionsOwner, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, action)
	if err != nil || repository == "" {
		return project, store.ConventionsOwner{ProjectID: project.ID}, err
	}
	found, err := s.DB.RepositoryByName(ctx, project.ID, safetext.Trim(repository))
	return project, store.ConventionsOwner{ProjectID: project.ID, RepositoryID: found.ID}, err
}
