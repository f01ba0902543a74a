package server

import (
	"context"

	"flightroom/internal/auth"
)

func (s *Server) mountConsole() {
	s.SignIns = auth.NewSignIns(s.DB, s.URL)
}

// SignInLink returns a link that works once: it signs a user in and lands on the path next.
func (s *Server) SignInLink(ctx context.Context, email, next string) (string, error) {
	return s.SignIns.SignInLink(ctx, email, next)
}
