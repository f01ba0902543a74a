package admin

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"flightroom/internal/access"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// ProjectFields are what can be set on a project. A nil one is left as it is.
type ProjectFields struct {
	Name      *string `json:"name,omitempty" doc:"Also its address"`
	Notes     *string `json:"notes,omitempty" doc:"Given to the agent in every job"`
	AutoFixCI *bool   `json:"auto_fix_ci,omitempty" doc:"Start Fix CI whenever a proposal's checks fail"`
}

func (f ProjectFields) onto(p org.Project) (_ org.Project, err error) {
	set(&p.Name, f.Name)
	set(&p.Notes, f.Notes)
	set(&p.AutoFixCI, f.AutoFixCI)
	p.Notes = safetext.Trim(strings.ReplaceAll(p.Notes, "\r\n", "\n"))
	if utf8.RuneCountInString(p.Notes) > limits.NotesCharacters {
		return p, fault.New(fault.Invalid, "The notes are longer than %d characters.", limits.NotesCharacters)
	}
	p.Notes = secrets.Mask(p.Notes)
	p.Name, err = org.CleanName("project's name", p.Name)
	return p, err
}

// Projects lists the projects that the actor can see.
func (s *Service) Projects(ctx context.Context, actor org.Actor) ([]org.Project, error) {
	return access.Projects(ctx, s.DB.Queries, actor)
}

// Project finds a project.
func (s *Service) Project(ctx context.Context, actor org.Actor, name string) (org.Project, error) {
	return access.Project(ctx, s.DB.Queries, actor, name, org.See)
}

// CreateProject adds a project, which may use every AI.
func (s *Service) CreateProject(ctx context.Context, actor org.Actor, f ProjectFields) (org.Project, error) {
	if err := actor.May(org.Administer, ""); err != nil {
		return org.Project{}, err
	}
	return s.saveProject(ctx, actor, "project.create", org.Project{ID: org.NewID(), AllAIs: true, CreatedAt: store.Now()}, f)
}

// UpdateProject changes a project. Renaming it takes an administrator of the organization.
func (s *Service) UpdateProject(ctx context.Context, actor org.Actor, name string, f ProjectFields, seen org.Seen) (org.Project, error) {
	return store.Revise(func() (org.Project, error) {
		was, err := access.Project(ctx, s.DB.Queries, actor, name, org.Manage)
		if err != nil {
			return org.Project{}, err
		}
		if err := seen.Check(was.Version); err != nil {
			return org.Project{}, err
		}
		return s.saveProject(ctx, actor, "project.update", was, f)
	})
}

func (s *Service) saveProject(ctx context.Context, actor org.Actor, action string, was org.Project, f ProjectFields) (org.Project, error) {
	p, err := f.onto(was)
	if err == nil && p.Name != was.Name {
		err = actor.May(org.Administer, "")
	}
	if err != nil {
		return org.Project{}, err
	}
	detail := renamed(was.Name, p.Name) + fmt.Sprintf("auto_fix_ci: %t, notes: %q", p.AutoFixCI, p.Notes)
	err = s.DB.Audited(ctx, actor.Did(action, p.Name, p.Name, detail), func(ctx context.Context, tx *store.Tx) error {
		return tx.SaveProject(ctx, &p)
	})
	return p, err
}
