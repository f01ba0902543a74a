package api

import (
	"context"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
)

// RulesOnTrial are rules that are not saved.
type RulesOnTrial struct {
	Rules string `json:"rules" doc:"As in a policy"`
}

// MaybeInProject names a project, or none.
type MaybeInProject struct {
	Project string `query:"project" doc:"By default none, so that only the organization's policy and your own count"`
}

func (a *API) testerRoutes() {
	handle(a, does("GET /policy/test", "See what a job would do with a path, and which line decides"), func(ctx context.Context, actor org.Actor, in *admin.PathQuery) (admin.PathVerdict, error) {
		return a.Admin.TestPath(ctx, actor, *in)
	})
	handle(a, does("GET /policy/in-force", "List the values that hold for you, and the level that set each"), func(ctx context.Context, actor org.Actor, in *MaybeInProject) (List[policy.Setting], error) {
		return whole(a.Admin.PolicyInForce(ctx, actor, in.Project))
	})
	handle(a, does("GET /policy/ceilings", "List the monthly ceilings that bind you, and what is spent"), func(ctx context.Context, actor org.Actor, in *MaybeInProject) (List[admin.Ceiling], error) {
		return whole(a.Admin.Ceilings(ctx, actor, in.Project))
	})
	handle(a, does("POST /policy/trial", "Try rules for the organization on past jobs, and save nothing"), func(ctx context.Context, actor org.Actor, in *struct {
		Cursor string `query:"cursor"`
		Body   RulesOnTrial
	}) (List[admin.TrialHit], error) {
		trial, err := a.Admin.TryRules(ctx, actor, "", in.Body.Rules, in.Cursor)
		return paged(trial.Hits, trial.Next, err)
	})
	handle(a, does("POST /projects/{project}/policy/trial", "Try rules for a project on its past jobs, and save nothing"), func(ctx context.Context, actor org.Actor, in *struct {
		InProject
		Cursor string `query:"cursor"`
		Body   RulesOnTrial
	}) (List[admin.TrialHit], error) {
		trial, err := a.Admin.TryRules(ctx, actor, in.Project, in.Body.Rules, in.Cursor)
		return paged(trial.Hits, trial.Next, err)
	})
}
