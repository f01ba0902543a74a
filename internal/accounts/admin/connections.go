package admin

import (
	"cmp"
	"context"
	"fmt"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/health"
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
	TestFirst      bool           `json:"test_first,omitempty" doc:"Save only if the connection passes its test as changed, so that a mistyped token replaces no working one"`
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
		return c, fault.New(fault.Invalid, "%s is plain HTTP, which would send the token unencrypted. Use HTTPS, or allow plain HTTP for this connection.", c.URL)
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
	if f.TestFirst {
		if err := s.tryConnection(ctx, c, unsaved); err != nil {
			return org.Connection{}, notSaved(err)
		}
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
		if f.TestFirst {
			tx.AfterCommit(func() { s.Models.Health.Record(c.ID, health.OK) })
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

// TestConnection asks the host whether it takes the credentials, and lets them read and push to the connection's repositories.
func (s *Service) TestConnection(ctx context.Context, actor org.Actor, name string) error {
	c, err := s.connection(ctx, actor, name, org.Administer)
	if err != nil {
		return err
	}
	return s.noteTest(ctx, c.ID, s.tryConnection(ctx, c, c.ID))
}

// Untested says what TestConnection cannot find out while the connection has no repository. It is empty once there is one.
func (s *Service) Untested(ctx context.Context, actor org.Actor, name string) string {
	c, err := s.connection(ctx, actor, name, org.Administer)
	if err != nil {
		return ""
	}
	repositories, err := s.DB.RepositoriesOn(ctx, c.ID)
	switch {
	case err != nil || len(repositories) > 0:
		return ""
	case c.Provider == org.PlainGit:
		return UntestedAll
	}
	return UntestedPush
}

// What a connection's test leaves out.
const (
	// UntestedAll is for a plain git host, which takes a token only at a repository.
	UntestedAll  = "not tried: it has no repository yet"
	UntestedPush = "pushing not tried: it has no repository yet"
)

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
