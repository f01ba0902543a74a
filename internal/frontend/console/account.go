package console

import (
	"cmp"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/org"
)

func (c *Console) accountRoutes() {
	c.page(accountPath, c.accountPage, forms{"connect": c.connectSSO, "password": func(v *visit) error {
		session, err := c.SignIns.ChangePassword(v.ctx, v.Actor, v.attempt(v.posted("present")), v.posted("password"))
		return v.admit(session, err, accountPath, "Your password is changed, and you are signed out everywhere else.")
	}})
	c.page("/account/tokens", func(v *visit) error { return c.tokensPage(v, nil) }, forms{
		"create": c.creatingToken(auth.NewToken{}, c.tokensPage),
		"revoke": func(v *visit) error {
			return v.back(c.Tokens.Revoke(v.ctx, v.Actor, v.posted("id")), "The token is revoked.")
		},
	})
	c.page("/account/mcp", func(v *visit) error { return c.mcpPage(v, nil) }, forms{
		"create": c.creatingToken(auth.NewToken{MCPOnly: true}, c.mcpPage),
	})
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

// creatingToken shows the new token in its own answer, so that it is never put into a cookie or an address.
func (c *Console) creatingToken(kind auth.NewToken, show func(*visit, *auth.Issued) error) handler {
	return func(v *visit) error {
		n := numbers{visit: v}
		days := cmp.Or(number[int](&n, "days", "the days until it expires"), new(0))
		if n.err != nil {
			return n.err
		}
		token := kind
		token.Name = v.posted("name")
		token.Scope = org.Scope(v.posted("scope"))
		token.ExpiresInDays = *days
		issued, err := c.Tokens.Create(v.ctx, v.Actor, token)
		if err != nil {
			return err
		}
		return show(v, &issued)
	}
}

type tokensPage struct {
	*visit
	Tokens    []org.Token
	Issued    *auth.Issued
	PublicURL string
}

func (c *Console) tokensPage(v *visit, issued *auth.Issued) error {
	tokens, err := c.Tokens.List(v.ctx, v.Actor)
	if err != nil {
		return err
	}
	v.enterAccount("API tokens")
	return v.render("tokens", tokensPage{v, tokens, issued, c.PublicURL})
}
