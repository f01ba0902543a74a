// Package gitea adapts Gitea.
package gitea

import (
	"cmp"
	"context"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/gobwas/glob"

	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

// Adapter speaks to one Gitea.
type Adapter struct {
	home  providers.Address
	wire  *adapterkit.Wire
	token string
}

// New returns the adapter for an account whose address is home.
func New(account providers.Account, home providers.Address, wire *adapterkit.Wire) *Adapter {
	return &Adapter{home: home, wire: wire, token: account.Token}
}

// session is a client for one call: the library keeps the context in the client.
type session struct {
	*sdk.Client
	root providers.Address
}

func (a *Adapter) open(ctx context.Context) (session, error) {
	root, err := a.wire.Root(ctx, a.home, "/api/v1/version")
	if err != nil {
		return session{}, err
	}
	// With no version given, the library would ask for it on every call.
	client, err := sdk.NewClient(root.String(), sdk.SetHTTPClient(a.wire.Client()), sdk.SetToken(a.token), sdk.SetContext(ctx), sdk.SetGiteaVersion(""))
	return session{client, root}, err
}

func page(n int) sdk.ListOptions { return sdk.ListOptions{Page: n, PageSize: limits.HostPageSize} }

// all reads until a page is empty, because some of Gitea's lists send no Link header.
func all[T any](list func(sdk.ListOptions) ([]T, *sdk.Response, error)) ([]T, error) {
	return adapterkit.All(func(n int) ([]T, int, error) {
		items, _, err := list(page(n))
		if len(items) == 0 {
			return nil, 0, err
		}
		return items, n + 1, err
	})
}

// Check asks who the token is.
func (a *Adapter) Check(ctx context.Context) error {
	s, err := a.open(ctx)
	if err != nil {
		return err
	}
	_, _, err = s.GetMyUserInfo()
	return err
}

// Repositories lists a page of those that are not archived.
func (a *Adapter) Repositories(ctx context.Context, cursor string) (addresses []string, next string, err error) {
	n, err := adapterkit.Page(cursor)
	if err != nil {
		return nil, "", err
	}
	s, err := a.open(ctx)
	if err != nil {
		return nil, "", err
	}
	found, response, err := s.ListMyRepos(sdk.ListReposOptions{ListOptions: page(n)})
	if err != nil {
		return nil, "", err
	}
	for _, r := range found {
		if !r.Archived {
			addresses = append(addresses, s.root.String()+"/"+r.FullName+".git")
		}
	}
	return addresses, adapterkit.Cursor(response.NextPage), nil
}

// Login returns the token, which Gitea takes under any username.
func (a *Adapter) Login(context.Context, adapterkit.Repo) (providers.Login, error) {
	return providers.Login{Username: "flightroom", Token: a.token}, nil
}

func (a *Adapter) branch(ctx context.Context, repo adapterkit.Repo, name string) (*sdk.Branch, error) {
	s, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	found, _, err := s.GetRepoBranch(repo.Owner(), repo.Name, name)
	if err != nil {
		return nil, err
	}
	if found.Name != name {
		return nil, adapterkit.ErrUnreadable
	}
	return found, nil
}

// Protected reads the branch's own flag, which wildcard rules set too.
func (a *Adapter) Protected(ctx context.Context, repo adapterkit.Repo, branch string) (bool, error) {
	found, err := a.branch(ctx, repo, branch)
	if err != nil {
		return false, err
	}
	return found.Protected, nil
}

// RuleForName returns the pattern that matches a branch. The list has no pages.
func (a *Adapter) RuleForName(ctx context.Context, repo adapterkit.Repo, branch string) (string, error) {
	s, err := a.open(ctx)
	if err != nil {
		return "", err
	}
	rules, _, err := s.ListBranchProtections(repo.Owner(), repo.Name, sdk.ListBranchProtectionsOptions{})
	for _, rule := range rules {
		name := cmp.Or(rule.RuleName, rule.BranchName)
		pattern, invalid := glob.Compile(name, '/')
		if strings.EqualFold(name, branch) || invalid == nil && pattern.Match(branch) {
			return name, nil
		}
	}
	return "", err
}
