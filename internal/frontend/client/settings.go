package client

import (
	"context"
	"net/http"
	"net/url"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/frontend/api"
	"flightroom/internal/jobs/automation"
)

// Projects lists the projects that the user can see.
func (c *Client) Projects(ctx context.Context) (api.List[org.Project], error) {
	return call[api.List[org.Project]](ctx, c, http.MethodGet, path("projects"), nil)
}

// SetPaused stops all AI work, or lifts that.
func (c *Client) SetPaused(ctx context.Context, paused bool) (api.Pause, error) {
	method := http.MethodDelete
	if paused {
		method = http.MethodPut
	}
	return call[api.Pause](ctx, c, method, path("pause"), nil)
}

// Policy gets the policy of a level. Only the project's level uses the name.
func (c *Client) Policy(ctx context.Context, level policy.Level, project string) (policy.Policy, error) {
	return call[policy.Policy](ctx, c, http.MethodGet, policyPath(level, project), nil)
}

// SetRules replaces the rules of a level's policy, and keeps its other fields.
// If somebody else changes the policy in between, the server refuses.
func (c *Client) SetRules(ctx context.Context, level policy.Level, project, rules string) (policy.Policy, error) {
	address := policyPath(level, project)
	stored, header, err := exchange[policy.Policy](ctx, c, http.MethodGet, address, nil, http.Header{})
	if err != nil {
		return stored, err
	}
	stored.Rules = rules
	stored, _, err = exchange[policy.Policy](ctx, c, http.MethodPut, address, stored, http.Header{"If-Match": header.Values("ETag")})
	return stored, err
}

func policyPath(level policy.Level, project string) string {
	switch level {
	case policy.Member:
		return path("me", "policy")
	case policy.Project:
		return path("projects", project, "policy")
	}
	return path("policy")
}

// TestPath says what a job would do with a path.
func (c *Client) TestPath(ctx context.Context, q admin.PathQuery) (admin.PathVerdict, error) {
	query := url.Values{"project": {q.Project}, "repository": {q.Repository}, "path": {q.Path}}
	return call[admin.PathVerdict](ctx, c, http.MethodGet, path("policy", "test")+"?"+query.Encode(), nil)
}

// TryRules returns a page of what rules would have meant for past jobs. With no project they are the organization's.
func (c *Client) TryRules(ctx context.Context, project, rules, cursor string) (api.List[admin.TrialHit], error) {
	route := path("policy", "trial")
	if project != "" {
		route = path("projects", project, "policy", "trial")
	}
	return call[api.List[admin.TrialHit]](ctx, c, http.MethodPost, route+"?"+url.Values{"cursor": {cursor}}.Encode(), api.RulesOnTrial{Rules: rules})
}

// Automations lists a project's automations.
func (c *Client) Automations(ctx context.Context, project string) (api.List[automation.Automation], error) {
	return call[api.List[automation.Automation]](ctx, c, http.MethodGet, path("projects", project, "automations"), nil)
}

// RunAutomation starts an automation's job now.
func (c *Client) RunAutomation(ctx context.Context, project, name string) (apitypes.Job, error) {
	return start[apitypes.Job](ctx, c, path("projects", project, "automations", name, "run"), nil)
}

// PauseAutomation takes an automation off its schedule, or puts it back.
func (c *Client) PauseAutomation(ctx context.Context, project, name string, paused bool) (automation.Automation, error) {
	verb := "resume"
	if paused {
		verb = "pause"
	}
	return call[automation.Automation](ctx, c, http.MethodPost, path("projects", project, "automations", name, verb), nil)
}
