package admin

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"flightroom/internal/access"
	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/plain"
	"flightroom/internal/secrets"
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
	p.Notes = plain.Trim(strings.ReplaceAll(p.Notes, "\r\n", "\n"))
	if utf8.RuneCountInString(p.Notes) > limits.NotesCharacters {
		return p, fault.New(fault.Invalid, "The notes are longer than %d characters.", limits.NotesCharacters)
	}
	p.Notes = secrets.Mask(p.Notes)
	p.Name, err = org.CleanName("project's name", p.Name)
	return p, err
}

// Projects lists the projects that the actor can see.
func (s *Service) Projects(ctx context.Context, actor org.Actor) ([]org.Project, error) {
	if actor.Can(org.See, "") {
		return s.DB.Projects(ctx)
	}
	return s.DB.ProjectsOf(ctx, actor.ID)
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
	project, err := f.onto(org.Project{ID: org.NewID(), AllAIs: true, CreatedAt: store.Now()})
	if err != nil {
		return org.Project{}, err
	}
	return project, s.saveProject(ctx, actor, "project.create", "", project)
}

// UpdateProject changes a project. Renaming it takes an administrator of the organization.
func (s *Service) UpdateProject(ctx context.Context, actor org.Actor, name string, f ProjectFields) (org.Project, error) {
	was, err := access.Project(ctx, s.DB.Queries, actor, name, org.Manage)
	if err != nil {
		return org.Project{}, err
	}
	project, err := f.onto(was)
	if err == nil && project.Name != was.Name {
		err = actor.May(org.Administer, "")
	}
	if err != nil {
		return org.Project{}, err
	}
	return project, s.saveProject(ctx, actor, "project.update", was.Name, project)
}

func (s *Service) saveProject(ctx context.Context, actor org.Actor, action, formerName string, p org.Project) error {
	detail := renamed(formerName, p.Name) + fmt.Sprintf("auto_fix_ci: %t, notes: %q", p.AutoFixCI, p.Notes)
	return s.DB.Audited(ctx, actor.Did(action, p.Name, p.Name, detail), func(ctx context.Context, tx *store.Tx) error { return tx.SaveProject(ctx, p) })
}

// DeleteProject removes a project with its jobs and clones. Branches on the hosts stay.
func (s *Service) DeleteProject(ctx context.Context, actor org.Actor, name string) error {
	project, err := access.Project(ctx, s.DB.Queries, actor, name, org.Administer)
	if err != nil {
		return err
	}
	return s.DB.Audited(ctx, actor.Did("project.delete", project.Name, project.Name, ""), func(ctx context.Context, tx *store.Tx) error {
		repositories, err := tx.Repositories(ctx, project.ID)
		if err != nil {
			return err
		}
		for _, r := range repositories {
			tx.AfterCommit(func() { s.Remotes.Forget(r.ID) })
		}
		return tx.DeleteProject(ctx, project.ID)
	})
}

// Members lists a project's members.
func (s *Service) Members(ctx context.Context, actor org.Actor, projectName string) ([]org.Membership, error) {
	project, err := s.Project(ctx, actor, projectName)
	if err != nil {
		return nil, err
	}
	return s.DB.Members(ctx, project.ID)
}

// SetMember gives a user a role in a project.
func (s *Service) SetMember(ctx context.Context, actor org.Actor, projectName, email string, role org.ProjectRole) (org.Membership, error) {
	project, user, err := s.member(ctx, actor, projectName, email)
	if err == nil {
		role, err = plain.OneOf("role", role, org.ProjectAdmin, org.Editor, org.Viewer)
	}
	if err != nil {
		return org.Membership{}, err
	}
	return org.Membership{Email: user.Email, Name: user.Name, Role: role}, s.DB.Audited(ctx, actor.Did("member.set", project.Name, user.Email, string(role)),
		func(ctx context.Context, tx *store.Tx) error { return tx.SetMember(ctx, project.ID, user.ID, role) })
}

// RemoveMember takes a user out of a project.
func (s *Service) RemoveMember(ctx context.Context, actor org.Actor, projectName, email string) error {
	project, user, err := s.member(ctx, actor, projectName, email)
	if err != nil {
		return err
	}
	return s.DB.Audited(ctx, actor.Did("member.remove", project.Name, user.Email, ""),
		func(ctx context.Context, tx *store.Tx) error { return tx.SetMember(ctx, project.ID, user.ID, "") })
}

func (s *Service) member(ctx context.Context, actor org.Actor, projectName, email string) (project org.Project, user org.User, err error) {
	if project, err = access.Project(ctx, s.DB.Queries, actor, projectName, org.Manage); err != nil {
		return project, user, err
	}
	if email, err = org.CleanEmail(email); err != nil {
		return project, user, err
	}
	user, err = s.DB.UserByEmail(ctx, email)
	return project, user, err
}
