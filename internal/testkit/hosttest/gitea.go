package hosttest

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/realpart"
)

type gitea struct {
	front
	account providers.Account
	user    string
	// admin is the administrator, who also plays the reviewer and CI.
	admin rest
}

// Gitea returns a new user's account on a real Gitea, whose token has only the
// rights that Flightroom needs. The test is skipped if gitea is not installed.
// One server is shared by the test binary, and stops when that ends.
func Gitea(tb testing.TB) Host {
	tb.Helper()
	server, err := sharedGitea(realpart.Find(tb, "gitea"))
	if err != nil {
		tb.Fatal(err)
	}
	// Each test has a proxy of its own, so that it can intercept.
	proxy := &httputil.ReverseProxy{ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(server)
		r.Out.Host = r.In.Host
	}}
	g := &gitea{front: newFront(tb, org.Gitea, proxy), user: "team-" + strings.ToLower(rand.Text()[:8])}
	g.admin = rest{tb, server.String() + "/api/v1", basic(giteaAdmin, giteaPassword())}
	g.admin.do(http.MethodPost, "/admin/users", object{"username": g.user, "email": g.user + "@example.test", "password": rand.Text(), "must_change_password": false}, nil)
	var token struct{ SHA1 string }
	g.admin.do(http.MethodPost, "/users/"+g.user+"/tokens", object{"name": "flightroom", "scopes": []string{"write:repository", "write:issue", "read:user"}}, &token)
	g.account = providers.Account{Kind: org.Gitea, URL: g.git.URL, Token: token.SHA1}
	return g
}

func (g *gitea) Account() providers.Account { return g.account }

func (g *gitea) Create(name string, files gittest.Files) Repo {
	g.admin.tb.Helper()
	g.admin.do(http.MethodPost, "/admin/users/"+g.user+"/repos", object{"name": name, "private": true, "default_branch": "main"}, nil)
	url := g.account.URL + "/" + g.user + "/" + name + ".git"
	return newGiteaRepo(newMirror(g.git, name, url, g.account.Token, files), g.admin.under("/repos/%s/%s", g.user, name), len(files) > 0)
}

type giteaRepo struct {
	mirror
	api rest
}

// newGiteaRepo waits for Gitea to notice the first push, which it does in the background.
func newGiteaRepo(m mirror, api rest, pushed bool) giteaRepo {
	api.tb.Helper()
	err := eventually(func() error {
		var repo struct{ Empty bool }
		if err := api.try(http.MethodGet, "", nil, &repo); err != nil || pushed && repo.Empty {
			return fmt.Errorf("the repository is still empty: %w", err)
		}
		return nil
	})
	if err != nil {
		api.tb.Fatal(err)
	}
	return giteaRepo{m, api}
}

func (r giteaRepo) Protect(pattern string) {
	r.api.do(http.MethodPost, "/branch_protections", object{"rule_name": pattern}, nil)
}

var statusState = map[change.CIState]string{change.CIPassed: "success", change.CIFailed: "failure", change.CIPending: "pending", change.CINone: "skipped"}

// Report posts a commit status, whose description stands for the log.
func (r giteaRepo) Report(commit string, check change.Check) {
	r.api.do(http.MethodPost, "/statuses/"+commit, object{"context": check.Name, "state": statusState[check.State], "description": check.Log, "target_url": r.url}, nil)
}

func (r giteaRepo) Merge(number int) {
	r.api.under("/pulls/%d/merge", number).insist(http.MethodPost, object{"Do": "merge"})
}

// insist repeats a merge, which a host refuses until it has checked for conflicts.
func (r rest) insist(method string, body object) {
	r.tb.Helper()
	if err := eventually(func() error { return r.try(method, "", body, nil) }); err != nil {
		r.tb.Fatal(err)
	}
}

func (r giteaRepo) Close(number int) {
	r.api.do(http.MethodPatch, fmt.Sprint("/pulls/", number), object{"state": "closed"}, nil)
}

func (r giteaRepo) Edit(number int, base string, text providers.PullRequestText) {
	r.api.do(http.MethodPatch, fmt.Sprint("/pulls/", number), object{"base": base, "title": text.Title, "body": text.Body}, nil)
}

func (r giteaRepo) Comment(number int, comment change.Comment) {
	if comment.Path == "" {
		r.api.do(http.MethodPost, fmt.Sprintf("/issues/%d/comments", number), object{"body": comment.Text}, nil)
		return
	}
	r.api.do(http.MethodPost, fmt.Sprintf("/pulls/%d/reviews", number), object{
		"event": "COMMENT", "comments": []object{{"path": comment.Path, "new_position": comment.Line, "body": comment.Text}},
	}, nil)
}

// Heckle makes the repository public, with the administrator as a collaborator, and has a new user comment.
func (r giteaRepo) Heckle(number int, text string) {
	r.api.do(http.MethodPatch, "", object{"private": false}, nil)
	r.api.do(http.MethodPut, "/collaborators/"+giteaAdmin, object{"permission": "write"}, nil)
	stranger := "stranger-" + strings.ToLower(rand.Text()[:8])
	r.site().do(http.MethodPost, "/admin/users", object{"username": stranger, "email": stranger + "@example.test", "password": rand.Text(), "must_change_password": false}, nil)
	r.api.do(http.MethodPost, fmt.Sprintf("/issues/%d/comments?sudo=%s", number, stranger), object{"body": text}, nil)
}

func (r giteaRepo) Text(number int) (text providers.PullRequestText) {
	r.api.do(http.MethodGet, fmt.Sprint("/pulls/", number), nil, &text)
	return text
}
