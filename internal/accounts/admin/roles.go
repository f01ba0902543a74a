package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// The functions of this file that take a transaction need it to hold the users' lock.

var errLastOwner = fault.New(fault.WrongState, "That is the last Owner. Make somebody else an Owner first.")

// MayManage reports whether the actor may change, remove or reset users who have these roles.
func MayManage(actor org.Actor, roles ...org.Role) error {
	if err := actor.May(org.Administer, ""); err != nil {
		return err
	}
	if slices.Contains(roles, org.Owner) && actor.Role != org.Owner {
		return fault.New(fault.Forbidden, "Only an Owner can make, change or remove an Owner.")
	}
	return nil
}

// changeUser is the one way in which a stored user changes, by hand or through
// a group. It works out the role that counts, keeps the last Owner, and ends
// each credential whose reason is gone.
func changeUser(ctx context.Context, tx *store.Tx, was org.User, user *org.User) error {
	user.Role = user.GivenRole.OrHigher(user.GroupRole)
	if user.Role != org.Owner || user.Disabled {
		if err := keepLastOwner(ctx, tx, was); err != nil {
			return err
		}
	}
	if err := tx.SaveUser(ctx, user); err != nil {
		return err
	}
	if user.Disabled {
		if err := tx.DeleteHostAccounts(ctx, user.ID); err != nil {
			return err
		}
	}
	switch {
	case user.Role == org.Owner && was.Role != org.Owner:
		return endWhatAdminsMayHold(ctx, tx, user)
	case user.Disabled:
		return tx.SignOutEverywhere(ctx, user.ID)
	case user.Role != was.Role || user.Email != was.Email:
		return endLinks(ctx, tx, *user)
	}
	return nil
}

// keepLastOwner fails if the organization would have no Owner without the user.
func keepLastOwner(ctx context.Context, tx *store.Tx, user org.User) error {
	if user.Role != org.Owner || user.Disabled {
		return nil
	}
	owners, err := tx.Owners(ctx)
	if err == nil && owners <= 1 {
		return errLastOwner
	}
	return err
}

// endWhatAdminsMayHold is for a new Owner, whose account any Admin could have entered until now.
func endWhatAdminsMayHold(ctx context.Context, tx *store.Tx, owner *org.User) error {
	held, err := tx.AdminMayHold(ctx, owner.ID)
	if err != nil {
		return err
	}
	if held {
		return EndAccess(ctx, tx, owner)
	}
	return tx.SignOutEverywhere(ctx, owner.ID)
}

// endLinks ends the links to a user's account, and those that they made for people whom they may no longer manage.
func endLinks(ctx context.Context, tx *store.Tx, user org.User) error {
	for _, kind := range []store.PassKind{store.PasswordPass, store.SignInPass} {
		if err := tx.DeletePasses(ctx, user.ID, kind); err != nil {
			return err
		}
	}
	issuer := org.Actor{User: user, Scope: org.ScopeFull}
	for _, role := range []org.Role{org.Owner, org.Admin, org.Auditor, org.Member} {
		if MayManage(issuer, role) == nil {
			continue
		}
		if err := tx.DeleteLinksBy(ctx, user.ID, role); err != nil {
			return err
		}
	}
	return nil
}

// EndAccess ends every credential of a user: sessions, links, API tokens, linked host
// accounts, the password, and the single sign-on identity with the roles that its groups gave.
func EndAccess(ctx context.Context, tx *store.Tx, user *org.User) error {
	if err := tx.SignOutEverywhere(ctx, user.ID); err != nil {
		return err
	}
	if err := tx.DeleteHostAccounts(ctx, user.ID); err != nil {
		return err
	}
	if err := tx.DeletePassword(ctx, user.ID); err != nil {
		return err
	}
	if err := tx.DeleteIdentity(ctx, user.ID); err != nil {
		return err
	}
	if err := tx.SetAdminMayHold(ctx, user.ID, false); err != nil {
		return err
	}
	return SetGroupRoles(ctx, tx, user, GroupRoles{}, "their single sign-on identity has ended")
}

// GroupRoles are the roles that somebody's single sign-on groups give.
type GroupRoles struct {
	Organization org.Role
	// Projects are keyed by id.
	Projects map[string]org.ProjectRole
}

// SetGroupRoles replaces the roles that a user has from groups, and audits each
// change with the reason. What a person gave stays, and so does the last Owner.
func SetGroupRoles(ctx context.Context, tx *store.Tx, user *org.User, roles GroupRoles, reason string) error {
	if err := setGroupRole(ctx, tx, user, roles.Organization, reason); err != nil {
		return err
	}
	held, err := tx.MembershipsOf(ctx, user.ID)
	if err != nil {
		return err
	}
	projectIDs := slices.Collect(maps.Keys(roles.Projects))
	for _, m := range held {
		projectIDs = append(projectIDs, m.ProjectID)
	}
	slices.Sort(projectIDs)
	for _, id := range slices.Compact(projectIDs) {
		if err := setProjectGroupRole(ctx, tx, *user, id, roles.Projects[id], reason); err != nil {
			return err
		}
	}
	return nil
}

func setGroupRole(ctx context.Context, tx *store.Tx, user *org.User, role org.Role, reason string) error {
	if user.GroupRole == role {
		return nil
	}
	changed := *user
	changed.GroupRole = role
	err := changeUser(ctx, tx, *user, &changed)
	if errors.Is(err, errLastOwner) {
		return nil
	}
	if err != nil {
		return err
	}
	*user = changed
	return tx.Audit(ctx, org.Operator().Did("user.update", "", user.Email, fmt.Sprintf("%s, as %s", user.Role, reason)))
}

func setProjectGroupRole(ctx context.Context, tx *store.Tx, user org.User, projectID string, role org.ProjectRole, reason string) error {
	member, err := tx.Membership(ctx, projectID, user)
	if err != nil || member.GroupRole == role {
		return err
	}
	project, err := tx.Project(ctx, projectID)
	if err != nil {
		return err
	}
	member.GroupRole = role
	if err := changeMembership(ctx, tx, &member); err != nil {
		return err
	}
	return tx.Audit(ctx, org.Operator().Did("member.set", project.Name, user.Email, fmt.Sprintf("%s, as %s", cmp.Or(member.Role, "no role"), reason)))
}

// changeMembership is the one way in which a role in a project changes.
func changeMembership(ctx context.Context, tx *store.Tx, member *org.Membership) error {
	member.Role = member.GivenRole.OrHigher(member.GroupRole)
	return tx.SaveMembership(ctx, member)
}

// LapseGroupRoles takes back what groups gave to people who have not used single
// sign-on for limits.GroupRoleLife. Only a sign-in tells us who is still in a group.
func (s *Service) LapseGroupRoles(ctx context.Context, now time.Time) error {
	since := now.Add(-limits.GroupRoleLife)
	if idle, err := s.DB.IdleGroupMembers(ctx, since); len(idle) == 0 {
		return err
	}
	return s.DB.WriteUsers(ctx, func(ctx context.Context, tx *store.Tx) error {
		idle, err := tx.IdleGroupMembers(ctx, since) // somebody may have signed in since the first look
		if err != nil {
			return err
		}
		for i := range idle {
			if err := SetGroupRoles(ctx, tx, &idle[i], GroupRoles{}, "they have not used single sign-on for too long"); err != nil {
				return err
			}
		}
		return nil
	})
}
