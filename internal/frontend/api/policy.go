package api

import (
	"context"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
)

// Pause says whether all AI work is stopped.
type Pause struct {
	Paused bool `json:"paused"`
}

func (a *API) policyRoutes() {
	for path, level := range map[string]policy.Level{"/policy": policy.Organization, "/me/policy": policy.Member} {
		handleSetting(a, does("GET "+path, "Get the "+string(level)+"'s policy"), func(ctx context.Context, actor org.Actor, _ *None) (admin.LevelPolicy, error) {
			return a.Admin.Policy(ctx, actor, level, "")
		})
		handleSetting(a, does("PUT "+path, "Replace the "+string(level)+"'s policy"), func(ctx context.Context, actor org.Actor, in *struct {
			Conditional
			Body policy.Policy
		}) (admin.LevelPolicy, error) {
			return a.Admin.SetPolicy(ctx, actor, level, "", in.Body, in.seen)
		})
	}
	handleSetting(a, does("GET /projects/{project}/policy", "Get a project's policy"), func(ctx context.Context, actor org.Actor, in *InProject) (admin.LevelPolicy, error) {
		return a.Admin.Policy(ctx, actor, policy.Project, in.Project)
	})
	handleSetting(a, does("PUT /projects/{project}/policy", "Replace a project's policy"), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
		Body policy.Policy
	}) (admin.LevelPolicy, error) {
		return a.Admin.SetPolicy(ctx, actor, policy.Project, in.Project, in.Body, in.seen)
	})
	a.testerRoutes()

	handle(a, does("GET /pause", "See whether all AI work is paused"), func(ctx context.Context, _ org.Actor, _ *None) (Pause, error) {
		paused, err := a.Jobs.Paused(ctx)
		return Pause{paused}, err
	})
	handle(a, does("PUT /pause", "Stop running jobs and refuse new ones"), func(ctx context.Context, actor org.Actor, _ *None) (Pause, error) {
		return Pause{true}, a.Jobs.SetPaused(ctx, actor, true)
	})
	handle(a, does("DELETE /pause", "Lift the pause"), func(ctx context.Context, actor org.Actor, _ *None) (Pause, error) {
		return Pause{false}, a.Jobs.SetPaused(ctx, actor, false)
	})
}
