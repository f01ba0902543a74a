package api

import (
	"context"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/org"
)

func (a *API) signInRoutes() {
	handle(a, creates("POST /users/{email}/password-link", "Make an invitation or reset link, with which the user sets a password"), func(ctx context.Context, actor org.Actor, in *WithEmail) (auth.Link, error) {
		return a.SignIns.PasswordLink(ctx, actor, in.Email)
	})
	handle(a, does("GET /users/{email}/access", "See a user's ways to sign in, and their API tokens"), func(ctx context.Context, actor org.Actor, in *WithEmail) (auth.Access, error) {
		return a.SignIns.Access(ctx, actor, in.Email)
	})
	perform(a, "DELETE /users/{email}/access", "End a user's sessions, links, API tokens, password and single sign-on identity", func(ctx context.Context, actor org.Actor, in *WithEmail) error {
		return a.Admin.EndAllAccess(ctx, actor, in.Email)
	})
	handle(a, does("GET /group-mappings", "List the roles that single sign-on groups give"), func(ctx context.Context, actor org.Actor, _ *None) (List[auth.GroupMapping], error) {
		return whole(a.SignIns.GroupMappings(ctx, actor))
	})
	handle(a, creates("POST /group-mappings", "Set a group's role in the organization or in a project"), func(ctx context.Context, actor org.Actor, in *struct{ Body auth.NewGroupMapping }) (auth.GroupMapping, error) {
		return a.SignIns.MapGroup(ctx, actor, in.Body)
	})
	perform(a, "DELETE /group-mappings/{id}", "Remove a group mapping", func(ctx context.Context, actor org.Actor, in *WithID) error {
		return a.SignIns.UnmapGroup(ctx, actor, in.ID)
	})
}
