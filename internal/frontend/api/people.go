package api

import (
	"context"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/org"
)

// Me is the holder of the token in use.
type Me struct {
	org.User
	Scope org.Scope `json:"scope"`
}

func (a *API) peopleRoutes() {
	handle(a, does("GET /me", "Get the token's user and scope"), func(_ context.Context, actor org.Actor, _ *None) (Me, error) {
		return Me{actor.User, actor.Scope}, nil
	})
	handle(a, does("GET /users", "List users"), func(ctx context.Context, actor org.Actor, _ *None) (List[org.User], error) {
		return whole(a.Admin.Users(ctx, actor))
	})
	handleSetting(a, creates("POST /users", "Add a user"), func(ctx context.Context, actor org.Actor, in *struct{ Body admin.UserFields }) (org.User, error) {
		return a.Admin.CreateUser(ctx, actor, in.Body)
	})
	handleSetting(a, does("GET /users/{email}", "Get a user"), func(ctx context.Context, actor org.Actor, in *WithEmail) (org.User, error) {
		return a.Admin.User(ctx, actor, in.Email)
	})
	handleSetting(a, does("PATCH /users/{email}", "Change a user"), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		WithEmail
		Body admin.UserFields
	}) (org.User, error) {
		return a.Admin.UpdateUser(ctx, actor, in.Email, in.Body, in.seen)
	})
	perform(a, "DELETE /users/{email}", "Remove a user", func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		WithEmail
	}) error {
		return a.Admin.DeleteUser(ctx, actor, in.Email, in.seen)
	})
}
