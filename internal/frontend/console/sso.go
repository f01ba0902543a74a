package console

import (
	"strings"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
)

func (c *Console) ssoRoutes() {
	c.page("/admin/sso", c.ssoPage, forms{
		"map": func(v *visit) error {
			_, err := c.SignIns.MapGroup(v.ctx, v.Actor, auth.NewGroupMapping{Group: v.posted("group"), Project: v.posted("project"), Role: v.posted("role")})
			return v.back(err, "The group is mapped. It holds from each member's next sign-in.")
		},
		"unmap": func(v *visit) error {
			return v.back(c.SignIns.UnmapGroup(v.ctx, v.Actor, v.posted("id")), "The mapping is removed.")
		},
	})
	if c.SSO != nil {
		c.public("/sso", func(v *visit) error { return c.startSSO(v, "", v.Query("next")) }, nil)
		c.public(auth.CallbackPath, c.finishSSO, nil)
	}
}

// SSOOnly reports whether passwords are turned off.
func (v *visit) SSOOnly() bool { return v.console.SignIns.SSOOnly }

// connectSSO answers a form, which no other site can send, so the attempt may name its user.
func (c *Console) connectSSO(v *visit) error {
	if c.SSO == nil {
		return fault.New(fault.WrongState, "Single sign-on is off.")
	}
	return c.startSSO(v, v.Actor.ID, accountPath)
}

// startSSO leaves a cookie of three parts: the attempt's secret, the id of a user who is connecting, and where to go on.
func (c *Console) startSSO(v *visit, connecting, next string) error {
	to, secret, err := c.SSO.Start(v.ctx)
	if err == nil {
		v.setCookie(ssoCookie, strings.Join([]string{secret, connecting, localPath(next)}, " "), limits.SSOAttemptLife)
	}
	return v.done(err, to, "")
}

func (c *Console) finishSSO(v *visit) error {
	secret, rest, _ := strings.Cut(v.takeCookie(ssoCookie), " ")
	connecting, next, _ := strings.Cut(rest, " ")
	session, err := c.SSO.Finish(v.ctx, secret, v.request.URL.Query(), auth.Arrival{Present: v.Actor.User, Connecting: connecting})
	return v.admit(session, err, next, "")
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
