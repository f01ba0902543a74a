package client

import (
	"context"
	"net/http"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/frontend/api"
)

// CollectLogin trades a command line's secret for its token, once a person has allowed that. The client needs no token.
func (c *Client) CollectLogin(ctx context.Context, secret string) (auth.Issued, error) {
	return call[auth.Issued](ctx, c, http.MethodPost, path("login"), api.Login{Secret: secret})
}

// RevokeToken ends one of the user's tokens.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	_, err := c.Raw(ctx, http.MethodDelete, path("me", "tokens", id), nil)
	return err
}
