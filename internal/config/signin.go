package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"unicode"

	"flightroom/internal/org"
)

// SignIn holds the settings for signing in.
type SignIn struct {
	Proxies Networks `env:"FLIGHTROOM_TRUSTED_PROXIES" doc:"Addresses or ranges of your reverse proxies, such as '10.0.0.0/8', separated by commas. Only their 'X-Forwarded-For' is believed."`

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

// Networks are ranges of network addresses.
type Networks []*net.IPNet

// UnmarshalText reads a list of ranges and single addresses.
func (n *Networks) UnmarshalText(text []byte) error {
	for i, item := range strings.FieldsFunc(string(text), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if address, err := netip.ParseAddr(item); err == nil {
			item = netip.PrefixFrom(address, address.BitLen()).String()
		}
		_, network, err := net.ParseCIDR(item)
		if err != nil {
			return fmt.Errorf("item %d is neither an address nor a range, such as 10.0.0.7 or 10.0.0.0/8", i+1)
		}
		*n = append(*n, network)
	}
	return nil
}
