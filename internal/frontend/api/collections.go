package api

import (
	"context"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
)

// collection is the operations on things that the organization keeps by name.
type collection[T setting, F any] struct {
	path, one, many string

	list   func(context.Context, org.Actor) ([]T, error)
	get    func(context.Context, org.Actor, string) (T, error)
	create func(context.Context, org.Actor, F) (T, error)
	update func(context.Context, org.Actor, string, F, org.Seen) (T, error)
	remove func(context.Context, org.Actor, string, org.Seen) error
	test   func(context.Context, org.Actor, string) error
}

func (c collection[T, F]) mount(a *API) {
	item := c.path + "/{name}"
	handle(a, does("GET "+c.path, "List "+c.many), func(ctx context.Context, actor org.Actor, _ *None) (List[T], error) {
		return whole(c.list(ctx, actor))
	})
	handleSetting(a, creates("POST "+c.path, "Add "+c.one+", with no network call"), func(ctx context.Context, actor org.Actor, in *struct{ Body F }) (T, error) {
		return c.create(ctx, actor, in.Body)
	})
	handleSetting(a, does("GET "+item, "Get "+c.one), func(ctx context.Context, actor org.Actor, in *Named) (T, error) {
		return c.get(ctx, actor, in.Name)
	})
	handleSetting(a, does("PATCH "+item, "Change "+c.one), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		Named
		Body F
	}) (T, error) {
		return c.update(ctx, actor, in.Name, in.Body, in.seen)
	})
	perform(a, "DELETE "+item, "Remove "+c.one, func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		Named
	}) error {
		return c.remove(ctx, actor, in.Name, in.seen)
	})
	handle(a, does("POST "+item+"/test", "Test "+c.one), func(ctx context.Context, actor org.Actor, in *Named) (Tested, error) {
		return Tested{true}, c.test(ctx, actor, in.Name)
	})
}

func (a *API) connectionRoutes() {
	s := a.Admin
	handle(a, does("GET /health", "See how the latest call to each connection and AI went"), func(ctx context.Context, actor org.Actor, _ *None) (admin.HealthReport, error) {
		return s.Health(ctx, actor)
	})
	collection[org.Connection, admin.ConnectionFields]{
		"/connections", "a connection", "connections",
		s.Connections, s.Connection, s.CreateConnection, s.UpdateConnection, s.DeleteConnection, s.TestConnection,
	}.mount(a)
	handle(a, does("GET /connections/{name}/repositories", "List the repositories that a connection can reach"), func(ctx context.Context, actor org.Actor, in *struct {
		Named
		Cursor string `query:"cursor"`
	}) (List[providers.Repository], error) {
		return paged(s.Discover(ctx, actor, in.Name, in.Cursor))
	})
}

func (a *API) aiRoutes() {
	s := a.Admin
	collection[org.AI, admin.AIFields]{"/ais", "an AI", "AIs", s.AIs, s.AI, s.CreateAI, s.UpdateAI, s.DeleteAI, s.TestAI}.mount(a)
	handleSetting(a, does("GET /projects/{project}/ais", "See which AIs a project may use"), func(ctx context.Context, actor org.Actor, in *InProject) (org.ProjectAIs, error) {
		return s.ProjectAIs(ctx, actor, in.Project)
	})
	handleSetting(a, does("PUT /projects/{project}/ais", "Say which AIs a project may use"), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
		Body org.ProjectAIs
	}) (org.ProjectAIs, error) {
		return s.SetProjectAIs(ctx, actor, in.Project, in.Body, in.seen)
	})
}
