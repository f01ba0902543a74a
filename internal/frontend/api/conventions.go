package api

import (
	"context"

	"flightroom/internal/domain/conventions"
	"flightroom/internal/domain/org"
)

func (a *API) conventionRoutes() {
	const ofProject = " /projects/{project}/conventions"
	handleSetting(a, does("GET"+ofProject, "Get a project's conventions"), func(ctx context.Context, actor org.Actor, in *InProject) (conventions.Conventions, error) {
		return a.Admin.Conventions(ctx, actor, in.Project, "")
	})
	handleSetting(a, does("PUT"+ofProject, "Replace a project's conventions"), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
		Body conventions.Conventions
	}) (conventions.Conventions, error) {
		return a.Admin.SetConventions(ctx, actor, in.Project, "", in.Body, in.seen)
	})

	const ofRepository = " /projects/{project}/repositories/{name}/conventions"
	handleSetting(a, does("GET"+ofRepository, "Get the conventions in which a repository differs from its project"), func(ctx context.Context, actor org.Actor, in *struct {
		InProject
		Named
	}) (conventions.Conventions, error) {
		return a.Admin.Conventions(ctx, actor, in.Project, in.Name)
	})
	handleSetting(a, does("PUT"+ofRepository, "Replace a repository's own conventions"), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
		Named
		Body conventions.Conventions
	}) (conventions.Conventions, error) {
		return a.Admin.SetConventions(ctx, actor, in.Project, in.Name, in.Body, in.seen)
	})
}
