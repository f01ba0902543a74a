package console

import (
	"flightroom/internal/accounts/auth"
)

func (c *Console) accountRoutes() {
	c.page(accountPath, c.accountPage, forms{"connect": c.connectSSO, "password": func(v *visit) error {
		session, err := c.SignIns.ChangePassword(v.ctx, v.Actor, v.attempt(v.posted("present")), v.posted("password"))
		return v.admit(session, err, accountPath, "Your password is changed, and you are signed out everywhere else.")
	}})
	c.tokenRoutes()
}

type accountPage struct {
	*visit
	Ways auth.Ways
	SSO  bool
}

func (c *Console) accountPage(v *visit) error {
	access, err := c.SignIns.Access(v.ctx, v.Actor, v.Actor.Email)
	if err != nil {
		return err
	}
	if c.SSO != nil {
		v.echo.Response().Header().Set("Content-Security-Policy", leavingPolicy)
	}
	v.enterAccount("Sign-in")
	return v.render("account", accountPage{v, access.Ways, c.SSO != nil})
}
