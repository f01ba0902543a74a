package console

import (
	"strings"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
)

// hostSignInCookie holds the secret of a sign-in to a host, and then the connection's name.
const hostSignInCookie = "host_sign_in"

func (c *Console) hostAccountRoutes() {
	c.page(admin.HostAccountsPath, c.hostAccountsPage, forms{
		"link": func(v *visit) error {
			return v.linked(c.Admin.LinkHostAccount(v.ctx, v.Actor, "", v.posted("connection"), v.posted("token")))
		},
		"unlink": func(v *visit) error {
			return v.back(c.Admin.UnlinkHostAccount(v.ctx, v.Actor, "", v.posted("connection")), "The account is unlinked, and its token is deleted here. You can revoke it on the host.")
		},
		"sign-in": func(v *visit) error {
			to, secret, err := c.Admin.StartHostSignIn(v.ctx, v.Actor, v.posted("connection"))
			if err == nil {
				v.setCookie(hostSignInCookie, secret+" "+v.posted("connection"), limits.SSOAttemptLife)
			}
			return v.done(err, to, "")
		},
	})
	c.page(admin.HostCallbackPath, func(v *visit) error {
		secret, connection, _ := strings.Cut(v.takeCookie(hostSignInCookie), " ")
		return v.linked(c.Admin.FinishHostSignIn(v.ctx, v.Actor, connection, secret, v.request.URL.Query()))
	}, nil)
}

func (v *visit) linked(account org.HostAccount, err error) error {
	return v.done(err, admin.HostAccountsPath, "You are linked as "+account.Login+".")
}

type hostAccountsPage struct {
	*visit
	Connections []admin.Linkable
}

var ownTokenRights = map[org.HostKind]string{
	org.GitHub:      "A fine-grained token that can write Contents and Pull requests.",
	org.GitLab:      "A personal token with the scope api.",
	org.AzureDevOps: "A personal token that can read and write Code.",
	org.Gitea:       "A token with the scopes write:repository and read:user.",
}

// Token is the field for one connection's token.
func (p hostAccountsPage) Token(c admin.Linkable) field {
	token := p.Form("link").Field("password", "token", "Your own token", "")
	token.ID += "-" + strings.ReplaceAll(c.Name, " ", "_")
	return hint(ownTokenRights[c.Provider], token)
}

func (c *Console) hostAccountsPage(v *visit) error {
	connections, err := c.Admin.Linkables(v.ctx, v.Actor)
	if err != nil {
		return err
	}
	v.echo.Response().Header().Set("Content-Security-Policy", leavingPolicy)
	v.enterAccount("Host accounts")
	return v.render("host-accounts", hostAccountsPage{v, connections})
}

type leavingPage struct {
	*visit
	Address string
}

// leaveForHost takes the person on to the host's own form. It is not a redirect,
// which browsers refuse after a form on a page that may post only to this site.
func (v *visit) leaveForHost(address string) error {
	v.echo.Response().Header().Set("Refresh", "0; url="+address)
	return v.render("leaving", leavingPage{v, address})
}

// Hook describes the webhook of the connection on the page.
func (p connectionPage) Hook() (admin.Hook, error) {
	return p.console.Admin.Hook(p.ctx, p.Actor, p.Connection.Name)
}

// Callback is the address that an OAuth client has to allow.
func (p connectionPage) Callback() string { return p.console.PublicURL + admin.HostCallbackPath }

func (v *visit) peopleFields() admin.PeopleFields {
	return admin.PeopleFields{
		SharedPullRequests: new(v.ticked("shared_pull_requests")), HookSecret: v.secret("hook_secret"),
		OAuthClientID: v.given("oauth_client_id"), OAuthClientSecret: v.secret("oauth_client_secret"), OAuthTenant: v.given("oauth_tenant"),
	}
}
