package access

import (
	"context"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/store"
)

// Campaign returns the campaign if the actor may take the action on it.
func Campaign(ctx context.Context, q store.Queries, actor org.Actor, id string, action org.Action) (change.Campaign, error) {
	id = safetext.Word(id)
	c, err := q.Campaign(ctx, id)
	if err != nil {
		return c, err
	}
	return c, check(ctx, q, actor, c.ProjectID, action, store.NoCampaign(id))
}
