package hosttest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
	"flightroom/internal/testkit/gittest"
)

// owner holds every repository of a fake.
const owner = "acme"

// fake is the state that the three fakes keep. Each adds its routes.
type fake struct {
	front
	tb      testing.TB
	account providers.Account
	// layout is a repository's path, with %s for its name.
	layout string
	routes *http.ServeMux

	// mu is held while a route is served.
	mu    sync.Mutex
	repos []*fakeRepo
}

func newFake(tb testing.TB, kind org.HostKind, layout string, handler http.Handler) *fake {
	tb.Helper()
	f := &fake{front: newFront(tb, kind, withPeople(handler)), tb: tb, layout: layout, routes: http.NewServeMux()}
	f.account = providers.Account{Kind: kind, URL: f.git.URL, Token: gittest.Token}
	return f
}

func (f *fake) Account() providers.Account { return f.account }

func (f *fake) Create(name string, files gittest.Files) Repo {
	f.tb.Helper()
	repo := &fakeRepo{host: f, name: name, git: f.git.Create(fmt.Sprintf(f.layout, name), files)}
	repo.rights = map[string]bool{}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.repos = append(f.repos, repo)
	repo.id = len(f.repos)
	return repo
}

func (f *fake) serveAPI(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.routes.ServeHTTP(w, r)
}

// A call is one request to a route, with what its path names.
type call struct {
	http.ResponseWriter
	*http.Request
	repo *fakeRepo
	pull *pull
	run  *run
}

// route serves a pattern. It resolves {repo}, {pull} and {run}, and answers
// missing when one of them does not exist.
func (f *fake) route(pattern string, missing object, serve func(call)) {
	f.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		c := call{ResponseWriter: w, Request: r}
		if name := r.PathValue("repo"); name != "" {
			c.repo = find(f.repos, func(repo *fakeRepo) bool {
				return strings.EqualFold(name, repo.name) || name == gitLabGroup+repo.name
			})
			if c.repo == nil {
				c.reply(http.StatusNotFound, missing)
				return
			}
			c.pull = find(c.repo.pulls, func(p *pull) bool { return strconv.Itoa(p.number) == r.PathValue("pull") })
		}
		for _, repo := range f.repos {
			if found := find(repo.runs, func(x *run) bool { return strconv.Itoa(x.id) == r.PathValue("run") }); found != nil {
				c.run = found
			}
		}
		if c.pull == nil && r.PathValue("pull") != "" || c.run == nil && r.PathValue("run") != "" {
			c.reply(http.StatusNotFound, missing)
			return
		}
		serve(c)
	})
}

// object is a JSON object. The fakes spell out the wire format instead of
// borrowing the libraries' types, so that they can disagree with them.
type object map[string]any

func (c call) reply(status int, body any) {
	c.ResponseWriter.Header().Set("Content-Type", "application/json; charset=utf-8")
	c.WriteHeader(status)
	_ = json.NewEncoder(c.ResponseWriter).Encode(body)
}

func (c call) ok(body any) { c.reply(http.StatusOK, body) }

func (c call) text(body string) {
	c.ResponseWriter.Header().Set("Content-Type", "text/plain")
	fmt.Fprint(c.ResponseWriter, body)
}

// read leaves into as it is if the body is not JSON, which the route then refuses as incomplete.
func (c call) read(into any) { _ = json.NewDecoder(c.Body).Decode(into) }

func (c call) query(name string) string { return c.URL.Query().Get(name) }

// pageSize is small, as a host may make it, so that a short list has several pages.
const pageSize = 3

// paged cuts out the page asked for, and names the next as GitHub and GitLab do.
func (c call) paged(items []object) []object { return c.pagedBy(pageSize, items) }

func (c call) pagedBy(pageSize int, items []object) []object {
	page, _ := strconv.Atoi(c.query("page"))
	page = max(page, 1)
	items = items[min((page-1)*pageSize, len(items)):]
	if len(items) <= pageSize {
		return items
	}
	c.ResponseWriter.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, c.Host, c.URL.EscapedPath(), page+1))
	c.ResponseWriter.Header().Set("X-Next-Page", strconv.Itoa(page+1))
	return items[:pageSize]
}

// newestFirst cuts a page of the size that was asked for, up to 100, out of a list that is oldest first.
func (c call) newestFirst(items []object) []object {
	slices.Reverse(items)
	size, _ := strconv.Atoi(c.query("per_page"))
	return c.pagedBy(min(max(size, pageSize), 100), items)
}

// objects renders items, leaving out those rendered as nil.
func objects[T any](items []T, render func(T) object) []object {
	rendered := []object{}
	for _, item := range items {
		if o := render(item); o != nil {
			rendered = append(rendered, o)
		}
	}
	return rendered
}

func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}
