// Package access finds a project or a job for an actor, and checks what they
// may do with it. What somebody cannot see does not exist for them.
package access

import (
	"context"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/store"
)

// Project returns the named project if the actor may take the action in it.
func Project(ctx context.Context, q store.Queries, actor org.Actor, name string, action org.Action) (org.Project, error) {
	name = safetext.Trim(name)
	project, err := q.ProjectByName(ctx, name)
	if err != nil {
		return org.Project{}, err
	}
	return project, check(ctx, q, actor, project.ID, action, store.NoProject(name))
}

// Projects lists the projects that the actor can see, by name.
func Projects(ctx context.Context, q store.Queries, actor org.Actor) (projects []org.Project, err error) {
	if actor.Can(org.See, "") {
		projects, err = q.Projects(ctx)
	} else {
		projects, err = q.ProjectsOf(ctx, actor.ID)
	}
	return slices.DeleteFunc(projects, func(p org.Project) bool { return !actor.Reaches(p.ID) }), err
}

// Job returns the job if the actor may take the action on it.
func Job(ctx context.Context, q store.Queries, actor org.Actor, id string, action org.Action) (*change.Job, error) {
	id = safetext.Word(id)
	job, err := q.Job(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := check(ctx, q, actor, job.ProjectID, action, store.NoJob(id)); err != nil {
		return nil, err
	}
	return job, nil
}

// Standing returns the actor that a user is now, for work that goes on in their
// absence. It fails unless they may still take the action in the project.
func Standing(ctx context.Context, q store.Queries, person change.Person, projectID string, action org.Action) (org.Actor, error) {
	lost := fault.New(fault.Forbidden, "%s may no longer do this in the project.", person.Email)
	user, err := q.User(ctx, person.ID)
	if fault.Is(err, fault.NotFound) {
		return org.Actor{}, lost
	} else if err != nil {
		return org.Actor{}, err
	}
	actor := org.Actor{User: user, Scope: org.ScopeFull, Via: org.ViaAutomation}
	err = check(ctx, q, actor, projectID, action, lost)
	if fault.Is(err, fault.Forbidden) {
		err = lost
	}
	return actor, err
}

func check(ctx context.Context, q store.Queries, actor org.Actor, projectID string, action org.Action, unseen error) error {
	role, err := q.ProjectRole(ctx, projectID, actor.ID)
	if err != nil {
		return err
	}
	if !actor.Reaches(projectID) || !actor.Can(org.See, role) {
		return unseen
	}
	return actor.May(action, role)
}
