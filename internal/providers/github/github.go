// Package github adapts GitHub and GitHub Enterprise, with a token or as an App.
package github

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/providers/hostapi"
)

// Adapter speaks to one GitHub.
type Adapter struct {
	home  providers.Address
	base  *url.URL
	wire  *hostapi.Wire
	token string
	// app is nil for an account with a token.
	app *app
}

// New fails with fault.Invalid if an App's key cannot be read.
func New(account providers.Account, home providers.Address, wire *hostapi.Wire) (*Adapter, error) {
	address := home.Origin + "/api/v3/"
	if home.Host == "github.com" || strings.HasSuffix(home.Host, ".ghe.com") {
		address = "https://api." + home.Host + "/"
	}
	base, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	a := &Adapter{home: home, base: base, wire: wire, token: account.Token}
	if account.AppID != 0 || account.AppKey != "" {
		a.app, err = newApp(account)
	}
	return a, err
}

// bearer signs requests, and tells the App when a token has stopped working.
type bearer struct {
	*Adapter
	credential string
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+b.credential)
	response, err := b.wire.RoundTrip(request)
	if b.app != nil && hostapi.Refused(err, http.StatusUnauthorized) {
		b.app.forget(b.credential)
	}
	return response, err
}

func (a *Adapter) as(credential string) *gh.Client {
	client := gh.NewClient(&http.Client{Transport: bearer{a, credential}})
	client.BaseURL = a.base
	return client
}

// session is a client that may work on one repository.
type session struct {
	*gh.Client
	owner, name string
}

func (a *Adapter) open(ctx context.Context, repo hostapi.Repo) (session, error) {
	login, err := a.Login(ctx, repo)
	return session{a.as(login.Token), url.PathEscape(repo.Owner()), url.PathEscape(repo.Name)}, err
}

// get is for the routes under a repository that the library gets wrong.
func (s session) get(ctx context.Context, route string, reply any) (*gh.Response, error) {
	request, err := s.NewRequest(http.MethodGet, "repos/"+s.owner+"/"+s.name+"/"+route, nil)
	if err != nil {
		return nil, err
	}
	return s.Do(ctx, request, reply)
}

func page(n int) gh.ListOptions { return gh.ListOptions{Page: n, PerPage: limits.HostPageSize} }

func all[T any](list func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	return hostapi.All(func(n int) ([]T, int, error) {
		items, response, err := list(page(n))
		if err != nil {
			return nil, 0, err
		}
		return items, response.NextPage, nil
	})
}

// Check asks who the token is, or where the App is installed.
func (a *Adapter) Check(ctx context.Context) error {
	if a.app != nil {
		_, err := a.installations(ctx)
		return err
	}
	_, _, err := a.as(a.token).Users.Get(ctx, "")
	return err
}

// Repositories lists a page of those that are not archived.
func (a *Adapter) Repositories(ctx context.Context, cursor string) ([]string, string, error) {
	if a.app != nil {
		return a.installedRepositories(ctx, cursor)
	}
	n, err := hostapi.Page(cursor)
	if err != nil {
		return nil, "", err
	}
	found, response, err := a.as(a.token).Repositories.ListByAuthenticatedUser(ctx, &gh.RepositoryListByAuthenticatedUserOptions{Sort: "full_name", ListOptions: page(n)})
	if err != nil {
		return nil, "", err
	}
	return a.addresses(found), hostapi.Cursor(response.NextPage), nil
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
func (a *Adapter) Login(ctx context.Context, repo hostapi.Repo) (login providers.Login, err error) {
	login = providers.Login{Username: "x-access-token", Token: a.token}
	if a.app != nil {
		login.Token, err = a.repositoryToken(ctx, repo)
	}
	return login, err
}
