package admin

import (
	"context"

	"flightroom/internal/access"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/store"
)

// Members lists a project's members.
func (s *Service) Members(ctx context.Context, actor org.Actor, projectName string) ([]org.Membership, error) {
	project, err := s.Project(ctx, actor, projectName)
	if err != nil {
		return nil, err
	}
	return s.DB.Members(ctx, project.ID)
}

// Member finds one of a project's members.
func (s *Service) Member(ctx context.Context, actor org.Actor, projectName, email string) (org.Membership, error) {
	members, err := s.Members(ctx, actor, projectName)
	if err != nil {
		return org.Membership{}, err
	}
	for _, member := range members {
		if member.Email == safetext.Word(email) {
			return member, nil
		}
	}
	return org.Membership{}, fault.New(fault.NotFound, "The project has no member with that address.")
}

// SetMember gives a user a role in a project. A higher role from a group still counts.
func (s *Service) SetMember(ctx context.Context, actor org.Actor, projectName, email string, role org.ProjectRole, seen org.Seen) (org.Membership, error) {
	project, user, err := s.projectAndUser(ctx, actor, projectName, email)
	if err != nil {
		return org.Membership{}, err
	}
	role, err = safetext.OneOf("role", role, org.ProjectAdmin, org.Editor, org.Viewer)
	if err != nil {
		return org.Membership{}, err
	}
	return s.editMember(ctx, actor.Did("member.set", project.Name, user.Email, string(role)), project, user, seen, func(m *org.Membership) {
		m.GivenRole = role
	})
}

// RemoveMember takes a user out of a project. A group that gives them a role there does so again at their next sign-in.
func (s *Service) RemoveMember(ctx context.Context, actor org.Actor, projectName, email string, seen org.Seen) error {
	project, user, err := s.projectAndUser(ctx, actor, projectName, email)
	if err != nil {
		return err
	}
	_, err = s.editMember(ctx, actor.Did("member.remove", project.Name, user.Email, ""), project, user, seen, func(m *org.Membership) {
		m.GivenRole = ""
		m.GroupRole = ""
	})
	return err
}

func (s *Service) editMember(ctx context.Context, entry org.AuditEntry, project org.Project, user org.User, seen org.Seen, edit func(*org.Membership)) (org.Membership, error) {
	var member org.Membership
	err := s.DB.Audited(ctx, entry, func(ctx context.Context, tx *store.Tx) (err error) {
		if err := tx.LockUsers(ctx); err != nil {
			return err
		}
		if member, err = tx.Membership(ctx, project.ID, user); err != nil {
			return err
		}
		if err := seen.Check(member.Version); err != nil {
			return err
		}
		edit(&member)
		return changeMembership(ctx, tx, &member)
	})
	return member, err
}

func (s *Service) projectAndUser(ctx context.Context, actor org.Actor, projectName, email string) (project org.Project, user org.User, err error) {
	if project, err = access.Project(ctx, s.DB.Queries, actor, projectName, org.Manage); err != nil {
		return project, user, err
	}
	if email, err = org.CleanEmail(email); err != nil {
		return project, user, err
	}
	user, err = s.DB.UserByEmail(ctx, email)
	return project, user, err
}
