package notify

import (
	"context"
	"fmt"

	"flightroom/internal/domain/change"
	"flightroom/internal/store"
)

// AnnounceCampaign tells a project's webhook that a campaign has paused or finished. Its jobs say nothing one by one.
func (s *Service) AnnounceCampaign(ctx context.Context, tx *store.Tx, c change.Campaign, count store.Headcount) error {
	n := count.States
	text := fmt.Sprintf("A campaign by %s in %s is %s: %d proposed, %d waiting for an answer, %d failed, %d still to start. <%s|Open the campaign>",
		escape(c.By.Name), escape(c.Project), c.State, n[change.Proposed], n[change.Waiting], n[change.Failed], n[change.Pending], c.Link(s.PublicURL))
	data := eventData{Project: c.Project, Campaign: &campaignData{ID: c.ID, URL: c.Link(s.PublicURL)}}
	return enqueue(ctx, tx, c.ProjectID, "campaign."+string(c.State), text, data)
}
