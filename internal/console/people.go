package console

import (
	"flightroom/internal/admin"
	"flightroom/internal/auth"
	"flightroom/internal/org"
)

func (c *Console) peopleRoutes() {
	c.page("/admin", func(v *visit) error { return v.redirect("/admin/users") }, nil)
	c.page("/admin/users", func(v *visit) error { return c.usersPage(v, nil) }, forms{"invite": c.invite})
	c.page("/admin/users/:email", func(v *visit) error { return c.userPage(v, nil) }, forms{
		"save": c.saveUser,
		"link": func(v *visit) error {
			link, err := c.SignIns.PasswordLink(v.ctx, v.Actor, v.param("email"))
			if err != nil {
				return err
			}
			return c.userPage(v, &invitation{link, v.param("email")})
		},
		"delete": func(v *visit) error {
			return v.done(c.Admin.DeleteUser(v.ctx, v.Actor, v.param("email")), "/admin/users", "The user is removed.")
		},
	})
	c.page("/admin/sso", c.ssoPage, forms{
		"map": func(v *visit) error {
			_, err := c.SignIns.MapGroup(v.ctx, v.Actor, auth.NewGroupMapping{Group: v.posted("group"), Project: v.posted("project"), Role: v.posted("role")})
			return v.back(err, "The group is mapped. It holds from each member's next sign-in.")
		},
		"unmap": func(v *visit) error {
			return v.back(c.SignIns.UnmapGroup(v.ctx, v.Actor, v.posted("id")), "The mapping is removed.")
		},
	})
	setMember := func(v *visit) error {
		member, err := c.Admin.SetMember(v.ctx, v.Actor, v.param("project"), v.posted("email"), org.ProjectRole(v.posted("role")))
		return v.back(err, member.Name+" is now "+label(member.Role)+".")
	}
	c.page("/projects/:project/members", c.membersPage, forms{
		"add": setMember, "set": setMember,
		"remove": func(v *visit) error {
			return v.back(c.Admin.RemoveMember(v.ctx, v.Actor, v.param("project"), v.posted("email")), "The member is removed.")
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

// ProjectRoles are the roles in a project.
func (*visit) ProjectRoles() []option {
	return options("viewer", "Viewer", "editor", "Editor", "admin", "Admin")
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
	link, err := c.SignIns.PasswordLink(v.ctx, v.Actor, user.Email)
	if err != nil {
		return err
	}
	return c.usersPage(v, &invitation{link, user.Email})
}

type userPage struct {
	*visit
	User       org.User
	Ways       auth.Ways
	Invitation *invitation
}

func (c *Console) userPage(v *visit, made *invitation) (err error) {
	page := userPage{visit: v, Invitation: made}
	if page.User, err = c.Admin.User(v.ctx, v.Actor, v.param("email")); err != nil {
		return err
	}
	if page.Ways, err = c.SignIns.Ways(v.ctx, v.Actor, page.User); err != nil {
		return err
	}
	v.enterAdministration("Users")
	return v.render("user", page)
}

func (c *Console) saveUser(v *visit) error {
	user, err := c.Admin.UpdateUser(v.ctx, v.Actor, v.param("email"), v.userFields())
	return v.done(err, "/admin/users", user.Name+" is saved.")
}

type ssoPage struct {
	*visit
	// Issuer is empty while single sign-on is off.
	Issuer, Callback string
	Mappings         []auth.GroupMapping
	Projects         []string
}

func (c *Console) ssoPage(v *visit) (err error) {
	page := ssoPage{visit: v, Callback: c.PublicURL + auth.CallbackPath}
	if c.SSO != nil {
		page.Issuer = c.SSO.Issuer
	}
	if page.Mappings, err = c.SignIns.GroupMappings(v.ctx, v.Actor); err != nil {
		return err
	}
	projects, err := c.Admin.Projects(v.ctx, v.Actor)
	if err != nil {
		return err
	}
	for _, project := range projects {
		page.Projects = append(page.Projects, project.Name)
	}
	v.enterAdministration("Single sign-on")
	return v.render("sso", page)
}

type membersPage struct {
	inProject
	Members []org.Membership
	// Candidates are offered to those who may list users.
	Candidates []option
}

func (c *Console) membersPage(v *visit) (err error) {
	var page membersPage
	if page.inProject, err = v.enterProject(v.param("project"), "Members"); err != nil {
		return err
	}
	if page.Members, err = c.Admin.Members(v.ctx, v.Actor, page.Project.Name); err != nil {
		return err
	}
	if v.Administers() {
		users, err := c.Admin.Users(v.ctx, v.Actor)
		if err != nil {
			return err
		}
		for _, user := range users {
			page.Candidates = append(page.Candidates, option{user.Email, user.Name})
		}
	}
	return v.render("members", page)
}
