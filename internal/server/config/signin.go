package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strings"
	"unicode"

	"flightroom/internal/domain/org"
)

// SignIn holds the settings for signing in.
type SignIn struct {
	Proxies Networks `env:"FLIGHTROOM_TRUSTED_PROXIES" doc:"Addresses or ranges of your reverse proxies, such as '10.0.0.0/8', separated by commas. Only their 'X-Forwarded-For' is believed."`

	Issuer         string     `env:"FLIGHTROOM_OIDC_ISSUER" shown:"off" doc:"An OpenID Connect issuer, which turns on single sign-on."`
	ClientID       string     `env:"FLIGHTROOM_OIDC_CLIENT_ID" doc:"Required with an issuer."`
	ClientSecret   org.Secret `env:"FLIGHTROOM_OIDC_CLIENT_SECRET" doc:"Leave it out for a public client."`
	GroupsClaim    string     `env:"FLIGHTROOM_OIDC_GROUPS_CLAIM" envDefault:"groups" doc:"The claim that lists a user's groups."`
	SecretInBody   bool       `env:"FLIGHTROOM_OIDC_SECRET_IN_BODY" envDefault:"false" doc:"For a client that is registered with 'client_secret_post' at a provider which also offers 'client_secret_basic'."`
	Scopes         Words      `env:"FLIGHTROOM_OIDC_SCOPES" shown:"'openid email profile', and 'groups' if the provider lists it" doc:"The scopes to ask for, separated by spaces or commas."`
	TrustedDomains Domains    `env:"FLIGHTROOM_OIDC_TRUSTED_DOMAINS" doc:"Domains, separated by commas, whose addresses count as verified when the sign-on provider does not say. Subdomains are not included."`
	SSOOnly        bool       `env:"FLIGHTROOM_OIDC_ONLY" envDefault:"false" doc:"Turns passwords off. 'flightroom admin sign-in' is the way back in."`
}

func (s SignIn) check() error {
	if (s.Issuer == "") != (s.ClientID == "") {
		return errors.New("single sign-on needs both FLIGHTROOM_OIDC_ISSUER and FLIGHTROOM_OIDC_CLIENT_ID")
	}
	if s.SSOOnly && s.Issuer == "" {
		return errors.New("FLIGHTROOM_OIDC_ONLY would leave no way to sign in; set FLIGHTROOM_OIDC_ISSUER too")
	}
	return nil
}

// items splits a list at commas and spaces.
func items(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// Words are the items of a list.
type Words []string

// UnmarshalText reads a list.
func (w *Words) UnmarshalText(text []byte) error {
	*w = items(text)
	return nil
}

// Domains are the domains of email addresses, in lower case.
type Domains []string

var domainName = regexp.MustCompile(`^[\pL\pN-]+(\.[\pL\pN-]+)*$`)

// UnmarshalText reads a list of domains, each with or without an @ in front.
func (d *Domains) UnmarshalText(text []byte) error {
	for _, item := range items(text) {
		domain := strings.ToLower(strings.TrimPrefix(item, "@"))
		if !domainName.MatchString(domain) {
			return fmt.Errorf("%q is not a domain; give each in full, such as example.com, with no wildcard", item)
		}
		*d = append(*d, domain)
	}
	return nil
}

// Networks are ranges of network addresses.
type Networks []*net.IPNet

// UnmarshalText reads a list of ranges and single addresses.
func (n *Networks) UnmarshalText(text []byte) error {
	for i, item := range items(text) {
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
