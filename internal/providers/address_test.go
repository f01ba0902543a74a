package providers

import (
	"net/url"
	"path"
	"strings"
	"testing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
)

func TestCleanHostURL(t *testing.T) {
	for _, c := range []struct {
		kind         org.HostKind
		pasted, want string
	}{
		{org.GitHub, "\ufeff GitHub.com/ \r\n", "https://github.com"},
		{org.GitHub, "https://api.github.com/", "https://github.com"},
		{org.GitHub, "HTTPS://API.acme.ghe.com:443", "https://acme.ghe.com"},
		{org.GitHub, "https://ghe.example.test/api/v3/", "https://ghe.example.test"},
		{org.GitHub, "https://www.github.com/orgs/acme/repositories?type=all", "https://github.com/acme"},
		{org.GitHub, "https://github.com/settings/personal-access-tokens", "https://github.com"},
		{org.GitHub, "https://github.com/organizations/acme/settings/apps", "https://github.com/acme"},
		{org.GitLab, "https://gitlab.com/dashboard/projects", "https://gitlab.com"},
		{org.Gitea, "https://example.test/git/user/settings/applications", "https://example.test/git"},
		{org.Gitea, "https://example.test/explore/repos", "https://example.test"},
		{org.GitLab, "example.test:8443/gitlab/api/v4", "https://example.test:8443/gitlab"},
		{org.GitLab, "https://gitlab.com/groups/acme/web/-/issues#top", "https://gitlab.com/acme/web"},
		{org.Gitea, "http://[::1]:3000/api/v1/", "http://[::1]:3000"},
		{org.AzureDevOps, "https://acme@dev.azure.com/acme/Web Shop/_git/app", "https://dev.azure.com/acme/Web%20Shop"},
		{org.AzureDevOps, "http://tfs.example.test:80/tfs/Main/_apis", "http://tfs.example.test/tfs/Main"},
		{org.PlainGit, "https://example.test/api/v4//", "https://example.test/api/v4"},

		{"svn", "https://example.test", ""},
		{org.PlainGit, " ", ""},
		{org.PlainGit, "https://ada:hunter2@example.test", ""},
		{org.PlainGit, "ada:hunter2@example.test", ""},
		{org.PlainGit, "https://ada:hunter2/x@example.test", ""},
		{org.PlainGit, "git@example.test:acme", ""},
		{org.PlainGit, "file:///srv/git", ""},
		{org.PlainGit, "javascript:alert(1)", ""},
		{org.PlainGit, "/srv/git", ""},
		{org.PlainGit, "https://example.test/a/../b", ""},
		{org.PlainGit, "https://example.test/" + strings.Repeat("a", 2000), ""},
	} {
		got, err := CleanHostURL(c.kind, c.pasted)
		checkCleaned(t, c.pasted, got, c.want, err)
		if again, _ := CleanHostURL(c.kind, got); again != got {
			t.Errorf("%q became %q the second time", got, again)
		}
	}
}

func checkCleaned(t *testing.T, pasted, got, want string, err error) {
	t.Helper()
	if got != want || want == "" && (!fault.Is(err, fault.Invalid) || strings.Contains(err.Error(), "hunter2")) {
		t.Errorf("%q: got %q, %v; want %q", pasted, got, err, want)
	}
}

var repositoryCases = []struct {
	kind org.HostKind
	// want is empty where every form is refused.
	home, want, name string
	forms            []string
}{
	{org.GitHub, "https://github.com", "https://github.com/acme/app.git", "app", []string{
		"https://github.com/acme/app", " github.com/acme/app.git/\n", "https://GitHub.com:443/acme/app/pull/7?w=1#top",
		"https://github.com/acme/app/blob/a%2Fb/100%25.md", "git@github.com:acme/app.git", "ssh://git@ssh.github.com:443/acme/app",
		"https://ada:hunter2@github.com/acme/app", "git clone https://github.com/acme/app.git",
	}},
	{org.GitHub, "https://github.com/acme", "https://github.com/acme/app.git", "app", []string{"https://github.com/ACME/app"}},
	{org.GitHub, "https://github.com/acme", "", "", []string{
		"https://github.com/acme", "https://github.com/acme-evil/app", "https://github.com.evil.test/acme/app", "http://github.com/acme/app",
		"https://github.com:8443/acme/app", "https://github.com@evil.test/acme/app", "https://github.com/acme/../other/app",
		"https://github.com/acme/%2e%2e/other", "https://github.com/acme/%252e%252e", "https://github.com/acme/a b%2F..", `https://github.com/acme/..\other`,
		"https://github.com/acme/..;", "https://github.com/acme/.git", "https://github.com/acme/...git", "https://github.com/acme/a%00", "git@evil.test:acme/app",
		"git@github.com:other/app", "https://ada:hunter2@evil.test/acme/app", "https://ada:hunter2%@github.com/acme/app", "file:///acme/app",
	}},
	{org.GitLab, "https://example.test/gitlab", "https://example.test/gitlab/acme/web/app.git", "app", []string{
		"https://example.test/gitlab/acme/web/app/-/merge_requests/3", "git@example.test:acme/web/app.git", "ssh://git@example.test:2222/acme/web/app.git",
	}},
	{org.GitLab, "https://gitlab.com/acme/web", "https://gitlab.com/acme/web/app.git", "app", []string{"git@gitlab.com:acme/web/app.git"}},
	{org.GitLab, "https://gitlab.com/acme/web", "", "", []string{"git@gitlab.com:other/app.git", "https://gitlab.com/acme/-/web/app"}},
	{org.Gitea, "http://localhost:3000", "http://localhost:3000/acme/app.git", "app", []string{"localhost:3000/acme/app/src/branch/main", "git@localhost:acme/app.git"}},
	{org.Gitea, "https://example.test/acme", "https://example.test/acme/app.git", "app", []string{"https://example.test/acme/app/pulls/1", "git@example.test:acme/app"}},
	{org.Gitea, "https://example.test/gitea", "https://example.test/gitea/acme/wiki.git", "wiki", []string{"https://example.test/gitea/acme/wiki", "git@example.test:acme/wiki.git"}},
	{org.AzureDevOps, "https://dev.azure.com/acme", "https://dev.azure.com/acme/Web%20Shop/_git/app.git", "app.git", []string{
		"https://acme@dev.azure.com/acme/Web%20Shop/_git/app.git?path=/a&version=GBmain", "https://dev.azure.com/acme/Web Shop/_git/app.git/pullrequest/4",
		"git@ssh.dev.azure.com:v3/acme/Web%20Shop/app.git", "acme@vs-ssh.visualstudio.com:v3/acme/Web Shop/app.git",
	}},
	{org.AzureDevOps, "https://dev.azure.com/acme", "https://dev.azure.com/acme/_git/shop", "shop", nil},
	{org.AzureDevOps, "https://dev.azure.com/acme/shop", "https://dev.azure.com/acme/shop/_git/shop", "shop", []string{"https://dev.azure.com/acme/_git/shop"}},
	{org.AzureDevOps, "https://acme.visualstudio.com", "https://acme.visualstudio.com/shop/_git/app", "app", []string{"acme@vs-ssh.visualstudio.com:v3/acme/shop/app"}},
	{org.AzureDevOps, "https://example.test/tfs/Main", "https://example.test/tfs/Main/shop/_git/app", "app", []string{"ssh://example.test:22/tfs/Main/shop/_git/app"}},
	{org.AzureDevOps, "https://dev.azure.com/acme", "", "", []string{"https://dev.azure.com/acme/shop", "https://dev.azure.com/acme/Web%2520Shop/_git/a", "git@ssh.dev.azure.com:v3/other/shop/app"}},
	{org.PlainGit, "https://example.test/scm", "https://example.test/scm/a/tree/App", "App", []string{"https://ada:hunter2@example.test/scm/a/tree/App/?x#y", "git@example.test:scm/a/tree/App"}},
	{org.PlainGit, "https://example.test/scm", "", "", []string{"https://example.test/SCM/app.git", "https://example.test/scm2/app.git"}},
}

func TestCleanRepositoryURL(t *testing.T) {
	for _, c := range repositoryCases {
		for _, pasted := range append(c.forms, c.want) {
			got, err := CleanRepositoryURL(Account{Kind: c.kind, URL: c.home}, pasted)
			checkCleaned(t, pasted, got.CloneURL, c.want, err)
			if got.Name != c.name {
				t.Errorf("%q is named %q, want %q", pasted, got.Name, c.name)
			}
		}
	}
}

func FuzzCleanRepositoryURL(f *testing.F) {
	for i, c := range repositoryCases {
		for _, pasted := range c.forms {
			f.Add(uint(i), pasted)
		}
	}
	f.Fuzz(func(t *testing.T, i uint, pasted string) {
		c := repositoryCases[i%uint(len(repositoryCases))]
		account := Account{Kind: c.kind, URL: c.home}
		got, err := CleanRepositoryURL(account, pasted)
		if err != nil {
			if !fault.Is(err, fault.Invalid) || strings.Contains(err.Error(), "hunter2") {
				t.Fatal(err)
			}
			return
		}
		u, err := url.Parse(got.CloneURL)
		under := strings.HasPrefix(got.CloneURL+"/", c.home+"/") || got.CloneURL == c.home+".git"
		if err != nil || !under || u.User != nil || u.RawQuery+u.Fragment != "" ||
			path.Clean(u.Path) != u.Path || strings.ContainsAny(u.Path, `%\`) || got.Name == "" {
			t.Fatalf("%q became %+v", pasted, got)
		}
		if again, err := CleanRepositoryURL(account, got.CloneURL); again != got {
			t.Fatalf("%+v became %+v, %v the second time", got, again, err)
		}
	})
}
