package auth

import (
	"encoding/json"
	"slices"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
)

// claims are left undecoded, because providers differ in their types.
type claims map[string]json.RawMessage

func (c claims) has(name string) bool { return c[name] != nil && string(c[name]) != "null" }

func (c claims) text(name string) (text string) {
	_ = json.Unmarshal(c[name], &text) // anything else counts as missing
	return text
}

// isTrue takes true and 1, with or without quotes. Microsoft Entra ID has sent several of these.
func (c claims) isTrue(name string) bool {
	word := strings.Trim(string(c[name]), `"`)
	return strings.EqualFold(word, "true") || word == "1"
}

func (c claims) list(name string) (list []string) {
	if json.Unmarshal(c[name], &list) != nil && c.text(name) != "" {
		return []string{c.text(name)}
	}
	return list
}

// overflows reports that the provider has left a list out because it is too
// long, as Entra ID does past 200 groups. That is not the same as an empty one.
func (c claims) overflows(name string) bool {
	var elsewhere claims
	_ = json.Unmarshal(c["_claim_names"], &elsewhere) // most tokens have none
	return !c.has(name) && (elsewhere.has(name) || name == "groups" && c.isTrue("hasgroups"))
}

// vouching is what is known of whether an address belongs to its bearer.
type vouching int

const (
	unsaid vouching = iota
	vouched
	denied
	// unmanaged is a private Google account under another domain's address.
	// Google checked that address once, and it may have changed hands since.
	unmanaged
)

// vouching reads the standard claim, and Entra ID's own. A no in either stands.
func (c claims) vouching() vouching {
	said := unsaid
	for _, name := range []string{"email_verified", "xms_edov"} {
		if c.isTrue(name) {
			said = vouched
		} else if c.has(name) {
			return denied
		}
	}
	return said
}

// address is a person's email address. The email is clean, or empty if the provider gave no usable one.
type address struct {
	email    string
	vouching vouching
}

const googleIssuer = "https://accounts.google.com"

// addressIn reads a person's address from their ID token, and from the userinfo that may have been fetched.
func (s *SSO) addressIn(token, info claims) address {
	a := address{cleanClaimed(token.text("email")), token.vouching()}
	fetched := address{cleanClaimed(info.text("email")), info.vouching()}
	// A yes holds only for the address that it came with. Okta sends it in userinfo alone.
	switch {
	case a.vouching == denied:
	case token.text("email") == "":
		a = fetched
	case a.vouching == unsaid && a.email == fetched.email:
		a.vouching = fetched.vouching
	}
	if username := cleanClaimed(token.text("preferred_username")); a.email == "" && s.trusts(username) {
		a.email = username
	}
	switch {
	case s.Issuer == googleIssuer && token.text("hd") == "" && domainOf(a.email) != "gmail.com" && domainOf(a.email) != "googlemail.com":
		a.vouching = unmanaged
	case a.vouching == unsaid && s.trusts(a.email):
		a.vouching = vouched
	}
	return a
}

// cleanClaimed takes only a bare address, not one that cleaning has to dig out of other text.
func cleanClaimed(claimed string) string {
	email, err := org.CleanEmail(claimed)
	if err != nil || len(email) != len(claimed) {
		return ""
	}
	return email
}

func domainOf(email string) string { return email[strings.LastIndex(email, "@")+1:] }

func (s *SSO) trusts(email string) bool { return slices.Contains(s.TrustedDomains, domainOf(email)) }

// check fails unless the provider or the operator vouches for the address.
func (a address) check() error {
	const connect = "If you have a password here, sign in with it and press Connect under Account."
	switch {
	case a.email == "":
		return fault.New(fault.Forbidden, "The sign-on provider sent no usable email address. An administrator can give you one there, and have it send the claim email. %s", connect)
	case a.vouching == denied:
		return fault.New(fault.Forbidden, "The sign-on provider has not verified your email address, %s. Verify it there, or have an administrator mark it as verified. %s", a.email, connect)
	case a.vouching == unmanaged:
		return fault.New(fault.Forbidden, "That is a private Google account, so Google does not vouch for %s. Sign in with your Google Workspace account. %s", a.email, connect)
	case a.vouching == unsaid:
		return fault.New(fault.Forbidden, "The sign-on provider does not say whether %s is verified. An administrator can add %s to FLIGHTROOM_OIDC_TRUSTED_DOMAINS, "+
			"or have the provider send the claim email_verified (xms_edov on Microsoft Entra ID). %s", a.email, domainOf(a.email), connect)
	}
	return nil
}
