package client

import (
	"context"
	"net/http"
	"net/url"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/frontend/api"
)

// Outcomes adds up what was proposed, what landed, and its cost.
func (c *Client) Outcomes(ctx context.Context, r admin.Report) (api.List[apitypes.OutcomeTotal], error) {
	return call[api.List[apitypes.OutcomeTotal]](ctx, c, http.MethodGet, path("outcomes")+reportQuery(r), nil)
}

// ExportOutcomes is Outcomes as CSV.
func (c *Client) ExportOutcomes(ctx context.Context, r admin.Report) ([]byte, error) {
	return c.Raw(ctx, http.MethodGet, path("outcomes.csv")+reportQuery(r), nil)
}

func reportQuery(r admin.Report) string {
	return "?" + url.Values{"project": {r.Project}, "by": {r.By}, "since": {r.Since}, "until": {r.Until}}.Encode()
}
