package client

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"flightroom/internal/apply"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/frontend/api"
	"flightroom/internal/jobs"
)

// Ask queues a job.
func (c *Client) Ask(ctx context.Context, project string, r jobs.Request) (apitypes.Job, error) {
	return start[apitypes.Job](ctx, c, path("projects", project, "jobs"), r)
}

// Jobs lists a page of a project's jobs. The query takes the API's parameters.
func (c *Client) Jobs(ctx context.Context, project string, query url.Values) (api.List[apitypes.Job], error) {
	return call[api.List[apitypes.Job]](ctx, c, http.MethodGet, path("projects", project, "jobs")+"?"+query.Encode(), nil)
}

// Job gets a job.
func (c *Client) Job(ctx context.Context, id string) (apitypes.Job, error) {
	return call[apitypes.Job](ctx, c, http.MethodGet, path("jobs", id), nil)
}

// Diff returns part of a job's change as a patch.
func (c *Client) Diff(ctx context.Context, id, repository string, part jobs.Part) (string, error) {
	query := url.Values{"repository": {repository}, "part": {string(part)}}
	patch, err := c.Raw(ctx, http.MethodGet, path("jobs", id, "diff")+"?"+query.Encode(), nil)
	return string(patch), err
}

// Press takes an action that needs no arguments: stop, retry push, Fix CI or revert.
func (c *Client) Press(ctx context.Context, id string, action change.Action) (apitypes.Job, error) {
	return c.act(ctx, id, action, nil)
}

// Decide applies, discards or opens a pull request.
func (c *Client) Decide(ctx context.Context, id string, action change.Action, d apply.Decision) (apitypes.Job, error) {
	return c.act(ctx, id, action, d)
}

// FollowUp asks for more in the same job.
func (c *Client) FollowUp(ctx context.Context, id string, f jobs.FollowUp) (apitypes.Job, error) {
	return c.act(ctx, id, change.DoFollowUp, f)
}

// Answer answers a job's question.
func (c *Client) Answer(ctx context.Context, id string, a jobs.Answer) (apitypes.Job, error) {
	return c.act(ctx, id, change.DoAnswer, a)
}

// Update merges the latest base into a job's branches.
func (c *Client) Update(ctx context.Context, id string, u jobs.Updating) (apitypes.Job, error) {
	return c.act(ctx, id, change.DoUpdate, u)
}

// Adoptable shows the commits that other people have added to a job's branches.
func (c *Client) Adoptable(ctx context.Context, id, repository string) (api.List[apply.Adoptable], error) {
	return call[api.List[apply.Adoptable]](ctx, c, http.MethodGet, path("jobs", id, "commits")+"?"+url.Values{"repository": {repository}}.Encode(), nil)
}

// Adopt takes those commits into the proposals.
func (c *Client) Adopt(ctx context.Context, id string, a apply.Adopting) (apitypes.Job, error) {
	return c.act(ctx, id, change.DoAdopt, a)
}

func (c *Client) act(ctx context.Context, id string, action change.Action, body any) (apitypes.Job, error) {
	address := path("jobs", id, strings.ReplaceAll(string(action), "_", "-"))
	switch action {
	case change.DoFollowUp, change.DoUpdate, change.DoFixCI, change.DoRevert:
		return start[apitypes.Job](ctx, c, address, body)
	default:
		return call[apitypes.Job](ctx, c, http.MethodPost, address, body)
	}
}
