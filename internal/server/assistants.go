package server

import (
	"context"
	"time"

	"flightroom/internal/assistant/actions"
	"flightroom/internal/assistant/maestro"
	"flightroom/internal/assistant/redact"
	"flightroom/internal/frontend/api"
	"flightroom/internal/frontend/mcp"
	"flightroom/internal/jobs/automation"
	"flightroom/internal/notify"
	"flightroom/internal/store"
)

// mountAssistants wires Maestro, the MCP server, automations and webhooks.
func (s *Server) mountAssistants() {
	db, log, perMinute := s.DB, s.log, s.config.RateLimit
	catalogue := &actions.Catalogue{
		Jobs: s.Jobs, Apply: s.Apply, Campaigns: s.Campaigns, Admin: s.Admin, Screens: redact.Screens{DB: db, Remotes: s.remotes, PublicURL: s.URL}, Log: log,
		Audit: db.Record,
	}
	s.Assistants = api.Assistants{
		Maestro:     &maestro.Service{DB: db, Actions: catalogue, Models: s.models, Log: log, PerMinute: perMinute},
		Automations: &automation.Service{DB: db, Jobs: s.Jobs, Log: log, PerMinute: perMinute},
		Webhooks:    &notify.Service{DB: db, Client: s.client, Log: log, PublicURL: s.URL},
	}
	mcp.Mount(s.echo, catalogue, s.Tokens, log)
	db.Observe(s.Webhooks.Observe)
	db.ObserveMilestones(s.Webhooks.ObserveMilestone)
	s.Campaigns.Announce = s.Webhooks.AnnounceCampaign
	s.every(time.Minute, "cards", func(ctx context.Context) error { return s.Maestro.Expire(ctx, store.Now()) })
	s.every(10*time.Second, "automations", func(ctx context.Context) error { return s.Automations.RunDue(ctx, store.Now()) })
	store.Handle(db, s.Webhooks.Deliver)
}
