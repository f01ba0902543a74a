package admin

import (
	"cmp"
	"context"
	"fmt"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/store"
)

// UserFields are what can be set on a user. A nil one is left as it is.
type UserFields struct {
	Email    *string   `json:"email,omitempty"`
	Name     *string   `json:"name,omitempty"`
	Role     *org.Role `json:"role,omitempty" doc:"owner, admin, auditor or member (the default). A higher role from a group still counts."`
	Disabled *bool     `json:"disabled,omitempty" doc:"Disabling ends the user's sign-ins and tokens"`
	Service  *bool     `json:"service,omitempty" doc:"A service account, which works only through API tokens. It cannot change."`
}

func (f UserFields) onto(u org.User) (org.User, error) {
	set(&u.Email, f.Email)
	set(&u.Name, f.Name)
	set(&u.GivenRole, f.Role)
	set(&u.Disabled, f.Disabled)
	if u.Version != "" && f.Service != nil && *f.Service != u.Service {
		return u, fault.New(fault.Invalid, "A person cannot become a service account, nor the reverse. Add another user.")
	}
	set(&u.Service, f.Service)
	var errs [3]error
	u.Email, errs[0] = org.CleanEmail(u.Email)
	u.Name, errs[1] = org.CleanLabel("user's name", u.Name)
	u.GivenRole, errs[2] = safetext.OneOf("role", u.GivenRole, org.Owner, org.Admin, org.Auditor, org.Member)
	if u.Service && u.GivenRole == org.Owner {
		return u, fault.New(fault.Invalid, "A service account cannot be an Owner, as an Owner must be able to sign in. Make it an Admin.")
	}
	return u, cmp.Or(errs[:]...)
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
	return s.DB.UserByEmail(ctx, safetext.Word(email))
}

// NewUser returns a user who is not stored yet.
func NewUser(email, name string, role org.Role) org.User {
	return org.User{ID: org.NewID(), Email: email, Name: name, Role: role, GivenRole: role, CreatedAt: store.Now()}
}

// CreateUser adds a user, who has no way to sign in yet.
func (s *Service) CreateUser(ctx context.Context, actor org.Actor, f UserFields) (org.User, error) {
	if err := MayManage(actor); err != nil {
		return org.User{}, err
	}
	user, err := f.onto(NewUser("", "", org.Member))
	if err != nil {
		return org.User{}, err
	}
	user.Role = user.GivenRole
	if err := MayManage(actor, user.Role); err != nil {
		return org.User{}, err
	}
	detail := string(user.Role)
	if user.Service {
		detail += ", service account"
	}
	err = s.DB.Audited(ctx, actor.Did("user.create", "", user.Email, detail), func(ctx context.Context, tx *store.Tx) error {
		return tx.SaveUser(ctx, &user)
	})
	return user, err
}

// UpdateUser changes a user.
func (s *Service) UpdateUser(ctx context.Context, actor org.Actor, email string, f UserFields, seen org.Seen) (org.User, error) {
	var user org.User
	err := ManageUser(ctx, s.DB, actor, email, func(ctx context.Context, tx *store.Tx, was org.User) (err error) {
		if err := seen.Check(was.Version); err != nil {
			return err
		}
		if user, err = f.onto(was); err != nil {
			return err
		}
		if err := MayManage(actor, user.GivenRole); err != nil {
			return err
		}
		// An Admin could set an address of their own, claim the account by single sign-on, and set it back.
		if user.Email != was.Email && actor.Role != org.Owner {
			if err := tx.SetAdminMayHold(ctx, user.ID, true); err != nil {
				return err
			}
		}
		if err := changeUser(ctx, tx, was, &user); err != nil {
			return err
		}
		return tx.Audit(ctx, actor.Did("user.update", "", was.Email, fmt.Sprintf("%s, %s, %s, disabled: %t", user.Email, user.Name, user.Role, user.Disabled)))
	})
	return user, err
}

// DeleteUser removes a user, for whom no group makes an account again. Their jobs and audit entries stay.
func (s *Service) DeleteUser(ctx context.Context, actor org.Actor, email string, seen org.Seen) error {
	return ManageUser(ctx, s.DB, actor, email, func(ctx context.Context, tx *store.Tx, user org.User) error {
		if err := seen.Check(user.Version); err != nil {
			return err
		}
		if err := keepLastOwner(ctx, tx, user); err != nil {
			return err
		}
		if err := EndAccess(ctx, tx, &user); err != nil {
			return err
		}
		if err := tx.DeleteUser(ctx, user.ID); err != nil {
			return err
		}
		return tx.Audit(ctx, actor.Did("user.delete", "", user.Email, ""))
	})
}

// EndAllAccess is EndAccess as an operation. The user stays, and can be let in again.
func (s *Service) EndAllAccess(ctx context.Context, actor org.Actor, email string) error {
	return ManageUser(ctx, s.DB, actor, email, func(ctx context.Context, tx *store.Tx, user org.User) error {
		if err := EndAccess(ctx, tx, &user); err != nil {
			return err
		}
		return tx.Audit(ctx, actor.Did("user.end_access", "", user.Email, ""))
	})
}

// ManageUser runs a write on a user whom the actor may manage, under the users' lock.
func ManageUser(ctx context.Context, db *store.DB, actor org.Actor, email string, write func(context.Context, *store.Tx, org.User) error) error {
	if err := MayManage(actor); err != nil {
		return err
	}
	return db.WriteUsers(ctx, func(ctx context.Context, tx *store.Tx) error {
		user, err := tx.UserByEmail(ctx, safetext.Word(email))
		if err != nil {
			return err
		}
		if err := MayManage(actor, user.Role); err != nil {
			return err
		}
		return write(ctx, tx, user)
	})
}
