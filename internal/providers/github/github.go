// Package github adapts GitHub and GitHub Enterprise, with a token or as an App.
package github

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"

	gh "github.com/google/go-github/v62/github"

	"flightroom/internal/domain/fault"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

// Adapter speaks to one GitHub.
type Adapter struct {
	home providers.Address
	base *url.URL
	wire *adapterkit.Wire
	// An account has a token of its own, or else app.
	own credential
	app *app
	// withoutChecks holds, by repository, when the token was last refused its check runs.
	withoutChecks sync.Map
}

// New fails with fault.Invalid if an App's key cannot be read.
func New(account providers.Account, home providers.Address, wire *adapterkit.Wire) (*Adapter, error) {
	address := home.Origin + "/api/v3/"
	if home.Host == "github.com" || strings.HasSuffix(home.Host, ".ghe.com") {
		address = "https://api." + home.Host + "/"
	}
	base, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	a := &Adapter{home: home, base: base, wire: wire, own: credential{token: account.Token}}
	if account.AppID != 0 || account.AppKey != "" {
		a.app, err = newApp(account)
	}
	return a, err
}

// Check asks who the token is, or where the App is installed.
func (a *Adapter) Check(ctx context.Context) error {
	if a.app != nil {
		return a.checkInstallations(ctx)
	}
	_, _, err := a.as(a.own).Users.Get(ctx, "")
	return err
}

// Repositories lists a page of those that are not archived.
func (a *Adapter) Repositories(ctx context.Context, cursor string) ([]string, string, error) {
	if a.app != nil {
		return a.installedRepositories(ctx, cursor)
	}
	n, err := adapterkit.Page(cursor)
	if err != nil {
		return nil, "", err
	}
	found, response, err := a.repositories(ctx, page(n))
	if err != nil {
		return nil, "", err
	}
	if len(found) == 0 && strings.HasPrefix(response.Header.Get("X-GitHub-SSO"), "partial-results") {
		return nil, "", fault.New(fault.HostUnreachable, "GitHub hides the repositories of organizations that use single sign-on from this token. "+
			"Authorize it for them, under Configure SSO on GitHub's page of tokens.").Because(providers.ReasonNoAccess)
	}
	return a.addresses(found), adapterkit.Cursor(response.NextPage), nil
}

func (a *Adapter) repositories(ctx context.Context, p gh.ListOptions) ([]*gh.Repository, *gh.Response, error) {
	client := a.as(a.own).Repositories
	if len(a.home.Path) > 0 {
		found, response, err := client.ListByOrg(ctx, url.PathEscape(a.home.Path[0]), &gh.RepositoryListByOrgOptions{Sort: "full_name", ListOptions: p})
		// The name may be a person's, which is no organization.
		if !adapterkit.Refused(err, http.StatusNotFound) {
			return found, response, err
		}
	}
	return client.ListByAuthenticatedUser(ctx, &gh.RepositoryListByAuthenticatedUserOptions{Sort: "full_name", ListOptions: p})
}

func (a *Adapter) addresses(repositories []*gh.Repository) (addresses []string) {
	for _, r := range repositories {
		if !r.GetArchived() {
			addresses = append(addresses, a.home.At(r.GetFullName()+".git").String())
		}
	}
	return addresses
}

// Login returns the token, or an installation token for this repository alone.
func (a *Adapter) Login(ctx context.Context, repo adapterkit.Repo) (providers.Login, error) {
	c, err := a.credentialFor(ctx, repo)
	return providers.Login{Username: "x-access-token", Token: c.token}, err
}
