// Package azuredevops adapts Azure DevOps Services and Server.
package azuredevops

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	ado "github.com/microsoft/azure-devops-go-api/azuredevops/v7"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/build"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/policy"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

const heads = "refs/heads/"

// Adapter speaks to one organization or collection.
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

// session holds clients for a collection, and the decoded names that they work on.
type session struct {
	git           *git.ClientImpl
	build         *build.ClientImpl
	collection    providers.Address
	project, name *string
	web           string
}

// at fills the clients by hand. The library's constructors take no HTTP client,
// and would send the token wherever the host's list of areas points.
func (a *Adapter) at(collection providers.Address, project string) session {
	connection := ado.NewPatConnection(collection.String(), a.token)
	if a.fromOAuth {
		connection.AuthorizationString = "Bearer " + a.token
	}
	client := ado.NewClientWithOptions(connection, collection.String(), ado.WithHTTPClient(a.wire.Client()))
	return session{git: &git.ClientImpl{Client: *client}, build: &build.ClientImpl{Client: *client}, collection: collection, project: &project}
}

func (a *Adapter) open(repo adapterkit.Repo) session {
	project := providers.AzureProject(repo.Address)
	last := len(project) - 1
	s := a.at(repo.At(project[:last]...), project[last])
	s.name = &repo.Name
	s.web = repo.String()
	return s
}

// value reads one of the library's optional fields.
func value[T any](field *T) (v T) {
	if field != nil {
		v = *field
	}
	return v
}

// Check lists repositories, which needs no right beyond those for code.
func (a *Adapter) Check(ctx context.Context) error {
	_, _, err := a.Repositories(ctx, "")
	return err
}

// Repositories cuts pages from the list, which Azure DevOps sends whole.
func (a *Adapter) Repositories(ctx context.Context, cursor string) (addresses []string, next string, err error) {
	n, err := adapterkit.Page(cursor)
	if err != nil {
		return nil, "", err
	}
	if len(a.home.Path) == 0 && !strings.HasSuffix(a.home.Host, ".visualstudio.com") {
		return nil, "", fault.New(fault.Invalid, "Azure DevOps answers only for an organization or collection. Add its name to the connection's address: %s/NAME.", a.home)
	}
	collection, project := a.home.Path, ""
	if last := len(collection) - 1; last >= providers.AzureCollection(a.home) {
		project = collection[last]
		collection = collection[:last]
	}
	s := a.at(a.home.At(collection...), project)
	found, err := s.git.GetRepositories(ctx, git.GetRepositoriesArgs{Project: s.project})
	for _, r := range value(found) {
		path := []string{value(value(r.Project).Name), "_git", value(r.Name)}
		// What looked like a project was a collection under a virtual directory.
		if project != "" && !strings.EqualFold(project, path[0]) {
			path = slices.Insert(path, 0, project)
		}
		if !value(r.IsDisabled) {
			addresses = append(addresses, a.home.At(slices.Concat(collection, path)...).String())
		}
	}
	slices.Sort(addresses)
	addresses = addresses[min((n-1)*limits.HostPageSize, len(addresses)):]
	if len(addresses) > limits.HostPageSize {
		return addresses[:limits.HostPageSize], adapterkit.Cursor(n + 1), err
	}
	return addresses, "", err
}

// Login returns the token, which Azure DevOps takes under any username.
func (a *Adapter) Login(context.Context, adapterkit.Repo) (providers.Login, error) {
	return providers.Login{Username: "flightroom", Token: a.token}, nil
}

// repository is asked for each time: an id that was kept could outlive its name.
func (s session) repository(ctx context.Context) (*git.GitRepository, error) {
	found, err := s.git.GetRepository(ctx, git.GetRepositoryArgs{Project: s.project, RepositoryId: s.name})
	if err == nil && found.Id == nil {
		err = adapterkit.ErrUnreadable
	}
	return found, err
}

// Protected reports whether a required policy applies to the branch.
func (a *Adapter) Protected(ctx context.Context, repo adapterkit.Repo, branch string) (bool, error) {
	policies, err := a.open(repo).policies(ctx, branch)
	return slices.ContainsFunc(policies, guardsBranch), err
}

func (s session) policies(ctx context.Context, branch string) ([]policy.PolicyConfiguration, error) {
	repository, err := s.repository(ctx)
	if err != nil {
		return nil, err
	}
	args := git.GetPolicyConfigurationsArgs{Project: s.project, RepositoryId: repository.Id, RefName: new(heads + branch)}
	return adapterkit.All(func(n int) ([]policy.PolicyConfiguration, int, error) {
		found, err := s.git.GetPolicyConfigurations(ctx, args)
		if err != nil {
			return nil, 0, err
		}
		policies := value(found.PolicyConfigurations)
		if policies == nil {
			return nil, 0, adapterkit.ErrUnreadable
		}
		args.ContinuationToken = found.ContinuationToken
		if value(found.ContinuationToken) == "" {
			return policies, 0, nil
		}
		return policies, n + 1, nil
	})
}

// RuleForName asks as Protected does, since policies apply to names.
func (a *Adapter) RuleForName(ctx context.Context, repo adapterkit.Repo, branch string) (string, error) {
	protected, err := a.Protected(ctx, repo, branch)
	if !protected {
		return "", err
	}
	return "a required branch policy", err
}

// guardsBranch leaves out repository settings, such as a file size limit, which
// are listed as blocking policies but are scoped to no branch.
func guardsBranch(p policy.PolicyConfiguration) bool {
	if !value(p.IsEnabled) || !value(p.IsBlocking) || value(p.IsDeleted) {
		return false
	}
	type scope struct{ RefName, MatchKind string }
	var settings struct{ Scope []scope }
	if raw, err := json.Marshal(p.Settings); err != nil || json.Unmarshal(raw, &settings) != nil {
		return true
	}
	return slices.ContainsFunc(settings.Scope, func(s scope) bool {
		return s.RefName != "" || strings.EqualFold(s.MatchKind, "DefaultBranch")
	})
}
