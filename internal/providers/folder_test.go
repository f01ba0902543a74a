package providers

import "testing"

func TestPastedFolder(t *testing.T) {
	branches := []string{"main", "release/1.x"}
	for _, c := range []struct {
		kind               Kind
		home, pasted, want string
	}{
		{GitHub, "https://github.com", "https://github.com/acme/app/tree/main/services/pay%20out/?tab=readme#top", "services/pay out"},
		{GitHub, "https://github.com/acme", " github.com/acme/app/tree/release/1.x/web\n", "web"},
		{GitHub, "https://github.com", "https://github.com/acme/app/tree/v1.2.0/web", "web"},
		{GitHub, "https://github.com", "https://github.com/acme/app/tree/release/1.x", ""},
		{GitHub, "https://github.com", "https://github.com/acme/app/blob/main/web/a.txt", ""},
		{GitHub, "https://github.com", "https://github.com/acme/app/tree", ""},
		{GitHub, "https://github.com", "git@github.com:acme/app.git", ""},
		{GitLab, "https://gitlab.com", "https://gitlab.com/acme/shop/app/-/tree/main/web?ref_type=heads", "web"},
		{GitLab, "https://gitlab.com", "https://gitlab.com/acme/tree/main/web", ""},
		{Gitea, "http://localhost:3000", "http://localhost:3000/acme/app/src/branch/release/1.x/a/b", "a/b"},
		{Gitea, "http://localhost:3000", "http://localhost:3000/acme/app/src/branch/main", ""},
		{AzureDevOps, "https://dev.azure.com/acme", "https://dev.azure.com/acme/Shop/_git/app?version=GBmain&path=%2Fa%2Fb#x", "a/b"},
		{AzureDevOps, "https://dev.azure.com/acme", "https://dev.azure.com/acme/Shop/_git/app?path=/", ""},
		{Git, "https://example.test", "https://example.test/a/app/tree/main/web", ""},
	} {
		if got := PastedFolder(Account{Kind: c.kind, URL: c.home}, c.pasted, branches); got != c.want {
			t.Errorf("%q: got %q, want %q", c.pasted, got, c.want)
		}
	}
}
