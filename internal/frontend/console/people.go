package console

import (
	"flightroom/internal/accounts/admin"
	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/org"
)

func (c *Console) peopleRoutes() {
	c.page("/admin", func(v *visit) error { return v.redirect(usersPath) }, nil)
	c.page(usersPath, func(v *visit) error { return c.usersPage(v, nil) }, forms{"invite": c.invite, "service": c.addServiceAccount})
	c.page(usersPath+"/:email", func(v *visit) error { return c.userPage(v, userPage{}) }, forms{
		"token":  c.giveToken,
		"revoke": c.revokeAnyToken,
		"save":   c.saveUser,
		"link": func(v *visit) error {
			link, err := c.SignIns.PasswordLink(v.ctx, v.Actor, v.param("email"))
			if err != nil {
				return err
			}
			return c.userPage(v, userPage{Invitation: &invitation{link, v.param("email")}})
		},
		"end-access": func(v *visit) error {
			return v.back(c.Admin.EndAllAccess(v.ctx, v.Actor, v.param("email")), "All their access is ended.")
		},
		"delete": func(v *visit) error {
			return v.done(c.Admin.DeleteUser(v.ctx, v.Actor, v.param("email"), v.seen()), usersPath, "The user is removed.")
		},
	})
}

// MayManage reports whether the actor may change users or mappings that have the role.
func (v *visit) MayManage(role any) bool {
	return admin.MayManage(v.Actor, org.Role(shown(role))) == nil
}

// Roles are the organization's roles that the actor may give.
func (v *visit) Roles() (all []option) {
	for _, role := range []org.Role{org.Member, org.Auditor, org.Admin, org.Owner} {
		if v.MayManage(role) {
			all = append(all, option{string(role), label(role)})
		}
	}
	return all
}

// invitation is a password link, which is shown only in the answer to the form that made it.
type invitation struct {
	auth.Link
	Email string
}

type usersPage struct {
	*visit
	Users      []org.User
	Invitation *invitation
}

func (c *Console) usersPage(v *visit, made *invitation) error {
	users, err := c.Admin.Users(v.ctx, v.Actor)
	if err != nil {
		return err
	}
	v.enterAdministration("Users")
	return v.render("users", usersPage{v, users, made})
}

func (v *visit) userFields() admin.UserFields {
	return admin.UserFields{Email: v.given("email"), Name: v.given("name"), Role: (*org.Role)(v.given("role")), Disabled: new(v.ticked("disabled"))}
}

func (c *Console) invite(v *visit) error {
	user, err := c.Admin.CreateUser(v.ctx, v.Actor, v.userFields())
	if err != nil {
		return err
	}
	if v.SSOOnly() {
		return v.back(nil, user.Name+" can now use single sign-on.")
	}
	link, err := c.SignIns.PasswordLink(v.ctx, v.Actor, user.Email)
	if err != nil {
		return err
	}
	return c.usersPage(v, &invitation{link, user.Email})
}

type userPage struct {
	*visit
	User       org.User
	Access     auth.Access
	Issued     *auth.Issued
	Invitation *invitation
}

// userPage fills in a page that may already hold the link or token which a form has made.
func (c *Console) userPage(v *visit, page userPage) (err error) {
	page.visit = v
	if page.User, err = c.Admin.User(v.ctx, v.Actor, v.param("email")); err != nil {
		return err
	}
	if page.Access, err = c.SignIns.Access(v.ctx, v.Actor, page.User.Email); err != nil {
		return err
	}
	v.enterAdministration("Users")
	return v.render("user", page)
}

func (c *Console) saveUser(v *visit) error {
	user, err := c.Admin.UpdateUser(v.ctx, v.Actor, v.param("email"), v.userFields(), v.seen())
	if err != nil {
		return err
	}
	// A new Owner may have lost their password, and their own page offers the link that they need.
	if user.GivenRole == org.Owner && v.posted(wasPrefix+"role") != string(org.Owner) {
		return v.done(nil, userAddress(user.Email), user.Name+" is saved. Becoming an Owner ends a user's sign-ins and tokens, and a password that came through an Admin's link.")
	}
	return v.done(nil, usersPath, user.Name+" is saved.")
}
