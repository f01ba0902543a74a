package console

import (
	"cmp"
	"slices"
	"strconv"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

const ownTokensPath = "/account/tokens"

func (c *Console) tokenRoutes() {
	c.page(ownTokensPath, func(v *visit) error { return c.tokensPage(v, nil) }, forms{
		"create": c.creatingToken(auth.NewToken{}, c.tokensPage),
		"revoke": func(v *visit) error {
			return v.back(c.Tokens.Revoke(v.ctx, v.Actor, v.posted("id")), "The token is revoked.")
		},
	})
	c.page("/account/mcp", func(v *visit) error { return c.mcpPage(v, nil) }, forms{
		"create": c.creatingToken(auth.NewToken{MCPOnly: true}, c.mcpPage),
	})
	c.page(auth.LoginPath+":challenge", c.loginPage, forms{"allow": c.allowLogin})
	c.page("/admin/tokens", c.allTokensPage, forms{"revoke": c.revokeAnyToken, "policy": c.saveTokenPolicy})
}

// newToken reads the template token-fields.
func (v *visit) newToken() (auth.NewToken, error) {
	n := numbers{visit: v}
	days := number[int](&n, "days", "the days until it expires")
	return auth.NewToken{Name: v.posted("name"), Scope: org.Scope(v.posted("scope")), Projects: v.form["project"], ExpiresInDays: days}, n.err
}

// tokenForm is what the template token-fields offers.
type tokenForm struct {
	form
	Scope           org.Scope
	Days            int
	Lives, Projects []option
}

// TokenForm offers only lives that the organization allows.
func (v *visit) TokenForm(do string, scope org.Scope) (tokenForm, error) {
	policy, err := v.console.Tokens.Policy(v.ctx)
	if err != nil {
		return tokenForm{}, err
	}
	f := tokenForm{form: v.Form(do), Scope: scope, Days: auth.UsualDays(policy)}
	longest := cmp.Or(policy.MaxDays, 365)
	lives := slices.DeleteFunc([]int{7, 30, limits.UsualTokenDays, 365}, func(days int) bool { return days >= longest })
	for _, days := range append(lives, longest) {
		f.Lives = append(f.Lives, option{strconv.Itoa(days), "In " + safetext.Count(days, "day", "days")})
	}
	if policy.MaxDays == 0 {
		f.Lives = append(f.Lives, option{"0", "Never"})
	}
	projects, err := v.console.Admin.Projects(v.ctx, v.Actor)
	for _, project := range projects {
		f.Projects = append(f.Projects, option{project.Name, project.Name})
	}
	return f, err
}

// creatingToken shows the new token in its own answer, so that it is never put into a cookie or an address.
func (c *Console) creatingToken(kind auth.NewToken, show func(*visit, *auth.Issued) error) handler {
	return func(v *visit) error {
		token, err := v.newToken()
		if err != nil {
			return err
		}
		token.MCPOnly = kind.MCPOnly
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

type loginPage struct {
	*visit
	Code, Name string
}

func (c *Console) loginPage(v *visit) error {
	challenge := auth.Challenge(v.param("challenge"))
	if err := challenge.Check(); err != nil {
		return err
	}
	name := cmp.Or(safetext.Line(v.Query("name"), limits.NameCharacters), "Command line")
	return v.render("login", loginPage{v, challenge.Code(), name})
}

func (c *Console) allowLogin(v *visit) error {
	token, err := v.newToken()
	if err != nil {
		return err
	}
	err = c.Tokens.AllowLogin(v.ctx, v.Actor, auth.Challenge(v.param("challenge")), token)
	return v.done(err, ownTokensPath, "The command line is allowed. Go back to your terminal.")
}

type allTokensPage struct {
	*visit
	Tokens []org.Token
	Policy org.TokenPolicy
}

func (c *Console) allTokensPage(v *visit) error {
	tokens, err := c.Tokens.ListAll(v.ctx, v.Actor)
	if err != nil {
		return err
	}
	policy, err := c.Tokens.Policy(v.ctx)
	if err != nil {
		return err
	}
	v.enterAdministration("Tokens")
	return v.render("all-tokens", allTokensPage{v, tokens, policy})
}

func (c *Console) revokeAnyToken(v *visit) error {
	return v.back(c.Tokens.RevokeAny(v.ctx, v.Actor, v.posted("id")), "The token is revoked.")
}

func (c *Console) saveTokenPolicy(v *visit) error {
	n := numbers{visit: v}
	days := cmp.Or(number[int](&n, "max_days", "the longest life"), new(0))
	if n.err != nil {
		return n.err
	}
	_, err := c.Tokens.SetPolicy(v.ctx, v.Actor, *days, v.seen())
	return v.back(err, "The longest life is saved. Existing tokens keep theirs.")
}

// giveToken is the form on a service account's page.
func (c *Console) giveToken(v *visit) error {
	token, err := v.newToken()
	if err != nil {
		return err
	}
	issued, err := c.Tokens.Give(v.ctx, v.Actor, v.param("email"), token)
	if err != nil {
		return err
	}
	return c.userPage(v, userPage{Issued: &issued})
}

func (c *Console) addServiceAccount(v *visit) error {
	fields := v.userFields()
	fields.Service = new(true)
	user, err := c.Admin.CreateUser(v.ctx, v.Actor, fields)
	return v.done(err, userAddress(user.Email), "The service account is added. Give it a token here, and make it a member of its projects.")
}
