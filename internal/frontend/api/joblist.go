package api

import (
	"context"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
)

// JobQuery narrows a list of jobs.
type JobQuery struct {
	Paging
	States     []string `query:"state" doc:"States, separated by commas"`
	Words      string   `query:"q" maxLength:"200" doc:"Words that must all occur, each at the start of a word, in the title, a request, the summary, or the name of a repository or a changed file"`
	User       string   `query:"user" doc:"The email address of who asked"`
	Repository string   `query:"repository" doc:"The name of one of the job's repositories"`
	Mine       bool     `query:"mine" doc:"Only those that the caller asked for"`
	NeedsMe    bool     `query:"needs_me" doc:"Only questions and proposals that the caller can act on"`
}

func (a *API) jobListRoutes() {
	handle(a, does("GET /jobs", "List the jobs of every project that you can see, newest first"), func(ctx context.Context, actor org.Actor, in *struct {
		JobQuery
		Project string `query:"project"`
	}) (List[apitypes.Job], error) {
		return a.listJobs(ctx, actor, in.Project, in.JobQuery)
	})
	handle(a, does("GET /projects/{project}/jobs", "List a project's jobs, newest first"), func(ctx context.Context, actor org.Actor, in *struct {
		InProject
		JobQuery
	}) (List[apitypes.Job], error) {
		return a.listJobs(ctx, actor, in.Project, in.JobQuery)
	})
}

func (a *API) listJobs(ctx context.Context, actor org.Actor, project string, in JobQuery) (List[apitypes.Job], error) {
	filter := jobs.Filter{Words: in.Words, User: in.User, Repository: in.Repository}
	for _, state := range in.States {
		filter.States = append(filter.States, change.State(state))
	}
	if in.Mine {
		if in.User != "" && safetext.Word(in.User) != actor.Email {
			return List[apitypes.Job]{}, fault.New(fault.Invalid, "Ask for your own jobs or for another user's, not both.")
		}
		filter.User = actor.Email
	}
	list := a.Jobs.List
	if in.NeedsMe {
		list = a.Jobs.NeedingActor
	}
	found, next, err := list(ctx, actor, project, filter, jobs.Page(in.Paging))
	views := make([]apitypes.Job, len(found))
	for i := range found {
		views[i] = apitypes.NewJob(&found[i], a.PublicURL, nil)
	}
	return paged(views, next, err)
}
