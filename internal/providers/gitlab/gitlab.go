// Package gitlab adapts GitLab, hosted or self-managed.
package gitlab

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	gl "github.com/xanzy/go-gitlab"

	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

// Adapter speaks to one GitLab.
type Adapter struct {
	home      providers.Address
	wire      *adapterkit.Wire
	token     string
	fromOAuth bool
}

// New returns the adapter for an account whose address is home.
func New(account providers.Account, home providers.Address, wire *adapterkit.Wire) *Adapter {
	return &Adapter{home: home, wire: wire, token: account.Token, fromOAuth: account.FromOAuth}
}

// session is a client for one call on one project or group.
type session struct {
	*gl.Client
	root providers.Address
	// path is that of the project or group, without the relative root.
	path string
}

func (a *Adapter) open(ctx context.Context, address providers.Address) (session, error) {
	root, err := a.wire.Root(ctx, a.home, "/api/v4/user")
	if err != nil {
		return session{}, err
	}
	newClient := gl.NewClient //nolint:staticcheck // The module has a new path; only this package would change.
	if a.fromOAuth {
		newClient = gl.NewOAuthClient //nolint:staticcheck // As above.
	}
	// The library's own retries would repeat a POST that has landed.
	client, err := newClient(a.token, gl.WithBaseURL(root.String()), gl.WithHTTPClient(a.wire.Client()),
		gl.WithoutRetries(), gl.WithRequestOptions(gl.WithContext(ctx)))
	return session{client, root, strings.Join(address.Path[len(root.Path):], "/")}, err
}

func page(n int) gl.ListOptions { return gl.ListOptions{Page: n, PerPage: limits.HostPageSize} }

func all[T any](list func(gl.ListOptions) ([]T, *gl.Response, error)) ([]T, error) {
	return adapterkit.All(func(n int) ([]T, int, error) {
		items, response, err := list(page(n))
		if err != nil {
			return nil, 0, err
		}
		return items, response.NextPage, nil
	})
}

// Check asks who the token is.
func (a *Adapter) Check(ctx context.Context) error {
	s, err := a.open(ctx, a.home)
	if err != nil {
		return err
	}
	_, _, err = s.Users.CurrentUser()
	return err
}

// Repositories lists a page of the projects that are not archived.
func (a *Adapter) Repositories(ctx context.Context, cursor string) (addresses []string, next string, err error) {
	n, err := adapterkit.Page(cursor)
	if err != nil {
		return nil, "", err
	}
	s, err := a.open(ctx, a.home)
	if err != nil {
		return nil, "", err
	}
	projects, response, err := s.projects(page(n))
	if err != nil {
		return nil, "", err
	}
	for _, project := range projects {
		addresses = append(addresses, s.root.String()+"/"+project.PathWithNamespace)
	}
	return addresses, adapterkit.Cursor(response.NextPage), nil
}

func (s session) projects(p gl.ListOptions) ([]*gl.Project, *gl.Response, error) {
	if s.path != "" {
		projects, response, err := s.Groups.ListGroupProjects(s.path, &gl.ListGroupProjectsOptions{
			ListOptions: p, IncludeSubGroups: new(true), WithShared: new(false), Archived: new(false), Simple: new(true), OrderBy: new("id"), Sort: new("asc"),
		})
		// The path may be a person's, which is no group.
		if !adapterkit.Refused(err, http.StatusNotFound) {
			return projects, response, err
		}
	}
	return s.Projects.ListProjects(&gl.ListProjectsOptions{
		ListOptions: p, Membership: new(true), Archived: new(false), Simple: new(true), OrderBy: new("id"), Sort: new("asc"),
	})
}

// Login returns the token under the one username that suits every kind of token.
func (a *Adapter) Login(context.Context, adapterkit.Repo) (providers.Login, error) {
	return providers.Login{Username: "oauth2", Token: a.token}, nil
}

// Protected reads the branch's own flag, which wildcard and group rules set too.
func (a *Adapter) Protected(ctx context.Context, repo adapterkit.Repo, branch string) (bool, error) {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return false, err
	}
	request, err := s.NewRequest(http.MethodGet, "projects/"+gl.PathEscape(s.path)+"/repository/branches/"+gl.PathEscape(branch), nil, nil)
	if err != nil {
		return false, err
	}
	// The library's type cannot tell a missing flag from false.
	var found struct{ Protected *bool }
	if _, err := s.Do(request, &found); err != nil {
		return false, err
	}
	if found.Protected == nil {
		return false, adapterkit.ErrUnreadable
	}
	return *found.Protected, nil
}

// RuleForName returns the project's or group's pattern that matches a branch.
func (a *Adapter) RuleForName(ctx context.Context, repo adapterkit.Repo, branch string) (string, error) {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return "", err
	}
	rules, err := all(func(p gl.ListOptions) ([]*gl.ProtectedBranch, *gl.Response, error) {
		return s.ProtectedBranches.ListProtectedBranches(s.path, &gl.ListProtectedBranchesOptions{ListOptions: p})
	})
	for _, rule := range rules {
		if covers(rule, branch) {
			return rule.Name, nil
		}
	}
	return "", err
}

// covers reports whether a rule's pattern matches a branch. Its * matches slashes too.
func covers(rule *gl.ProtectedBranch, branch string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(rule.Name), `\*`, ".*")
	matched, _ := regexp.MatchString("^"+pattern+"$", branch) // it was quoted
	return matched
}
