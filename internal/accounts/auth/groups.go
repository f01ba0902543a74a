package auth

import (
	"context"
	"slices"
	"unicode/utf8"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// GroupMapping gives a role to the members of a group at the sign-on provider.
type GroupMapping = store.GroupMapping

// NewGroupMapping describes a mapping to make.
type NewGroupMapping struct {
	Group   string `json:"group" doc:"Exactly as the provider spells it"`
	Project string `json:"project,omitempty" doc:"Left out for a role in the organization"`
	Role    string `json:"role" doc:"owner, admin, auditor or member; in a project admin, editor or viewer"`
}

// GroupMappings lists the mappings.
func (s *SignIns) GroupMappings(ctx context.Context, actor org.Actor) ([]GroupMapping, error) {
	if err := actor.May(org.Inspect, ""); err != nil {
		return nil, err
	}
	return s.db.GroupMappings(ctx)
}

// MapGroup sets a group's role in the organization or in a project. It holds from each member's next sign-in.
func (s *SignIns) MapGroup(ctx context.Context, actor org.Actor, n NewGroupMapping) (GroupMapping, error) {
	if err := admin.MayManage(actor); err != nil {
		return GroupMapping{}, err
	}
	m, err := s.cleanMapping(ctx, n)
	if err != nil {
		return GroupMapping{}, err
	}
	err = s.db.Audited(ctx, actor.Did("group.map", m.Project, m.Group, m.Role), func(ctx context.Context, tx *store.Tx) error {
		if err := tx.LockUsers(ctx); err != nil {
			return err
		}
		all, err := tx.GroupMappings(ctx)
		if err != nil {
			return err
		}
		var was GroupMapping
		if i := slices.IndexFunc(all, func(o GroupMapping) bool { return o.Group == m.Group && o.ProjectID == m.ProjectID }); i >= 0 {
			was = all[i]
			m.ID = was.ID
		} else if len(all) >= limits.GroupMappings {
			return fault.New(fault.Invalid, "There can be %d group mappings. Remove one first.", limits.GroupMappings)
		}
		if err := admin.MayManage(actor, org.Role(was.Role), org.Role(m.Role)); err != nil {
			return err
		}
		return tx.SaveGroupMapping(ctx, m)
	})
	return m, err
}

func (s *SignIns) cleanMapping(ctx context.Context, n NewGroupMapping) (GroupMapping, error) {
	m := GroupMapping{ID: org.NewID(), Group: safetext.Trim(n.Group)}
	if m.Group == "" || utf8.RuneCountInString(m.Group) > limits.GroupCharacters {
		return m, fault.New(fault.Invalid, "A group's name has 1 to %d characters.", limits.GroupCharacters)
	}
	if safetext.Trim(n.Project) == "" {
		role, err := safetext.OneOf("role in the organization", org.Role(n.Role), org.Owner, org.Admin, org.Auditor, org.Member)
		m.Role = string(role)
		return m, err
	}
	project, err := s.db.ProjectByName(ctx, safetext.Trim(n.Project))
	if err != nil {
		return m, err
	}
	m.ProjectID = project.ID
	m.Project = project.Name
	role, err := safetext.OneOf("role in a project", org.ProjectRole(n.Role), org.ProjectAdmin, org.Editor, org.Viewer)
	m.Role = string(role)
	return m, err
}

// UnmapGroup removes a mapping. The roles that it gave end at each member's next sign-in.
func (s *SignIns) UnmapGroup(ctx context.Context, actor org.Actor, id string) error {
	if err := admin.MayManage(actor); err != nil {
		return err
	}
	return s.db.WriteUsers(ctx, func(ctx context.Context, tx *store.Tx) error {
		all, err := tx.GroupMappings(ctx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(m GroupMapping) bool { return m.ID == id })
		if i < 0 {
			return fault.New(fault.NotFound, "There is no such group mapping.")
		}
		m := all[i]
		if err := admin.MayManage(actor, org.Role(m.Role)); err != nil {
			return err
		}
		if err := tx.DeleteGroupMapping(ctx, id); err != nil {
			return err
		}
		return tx.Audit(ctx, actor.Did("group.unmap", m.Project, m.Group, m.Role))
	})
}
