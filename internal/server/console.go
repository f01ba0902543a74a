package server

import (
	"context"
	"log/slog"
	"net/http"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/frontend/console"
	"flightroom/internal/server/config"
)

func (s *Server) mountConsole() {
	s.SignIns = auth.NewSignIns(s.DB, s.URL)
	s.SignIns.SSOOnly = s.config.SignIn.SSOOnly
	pages := &console.Console{
		Jobs: s.Jobs, Apply: s.Apply, Campaigns: s.Campaigns, Admin: s.Admin, Watcher: s.watcher, Tokens: s.Tokens, SignIns: s.SignIns,
		Maestro: s.Maestro, Automations: s.Automations, Webhooks: s.Webhooks, SSO: newSSO(s.config.SignIn, s.SignIns, s.client, s.log),
		Log: s.log, PublicURL: s.URL, Suggestions: func() []string { return s.Suggestions },
	}
	pages.Mount(s.echo)
}

// newSSO returns nil while single sign-on is off.
func newSSO(c config.SignIn, signIns *auth.SignIns, client *http.Client, log *slog.Logger) *auth.SSO {
	if c.Issuer == "" {
		return nil
	}
	return &auth.SSO{
		SignIns: signIns, Issuer: c.Issuer, ClientID: c.ClientID, ClientSecret: c.ClientSecret, SecretInBody: c.SecretInBody,
		Scopes: c.Scopes, GroupsClaim: c.GroupsClaim, TrustedDomains: c.TrustedDomains, Client: client, Log: log,
	}
}

// SignInLink returns a link that works once: it signs a user in and lands on the path next.
func (s *Server) SignInLink(ctx context.Context, email, next string) (string, error) {
	return s.SignIns.SignInLink(ctx, email, next)
}
