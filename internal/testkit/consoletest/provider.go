package consoletest

import (
	"testing"

	"github.com/oauth2-proxy/mockoidc"
)

// Provider starts an OpenID Connect provider on loopback, and returns the settings
// that make a server use it. It signs in whichever user has been queued.
func Provider(tb testing.TB) (*mockoidc.MockOIDC, []string) {
	tb.Helper()
	provider, err := mockoidc.Run()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = provider.Server.Close() })
	return provider, []string{
		"FLIGHTROOM_OIDC_ISSUER=" + provider.Issuer(), "FLIGHTROOM_OIDC_CLIENT_ID=" + provider.ClientID, "FLIGHTROOM_OIDC_CLIENT_SECRET=" + provider.ClientSecret,
		"FLIGHTROOM_OIDC_SECRET_IN_BODY=true", // it lists the Basic header too, but does not read it
	}
}
