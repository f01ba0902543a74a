package api

import (
	"context"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/org"
)

// HostToken is somebody's own token on a host.
type HostToken struct {
	Token string `json:"token"`
}

// OnConnection names a connection.
type OnConnection struct {
	Connection string `path:"connection"`
}

func (a *API) hostAccountRoutes() {
	handle(a, does("GET /me/host-accounts", "List the host accounts that I have linked"), func(ctx context.Context, actor org.Actor, _ *None) (List[org.HostAccount], error) {
		return whole(a.Admin.HostAccounts(ctx, actor))
	})
	handle(a, does("PUT /me/host-accounts/{connection}", "Link my own account on a host"), func(ctx context.Context, actor org.Actor, in *struct {
		OnConnection
		Body HostToken
	}) (org.HostAccount, error) {
		return a.Admin.LinkHostAccount(ctx, actor, "", in.Connection, in.Body.Token)
	})
	perform(a, "DELETE /me/host-accounts/{connection}", "Unlink my account on a host", func(ctx context.Context, actor org.Actor, in *OnConnection) error {
		return a.Admin.UnlinkHostAccount(ctx, actor, "", in.Connection)
	})
	handle(a, does("PUT /users/{email}/host-accounts/{connection}", "Link a host account to a service account"), func(ctx context.Context, actor org.Actor, in *struct {
		WithEmail
		OnConnection
		Body HostToken
	}) (org.HostAccount, error) {
		return a.Admin.LinkHostAccount(ctx, actor, in.Email, in.Connection, in.Body.Token)
	})
	perform(a, "DELETE /users/{email}/host-accounts/{connection}", "Unlink a service account's host account", func(ctx context.Context, actor org.Actor, in *struct {
		WithEmail
		OnConnection
	}) error {
		return a.Admin.UnlinkHostAccount(ctx, actor, in.Email, in.Connection)
	})
	handle(a, does("GET /connections/{name}/hook", "See how to set up a connection's webhook, and its last delivery"), func(ctx context.Context, actor org.Actor, in *Named) (admin.Hook, error) {
		return a.Admin.Hook(ctx, actor, in.Name)
	})
}
