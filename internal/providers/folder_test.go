package providers

import (
	"testing"

	"flightroom/internal/domain/org"
)

func TestPastedFolder(t *testing.T) {
	branches := []string{"main", "release/1.x"}
	for _, c := range []struct {
		kind               org.HostKind
		home, pasted, want string
	}{
		{org.GitHub, "https://github.com", "https://github.com/acme/app/tree/main/services/pay%20out/?tab=readme#top", "services/pay out"},
		{org.GitHub, "https://github.com/acme", " github.com/acme/app/tree/release/1.x/web\n", "web"},
		{org.GitHub, "https://github.com", "https://github.com/acme/app/tree/v1.2.0/web", "web"},
		{org.GitHub, "https://github.com", "https://github.com/acme/app/tree/release/1.x", ""},
		{org.GitHub, "https://github.com", "https://github.com/acme/app/blob/main/web/a.txt", ""},
		{org.GitHub, "https://github.com", "https://github.com/acme/app/tree", ""},
		{org.GitHub, "https://github.com", "git@github.com:acme/app.git", ""},
		{org.GitLab, "https://gitlab.com", "https://gitlab.com/acme/shop/app/-/tree/main/web?ref_type=heads", "web"},
		{org.GitLab, "https://gitlab.com", "https://gitlab.com/acme/tree/main/web", ""},
		{org.Gitea, "http://localhost:3000", "http://localhost:3000/acme/app/src/branch/release/1.x/a/b", "a/b"},
		{org.Gitea, "http://localhost:3000", "http://localhost:3000/acme/app/src/branch/main", ""},
		{org.AzureDevOps, "https://dev.azure.com/acme", "https://dev.azure.com/acme/Shop/_git/app?version=GBmain&path=%2Fa%2Fb#x", "a/b"},
		{org.AzureDevOps, "https://dev.azure.com/acme", "https://dev.azure.com/acme/Shop/_git/app?path=/", ""},
		{org.PlainGit, "https://example.test", "https://example.test/a/app/tree/main/web", ""},
	} {
		if got := PastedFolder(Account{Kind: c.kind, URL: c.home}, c.pasted, branches); got != c.want {
			t.Errorf("%q: got %q, want %q", c.pasted, got, c.want)
		}
	}
}
