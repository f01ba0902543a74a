package server

import (
	"context"

	"flightroom/internal/auth"
	"flightroom/internal/console"
)

func (s *Server) mountConsole() {
	s.SignIns = auth.NewSignIns(s.DB, s.URL)
	pages := &console.Console{
		Jobs: s.Jobs, Apply: s.Apply, Admin: s.Admin, Watcher: s.watcher, Tokens: s.Tokens, SignIns: s.SignIns,
		Maestro: s.Maestro, Automations: s.Automations, Webhooks: s.Webhooks,
		Log: s.log, PublicURL: s.URL, Suggestions: func() []string { return s.Suggestions },
	}
	if c := s.config.SignIn; c.Issuer != "" {
		pages.SSO = &auth.SSO{
			SignIns: s.SignIns, Issuer: c.Issuer, ClientID: c.ClientID, ClientSecret: c.ClientSecret,
			GroupsClaim: c.GroupsClaim, Client: s.client, Log: s.log,
		}
	}
	pages.Mount(s.echo)
}

// SignInLink returns a link that works once: it signs a user in and lands on the path next.
func (s *Server) SignInLink(ctx context.Context, email, next string) (string, error) {
	return s.SignIns.SignInLink(ctx, email, next)
}
