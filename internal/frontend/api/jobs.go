package api

import (
	"context"

	"flightroom/internal/apply"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/jobs"
)

// handleJob adds a route that answers with a job.
func handleJob[I any](a *API, r route, operation func(context.Context, org.Actor, *I) (*change.Job, error)) {
	operation = once(a, r, operation, a.Jobs.Get)
	handle(a, r, func(ctx context.Context, actor org.Actor, in *I) (apitypes.Job, error) {
		job, err := operation(ctx, actor, in)
		if err != nil {
			return apitypes.Job{}, err
		}
		outlook, err := a.Jobs.Outlook(ctx, actor, job)
		return apitypes.NewJob(job, a.PublicURL, &outlook), err
	})
}

func (a *API) onJob(r route, operation func(context.Context, org.Actor, string) (*change.Job, error)) {
	handleJob(a, r, func(ctx context.Context, actor org.Actor, in *WithID) (*change.Job, error) {
		return operation(ctx, actor, in.ID)
	})
}

// withOptions adds a route on a job whose body may be left out.
func withOptions[B any](a *API, r route, operation func(context.Context, org.Actor, string, B) (*change.Job, error)) {
	handleJob(a, r, func(ctx context.Context, actor org.Actor, in *struct {
		WithID
		Body *B
	}) (*change.Job, error) {
		return operation(ctx, actor, in.ID, orEmpty(in.Body))
	})
}

func (a *API) jobRoutes() {
	handleJob(a, starts("POST /projects/{project}/jobs", "Ask for a change"), func(ctx context.Context, actor org.Actor, in *struct {
		InProject
		Body jobs.Request
	}) (*change.Job, error) {
		return a.Jobs.Ask(ctx, actor, in.Project, in.Body)
	})
	a.jobListRoutes()
	a.onJob(does("GET /jobs/{id}", "Get a job"), a.getJob)
	a.onJob(does("POST /jobs/{id}/stop", "Stop a job"), a.Jobs.Stop)
	a.onJob(does("POST /jobs/{id}/retry-push", "Push a refused change again"), a.Jobs.RetryPush)
	withOptions(a, starts("POST /jobs/{id}/update", "Merge the latest base into the branch"), a.Jobs.Update)
	a.onJob(starts("POST /jobs/{id}/fix-ci", "Have the agent fix the failed checks"), a.Jobs.FixCI)
	a.onJob(starts("POST /jobs/{id}/revert", "Propose the inverse as a new job"), a.Jobs.Revert)
	handleJob(a, does("POST /jobs/{id}/answer", "Answer a job's question"), func(ctx context.Context, actor org.Actor, in *struct {
		WithID
		Body jobs.Answer
	}) (*change.Job, error) {
		return a.Jobs.Answer(ctx, actor, in.ID, in.Body)
	})
	handleJob(a, starts("POST /jobs/{id}/follow-up", "Ask for more in the same job"), func(ctx context.Context, actor org.Actor, in *struct {
		WithID
		Body jobs.FollowUp
	}) (*change.Job, error) {
		return a.Jobs.FollowUp(ctx, actor, in.ID, in.Body)
	})
	handle(a, does("GET /jobs/{id}/receipts", "List what a job has sent to an AI"), func(ctx context.Context, actor org.Actor, in *struct {
		WithID
		Paging
	}) (List[change.Receipt], error) {
		return paged(a.Jobs.Receipts(ctx, actor, in.ID, jobs.Page(in.Paging)))
	})
}

func (a *API) decisionRoutes() {
	withOptions(a, does("POST /jobs/{id}/apply", "Land the change on its base branch"), a.Apply.Apply)
	withOptions(a, does("POST /jobs/{id}/pull-request", "Open a pull request"), a.Apply.OpenPullRequest)
	withOptions(a, does("POST /jobs/{id}/discard", "Discard the change"), a.Apply.Discard)
	withOptions(a, does("POST /jobs/{id}/adopt", "Take other people's commits into the proposal"), a.Apply.Adopt)
	handle(a, does("GET /jobs/{id}/commits", "See what other people have added to the branch"), func(ctx context.Context, actor org.Actor, in *struct {
		WithID
		Repository string `query:"repository"`
	}) (List[apply.Adoptable], error) {
		return whole(a.Apply.Adoptable(ctx, actor, in.ID, in.Repository))
	})
	handle(a, does("GET /jobs/{id}/moved", "See what else has changed on the base"), func(ctx context.Context, actor org.Actor, in *WithID) (List[apply.Drift], error) {
		return whole(a.Apply.Moved(ctx, actor, in.ID))
	})
}

// getJob keeps the job fresh, as a script that waits for CI asks for it again and again.
func (a *API) getJob(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
	job, err := a.Jobs.Get(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	if err := a.Watcher.Soon(ctx, job); err != nil {
		a.Log.Warn("poll_not_hastened", "job", job.ID, "error", err)
	}
	return job, nil
}
