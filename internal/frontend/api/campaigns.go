package api

import (
	"bytes"
	"context"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/org"
	"flightroom/internal/jobs"
	"flightroom/internal/jobs/campaign"
)

// handleCampaign adds a route that answers with a campaign.
func handleCampaign[I any](a *API, r route, operation func(context.Context, org.Actor, *I) (campaign.Overview, error)) {
	operation = once(a, r, operation, a.Campaigns.Get)
	handle(a, r, func(ctx context.Context, actor org.Actor, in *I) (apitypes.Campaign, error) {
		overview, err := operation(ctx, actor, in)
		return overview.View(a.PublicURL), err
	})
}

func (a *API) onCampaign(r route, operation func(context.Context, org.Actor, string) (campaign.Overview, error)) {
	handleCampaign(a, r, func(ctx context.Context, actor org.Actor, in *WithID) (campaign.Overview, error) {
		return operation(ctx, actor, in.ID)
	})
}

func (a *API) campaignRoutes() {
	handle(a, does("POST /projects/{project}/import", "Add all of an organization's repositories that the project lacks"), func(ctx context.Context, actor org.Actor, in *struct {
		InProject
		Body admin.Import
	}) (admin.Imported, error) {
		return a.Admin.ImportRepositories(ctx, actor, in.Project, in.Body)
	})
	handle(a, does("POST /projects/{project}/search", "Search a project's repositories"), func(ctx context.Context, actor org.Actor, in *struct {
		InProject
		Body campaign.Query
	}) (campaign.Findings, error) {
		return a.Campaigns.Search(ctx, actor, in.Project, in.Body)
	})
	handleCampaign(a, starts("POST /projects/{project}/campaigns", "Ask for one change in many repositories"), func(ctx context.Context, actor org.Actor, in *struct {
		InProject
		Body campaign.Request
	}) (campaign.Overview, error) {
		return a.Campaigns.Start(ctx, actor, in.Project, in.Body)
	})
	handle(a, does("GET /projects/{project}/campaigns", "List a project's campaigns, newest first"), a.listCampaigns)
	a.onCampaign(does("GET /campaigns/{id}", "Get a campaign"), a.Campaigns.Get)
	a.onCampaign(does("POST /campaigns/{id}/pause", "Start no more of a campaign's jobs for now"), a.Campaigns.Pause)
	a.onCampaign(does("POST /campaigns/{id}/cancel", "End a campaign for good"), a.Campaigns.Cancel)
	handleCampaign(a, does("POST /campaigns/{id}/continue", "Let a paused campaign go on"), func(ctx context.Context, actor org.Actor, in *struct {
		WithID
		Body *campaign.Correction
	}) (campaign.Overview, error) {
		return a.Campaigns.Continue(ctx, actor, in.ID, orEmpty(in.Body))
	})
	handleCampaign(a, queues("POST /campaigns/{id}/actions", "Take one action on many targets"), func(ctx context.Context, actor org.Actor, in *struct {
		WithID
		Body campaign.Bulk
	}) (campaign.Overview, error) {
		return a.Campaigns.Act(ctx, actor, in.ID, in.Body)
	})
	handle(a, does("GET /campaigns/{id}/targets", "List a campaign's repositories by name"), a.listTargets)
	register(a, does("GET /campaigns/{id}/targets.csv", "Export a campaign's repositories"), func(ctx context.Context, actor org.Actor, in *struct {
		WithID
		campaign.Filter
	}) (*text, error) {
		overview, err := a.Campaigns.Get(ctx, actor, in.ID)
		if err != nil {
			return nil, err
		}
		filter, err := in.Clean()
		if err != nil {
			return nil, err
		}
		var table bytes.Buffer
		err = campaign.WriteCSV(&table, overview.Where(filter))
		return &text{"text/csv; charset=utf-8", table.Bytes()}, err
	})
}

func (a *API) listCampaigns(ctx context.Context, actor org.Actor, in *struct {
	InProject
	Paging
},
) (List[apitypes.Campaign], error) {
	found, next, err := a.Campaigns.List(ctx, actor, in.Project, jobs.Page(in.Paging))
	views := make([]apitypes.Campaign, len(found))
	for i, overview := range found {
		views[i] = overview.View(a.PublicURL)
	}
	return paged(views, next, err)
}

func (a *API) listTargets(ctx context.Context, actor org.Actor, in *struct {
	WithID
	Paging
	campaign.Filter
},
) (List[apitypes.Target], error) {
	overview, err := a.Campaigns.Get(ctx, actor, in.ID)
	if err != nil {
		return List[apitypes.Target]{}, err
	}
	filter, err := in.Clean()
	if err != nil {
		return List[apitypes.Target]{}, err
	}
	page, next := overview.Page(filter, jobs.Page(in.Paging))
	views := make([]apitypes.Target, len(page))
	for i, t := range page {
		views[i] = apitypes.NewTarget(t)
	}
	return paged(views, next, nil)
}
