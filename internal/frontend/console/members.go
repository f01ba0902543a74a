package console

import (
	"slices"

	"flightroom/internal/domain/org"
)

func (c *Console) memberRoutes() {
	c.page("/projects/:project/members", c.membersPage, forms{
		"add": c.setMember, "set": c.setMember,
		"remove": func(v *visit) error {
			return v.back(c.Admin.RemoveMember(v.ctx, v.Actor, v.param("project"), v.posted("email"), v.seen()), "The member is removed.")
		},
	})
}

func (c *Console) setMember(v *visit) error {
	member, err := c.Admin.SetMember(v.ctx, v.Actor, v.param("project"), v.posted("email"), org.ProjectRole(v.posted("role")), v.seen())
	if member.Role != member.GivenRole {
		return v.back(err, member.Name+" stays "+label(member.Role)+" for as long as a group gives them that.")
	}
	return v.back(err, member.Name+" is now "+label(member.Role)+".")
}

// ProjectRoles are the roles in a project.
func (*visit) ProjectRoles() []option {
	return options("viewer", "Viewer", "editor", "Editor", "admin", "Admin")
}

type membersPage struct {
	inProject
	Members []org.Membership
	// Candidates are offered to those who may list users.
	Candidates []option
}

// Gone returns the address of a member whose row was sent after somebody else had removed them.
func (p membersPage) Gone() string {
	if !p.Stale() || slices.ContainsFunc(p.Members, func(m org.Membership) bool { return m.Email == p.posted("email") }) {
		return ""
	}
	return p.posted("email")
}

// Row starts the form of one member. Both of its buttons send it.
func (p membersPage) Row(m org.Membership) form {
	if p.posted("email") != m.Email || p.posted("do") == "add" {
		return p.Edit("member-"+m.UserID, m)
	}
	return p.Edit(p.posted("do"), m)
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
