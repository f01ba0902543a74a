package hosttest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/gittest"
)

const gitLabGroup = owner + "/platform/"

type gitLab struct{ *fake }

var gitLabMissing = object{"message": "404 Project Not Found"}

// GitLab starts a fake of GitLab. Its projects lie in a subgroup, and each
// commit that has checks has one pipeline.
func GitLab(tb testing.TB) Host {
	tb.Helper()
	g := &gitLab{}
	g.fake = newFake(tb, org.GitLab, gitLabGroup+"%s.git", http.HandlerFunc(g.serve))

	list := func(c call) {
		c.ok(c.paged(objects(g.repos, func(r *fakeRepo) object {
			return object{"id": r.id, "path_with_namespace": gitLabGroup + r.name, "http_url_to_repo": r.URL()}
		})))
	}
	g.route("GET /api/v4/projects", nil, list)
	g.route("GET /api/v4/groups/{group}/projects", nil, func(c call) {
		if !strings.HasPrefix(gitLabGroup, c.PathValue("group")+"/") {
			c.reply(http.StatusNotFound, object{"message": "404 Group Not Found"})
			return
		}
		list(c)
	})
	g.on("GET /repository/branches/{branch}", func(c call) {
		branch := c.PathValue("branch")
		if c.repo.tip(branch) == "" {
			c.reply(http.StatusNotFound, object{"message": "404 Branch Not Found"})
			return
		}
		c.ok(object{"name": branch, "protected": c.repo.isProtected(branch), "can_push": true})
	})
	g.on("GET /members/all/2", func(c call) { c.ok(object{"id": 2, "access_level": 30}) })
	g.on("GET /protected_branches", func(c call) {
		c.ok(c.paged(objects(c.repo.protected, func(pattern string) object { return object{"name": pattern} })))
	})
	g.routeTeam()
	g.routeMergeRequests()
	g.routePipelines()
	return g
}

func (g *gitLab) on(pattern string, serve func(call)) {
	g.route(strings.Replace(pattern, " ", " /api/v4/projects/{repo}", 1), gitLabMissing, serve)
}

func (g *gitLab) serve(w http.ResponseWriter, r *http.Request) {
	switch {
	case strings.Contains(r.URL.Path, ".git/"):
		g.git.ServeGit(w, r)
	case !strings.HasPrefix(r.URL.Path, "/api/v4/"):
		http.Redirect(w, r, "/users/sign_in", http.StatusFound)
	case r.Header.Get("Private-Token") != gittest.Token:
		call{ResponseWriter: w}.reply(http.StatusUnauthorized, object{"message": "401 Unauthorized"})
	default:
		g.serveAPI(w, r)
	}
}

func (g *gitLab) mergeRequest(r *fakeRepo, p *pull) object {
	return object{
		"id": 9000 + p.number, "iid": p.number, "title": p.title, "description": p.body, "sha": r.headOf(p),
		"author": gitLabUser(p.author), "reviewers": objects(p.reviewers, gitLabUser),
		"draft": strings.HasPrefix(p.title, "Draft:"), "source_branch": p.branch, "target_branch": p.base, "source_project_id": r.id, "target_project_id": r.id,
		"state":   strings.Replace(string(p.state), "open", "opened", 1),
		"web_url": fmt.Sprintf("%s/-/merge_requests/%d", strings.TrimSuffix(r.URL(), ".git"), p.number),
	}
}

// describe sets the description and obeys /close in it, as GitLab obeys any quick action.
func describe(p *pull, description string) {
	p.body = description
	if strings.Contains("\n"+strings.ToLower(strings.ReplaceAll(description, "\r", "")), "\n/close") {
		p.state = change.PullRequestClosed
	}
}

func (g *gitLab) routeMergeRequests() {
	g.on("GET /merge_requests", func(c call) {
		c.ok(c.newestFirst(objects(c.repo.pulls, func(p *pull) object {
			if p.branch != cmp.Or(c.query("source_branch"), p.branch) || c.query("state") == "opened" && p.state != change.PullRequestOpen {
				return nil
			}
			return g.mergeRequest(c.repo, p)
		})))
	})
	g.on("POST /merge_requests", g.create)
	g.on("GET /merge_requests/{pull}", func(c call) { c.ok(g.mergeRequest(c.repo, c.pull)) })
	g.on("PUT /merge_requests/{pull}", func(c call) {
		var edit struct {
			Title, Description string
			Event              string `json:"state_event"`
			Label              string `json:"add_labels"`
			Reviewers          []int  `json:"reviewer_ids"`
		}
		c.read(&edit)
		if edit.Label != "" {
			c.pull.labels = append(c.pull.labels, edit.Label)
		}
		if edit.Reviewers != nil {
			setReviewers(c, edit.Reviewers)
		}
		c.pull.title = cmp.Or(edit.Title, c.pull.title)
		describe(c.pull, cmp.Or(edit.Description, c.pull.body))
		if edit.Event == "close" {
			c.pull.state = change.PullRequestClosed
		}
		c.ok(g.mergeRequest(c.repo, c.pull))
	})
	g.on("GET /merge_requests/{pull}/discussions", func(c call) {
		discussions := objects(c.pull.comments, func(comment change.Comment) object {
			note := object{"body": comment.Text, "author": object{"id": 2, "username": "reviewer"}, "resolvable": true}
			if comment.Path != "" {
				note["position"] = object{"new_path": comment.Path, "new_line": comment.Line}
			}
			return object{"notes": []object{note}}
		})
		for _, text := range c.pull.heckles {
			discussions = append(discussions, object{"notes": []object{{"body": text, "author": object{"id": 3, "username": "stranger"}}}})
		}
		c.ok(c.paged(append(discussions,
			object{"notes": []object{{"body": "For reporters only.", "internal": true, "author": object{"id": 2}}}},
			object{"notes": []object{{"body": "added 1 commit", "system": true}}},
			object{"notes": []object{{"body": "Settled long ago.", "resolvable": true, "resolved": true}}})))
	})
}

func (g *gitLab) create(c call) {
	var asked struct {
		Title, Description string
		Source             string `json:"source_branch"`
		Target             string `json:"target_branch"`
	}
	c.read(&asked)
	switch open := c.repo.openFrom(asked.Source); {
	case c.repo.tip(asked.Source) == "":
		c.reply(http.StatusBadRequest, object{"message": object{"source_branch": []string{"does not exist"}}})
	case c.repo.tip(asked.Target) == "":
		c.reply(http.StatusBadRequest, object{"message": object{"target_branch": []string{"does not exist"}}})
	case open != nil:
		c.reply(http.StatusConflict, object{"message": []string{fmt.Sprint("Another open merge request already exists for this source branch: !", open.number)}})
	case utf8.RuneCountInString(asked.Title) > 255:
		c.reply(http.StatusBadRequest, object{"message": object{"title": []string{"is too long (maximum is 255 characters)"}}})
	default:
		p := c.repo.add(pull{branch: asked.Source, base: asked.Target, title: asked.Title, author: c.login()})
		describe(p, asked.Description)
		c.reply(http.StatusCreated, g.mergeRequest(c.repo, p))
	}
}

var gitLabStatus = map[change.CIState]string{change.CIPassed: "success", change.CIFailed: "failed", change.CIPending: "running", change.CINone: "skipped"}

// GitLabChild starts the name of a check that the fake of GitLab runs in a child pipeline.
const GitLabChild = "child / "

// pipelineOf returns the latest runs of a commit's own pipeline, or of its child.
func pipelineOf(r *fakeRepo, commit string, child bool) []*run {
	return slices.DeleteFunc(r.latest(commit), func(x *run) bool { return strings.HasPrefix(x.Name, GitLabChild) != child })
}

// pipeline has the id of its latest run, and says nothing of its child.
func pipeline(r *fakeRepo, runs []*run) object {
	states := make([]change.Check, len(runs))
	for i, x := range runs {
		states[i].State = x.State
	}
	return object{"id": runs[0].id, "project_id": r.id, "sha": runs[0].commit, "source": "push", "status": gitLabStatus[change.Verdict(states).State]}
}

func (g *gitLab) routePipelines() {
	jobs := func(c call, runs []*run) {
		c.ok(c.paged(objects(runs, func(x *run) object {
			return object{
				"id": x.id, "pipeline_id": runs[0].id, "name": strings.TrimPrefix(x.Name, GitLabChild), "status": gitLabStatus[x.State],
				"failure_reason": "script_failure", "web_url": g.git.URL + "/-/jobs/" + strconv.Itoa(x.id),
			}
		})))
	}
	g.on("GET /pipelines", func(c call) {
		pipelines := []object{}
		if runs := pipelineOf(c.repo, c.query("sha"), false); len(runs) > 0 {
			pipelines = append(pipelines, pipeline(c.repo, runs))
		}
		c.ok(pipelines)
	})
	g.on("GET /pipelines/{run}/jobs", func(c call) { jobs(c, pipelineOf(c.repo, c.run.commit, strings.HasPrefix(c.run.Name, GitLabChild))) })
	g.on("GET /pipelines/{run}/bridges", func(c call) {
		bridges := []object{}
		if runs := pipelineOf(c.repo, c.run.commit, true); len(runs) > 0 && !strings.HasPrefix(c.run.Name, GitLabChild) {
			// A trigger job succeeds as soon as its child exists.
			bridges = append(bridges, object{"name": "child", "status": "success", "pipeline": object{"project_id": c.repo.id}, "downstream_pipeline": pipeline(c.repo, runs)})
		}
		c.ok(bridges)
	})
	g.on("GET /repository/commits/{commit}/statuses", func(c call) { jobs(c, pipelineOf(c.repo, c.PathValue("commit"), false)) })
	// The runner stamps each line, and continues one that was written in parts.
	g.on("GET /jobs/{run}/trace", func(c call) {
		const stamp = "2026-01-02T03:04:05.000000Z "
		log := strings.Replace(c.run.colouredLog(stamp+"01O "), "FAIL", "FA\n"+stamp+"01O+IL", 1)
		c.text(stamp + "00O section_start:1767323045:step_script\r\x1b[0K\n" + log + stamp + "00O section_end:1767323046:step_script\r\x1b[0K")
	})
}
