// Package hostrepo joins a stored repository to its host: the API for its
// connection, and git with the right credentials. Tokens go no further than here.
package hostrepo

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/conventions"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/health"
	"flightroom/internal/outbound"
	"flightroom/internal/providers"
	"flightroom/internal/providers/hosts"
	"flightroom/internal/store"
	"flightroom/internal/workcopy"
)

// Remotes opens repositories and connections.
type Remotes struct {
	// PublicURL is where refusals send people to link an account.
	PublicURL string

	// Health is told how calls go, if it is set before the first.
	Health *health.Monitor

	db     *store.DB
	cache  *workcopy.Cache
	client *http.Client
	tokens map[string]org.Secret

	mu    sync.Mutex
	hosts map[string]openHost

	openings openings
	// pushable has a pushKey for each repository that has been found to take pushes.
	pushable sync.Map
}

// openHost is kept because a host holds short-lived tokens and rate limits.
type openHost struct {
	account providers.Account
	host    providers.Host
}

// New takes the tokens, by origin, for connections that have none of their own.
func New(db *store.DB, cache *workcopy.Cache, client *http.Client, tokens map[string]org.Secret) *Remotes {
	return &Remotes{db: db, cache: cache, client: client, tokens: tokens, hosts: map[string]openHost{}}
}

// Account returns a connection's way into its host.
func (rs *Remotes) Account(c org.Connection) providers.Account {
	account := providers.Account{Kind: c.Provider, URL: c.URL, Token: string(c.Token), AppID: c.AppID, AppKey: string(c.AppKey)}
	if address, err := url.Parse(c.URL); err == nil && c.Token == "" && c.AppID == 0 {
		account.Token = string(rs.tokens[outbound.Origin(address)])
	}
	return account
}

// Host returns a connection's API, without using the network.
func (rs *Remotes) Host(c org.Connection) (providers.Host, error) {
	return rs.open(c.ID, rs.Account(c), rs.Health.Client(c.ID, rs.client))
}

// open returns the host that is kept under a key, unless its account has changed.
func (rs *Remotes) open(key string, account providers.Account, client *http.Client) (providers.Host, error) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if open, ok := rs.hosts[key]; ok && open.account == account {
		return open.host, nil
	}
	host, err := hosts.Open(account, client)
	if err == nil {
		rs.hosts[key] = openHost{account, host}
	}
	return host, err
}

// Remote is one repository on its host.
type Remote struct {
	org.Repository
	Host        providers.Host
	Conventions conventions.Conventions

	// Forge is nil on a plain git host.
	Forge providers.Forge

	// login is empty unless the account is a person's own.
	login      string
	remotes    *Remotes
	connection org.Connection
	cache      *workcopy.Cache
	health     *health.Monitor
	pushable   *sync.Map
}

// Open returns a repository that need not be stored yet.
func (rs *Remotes) Open(ctx context.Context, repository org.Repository) (*Remote, error) {
	connection, err := rs.db.Connection(ctx, repository.ConnectionID)
	if err != nil {
		return nil, err
	}
	return rs.OpenWith(ctx, connection, repository)
}

// OpenWith is Open through a connection that need not be stored as it is given.
func (rs *Remotes) OpenWith(ctx context.Context, connection org.Connection, repository org.Repository) (*Remote, error) {
	inForce, err := rs.db.Conventions(ctx, repository.ID)
	if err != nil {
		return nil, err
	}
	host, err := rs.Host(connection)
	forge, _ := host.(providers.Forge)
	return &Remote{Repository: repository, Host: host, Forge: forge, remotes: rs, Conventions: inForce, connection: connection, cache: rs.cache, health: rs.Health, pushable: &rs.pushable}, err
}

const reasonRemoved = "removed"

// IsRemoved reports whether the fault is that a job's repository has left its project.
func IsRemoved(err error) bool {
	f, ok := fault.As(err)
	return ok && f.Reason == reasonRemoved
}

// Stored returns what the project holds of one of a job's repositories.
func (rs *Remotes) Stored(ctx context.Context, t change.Target) (org.Repository, error) {
	repository, err := rs.db.Repository(ctx, t.RepositoryID)
	if fault.Is(err, fault.NotFound) {
		err = fault.New(fault.RepositoryUnreachable, "The repository %s has been removed from the project.", t.Repository).Because(reasonRemoved)
	}
	return repository, err
}

// Of returns one of a job's repositories.
func (rs *Remotes) Of(ctx context.Context, t change.Target) (*Remote, error) {
	repository, err := rs.Stored(ctx, t)
	if err != nil {
		return nil, err
	}
	return rs.Open(ctx, repository)
}

// Forget deletes a repository's clone.
func (rs *Remotes) Forget(repositoryID string) { rs.cache.Remove(repositoryID) }

// Origin names the repository's host.
func (r *Remote) Origin() string {
	address, _ := providers.ParseAddress(r.URL) // It was checked when it was stored.
	return address.Origin
}

// HasAPI reports whether the host can tell of pull requests, CI and protection.
func (r *Remote) HasAPI() bool { return r.connection.Provider != org.PlainGit }

// monitoredGit is git for an operation that always asks the host, and so shows how the connection is.
func monitoredGit[T any](ctx context.Context, r *Remote, operation func(workcopy.Remote) (T, error)) (T, error) {
	result, err := git(ctx, r, operation)
	r.health.RecordGit(r.connection.ID, err)
	return result, err
}

// git runs one git operation with credentials that are fresh.
func git[T any](ctx context.Context, r *Remote, operation func(workcopy.Remote) (T, error)) (result T, err error) {
	login, err := r.Host.Login(ctx, r.URL)
	if err != nil {
		return result, err
	}
	result, err = operation(workcopy.Remote{Key: r.ID, URL: r.URL, Username: login.Username, Token: login.Token})
	if refusal, ok := errors.AsType[*workcopy.Refusal](err); ok {
		r.pushable.Delete(r.pushKey())
		err = explain(refusal)
	}
	if f, ok := fault.As(err); ok && !strings.Contains(f.Message, r.URL) {
		named := *f
		named.Message = r.Name + ": " + f.Message
		err = &named
	}
	return result, err
}

func explain(refusal *workcopy.Refusal) error {
	if refusal.InTheWay != "" {
		return fault.New(fault.PushRefused, "A branch called %s exists, so git allows none whose name starts with %[1]s/. Rename that branch, and retry the push.",
			refusal.InTheWay).Because(providers.ReasonBranchName)
	}
	return providers.ExplainRefusal(refusal.Branch, refusal.Reason, refusal.Explanation)
}
