package api

import (
	"context"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/org"
	"flightroom/internal/jobs"
)

// findRoutes serve a program that knows a checkout, and not Flightroom's names for things.
func (a *API) findRoutes() {
	handle(a, does("GET /repositories/find", "Find a repository among my projects by its address"), func(ctx context.Context, actor org.Actor, in *struct {
		Remote string `query:"remote" required:"true" maxLength:"2000" doc:"A clone, browser or SSH address"`
	}) (List[jobs.Location], error) {
		return whole(a.Jobs.Locate(ctx, actor, in.Remote))
	})
	handle(a, does("GET /jobs/find", "Find jobs by the start of an id, a branch or a pull request, newest first"), func(ctx context.Context, actor org.Actor, in *jobs.Clue) (List[apitypes.Job], error) {
		found, err := a.Jobs.Find(ctx, actor, *in)
		views := make([]apitypes.Job, len(found))
		for i := range found {
			views[i] = apitypes.NewJob(&found[i], a.PublicURL, nil)
		}
		return whole(views, err)
	})
}
