// Package hosts chooses the adapter for an account.
package hosts

import (
	"net/http"

	"flightroom/internal/fault"
	"flightroom/internal/providers"
	"flightroom/internal/providers/plaingit"
)

// Open returns the account's host. It makes no network call.
func Open(account providers.Account, _ *http.Client) (providers.Host, error) {
	if account.Kind == providers.Git {
		return plaingit.New(account), nil
	}
	return nil, fault.New(fault.Invalid, "There is no adapter for the provider %q.", account.Kind)
}
