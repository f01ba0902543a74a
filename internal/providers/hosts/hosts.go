// Package hosts chooses the adapter for an account.
package hosts

import (
	"net/http"
	"strings"

	"flightroom/internal/providers"
	"flightroom/internal/providers/azuredevops"
	"flightroom/internal/providers/gitea"
	"flightroom/internal/providers/github"
	"flightroom/internal/providers/gitlab"
	"flightroom/internal/providers/hostapi"
	"flightroom/internal/providers/plaingit"
)

// Open returns the account's host, or fault.Invalid. It makes no network call.
// Keep one per connection: it remembers rate limits and short-lived tokens.
func Open(account providers.Account, client *http.Client) (providers.Host, error) {
	var err error
	if account.URL, err = providers.CleanHostURL(account.Kind, account.URL); err != nil {
		return nil, err
	}
	home, err := providers.ParseAddress(account.URL)
	if err != nil {
		return nil, err
	}
	account.Token = strings.TrimSpace(account.Token)
	var adapter hostapi.Adapter
	switch account.Kind {
	case providers.Git:
		return plaingit.New(account), nil
	case providers.GitHub:
		adapter, err = github.New(account, home, hostapi.NewWire(client))
	case providers.GitLab:
		adapter = gitlab.New(account, home, hostapi.NewWire(client))
	case providers.AzureDevOps:
		adapter = azuredevops.New(account, home, hostapi.NewWire(client))
	case providers.Gitea:
		adapter = gitea.New(account, home, hostapi.NewWire(client))
	}
	if err != nil {
		return nil, err
	}
	return hostapi.New(account, home, adapter), nil
}
