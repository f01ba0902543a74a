package actions

import (
	"context"
	"slices"

	"flightroom/internal/assistant/redact"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
)

// call is one action under way. It remembers what the action turned out to be about.
type call struct {
	*Catalogue
	Caller
	about org.Project
	jobID string
}

// project finds a project that the caller sees. An action begins with it or with job.
func (k *call) project(ctx context.Context, name string) (project org.Project, err error) {
	switch {
	case name != "":
		project, err = k.Admin.Project(ctx, k.Actor, name)
	case k.Within == "":
		err = fault.New(fault.Invalid, "Name a project. list_projects has their names.")
	default:
		var seen []org.Project
		seen, err = k.Admin.Projects(ctx, k.Actor)
		if i := slices.IndexFunc(seen, func(p org.Project) bool { return p.ID == k.Within }); i >= 0 {
			project = seen[i]
		}
	}
	if err != nil {
		return org.Project{}, err
	}
	return project, k.enter(project)
}

// job finds a job that the caller sees.
func (k *call) job(ctx context.Context, id string) (*change.Job, error) {
	job, err := k.Jobs.Get(ctx, k.Actor, id)
	if err == nil {
		err = k.enter(org.Project{ID: job.ProjectID, Name: job.Project})
	}
	if err != nil {
		return nil, err
	}
	k.jobID = job.ID
	return job, nil
}

func (k *call) enter(project org.Project) error {
	if k.Within != "" && project.ID != k.Within {
		return fault.New(fault.NotFound, "That is not in this conversation's project.")
	}
	k.about = project
	return nil
}

func (k *call) screen(ctx context.Context) (redact.Screen, error) {
	return k.Screens.For(ctx, k.Actor, k.about, k.Reader)
}

// show returns one job with its outlook, and at most logBytes of CI logs.
func (k *call) show(ctx context.Context, job *change.Job, logBytes int) (apitypes.Job, error) {
	outlook, err := k.Jobs.Outlook(ctx, k.Actor, job)
	if err != nil {
		return apitypes.Job{}, err
	}
	s, err := k.screen(ctx)
	if err != nil {
		return apitypes.Job{}, err
	}
	return s.Job(ctx, job, &outlook, logBytes)
}

// end returns what the caller may be told of an error, and records a write.
func (k *call) end(ctx context.Context, a Action, err error) (refusal *fault.Error) {
	if err != nil {
		refusal = fault.Public(k.Log, err)
	}
	if a.Writes() {
		if k.about.ID == "" && k.Within != "" {
			_, _ = k.project(ctx, "") // only to name it in the record
		}
		k.Record(ctx, k.Actor, Write{a.Name, k.about.Name, k.jobID}, refusal)
	}
	if refusal == nil || len(refusal.Files) == 0 {
		return refusal
	}
	s, err := k.screen(ctx)
	if err != nil {
		return fault.Public(k.Log, err)
	}
	return s.Refusal(refusal)
}
