package admin

import (
	"cmp"
	"context"
	"fmt"

	"flightroom/internal/fault"
	"flightroom/internal/org"
	"flightroom/internal/plain"
	"flightroom/internal/store"
)

// UserFields are what can be set on a user. A nil one is left as it is.
type UserFields struct {
	Email    *string   `json:"email,omitempty"`
	Name     *string   `json:"name,omitempty"`
	Role     *org.Role `json:"role,omitempty" doc:"owner, admin, auditor or member (the default)"`
	Disabled *bool     `json:"disabled,omitempty" doc:"Disabling ends the user's sign-ins and tokens"`
}

func (f UserFields) onto(u org.User) (org.User, error) {
	set(&u.Email, f.Email)
	set(&u.Name, f.Name)
	set(&u.Role, f.Role)
	set(&u.Disabled, f.Disabled)
	var errs [3]error
	u.Email, errs[0] = org.CleanEmail(u.Email)
	u.Name, errs[1] = org.CleanLabel("user's name", u.Name)
	u.Role, errs[2] = plain.OneOf("role", u.Role, org.Owner, org.Admin, org.Auditor, org.Member)
	return u, cmp.Or(errs[:]...)
}

// MayManage reports whether the actor may change, remove or reset users who have these roles.
func MayManage(actor org.Actor, roles ...org.Role) error {
	if err := actor.May(org.Administer, ""); err != nil {
		return err
	}
	for _, role := range roles {
		if role == org.Owner && actor.Role != org.Owner {
			return fault.New(fault.Forbidden, "Only an Owner can make, change or remove an Owner.")
		}
	}
	return nil
}

// Users lists everybody.
func (s *Service) Users(ctx context.Context, actor org.Actor) ([]org.User, error) {
	if err := actor.May(org.Inspect, ""); err != nil {
		return nil, err
	}
	return s.DB.Users(ctx)
}

// User finds a user.
func (s *Service) User(ctx context.Context, actor org.Actor, email string) (org.User, error) {
	if err := actor.May(org.Inspect, ""); err != nil {
		return org.User{}, err
	}
	return s.DB.UserByEmail(ctx, plain.Word(email))
}

// CreateUser adds a user, who has no way to sign in yet.
func (s *Service) CreateUser(ctx context.Context, actor org.Actor, f UserFields) (org.User, error) {
	user, err := f.onto(org.User{ID: org.NewID(), Role: org.Member, CreatedAt: store.Now()})
	if err := cmp.Or(MayManage(actor, user.Role), err); err != nil {
		return org.User{}, err
	}
	return user, s.DB.Audited(ctx, actor.Did("user.create", "", user.Email, string(user.Role)), func(ctx context.Context, tx *store.Tx) error {
		return tx.SaveUser(ctx, user)
	})
}

// UpdateUser changes a user.
func (s *Service) UpdateUser(ctx context.Context, actor org.Actor, email string, f UserFields) (user org.User, err error) {
	err = s.alterUser(ctx, actor, email, func(ctx context.Context, tx *store.Tx, was org.User) error {
		user, err = f.onto(was)
		if err := cmp.Or(MayManage(actor, user.Role), err); err != nil {
			return err
		}
		if err := tx.SaveUser(ctx, user); err != nil {
			return err
		}
		if user.Disabled {
			if err := tx.EndAccess(ctx, user.ID); err != nil {
				return err
			}
		}
		return tx.Audit(ctx, actor.Did("user.update", "", was.Email, fmt.Sprintf("%s, %s, %s, disabled: %t", user.Email, user.Name, user.Role, user.Disabled)))
	})
	return user, err
}

// DeleteUser removes a user. Their jobs and audit entries stay.
func (s *Service) DeleteUser(ctx context.Context, actor org.Actor, email string) error {
	return s.alterUser(ctx, actor, email, func(ctx context.Context, tx *store.Tx, was org.User) error {
		if err := tx.DeleteUser(ctx, was.ID); err != nil {
			return err
		}
		return tx.Audit(ctx, actor.Did("user.delete", "", was.Email, ""))
	})
}

// alterUser runs a change to a user, and undoes it if it took away the last Owner.
func (s *Service) alterUser(ctx context.Context, actor org.Actor, email string, alter func(context.Context, *store.Tx, org.User) error) error {
	if err := MayManage(actor); err != nil {
		return err
	}
	return s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.LockUsers(ctx); err != nil {
			return err
		}
		was, err := tx.UserByEmail(ctx, plain.Word(email))
		if err := cmp.Or(err, MayManage(actor, was.Role)); err != nil {
			return err
		}
		if err := alter(ctx, tx, was); err != nil || was.Role != org.Owner {
			return err
		}
		owners, err := tx.Owners(ctx)
		if err == nil && owners == 0 {
			return fault.New(fault.WrongState, "%s is the last Owner. Make somebody else an Owner first.", was.Email)
		}
		return err
	})
}
