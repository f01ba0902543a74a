package hosts_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/outbound"
	"flightroom/internal/providers"
	"flightroom/internal/providers/hosts"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
)

const branch = "ai/greet-20260102030405"

var request = providers.NewPullRequest{
	Branch: branch, Base: "main",
	Text: providers.PullRequestText{Title: "Greet people", Body: "Says hello.", Footer: "Asked by Ada."},
}

func open(t *testing.T, account providers.Account) providers.Host {
	t.Helper()
	client, err := outbound.NewClient("")
	must(t, err)
	t.Cleanup(client.CloseIdleConnections)
	return openThrough(t, account, client.Transport.RoundTrip)
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func openThrough(t *testing.T, account providers.Account, through transport) providers.Host {
	t.Helper()
	host, err := hosts.Open(account, &http.Client{Transport: through})
	must(t, err)
	return host
}

// proposal is a repository with a pushed branch, and the adapter under test.
type proposal struct {
	hosttest.Repo
	host   providers.Host
	commit string
}

func propose(t *testing.T, h hosttest.Host) proposal {
	t.Helper()
	repo := h.Create("app", gittest.Files{"README.md": "app\n"})
	return proposal{repo, open(t, h.Account()), repo.Commit(branch, gittest.Files{"hello.txt": "hello\nworld\n"})}
}

func (p proposal) open(t *testing.T) change.PullRequest {
	t.Helper()
	pr, err := p.host.OpenPullRequest(t.Context(), p.URL(), request)
	must(t, err)
	return pr
}

func (p proposal) get(t *testing.T, number int) change.PullRequest {
	t.Helper()
	pr, err := p.host.PullRequest(t.Context(), p.URL(), number)
	must(t, err)
	return pr
}

func (p proposal) protected(t *testing.T, name string) bool {
	t.Helper()
	protected, err := p.host.Protected(t.Context(), p.URL(), name)
	must(t, err)
	return protected
}

func (p proposal) checks(t *testing.T, number int) change.CI {
	t.Helper()
	ci, err := p.host.Checks(t.Context(), p.URL(), providers.Revision{Commit: p.commit, Branch: branch, PullRequest: number})
	must(t, err)
	return ci
}

func named(t *testing.T, ci change.CI, name string) change.Check {
	t.Helper()
	for _, check := range ci.Checks {
		if check.Name == name {
			return check
		}
	}
	t.Fatalf("no check %q in %+v", name, ci)
	return change.Check{}
}

func listAll(t *testing.T, host providers.Host) (urls []string) {
	t.Helper()
	for cursor := ""; ; {
		page, next, err := host.Repositories(t.Context(), cursor)
		must(t, err)
		for _, repository := range page {
			urls = append(urls, repository.CloneURL)
		}
		if cursor = next; next == "" {
			return urls
		}
	}
}

// A reply is canned, and written from documentation. A zero status is 200.
type reply struct {
	status int
	header http.Header
	body   string
}

func (r reply) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	for name, values := range r.header {
		w.Header().Set(name, values[0])
	}
	w.WriteHeader(max(r.status, http.StatusOK))
	fmt.Fprint(w, r.body)
}

// replies answer requests whose path ends as the key does, or whose method and path do: "POST /pulls".
type replies map[string]reply

func (rs replies) intercept(w http.ResponseWriter, r *http.Request) bool {
	for key, canned := range rs {
		method, ending, _ := strings.Cut(key, "/")
		if strings.HasPrefix(r.Method+" ", method) && strings.HasSuffix(strings.ToLower(r.URL.Path), "/"+ending) {
			canned.ServeHTTP(w, r)
			return true
		}
	}
	return false
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q lacks %q", text, part)
	}
}

func refused(t *testing.T, err error, code fault.Code, reason string) fault.Error {
	t.Helper()
	e, ok := fault.As(err)
	if !ok || e.Code != code || e.Reason != reason {
		t.Fatalf("got %#v, want %s %s", err, code, reason)
	}
	return *e
}
