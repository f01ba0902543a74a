package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/store"
)

// ProjectAIs returns what SetProjectAIs last set.
func (s *Service) ProjectAIs(ctx context.Context, actor org.Actor, projectName string) (org.ProjectAIs, error) {
	project, err := s.Project(ctx, actor, projectName)
	if err != nil {
		return org.ProjectAIs{}, err
	}
	return s.DB.AIChoice(ctx, project.ID)
}

// SetProjectAIs says which AIs a project may use, and returns that in one spelling.
func (s *Service) SetProjectAIs(ctx context.Context, actor org.Actor, projectName string, choice org.ProjectAIs, seen org.Seen) (org.ProjectAIs, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.Administer)
	if err != nil {
		return org.ProjectAIs{}, err
	}
	return store.Revise(func() (org.ProjectAIs, error) {
		stored, err := s.DB.AIChoice(ctx, project.ID)
		if err != nil {
			return org.ProjectAIs{}, err
		}
		if err := seen.Check(stored.Version); err != nil {
			return org.ProjectAIs{}, err
		}
		stored.MCPClients = choice.MCPClients
		if stored.AIs, err = s.storedAINames(ctx, choice.AIs); err != nil {
			return org.ProjectAIs{}, err
		}
		err = s.DB.Audited(ctx, actor.Did("project.ais", project.Name, project.Name, describeAIs(stored)), func(ctx context.Context, tx *store.Tx) error {
			return tx.SaveAIChoice(ctx, project.ID, &stored)
		})
		return stored, err
	})
}

// CheckProjectAIs returns the refusal that SetProjectAIs would give now, and saves nothing.
func (s *Service) CheckProjectAIs(ctx context.Context, actor org.Actor, projectName string, choice org.ProjectAIs, seen org.Seen) error {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.Administer)
	if err != nil {
		return err
	}
	stored, err := s.DB.AIChoice(ctx, project.ID)
	if err != nil {
		return err
	}
	if err := seen.Check(stored.Version); err != nil {
		return err
	}
	_, err = s.storedAINames(ctx, choice.AIs)
	return err
}

// storedAINames spells typed names as they are stored, once each. Nil stays nil.
func (s *Service) storedAINames(ctx context.Context, typed []string) ([]string, error) {
	if typed == nil {
		return nil, nil
	}
	names := []string{}
	for _, name := range typed {
		ai, err := s.DB.AIByName(ctx, safetext.Trim(name))
		if fault.Is(err, fault.NotFound) {
			return nil, fault.New(fault.Invalid, "%v", err)
		}
		if err != nil {
			return nil, err
		}
		if !slices.Contains(names, ai.Name) {
			names = append(names, ai.Name)
		}
	}
	return names, nil
}

func describeAIs(choice org.ProjectAIs) string {
	if choice.AIs == nil {
		return "all"
	}
	return fmt.Sprintf("%s; mcp_clients: %t", cmp.Or(strings.Join(choice.AIs, ", "), "none"), choice.MCPClients)
}
