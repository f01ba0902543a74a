package auth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/plain"
)

// CallbackPath is where the provider sends people back to.
const CallbackPath = "/sso/callback"

// SSO signs people in through an OpenID Connect provider, by the code flow with PKCE.
type SSO struct {
	SignIns          *SignIns
	Issuer, ClientID string
	ClientSecret     org.Secret
	GroupsClaim      string
	Client           *http.Client
	Log              *slog.Logger

	// provider is found on first use, so that its outage cannot keep the server from starting.
	provider atomic.Pointer[oidc.Provider]
}

// Start returns where to send a browser, and a secret for it to keep until it comes back.
func (s *SSO) Start(ctx context.Context) (address, secret string, err error) {
	ctx, cancel := context.WithTimeout(oidc.ClientContext(ctx, s.Client), limits.SSOTime)
	defer cancel()
	_, config, err := s.discover(ctx)
	if err != nil {
		return "", "", s.failed(err)
	}
	secret = oauth2.GenerateVerifier()
	return config.AuthCodeURL(hashOf("state "+secret), oidc.Nonce(hashOf("nonce "+secret)), oauth2.S256ChallengeOption(secret)), secret, nil
}

// Finish takes the provider's answer. Present is who is signed in already, if
// anybody: that is how an account with a password is connected.
func (s *SSO) Finish(ctx context.Context, secret string, answer url.Values, present org.User) (Session, error) {
	if secret == "" || subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(hashOf("state "+secret))) != 1 {
		return Session{}, fault.New(fault.Unauthenticated, "This sign-in took too long, or began in another browser. Start it again.")
	}
	if refusal := answer.Get("error"); refusal != "" {
		return Session{}, fault.New(fault.Unauthenticated, "The sign-on provider refused, saying %q.", plain.Line(refusal, limits.NameCharacters))
	}
	ctx, cancel := context.WithTimeout(oidc.ClientContext(ctx, s.Client), limits.SSOTime)
	defer cancel()
	person, err := s.identify(ctx, secret, answer.Get("code"))
	if err != nil {
		return Session{}, s.failed(err)
	}
	return s.SignIns.admit(ctx, person, present)
}

func (s *SSO) failed(err error) error {
	reference := fault.Reference()
	s.Log.Warn("sso_failed", "reference", reference, "error", err)
	return fault.New(fault.HostUnreachable, "The sign-on provider did not answer as it should. Try again; an administrator can find the cause in the server log under reference %s.", reference)
}

func (s *SSO) discover(ctx context.Context) (provider *oidc.Provider, _ *oauth2.Config, err error) {
	if provider = s.provider.Load(); provider == nil {
		if provider, err = oidc.NewProvider(ctx, s.Issuer); err != nil {
			return nil, nil, fmt.Errorf("discover FLIGHTROOM_OIDC_ISSUER: %w", err)
		}
		s.provider.Store(provider)
	}
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	scopes := []string{oidc.ScopeOpenID, "email", "profile"}
	// Some providers refuse a scope that they do not know.
	if err = provider.Claims(&offered); slices.Contains(offered.Scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	return provider, &oauth2.Config{
		ClientID: s.ClientID, ClientSecret: string(s.ClientSecret), Endpoint: provider.Endpoint(),
		RedirectURL: s.SignIns.publicURL + CallbackPath, Scopes: scopes,
	}, err
}

// claims are left undecoded, because providers differ in their types.
type claims map[string]json.RawMessage

func (c claims) text(name string) (text string) {
	_ = json.Unmarshal(c[name], &text) // anything else counts as missing
	return text
}

func (c claims) isTrue(name string) bool { return string(c[name]) == "true" || c.text(name) == "true" }

func (c claims) list(name string) (list []string) {
	if json.Unmarshal(c[name], &list) != nil && c.text(name) != "" {
		return []string{c.text(name)}
	}
	return list
}

func (s *SSO) identify(ctx context.Context, secret, code string) (person, error) {
	provider, config, err := s.discover(ctx)
	if err != nil {
		return person{}, err
	}
	token, err := config.Exchange(ctx, code, oauth2.VerifierOption(secret))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The provider's own words may quote the client secret.
		return person{}, fmt.Errorf("exchange the code: %s, %q", refusal.Response.Status, refusal.ErrorCode)
	} else if err != nil {
		return person{}, fmt.Errorf("exchange the code: %w", err)
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := provider.Verifier(&oidc.Config{ClientID: s.ClientID}).Verify(ctx, raw)
	if err != nil {
		return person{}, fmt.Errorf("verify the ID token: %w", err)
	}
	if id.Nonce != hashOf("nonce "+secret) || id.Subject == "" {
		return person{}, errors.New("the ID token has no subject, or was made for another sign-in")
	}
	var signed, fetched claims
	if err := id.Claims(&signed); err != nil {
		return person{}, fmt.Errorf("read the ID token: %w", err)
	}
	// Some providers keep the ID token thin.
	if (signed["email"] == nil || signed[s.GroupsClaim] == nil) && provider.UserInfoEndpoint() != "" {
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err == nil && info.Subject == id.Subject {
			err = info.Claims(&fetched)
		}
		if err != nil {
			return person{}, fmt.Errorf("fetch the user's claims: %w", err)
		}
	}
	// An address and the word that it is verified must come from the same source.
	source := func(claim string) claims {
		if signed[claim] != nil {
			return signed
		}
		return fetched
	}
	mail := source("email")
	return person{
		issuer: id.Issuer, subject: id.Subject, groups: source(s.GroupsClaim).list(s.GroupsClaim),
		email: mail.text("email"), name: cmp.Or(source("name").text("name"), mail.text("preferred_username")),
		// Microsoft Entra ID has a claim of its own for this.
		verified: mail.isTrue("email_verified") || mail.isTrue("xms_edov"),
	}, nil
}
