// Package hosts chooses the adapter for an account.
package hosts

import (
	"net/http"
	"strings"

	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
	"flightroom/internal/providers/azuredevops"
	"flightroom/internal/providers/gitea"
	"flightroom/internal/providers/github"
	"flightroom/internal/providers/gitlab"
	"flightroom/internal/providers/plaingit"
)

// Open returns the account's host, or fault.Invalid. It makes no network call.
// Keep one per connection: it remembers rate limits, replies and short-lived tokens.
func Open(account providers.Account, client *http.Client) (providers.Host, error) {
	address, err := providers.CleanHostURL(account.Kind, account.URL)
	if err != nil {
		return nil, err
	}
	account.URL = address
	home, err := providers.ParseAddress(account.URL)
	if err != nil {
		return nil, err
	}
	account.Token = strings.TrimSpace(account.Token)
	if account.Kind == org.PlainGit {
		return plaingit.New(account), nil
	}
	wire := adapterkit.NewWire(client)
	var adapter adapterkit.Adapter
	switch account.Kind {
	case org.GitHub:
		adapter, err = github.New(account, home, wire)
	case org.GitLab:
		adapter = gitlab.New(account, home, wire)
	case org.AzureDevOps:
		adapter = azuredevops.New(account, home, wire)
	case org.Gitea:
		adapter = gitea.New(account, home, wire)
	}
	if err != nil {
		return nil, err
	}
	return adapterkit.New(account, home, wire, adapter), nil
}
