package client

import (
	"context"
	"net/http"
	"strconv"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/frontend/api"
	"flightroom/internal/jobs/campaign"
	"flightroom/internal/limits"
)

// Search looks for a pattern in a project's repositories.
func (c *Client) Search(ctx context.Context, project string, q campaign.Query) (campaign.Findings, error) {
	return call[campaign.Findings](ctx, c, http.MethodPost, path("projects", project, "search"), q)
}

// ImportRepositories adds the repositories of a host's organization that a project lacks.
func (c *Client) ImportRepositories(ctx context.Context, project string, i admin.Import) (admin.Imported, error) {
	return call[admin.Imported](ctx, c, http.MethodPost, path("projects", project, "import"), i)
}

// StartCampaign asks for one change in many repositories.
func (c *Client) StartCampaign(ctx context.Context, project string, r campaign.Request) (apitypes.Campaign, error) {
	return start[apitypes.Campaign](ctx, c, path("projects", project, "campaigns"), r)
}

// Campaigns lists a project's latest campaigns.
func (c *Client) Campaigns(ctx context.Context, project string) (api.List[apitypes.Campaign], error) {
	return call[api.List[apitypes.Campaign]](ctx, c, http.MethodGet, path("projects", project, "campaigns"), nil)
}

// Campaign gets a campaign.
func (c *Client) Campaign(ctx context.Context, id string) (apitypes.Campaign, error) {
	return call[apitypes.Campaign](ctx, c, http.MethodGet, path("campaigns", id), nil)
}

// ContinueCampaign lets a paused campaign go on.
func (c *Client) ContinueCampaign(ctx context.Context, id string, correction campaign.Correction) (apitypes.Campaign, error) {
	return call[apitypes.Campaign](ctx, c, http.MethodPost, path("campaigns", id, "continue"), correction)
}

// PauseCampaign keeps a campaign from starting more jobs.
func (c *Client) PauseCampaign(ctx context.Context, id string) (apitypes.Campaign, error) {
	return call[apitypes.Campaign](ctx, c, http.MethodPost, path("campaigns", id, "pause"), nil)
}

// CancelCampaign ends a campaign for good.
func (c *Client) CancelCampaign(ctx context.Context, id string) (apitypes.Campaign, error) {
	return call[apitypes.Campaign](ctx, c, http.MethodPost, path("campaigns", id, "cancel"), nil)
}

// ActInBulk orders an action on many of a campaign's targets.
func (c *Client) ActInBulk(ctx context.Context, id string, b campaign.Bulk) (apitypes.Campaign, error) {
	return call[apitypes.Campaign](ctx, c, http.MethodPost, path("campaigns", id, "actions"), b)
}

// Targets lists all of a campaign's targets that pass a filter.
func (c *Client) Targets(ctx context.Context, id string, f campaign.Filter) ([]apitypes.Target, error) {
	targets := []apitypes.Target{}
	query := f.Values()
	query.Set("limit", strconv.Itoa(limits.LargestPage))
	for {
		page, err := call[api.List[apitypes.Target]](ctx, c, http.MethodGet, path("campaigns", id, "targets")+"?"+query.Encode(), nil)
		targets = append(targets, page.Items...)
		if err != nil || page.Next == nil {
			return targets, err
		}
		query.Set("cursor", *page.Next)
	}
}

// TargetsCSV exports the targets that pass a filter.
func (c *Client) TargetsCSV(ctx context.Context, id string, f campaign.Filter) ([]byte, error) {
	return c.Raw(ctx, http.MethodGet, path("campaigns", id, "targets.csv")+"?"+f.Values().Encode(), nil)
}
