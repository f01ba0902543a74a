package console

import (
	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
)

func (c *Console) signInRoutes() {
	c.public("/sign-in", c.signInPage, forms{"sign-in": func(v *visit) error {
		session, err := c.SignIns.SignIn(v.ctx, v.attempt(v.posted("password")))
		return v.admit(session, err, v.Query("next"), "")
	}})
	c.public("/sign-out", func(v *visit) error { return v.redirect("/") }, forms{"sign-out": func(v *visit) error {
		v.setCookie(sessionCookie, "", 0)
		return v.done(c.SignIns.SignOut(v.ctx, v.cookie(sessionCookie)), "/sign-in", "You are signed out.")
	}})
	c.public(auth.FirstRunPath+":secret", c.firstRunPage, forms{"create": func(v *visit) error {
		session, err := c.SignIns.CreateOwner(v.ctx, v.param("secret"), auth.NewOwner{Name: v.posted("name"), Email: v.posted("email"), Password: v.posted("password")})
		return v.admit(session, err, "/guide", "")
	}})
	c.public(auth.PasswordPath+":secret", c.passwordPage, forms{"set": func(v *visit) error {
		session, err := c.SignIns.SetPassword(v.ctx, v.param("secret"), v.posted("password"))
		return v.admit(session, err, "/", "Your password is set.")
	}})
	c.public(auth.EnterPath+":secret", func(v *visit) error {
		session, next, err := c.SignIns.Enter(v.ctx, v.param("secret"))
		if fault.Is(err, fault.NotFound) && v.Actor.ID != "" {
			return v.redirect("/") // most likely a second click on the same link
		}
		return v.admit(session, err, next, "")
	}, nil)
}

func (v *visit) attempt(password string) auth.Attempt {
	return auth.Attempt{Email: v.posted("email"), Password: password, Address: v.echo.RealIP(), Browser: v.cookie(browserCookie)}
}

// admit is done for a form that signs somebody in.
func (v *visit) admit(session auth.Session, err error, next, notice string) error {
	if err == nil {
		v.setCookie(sessionCookie, session.Secret, session.Life)
		v.setCookie(browserCookie, session.Browser, limits.BrowserLife)
	}
	return v.done(err, localPath(next), notice)
}

type signInPage struct {
	*visit
	Next            string
	SSO, NeedsOwner bool
}

func (c *Console) signInPage(v *visit) (err error) {
	page := signInPage{visit: v, Next: localPath(v.Query("next")), SSO: c.SSO != nil}
	if v.Actor.ID != "" && v.Problem == nil {
		return v.redirect(page.Next)
	}
	if page.NeedsOwner, err = c.SignIns.NeedsOwner(v.ctx); err != nil {
		return err
	}
	return v.render("sign-in", page)
}

func (c *Console) firstRunPage(v *visit) error {
	if err := c.SignIns.CheckFirstRun(v.ctx, v.param("secret")); err != nil {
		return err
	}
	return v.render("first-run", v)
}

type passwordPage struct {
	*visit
	User org.User
}

func (c *Console) passwordPage(v *visit) error {
	user, err := c.SignIns.Invited(v.ctx, v.param("secret"))
	if err != nil {
		return err
	}
	return v.render("password", passwordPage{v, user})
}
