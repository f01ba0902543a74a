package actions

import (
	"context"
	"slices"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
)

// locate turns the addresses among a request's repositories into names, and returns the project that they are in.
func (k *call) locate(ctx context.Context, in *askArguments) (org.Project, error) {
	name := in.Project
	if name != "" || k.Within != "" {
		project, err := k.project(ctx, name)
		if err != nil {
			return org.Project{}, err
		}
		name = project.Name
	}
	// The operation refuses a longer list.
	for i, typed := range in.Repositories[:min(len(in.Repositories), limits.RepositoriesPerJob)] {
		if !strings.Contains(typed, "/") { // no name holds one
			continue
		}
		at, err := k.onlyLocation(ctx, name, typed)
		if err != nil {
			return org.Project{}, err
		}
		name = at.Project
		in.Repositories[i] = at.Repository
	}
	return k.project(ctx, name)
}

// onlyLocation never repeats the address, which may hold a password.
func (k *call) onlyLocation(ctx context.Context, project, remote string) (jobs.Location, error) {
	found, err := k.Jobs.Locate(ctx, k.Actor, remote)
	if err != nil {
		return jobs.Location{}, err
	}
	found = slices.DeleteFunc(found, func(at jobs.Location) bool { return project != "" && at.Project != project })
	switch len(found) {
	case 0:
		return jobs.Location{}, fault.New(fault.NotFound, "No repository with that address is in a project that the user sees, or in the one that was named. list_repositories has the addresses.")
	case 1:
		return found[0], nil
	}
	choices := make([]string, len(found))
	for i, at := range found {
		choices[i] = at.Repository + " in " + at.Project
	}
	return jobs.Location{}, fault.New(fault.Invalid, "That address is in several places. Name the project and the repository: %s.", safetext.Line(strings.Join(choices, ", "), limits.EventCharacters))
}
