package servertest

import (
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
)

// Campaign waits until a campaign is in a state with nothing under way, and returns it.
func (c *Client) Campaign(campaign apitypes.Campaign, want change.CampaignState) apitypes.Campaign {
	c.tb.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		campaign = Decode[apitypes.Campaign](c.OK("GET /campaigns/"+campaign.ID, nil))
		if campaign.State == want && campaign.PendingActions+campaign.Counts[change.Queued]+campaign.Counts[change.Running] == 0 {
			return campaign
		}
	}
	c.tb.Fatalf("the campaign never was %s: %+v", want, campaign)
	return campaign
}
