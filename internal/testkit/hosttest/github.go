package hosttest

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/gittest"
)

type gitHub struct {
	*fake
	// store is the other origin that logs are downloaded from.
	store string
	// app is nil unless the account is an App's.
	app *gitHubApp
}

var gitHubMissing = object{"message": "Not Found"}

// GitHub starts a fake of GitHub Enterprise Server. It protects branches by
// rulesets, and reports checks as GitHub Actions does.
func GitHub(tb testing.TB) Host {
	tb.Helper()
	return newGitHub(tb)
}

func newGitHub(tb testing.TB) *gitHub {
	tb.Helper()
	g := &gitHub{}
	g.fake = newFake(tb, org.GitHub, owner+"/%s.git", http.HandlerFunc(g.serve))
	store := httptest.NewServer(http.HandlerFunc(g.serveStore))
	tb.Cleanup(store.Close)
	g.store = store.URL

	g.route("GET /api/v3/user/repos", nil, func(c call) { c.ok(g.repositories(c)) })
	g.route("GET /api/v3/orgs/"+owner+"/repos", nil, func(c call) { c.ok(g.repositories(c)) })
	// Everybody may read a public repository.
	g.on("GET /collaborators/{login}/permission", func(c call) {
		c.ok(object{"permission": cmp.Or(map[string]string{"reviewer": "write"}[c.PathValue("login")], "read")})
	})
	g.route("POST /api/graphql", nil, func(c call) {
		none := object{"nodes": []object{}}
		c.ok(object{"data": object{"repository": object{"branchProtectionRules": none, "pullRequest": object{"reviewThreads": none}}}})
	})
	g.on("GET /branches/{branch...}", func(c call) {
		if c.repo.tip(c.PathValue("branch")) == "" {
			c.reply(http.StatusNotFound, object{"message": "Branch not found"})
			return
		}
		// Every branch lies under a ruleset, and any ruleset sets this flag.
		c.ok(object{"name": c.PathValue("branch"), "protected": true, "protection": object{"enabled": false}})
	})
	g.on("GET /rules/branches/{branch...}", func(c call) {
		// The last of these is newer than go-github v62.
		rules := []object{{"type": "deletion", "ruleset_id": 6}, {"type": "non_fast_forward", "ruleset_id": 6}, {"type": "copilot_code_review", "ruleset_id": 6}}
		if c.repo.isProtected(c.PathValue("branch")) {
			rules = append(rules, object{"type": "pull_request", "ruleset_id": 7, "parameters": object{"required_approving_review_count": c.repo.approvalsFor(c.PathValue("branch"))}})
		}
		c.ok(c.paged(rules))
	})
	g.routeTeam()
	g.routePulls()
	g.routeChecks()
	return g
}

func (g *gitHub) on(pattern string, serve func(call)) {
	g.route(strings.Replace(pattern, " ", " /api/v3/repos/"+owner+"/{repo}", 1), gitHubMissing, serve)
}

func (g *gitHub) serve(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.URL.Path, "/api/") {
		if user, password, _ := r.BasicAuth(); g.app != nil && user == "x-access-token" && g.app.admits(password, r.URL.Path) {
			r.SetBasicAuth(user, gittest.Token)
		}
		g.git.ServeGit(w, r)
		return
	}
	w.Header().Set("X-GitHub-Enterprise-Version", "3.17.0")
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if (g.app == nil || r.Header.Get(loginHeader) != "") && token == gittest.Token || g.app != nil && g.app.admits(token, r.URL.Path) {
		g.serveAPI(w, r)
		return
	}
	call{ResponseWriter: w}.reply(http.StatusUnauthorized, object{"message": "Bad credentials"})
}

func (g *gitHub) serveStore(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		g.tb.Error("the token followed a redirect to the log store")
	}
	if strings.HasPrefix(r.URL.Path, "/store/") {
		g.serveAPI(w, r)
	}
}

func (g *gitHub) repositories(c call) []object {
	return c.paged(objects(g.repos, func(r *fakeRepo) object {
		return object{"name": r.name, "full_name": owner + "/" + r.name, "clone_url": r.URL()}
	}))
}

func (g *gitHub) pull(r *fakeRepo, p *pull) object {
	o := object{
		"id": 9000 + p.number, "number": p.number, "title": p.title, "body": p.body, "draft": p.draft, "state": "closed",
		"html_url": fmt.Sprintf("%s/pull/%d", strings.TrimSuffix(r.URL(), ".git"), p.number),
		"head":     object{"ref": p.branch, "sha": r.headOf(p)}, "base": object{"ref": p.base}, "user": object{"login": p.author},
	}
	if p.state == change.PullRequestOpen {
		o["state"] = "open"
	}
	if p.state == change.PullRequestMerged {
		o["merged_at"] = "2026-01-02T03:04:05Z"
	}
	return o
}

func (g *gitHub) routePulls() {
	g.on("GET /pulls", func(c call) {
		_, branch, filtered := strings.Cut(c.query("head"), ":")
		c.ok(c.newestFirst(objects(c.repo.pulls, func(p *pull) object {
			if filtered && p.branch != branch || c.query("state") != "all" && p.state != change.PullRequestOpen {
				return nil
			}
			return g.pull(c.repo, p)
		})))
	})
	g.on("POST /pulls", g.create)
	g.on("GET /pulls/{pull}", func(c call) { c.ok(g.pull(c.repo, c.pull)) })
	g.on("PATCH /pulls/{pull}", func(c call) {
		var edit struct{ Title, Body, State string }
		c.read(&edit)
		c.pull.title = cmp.Or(edit.Title, c.pull.title)
		c.pull.body = cmp.Or(edit.Body, c.pull.body)
		if edit.State == "closed" {
			c.pull.state = change.PullRequestClosed
		}
		c.ok(g.pull(c.repo, c.pull))
	})
	g.on("GET /pulls/{pull}/reviews", func(c call) {
		c.ok(slices.Concat(objects(c.pull.votes, gitHubVote), objects(c.pull.heckles, func(text string) object {
			return object{"state": "CHANGES_REQUESTED", "body": text, "user": object{"login": "stranger"}, "author_association": "NONE"}
		}), []object{{"state": "COMMENTED", "body": "", "user": object{"login": "reviewer"}, "author_association": "MEMBER"}}))
	})
	comments := func(onLines bool) func(call) {
		return func(c call) {
			c.ok(c.paged(objects(c.pull.comments, func(comment change.Comment) object {
				if onLines == (comment.Path == "") {
					return nil
				}
				id := slices.Index(c.pull.comments, comment) + 1
				// The reviewer's membership is private, so it does not show here.
				return object{
					"id": id, "body": comment.Text, "path": comment.Path, "line": comment.Line,
					"user": object{"login": "reviewer", "type": "User"}, "author_association": "CONTRIBUTOR",
				}
			})))
		}
	}
	g.on("GET /pulls/{pull}/comments", comments(true))
	g.on("GET /issues/{pull}/comments", comments(false))
}

func (g *gitHub) create(c call) {
	var asked struct {
		Title, Body, Head, Base string
		Draft                   bool
	}
	c.read(&asked)
	problem := object{"resource": "PullRequest", "code": "custom"}
	switch {
	case c.repo.tip(asked.Head) == "":
		problem["field"] = "head"
		problem["code"] = "invalid"
	case c.repo.tip(asked.Base) == "":
		problem["field"] = "base"
		problem["code"] = "invalid"
	case c.repo.openFrom(asked.Head) != nil:
		problem["message"] = "A pull request already exists for " + owner + ":" + asked.Head + "."
	case c.repo.tip(asked.Head) == c.repo.tip(asked.Base):
		problem["message"] = "No commits between " + asked.Base + " and " + asked.Head
	case utf8.RuneCountInString(asked.Title) > 256 || utf8.RuneCountInString(asked.Body) > 65536:
		problem["message"] = "title or body is too long"
	default:
		c.reply(http.StatusCreated, g.pull(c.repo, c.repo.add(pull{branch: asked.Head, base: asked.Base, title: asked.Title, body: asked.Body, draft: asked.Draft, author: c.login()})))
		return
	}
	c.reply(http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{problem}})
}

// job renders a run as a workflow with one job: workflow run, suite, job and check run share an id.
func (g *gitHub) job(x *run) object {
	o := object{
		"id": x.id, "name": x.Name, "head_sha": x.commit, "status": "in_progress", "conclusion": nil, "event": "push",
		"workflow_id": x.id, "check_suite_id": x.id, "check_suite": object{"id": x.id}, "app": object{"slug": "github-actions"},
		"html_url": fmt.Sprintf("%s/%s/runs/%d", g.git.URL, owner, x.id),
	}
	if x.State != change.CIPending {
		o["status"] = "completed"
		o["conclusion"] = map[change.CIState]string{change.CIPassed: "success", change.CIFailed: "failure", change.CINone: "skipped"}[x.State]
	}
	return o
}

func (g *gitHub) routeChecks() {
	g.on("GET /commits/{commit}/status", func(c call) { c.ok(object{"state": "pending", "total_count": 0, "statuses": []object{}}) })
	g.on("GET /commits/{commit}/check-runs", func(c call) {
		c.ok(object{"check_runs": c.paged(objects(c.repo.latest(c.PathValue("commit")), g.job))})
	})
	g.on("GET /actions/runs", func(c call) {
		c.ok(object{"workflow_runs": c.paged(objects(c.repo.latest(c.query("head_sha")), g.job))})
	})
	g.on("GET /actions/runs/{run}/jobs", func(c call) { c.ok(object{"jobs": []object{g.job(c.run)}}) })
	g.on("GET /check-runs/{run}/annotations", func(c call) {
		c.ok([]object{{"path": ".github", "start_line": 1, "annotation_level": "failure", "message": "Process completed with exit code 1."}})
	})
	g.on("GET /actions/jobs/{run}/logs", func(c call) {
		http.Redirect(c.ResponseWriter, c.Request, g.store+"/store/"+strconv.Itoa(c.run.id), http.StatusFound)
	})
	g.route("GET /store/{run}", gitHubMissing, func(c call) { c.text("\ufeff" + c.run.colouredLog("2026-01-02T03:04:05.0000000Z ")) })
}
