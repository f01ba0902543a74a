package api

import (
	"context"
	"net/http"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/org"
)

type putAnswer[T any] struct {
	Status int
	ETag   string `header:"ETag" doc:"The setting's version, for If-Match"`
	Body   T
}

// handlePut adds a route that creates a setting, with a 201, or updates it.
func handlePut[I any, T setting](a *API, path, what string, handler func(context.Context, org.Actor, *I) (admin.Put[T], error)) {
	register(a, does("PUT "+path, "Create "+what+" (201), or change the fields that are given (200)"), func(ctx context.Context, actor org.Actor, in *I) (*putAnswer[T], error) {
		put, err := handler(ctx, actor, in)
		answer := &putAnswer[T]{Status: http.StatusOK, ETag: `"` + put.Setting.VersionTag() + `"`, Body: put.Setting}
		if put.Created {
			answer.Status = http.StatusCreated
		}
		return answer, err
	})
}

// orEmpty lets a body be left out.
func orEmpty[T any](body *T) T {
	if body == nil {
		return *new(T)
	}
	return *body
}

// putRoutes are what lets a set-up script run twice.
func (a *API) putRoutes() {
	handlePut(a, "/connections/{name}", "a connection", func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		Named
		Body admin.ConnectionFields
	}) (admin.Put[org.Connection], error) {
		return a.Admin.PutConnection(ctx, actor, in.Name, in.Body, in.seen)
	})
	handlePut(a, "/ais/{name}", "an AI", func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		Named
		Body admin.AIFields
	}) (admin.Put[org.AI], error) {
		return a.Admin.PutAI(ctx, actor, in.Name, in.Body, in.seen)
	})
	handlePut(a, "/projects/{project}", "a project", func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
		Body *admin.ProjectFields
	}) (admin.Put[org.Project], error) {
		return a.Admin.PutProject(ctx, actor, in.Project, orEmpty(in.Body), in.seen)
	})
	handlePut(a, "/projects/{project}/repositories/{name}", "a repository", func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
		Named
		Body admin.RepositoryFields
	}) (admin.Put[org.Repository], error) {
		return a.Admin.PutRepository(ctx, actor, in.Project, in.Name, in.Body, in.seen)
	})
	handlePut(a, "/users/{email}", "a user", func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		WithEmail
		Body admin.UserFields
	}) (admin.Put[org.User], error) {
		return a.Admin.PutUser(ctx, actor, in.Email, in.Body, in.seen)
	})
}
