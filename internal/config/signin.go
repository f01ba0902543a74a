package config

import (
	"errors"

	"flightroom/internal/org"
)

// SignIn holds the settings for single sign-on.
type SignIn struct {
	Issuer       string     `env:"FLIGHTROOM_OIDC_ISSUER" shown:"off" doc:"An OpenID Connect issuer, which turns on single sign-on."`
	ClientID     string     `env:"FLIGHTROOM_OIDC_CLIENT_ID" doc:"Required with an issuer."`
	ClientSecret org.Secret `env:"FLIGHTROOM_OIDC_CLIENT_SECRET" doc:"Leave it out for a public client."`
	GroupsClaim  string     `env:"FLIGHTROOM_OIDC_GROUPS_CLAIM" envDefault:"groups" doc:"The claim that lists a user's groups."`
}

func (s SignIn) check() error {
	if (s.Issuer == "") != (s.ClientID == "") {
		return errors.New("single sign-on needs both FLIGHTROOM_OIDC_ISSUER and FLIGHTROOM_OIDC_CLIENT_ID")
	}
	return nil
}
