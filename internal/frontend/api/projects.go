package api

import (
	"context"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/org"
)

// MemberRole is a user's role in a project.
type MemberRole struct {
	Role org.ProjectRole `json:"role" doc:"admin, editor or viewer"`
}

// Repositories are several repositories to add at once.
type Repositories struct {
	Items []admin.RepositoryFields `json:"items"`
}

func (a *API) projectRoutes() {
	handle(a, does("GET /projects", "List the projects that I can see"), func(ctx context.Context, actor org.Actor, _ *None) (List[org.Project], error) {
		return whole(a.Admin.Projects(ctx, actor))
	})
	handleSetting(a, creates("POST /projects", "Add a project"), func(ctx context.Context, actor org.Actor, in *struct{ Body admin.ProjectFields }) (org.Project, error) {
		return a.Admin.CreateProject(ctx, actor, in.Body)
	})
	handleSetting(a, does("GET /projects/{project}", "Get a project"), func(ctx context.Context, actor org.Actor, in *InProject) (org.Project, error) {
		return a.Admin.Project(ctx, actor, in.Project)
	})
	handleSetting(a, does("PATCH /projects/{project}", "Change a project"), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
		Body admin.ProjectFields
	}) (org.Project, error) {
		return a.Admin.UpdateProject(ctx, actor, in.Project, in.Body, in.seen)
	})
	perform(a, "DELETE /projects/{project}", "Remove a project with its jobs, discarding its open proposals first", func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
		Confirm bool `query:"confirm" doc:"Needed if the project has jobs"`
	}) error {
		return a.Admin.DeleteProject(ctx, actor, in.Project, in.Confirm, in.seen)
	})
	a.memberRoutes()
	a.repositoryRoutes()
}

func (a *API) memberRoutes() {
	handle(a, does("GET /projects/{project}/members", "List members"), func(ctx context.Context, actor org.Actor, in *InProject) (List[org.Membership], error) {
		return whole(a.Admin.Members(ctx, actor, in.Project))
	})
	handleSetting(a, does("GET /projects/{project}/members/{email}", "Get a member"), func(ctx context.Context, actor org.Actor, in *struct {
		InProject
		WithEmail
	}) (org.Membership, error) {
		return a.Admin.Member(ctx, actor, in.Project, in.Email)
	})
	handleSetting(a, does("PUT /projects/{project}/members/{email}", "Set a member's role"), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
		WithEmail
		Body MemberRole
	}) (org.Membership, error) {
		return a.Admin.SetMember(ctx, actor, in.Project, in.Email, in.Body.Role, in.seen)
	})
	perform(a, "DELETE /projects/{project}/members/{email}", "Remove a member", func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
		WithEmail
	}) error {
		return a.Admin.RemoveMember(ctx, actor, in.Project, in.Email, in.seen)
	})
}

func (a *API) repositoryRoutes() {
	type named struct {
		InProject
		Named
	}
	handle(a, does("GET /projects/{project}/repositories", "List repositories"), func(ctx context.Context, actor org.Actor, in *InProject) (List[org.Repository], error) {
		return whole(a.Admin.Repositories(ctx, actor, in.Project))
	})
	handleSetting(a, creates("POST /projects/{project}/repositories", "Add a repository"), func(ctx context.Context, actor org.Actor, in *struct {
		InProject
		Body admin.RepositoryFields
	}) (org.Repository, error) {
		return a.Admin.AddRepository(ctx, actor, in.Project, in.Body)
	})
	handle(a, creates("POST /projects/{project}/repository-batches", "Add the repositories that the project lacks, and report the rest"), func(ctx context.Context, actor org.Actor, in *struct {
		InProject
		Body Repositories
	}) (admin.Batch, error) {
		return a.Admin.AddRepositories(ctx, actor, in.Project, in.Body.Items...)
	})
	handleSetting(a, does("GET /projects/{project}/repositories/{name}", "Get a repository"), func(ctx context.Context, actor org.Actor, in *named) (org.Repository, error) {
		return a.Admin.Repository(ctx, actor, in.Project, in.Name)
	})
	handle(a, does("GET /projects/{project}/repositories/{name}/ci-secrets", "Tell which pushes wait because CI may have secrets"), func(ctx context.Context, actor org.Actor, in *named) (admin.CIVerdict, error) {
		return a.Admin.JudgeCI(ctx, actor, in.Project, in.Name)
	})
	handleSetting(a, does("PATCH /projects/{project}/repositories/{name}", "Change a repository"), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
		Named
		Body admin.RepositoryFields
	}) (org.Repository, error) {
		return a.Admin.UpdateRepository(ctx, actor, in.Project, in.Name, in.Body, in.seen)
	})
	perform(a, "DELETE /projects/{project}/repositories/{name}", "Remove a repository and its clone", func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
		Named
	}) error {
		return a.Admin.RemoveRepository(ctx, actor, in.Project, in.Name, in.seen)
	})
}
