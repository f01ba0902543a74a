package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

// credential is a token, and the installation whose allowance it spends if it is an App's.
type credential struct{ token, installation string }

// bearer signs requests, and tells the App when a token has stopped working.
type bearer struct {
	*Adapter
	credential credential
}

func (a *Adapter) as(c credential) *gh.Client {
	client := gh.NewClient(&http.Client{Transport: bearer{a, c}})
	client.BaseURL = a.base
	return client
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	scope := providers.Scope{Installation: b.credential.installation}
	if request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/graphql") {
		scope.Resource = "graphql"
	}
	request = request.Clone(adapterkit.Within(request.Context(), scope))
	request.Header.Set("Authorization", "Bearer "+b.credential.token)
	response, err := b.wire.RoundTrip(request)
	refusal, refused := errors.AsType[*adapterkit.Refusal](err)
	if !refused {
		return response, err
	}
	if b.app != nil {
		b.app.refused(b.credential.token, refusal)
	}
	if id := movedRepository.FindStringSubmatch(refusal.Header.Get("Location")); id != nil && !movedRepository.MatchString(request.URL.Path) {
		moved := *refusal
		moved.MovedTo = b.nameOf(request.Context(), id[1])
		return nil, &moved
	}
	return nil, err
}

// GitHub redirects a renamed repository to its number.
var movedRepository = regexp.MustCompile(`/repositories/(\d+)(?:$|[/?])`)

// nameOf returns a repository's owner and name, or nothing: they serve only a hint.
func (b bearer) nameOf(ctx context.Context, id string) string {
	client := b.as(b.credential)
	request, err := client.NewRequest(http.MethodGet, "repositories/"+id, nil)
	if err != nil {
		return ""
	}
	var repository gh.Repository
	_, _ = client.Do(ctx, request, &repository)
	return repository.GetFullName()
}

// session is a client that may work on one repository.
type session struct {
	*gh.Client
	owner, name string
}

func (a *Adapter) open(ctx context.Context, repo adapterkit.Repo) (session, error) {
	c, err := a.credentialFor(ctx, repo)
	return session{a.as(c), url.PathEscape(repo.Owner()), url.PathEscape(repo.Name)}, err
}

func (a *Adapter) credentialFor(ctx context.Context, repo adapterkit.Repo) (credential, error) {
	if a.app == nil {
		return a.own, nil
	}
	return a.repositoryToken(ctx, repo)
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
	return adapterkit.All(func(n int) ([]T, int, error) {
		items, response, err := list(page(n))
		if err != nil {
			return nil, 0, err
		}
		return items, response.NextPage, nil
	})
}
