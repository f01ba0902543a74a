package hostrepo

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/store"
)

// CallbackPath is where a host sends people back to after they have signed in.
const CallbackPath = AccountsPath + "/callback"

var errLapsed = fault.New(fault.HostUnreachable, "The host refused the sign-in. Try again, and have the connection's OAuth client checked if it goes on.").Because(providers.ReasonBadToken)

func (rs *Remotes) oauth(ctx context.Context, c org.Connection) (*oauth2.Config, error) {
	if c.OAuthClientID == "" {
		return nil, fault.New(fault.Invalid, "The connection %s has no OAuth client. Link your account with a token.", c.Name).Because(providers.ReasonBadToken)
	}
	host, err := rs.Host(c)
	if err != nil {
		return nil, err
	}
	at, err := host.(providers.Forge).OAuth(ctx, c.OAuthTenant)
	return &oauth2.Config{
		ClientID: c.OAuthClientID, ClientSecret: string(c.OAuthClientSecret), Scopes: at.Scopes, RedirectURL: rs.PublicURL + CallbackPath,
		// Left to guess the style, the library would spend a refresh token on its first guess.
		Endpoint: oauth2.Endpoint{AuthURL: at.AuthorizeURL, TokenURL: at.TokenURL, AuthStyle: oauth2.AuthStyleInParams},
	}, err
}

// SignInAddress returns where a person signs in to the connection's host. The verifier is that of PKCE.
func (rs *Remotes) SignInAddress(ctx context.Context, c org.Connection, state, verifier string) (string, error) {
	config, err := rs.oauth(ctx, c)
	if err != nil {
		return "", err
	}
	return config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier)), nil
}

// Redeem trades the code with which a person came back for an account that holds only its tokens.
func (rs *Remotes) Redeem(ctx context.Context, c org.Connection, code, verifier string) (org.HostAccount, error) {
	return rs.grant(ctx, c, org.HostAccount{Way: org.ByOAuth}, func(ctx context.Context, config *oauth2.Config) (*oauth2.Token, error) {
		return config.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	})
}

// grant returns the account with the tokens that ask gets, or as it was with an error.
func (rs *Remotes) grant(ctx context.Context, c org.Connection, a org.HostAccount, ask func(context.Context, *oauth2.Config) (*oauth2.Token, error)) (org.HostAccount, error) {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, rs.client), limits.TokenRenewalTime)
	defer cancel()
	config, err := rs.oauth(ctx, c)
	if err != nil {
		return a, err
	}
	token, err := ask(ctx, config)
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case refused && refusal.Response.StatusCode < http.StatusInternalServerError && refusal.Response.StatusCode != http.StatusTooManyRequests:
		return a, errLapsed
	case err != nil: // The library's own words may quote the host's reply.
		return a, fault.New(fault.HostUnreachable, "The sign-in service of %s did not answer. Try again later.", c.URL).Because(providers.ReasonUnreachable)
	}
	a.Token = org.Secret(token.AccessToken)
	a.RefreshToken = org.Secret(token.RefreshToken)
	a.ExpiresAt = token.Expiry
	return a, nil
}

func needsRenewal(a org.HostAccount) bool {
	return a.RefreshToken != "" && !a.ExpiresAt.IsZero() && time.Until(a.ExpiresAt) < limits.TokenRenewal
}

// renewed returns the account with a token that will last. Of all who need that at once, on any replica, one asks the host and the others wait for it.
func (rs *Remotes) renewed(ctx context.Context, c org.Connection, a org.HostAccount) (org.HostAccount, error) {
	for seen := a.Token; a.Token == seen && needsRenewal(a); {
		var ours bool
		err := rs.db.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
			ours, err = tx.BeginRenewal(ctx, a)
			return err
		})
		if err != nil {
			return a, err
		}
		if ours {
			// A caller who hangs up must not lose the new refresh token, as the old one is spent.
			return rs.renew(context.WithoutCancel(ctx), c, a)
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return a, ctx.Err()
		}
		a, err = rs.db.HostAccount(ctx, a.UserID, a.ConnectionID)
		if err != nil {
			return a, err
		}
	}
	return a, nil
}

func (rs *Remotes) renew(ctx context.Context, c org.Connection, a org.HostAccount) (org.HostAccount, error) {
	renewed, failure := rs.grant(ctx, c, a, func(ctx context.Context, config *oauth2.Config) (*oauth2.Token, error) {
		return config.TokenSource(ctx, &oauth2.Token{RefreshToken: string(a.RefreshToken)}).Token()
	})
	if err := rs.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.EndRenewal(ctx, renewed) }); err != nil {
		return a, err
	}
	return renewed, failure
}
