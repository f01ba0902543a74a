package admin

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/providers"
	"flightroom/internal/store"
	"flightroom/internal/workcopy"
)

// ConnectionFields are what can be set on a connection. A nil one is left as it is.
type ConnectionFields struct {
	Name           *string        `json:"name,omitempty"`
	Provider       *org.HostKind  `json:"provider,omitempty" doc:"github, gitlab, azure_devops, gitea, or git for a host with no API. It cannot change."`
	URL            *string        `json:"url,omitempty" doc:"The host's web address"`
	Token          *string        `json:"token,omitempty" doc:"Without one, the origin's entry in FLIGHTROOM_HOST_TOKENS is used"`
	AllowHTTP      *bool          `json:"allow_http,omitempty" doc:"Allow plain HTTP beyond loopback"`
	AppID          *int64         `json:"app_id,omitempty" doc:"A GitHub App, in place of a token"`
	AppKey         *string        `json:"app_key,omitempty" doc:"The App's private key"`
	CommitterEmail *string        `json:"committer_email,omitempty"`
	SigningKey     *string        `json:"signing_key,omitempty" doc:"An OpenSSH private key to sign commits with"`
	SignOff        *bool          `json:"sign_off,omitempty"`
	CISecrets      *org.CISecrets `json:"ci_secrets,omitempty" doc:"Whether CI on unprotected branches gets secrets: auto (the default), none or present"`
	PeopleFields
}

func (f ConnectionFields) onto(was org.Connection) (org.Connection, error) {
	c := was
	set(&c.Name, f.Name)
	set(&c.Provider, f.Provider)
	set(&c.URL, f.URL)
	set((*string)(&c.Token), f.Token)
	set(&c.AllowHTTP, f.AllowHTTP)
	set(&c.AppID, f.AppID)
	set((*string)(&c.AppKey), f.AppKey)
	set(&c.CommitterEmail, f.CommitterEmail)
	set((*string)(&c.SigningKey), f.SigningKey)
	set(&c.SignOff, f.SignOff)
	set(&c.CISecrets, f.CISecrets)

	var errs [9]error
	c.Name, errs[0] = org.CleanName("connection's name", c.Name)
	c.Provider, errs[1] = safetext.OneOf("provider", c.Provider, providers.Kinds()...)
	c.URL, errs[2] = providers.CleanHostURL(c.Provider, c.URL)
	c.Token, errs[3] = cleanToken("token", string(c.Token))
	c.AppKey, errs[4] = cleanKey("App's key", string(c.AppKey))
	c.SigningKey, errs[5] = cleanKey("signing key", string(c.SigningKey))
	if c.SigningKey != "" {
		errs[6] = workcopy.CheckSigningKey(string(c.SigningKey))
	}
	c.CommitterEmail = safetext.Trim(c.CommitterEmail)
	if c.CommitterEmail != "" {
		c.CommitterEmail, errs[7] = org.CleanEmail(c.CommitterEmail)
	}
	c.CISecrets, errs[8] = org.CleanCISecrets(c.CISecrets)
	c.CISecrets = cmp.Or(c.CISecrets, org.CISecretsAuto)
	switch err := cmp.Or(errs[:]...); {
	case err != nil:
		return c, err
	case was.Provider != "" && c.Provider != was.Provider:
		return c, fault.New(fault.Invalid, "A connection's provider cannot change, as it decides which checks guard its token. Add a new connection, and move the repositories to it.")
	case inTheClear(c.URL) && !c.AllowHTTP:
		return c, fault.New(fault.Invalid, "%s is plain HTTP, which would send the token unencrypted. Use HTTPS, or set allow_http.", c.URL)
	case (c.AppID != 0 || c.AppKey != "") && (c.Provider != org.GitHub || c.AppID <= 0 || c.AppKey == ""):
		return c, fault.New(fault.Invalid, "An App is for GitHub, and needs both its id and its private key.")
	case c.URL != was.URL && (was.Token != "" && f.Token == nil || was.AppKey != "" && f.AppKey == nil):
		return c, fault.New(fault.Invalid, "A stored secret is never sent to a new address. Give the token or key again along with the address.")
	}
	return f.PeopleFields.onto(was, c)
}

// Connections lists every connection.
func (s *Service) Connections(ctx context.Context, actor org.Actor) ([]org.Connection, error) {
	if err := actor.May(org.Inspect, ""); err != nil {
		return nil, err
	}
	return s.DB.Connections(ctx)
}

// Connection finds a connection.
func (s *Service) Connection(ctx context.Context, actor org.Actor, name string) (org.Connection, error) {
	return s.connection(ctx, actor, name, org.Inspect)
}

func (s *Service) connection(ctx context.Context, actor org.Actor, name string, action org.Action) (org.Connection, error) {
	if err := actor.May(action, ""); err != nil {
		return org.Connection{}, err
	}
	return s.DB.ConnectionByName(ctx, safetext.Trim(name))
}

// CreateConnection adds a connection, with no network call.
func (s *Service) CreateConnection(ctx context.Context, actor org.Actor, f ConnectionFields) (org.Connection, error) {
	if err := actor.May(org.Administer, ""); err != nil {
		return org.Connection{}, err
	}
	return s.saveConnection(ctx, actor, "connection.create", org.Connection{ID: org.NewID(), CreatedAt: store.Now()}, f)
}

// UpdateConnection changes a connection. Its repositories must still lie under its address.
func (s *Service) UpdateConnection(ctx context.Context, actor org.Actor, name string, f ConnectionFields, seen org.Seen) (org.Connection, error) {
	return store.Revise(func() (org.Connection, error) {
		was, err := s.connection(ctx, actor, name, org.Administer)
		if err != nil {
			return org.Connection{}, err
		}
		if err := seen.Check(was.Version); err != nil {
			return org.Connection{}, err
		}
		return s.saveConnection(ctx, actor, "connection.update", was, f)
	})
}

func (s *Service) saveConnection(ctx context.Context, actor org.Actor, action string, was org.Connection, f ConnectionFields) (org.Connection, error) {
	c, err := f.onto(was)
	if err != nil {
		return org.Connection{}, err
	}
	if was.Token == "" {
		err = s.checkBorrowing(ctx, c)
	} else {
		err = s.probeBorrowing(ctx, c) // its repositories were checked with the token that it may now forget
	}
	if err != nil {
		return org.Connection{}, err
	}
	if _, err := s.Remotes.Host(c); err != nil {
		return org.Connection{}, err
	}
	changed := c.Token != was.Token || c.AppKey != was.AppKey || c.SigningKey != was.SigningKey ||
		c.HookSecret != was.HookSecret || c.OAuthClientSecret != was.OAuthClientSecret
	detail := renamed(was.Name, c.Name) + fmt.Sprintf("%s %s, ci_secrets: %s, shared_pull_requests: %t, secrets changed: %t", c.Provider, c.URL, c.CISecrets, c.SharedPullRequests, changed)
	err = s.DB.Audited(ctx, actor.Did(action, "", c.Name, detail), func(ctx context.Context, tx *store.Tx) error {
		repositories, err := tx.RepositoriesOn(ctx, c.ID)
		if err != nil {
			return err
		}
		for _, r := range repositories {
			if under, err := providers.CleanRepositoryURL(s.Remotes.Account(c), r.URL); err != nil || under.CloneURL != r.URL {
				return fault.New(fault.Invalid, "The repository %s would no longer lie under this connection. Add a new connection for the new address, and move the repository to it.", r.URL)
			}
		}
		// People's tokens were given for the old host alone.
		if err := tx.DeleteHostAccountsOutside(ctx, c.ID, originOf(c)); err != nil {
			return err
		}
		return tx.SaveConnection(ctx, &c)
	})
	return c, err
}

// DeleteConnection removes a connection that no repository uses.
func (s *Service) DeleteConnection(ctx context.Context, actor org.Actor, name string, seen org.Seen) error {
	c, err := s.connection(ctx, actor, name, org.Administer)
	if err != nil {
		return err
	}
	return s.DB.Audited(ctx, actor.Did("connection.delete", "", c.Name, ""), func(ctx context.Context, tx *store.Tx) error {
		repositories, err := tx.RepositoriesOn(ctx, c.ID)
		if err != nil {
			return err
		}
		if len(repositories) > 0 {
			return fault.New(fault.WrongState, "Repositories still use this connection, such as %s. Remove them from their projects first.", repositories[0].URL)
		}
		return tx.DeleteConnection(ctx, c.ID, seen)
	})
}

// TestConnection asks the host whether it takes the credentials, and then tries
// each of the connection's repositories. A host with no API has only the latter.
func (s *Service) TestConnection(ctx context.Context, actor org.Actor, name string) error {
	c, err := s.connection(ctx, actor, name, org.Administer)
	if err != nil {
		return err
	}
	if err := s.probeBorrowing(ctx, c); err != nil {
		return err
	}
	host, err := s.Remotes.Host(c)
	if err != nil {
		return err
	}
	if err := host.Check(ctx); err != nil {
		return err
	}
	repositories, err := s.DB.RepositoriesOn(ctx, c.ID)
	if err != nil {
		return err
	}
	if len(repositories) == 0 && c.Provider != org.PlainGit {
		return needRepositories(ctx, host, c)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(reachAtOnce)
	for _, r := range repositories {
		group.Go(func() error {
			_, err := s.reach(ctx, r)
			return err
		})
	}
	return group.Wait()
}

// Untestable reports that TestConnection has nothing to try: a plain git host
// takes a token only at a repository, and the connection has none yet.
func (s *Service) Untestable(ctx context.Context, actor org.Actor, name string) bool {
	c, err := s.connection(ctx, actor, name, org.Administer)
	if err != nil || c.Provider != org.PlainGit {
		return false
	}
	repositories, err := s.DB.RepositoriesOn(ctx, c.ID)
	return err == nil && len(repositories) == 0
}

// needRepositories catches the address of a page, whose path narrows a connection to nothing.
func needRepositories(ctx context.Context, host providers.Host, c org.Connection) error {
	address, err := providers.ParseAddress(c.URL)
	if err != nil || len(address.Path) == 0 {
		return err
	}
	page, next, err := host.Repositories(ctx, "")
	if err == nil && len(page) == 0 && next == "" {
		return fault.New(fault.Invalid, "The host accepts the credentials, but shows them no repository under %s. "+
			"The address should end at the host, or at an organization or group that has repositories.", c.URL)
	}
	return err
}

// Discover lists one page of the repositories that a connection can reach.
func (s *Service) Discover(ctx context.Context, actor org.Actor, name, cursor string) ([]providers.Repository, string, error) {
	c, err := s.connection(ctx, actor, name, org.Administer)
	if err != nil {
		return nil, "", err
	}
	host, err := s.Remotes.Host(c)
	if err != nil {
		return nil, "", err
	}
	return host.Repositories(ctx, cursor)
}
