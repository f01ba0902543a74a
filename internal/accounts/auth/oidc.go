package auth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
)

// CallbackPath is where the provider sends people back to.
const CallbackPath = "/sso/callback"

// SSO signs people in through an OpenID Connect provider, by the code flow with PKCE.
type SSO struct {
	SignIns          *SignIns
	Issuer, ClientID string
	ClientSecret     org.Secret
	// SecretInBody sends the secret as a form field, even if the provider also offers the Basic header.
	SecretInBody bool
	// Scopes is empty to go by what the provider offers.
	Scopes      []string
	GroupsClaim string
	// TrustedDomains are in lower case. Their addresses count as verified when the provider does not say.
	TrustedDomains []string
	Client         *http.Client
	Log            *slog.Logger

	provider atomic.Pointer[provider]
}

// calling returns the context for calls to the provider.
func (s *SSO) calling(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(oidc.ClientContext(ctx, s.Client), limits.SSOTime)
}

// Start returns where to send a browser, and a secret for it to keep until it comes back.
func (s *SSO) Start(ctx context.Context) (address, secret string, err error) {
	ctx, cancel := s.calling(ctx)
	defer cancel()
	p, err := s.discover(ctx)
	if err != nil {
		return "", "", s.explain(err)
	}
	secret = oauth2.GenerateVerifier()
	return p.oauth.AuthCodeURL(hashOf("state "+secret), oidc.Nonce(hashOf("nonce "+secret)), oauth2.S256ChallengeOption(secret)), secret, nil
}

// Finish takes the provider's answer. For somebody who is signed in already, it
// connects their account or fails: it never switches to another.
func (s *SSO) Finish(ctx context.Context, secret string, answer url.Values, arrival Arrival) (Session, error) {
	session, err := s.finish(ctx, secret, answer, arrival)
	return session, s.explain(err)
}

func (s *SSO) finish(ctx context.Context, secret string, answer url.Values, arrival Arrival) (Session, error) {
	if secret == "" || subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(hashOf("state "+secret))) != 1 {
		return Session{}, fault.New(fault.Unauthenticated, "This sign-in took too long, or began in another browser. Start it again.")
	}
	if arrival.Connecting != "" && arrival.Connecting != arrival.Present.ID {
		return Session{}, fault.New(fault.Unauthenticated, "Whoever pressed Connect is no longer signed in here, so nothing was connected. Sign in, and press it again.")
	}
	if code := answer.Get("error"); code != "" {
		said := code
		if description := answer.Get("error_description"); description != "" {
			said += ": " + description
		}
		return Session{}, fault.New(fault.Unauthenticated, "The sign-on provider refused, saying %q. %s", s.safeWords(said), remedy(code))
	}
	person, err := s.identify(ctx, secret, answer.Get("code"), arrival)
	if err != nil {
		return Session{}, err
	}
	return s.SignIns.admit(ctx, person, arrival)
}

// explain logs why a sign-in failed, and returns what its user may read.
func (s *SSO) explain(err error) error {
	if t, ok := errors.AsType[*trouble](err); ok {
		reference := fault.Reference()
		s.Log.Warn("sso_failed", "reference", reference, "error", s.safeWords(t.Error()))
		return fault.New(fault.HostUnreachable, "%s The server log has more under reference %s.", s.safeWords(t.advice), reference)
	}
	if refusal, ok := fault.As(err); ok {
		s.Log.Info("sso_refused", "reason", refusal.Message)
	}
	return err
}

func (s *SSO) identify(ctx context.Context, secret, code string, arrival Arrival) (person, error) {
	calls, cancel := s.calling(ctx)
	defer cancel()
	p, err := s.discover(calls)
	if err != nil {
		return person{}, err
	}
	grant, err := p.oauth.Exchange(calls, code, oauth2.VerifierOption(secret))
	if err != nil {
		return person{}, exchangeTrouble(err)
	}
	raw, _ := grant.Extra("id_token").(string)
	id, err := p.verify(calls, raw)
	if err != nil {
		return person{}, err
	}
	var token claims
	if id.Claims(&token) != nil || id.Nonce != hashOf("nonce "+secret) || id.Subject == "" {
		return person{}, &trouble{"The sign-on provider's answer does not belong to this sign-in. Start it again.", errors.New("the ID token has no subject, or another nonce")}
	}
	lacks, err := s.lackingIn(ctx, id, token, arrival)
	if err != nil {
		return person{}, err
	}
	var info claims
	if (lacks.groups || lacks.address) && p.UserInfoEndpoint() != "" {
		info, err = p.userInfo(calls, grant, id.Subject)
		// Going on without the groups would demote somebody. An address in a trusted domain needs no word from the provider.
		if err != nil && (lacks.groups || s.addressIn(token, nil).check() != nil) {
			return person{}, &trouble{"The sign-on provider did not give the rest of your details. Try again; an administrator should check that this server can reach " + p.UserInfoEndpoint() + ".", err}
		}
	}
	groups := token.list(s.GroupsClaim)
	if !token.has(s.GroupsClaim) {
		groups = info.list(s.GroupsClaim)
	}
	return person{
		issuer: id.Issuer, subject: id.Subject, address: s.addressIn(token, info), groups: groups,
		name: cmp.Or(token.text("name"), info.text("name"), token.text("preferred_username"), info.text("preferred_username")),
	}, nil
}

// lacking says what a sign-in needs that its ID token leaves to userinfo.
type lacking struct{ groups, address bool }

func (s *SSO) lackingIn(ctx context.Context, id *oidc.IDToken, token claims, arrival Arrival) (lacking, error) {
	db := s.SignIns.db
	mappings, err := db.GroupMappings(ctx)
	if err != nil {
		return lacking{}, err
	}
	if len(mappings) > 0 && token.overflows(s.GroupsClaim) {
		return lacking{}, fault.New(fault.Forbidden, "You are in more groups than the sign-on provider will list, so your roles cannot be worked out. "+
			"An administrator can have it send only the groups assigned to the application, or use app roles with FLIGHTROOM_OIDC_GROUPS_CLAIM=roles.")
	}
	known, err := db.Identity(ctx, id.Issuer, id.Subject)
	if err != nil {
		return lacking{}, err
	}
	mayClaimAfresh, err := db.AdminMayHold(ctx, known.UserID)
	if err != nil {
		return lacking{}, err
	}
	named := token.text("email") != ""
	settled := named && token.vouching() != unsaid
	needed := known.UserID == "" && (arrival.Connecting == "" || !named) || mayClaimAfresh && len(mappings) > 0
	return lacking{groups: len(mappings) > 0 && !token.has(s.GroupsClaim), address: needed && !settled}, nil
}

func (p *provider) userInfo(ctx context.Context, grant *oauth2.Token, subject string) (claims, error) {
	answer, err := p.UserInfo(ctx, oauth2.StaticTokenSource(grant))
	if err != nil {
		return nil, err
	}
	if answer.Subject != subject {
		return nil, errors.New("userinfo is about another subject than the ID token")
	}
	var info claims
	err = answer.Claims(&info)
	return info, err
}
