package admin

import (
	"context"
	"net/url"

	"flightroom/internal/domain/org"
	"flightroom/internal/providers/inbound"
)

// Hook says how to set up a connection's webhook on its host, and how that is going.
type Hook struct {
	URL       string           `json:"url" doc:"Where the host is to deliver"`
	Events    []string         `json:"events" nullable:"false" doc:"What to tick on the host"`
	HasSecret bool             `json:"has_secret" doc:"Without a hook_secret, every delivery is refused"`
	Last      org.HookDelivery `json:"last_delivery"`
}

// Hook describes a connection's webhook.
func (s *Service) Hook(ctx context.Context, actor org.Actor, name string) (Hook, error) {
	c, err := s.Connection(ctx, actor, name)
	if err != nil {
		return Hook{}, err
	}
	last, err := s.DB.HookDelivery(ctx, c.ID)
	hook := Hook{URL: s.Remotes.PublicURL + "/hooks/" + url.PathEscape(c.Name), Events: []string{}, HasSecret: c.HookSecret != "", Last: last}
	if receiver, ok := inbound.For(c.Provider); ok {
		hook.Events = receiver.Events()
	}
	return hook, err
}
