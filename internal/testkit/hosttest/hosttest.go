// Package hosttest gives tests a git host with an API: a real Gitea, or a fake
// of GitHub, GitLab or Azure DevOps that serves real git. The fakes are written
// from those hosts' documentation and from public reports of their behaviour;
// nothing in them is recorded.
package hosttest

import (
	"net/http"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
	"flightroom/internal/testkit/gittest"
)

// Host is a host that only one test uses. Any failure ends that test.
type Host interface {
	Account() providers.Account
	// Create makes a repository with files as the one commit on main. With no files it stays empty.
	Create(name string, files gittest.Files) Repo
	// Intercept puts f in front of the API and git, in place of any earlier one. Nil removes it.
	Intercept(f gittest.Interceptor)
	// Limit starts a new hour with an allowance of that many requests.
	Limit(requests int)
	Usage() Usage
	// Handler answers as the host does, with no interceptor.
	http.Handler
}

// Repo is a repository, as other people and its CI work on it.
type Repo interface {
	// URL is the clone URL, as providers.CleanRepositoryURL spells it.
	URL() string
	// Commit adds a commit and returns its id. A new branch starts from main.
	Commit(branch string, files gittest.Files) string
	// View returns the repository as it is now, for reading only. Call it again after a push.
	View() *gittest.Repo
	// Protect guards a branch, or with "release/*" several. The fakes let our
	// token push all the same, as a token that may bypass protection can.
	// Gitea refuses every push, Commit's included.
	Protect(pattern string)
	// Report records a check's Name, State and Log, in place of any earlier run of it on the commit.
	Report(commit string, check change.Check)
	Merge(number int)
	Close(number int)
	// Edit changes a pull request as a person would. It takes the whole body in text.Body.
	Edit(number int, base string, text providers.PullRequestText)
	// Comment adds a reviewer's remark: on a line if it has a Path. Its Author is ignored.
	Comment(number int, comment change.Comment)
	// Heckle adds a remark that must not reach the agent: on a host where anybody may comment, a stranger's.
	Heckle(number int, text string)
	// Text returns a pull request's Title and, in Body, all the rest.
	Text(number int) providers.PullRequestText
}

// Each runs a test on the three fakes and on Gitea, in parallel.
func Each(t *testing.T, test func(t *testing.T, h Host)) {
	t.Helper()
	for kind, start := range map[org.HostKind]func(testing.TB) Host{
		org.GitHub: GitHub, org.GitLab: GitLab, org.AzureDevOps: AzureDevOps, org.Gitea: Gitea,
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

// front is a loopback server that offers each request to an interceptor first.
type front struct {
	*meter
	git *gittest.Host
}

func newFront(tb testing.TB, kind org.HostKind, handler http.Handler) front {
	tb.Helper()
	f := front{newMeter(kind, handler), gittest.NewHost(tb)}
	f.Intercept(nil)
	return f
}

func (f front) Intercept(intercept gittest.Interceptor) {
	f.git.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if intercept == nil || !intercept(w, r) {
			f.ServeHTTP(w, r)
		}
		return true
	})
}
