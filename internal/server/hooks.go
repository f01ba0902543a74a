package server

import (
	"flightroom/internal/frontend/api"
	"flightroom/internal/store"
	"flightroom/internal/watch/hooks"
)

// mountHooks wires the webhooks that hosts send.
func (s *Server) mountHooks() {
	receiver := &hooks.Service{DB: s.DB, Remotes: s.remotes, Jobs: s.Jobs, Log: s.log, PublicURL: s.URL}
	store.Handle(s.DB, receiver.Act)
	api.MountHooks(s.echo, receiver)
}
