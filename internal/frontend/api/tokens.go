package api

import (
	"context"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/org"
)

// loginPath is the one call that takes no token, as it is how a command line gets one.
const loginPath = "/login"

// Login is the secret of a command line that waits to be allowed in the console.
type Login struct {
	Secret string `json:"secret" maxLength:"200"`
}

func (a *API) tokenRoutes() {
	handle(a, does("GET /me/tokens", "List my API tokens"), func(ctx context.Context, actor org.Actor, _ *None) (List[org.Token], error) {
		return whole(a.Tokens.List(ctx, actor))
	})
	handle(a, creates("POST /me/tokens", "Make an API token"), func(ctx context.Context, actor org.Actor, in *struct{ Body auth.NewToken }) (auth.Issued, error) {
		return a.Tokens.Create(ctx, actor, in.Body)
	})
	perform(a, "DELETE /me/tokens/{id}", "Revoke one of my API tokens", func(ctx context.Context, actor org.Actor, in *WithID) error {
		return a.Tokens.Revoke(ctx, actor, in.ID)
	})
	handle(a, creates("POST "+loginPath, "Collect the token of flightroom login; this needs no token"), func(ctx context.Context, _ org.Actor, in *struct{ Body Login }) (auth.Issued, error) {
		return a.Tokens.CollectLogin(ctx, in.Body.Secret)
	})

	handle(a, does("GET /tokens", "List everybody's API tokens"), func(ctx context.Context, actor org.Actor, _ *None) (List[org.Token], error) {
		return whole(a.Tokens.ListAll(ctx, actor))
	})
	perform(a, "DELETE /tokens/{id}", "Revoke anybody's API token", func(ctx context.Context, actor org.Actor, in *WithID) error {
		return a.Tokens.RevokeAny(ctx, actor, in.ID)
	})
	handle(a, creates("POST /users/{email}/tokens", "Give a service account an API token"), func(ctx context.Context, actor org.Actor, in *struct {
		WithEmail
		Body auth.NewToken
	}) (auth.Issued, error) {
		return a.Tokens.Give(ctx, actor, in.Email, in.Body)
	})
	handleSetting(a, does("GET /token-policy", "See how long a new token may live"), func(ctx context.Context, _ org.Actor, _ *None) (org.TokenPolicy, error) {
		return a.Tokens.Policy(ctx)
	})
	handleSetting(a, does("PUT /token-policy", "Set how long a new token may live"), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		Body org.TokenPolicy
	}) (org.TokenPolicy, error) {
		return a.Tokens.SetPolicy(ctx, actor, in.Body.MaxDays, in.seen)
	})
}
