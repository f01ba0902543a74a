package client

import (
	"context"
	"net/http"
	"net/url"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/org"
	"flightroom/internal/frontend/api"
	"flightroom/internal/jobs"
)

// Locate finds a repository in the user's projects by its address.
func (c *Client) Locate(ctx context.Context, remote string) ([]jobs.Location, error) {
	list, err := call[api.List[jobs.Location]](ctx, c, http.MethodGet, path("repositories", "find")+"?"+url.Values{"remote": {remote}}.Encode(), nil)
	return list.Items, err
}

// FindJobs returns the jobs that fit a clue, newest first.
func (c *Client) FindJobs(ctx context.Context, clue jobs.Clue) ([]apitypes.Job, error) {
	query := url.Values{"name": {clue.Name}, "base": {clue.Base}, "remote": {clue.Remote}}
	list, err := call[api.List[apitypes.Job]](ctx, c, http.MethodGet, path("jobs", "find")+"?"+query.Encode(), nil)
	return list.Items, err
}

// LatestJobs lists the newest jobs of all the user's projects.
func (c *Client) LatestJobs(ctx context.Context) (api.List[apitypes.Job], error) {
	return call[api.List[apitypes.Job]](ctx, c, http.MethodGet, path("jobs"), nil)
}

// Repositories lists a project's repositories.
func (c *Client) Repositories(ctx context.Context, project string) (api.List[org.Repository], error) {
	return call[api.List[org.Repository]](ctx, c, http.MethodGet, path("projects", project, "repositories"), nil)
}
