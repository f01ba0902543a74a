package hosttest

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/gittest"
)

const (
	azureProject = "Web Shop"
	// azureAPI is in lower case, as every path is by the time it is routed.
	azureAPI = "/" + owner + "/web%20shop/_apis"
	heads    = "refs/heads/"
)

type azure struct{ *fake }

var azureMissing = object{"message": "TF401019: The Git repository does not exist or you do not have permissions for the operation you are attempting."}

// AzureDevOps starts a fake of an Azure DevOps organization. Its one project
// has a space in its name, and its git refuses a client without multi_ack.
func AzureDevOps(tb testing.TB) Host {
	tb.Helper()
	a := &azure{}
	a.fake = newFake(tb, org.AzureDevOps, owner+"/"+azureProject+"/_git/%s", http.HandlerFunc(a.serve))
	a.account.URL += "/" + owner

	a.route("OPTIONS /"+owner+"/_apis", nil, func(c call) { c.ok(collection(objects(azureLocations, location.render))) })
	list := func(c call) { c.ok(collection(objects(a.repos, a.repository))) }
	a.route("GET /"+owner+"/_apis/git/repositories", nil, list)
	a.on("GET /git/repositories", list)
	a.on("GET /git/repositories/{repo}", func(c call) { c.ok(a.repository(c.repo)) })
	a.on("GET /git/policy/configurations", a.policies)
	a.routeTeam()
	a.routePullRequests()
	a.routeBuilds()
	return a
}

func (a *azure) on(pattern string, serve func(call)) {
	a.route(strings.Replace(pattern, " ", " "+azureAPI, 1), azureMissing, serve)
}

func (a *azure) serve(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	switch {
	case strings.Contains(r.URL.Path, "/_git/"):
		a.serveGit(w, r)
	case password != gittest.Token:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(http.StatusNonAuthoritativeInfo)
		fmt.Fprint(w, "<!DOCTYPE html><title>Azure DevOps Services | Sign In</title>")
	case r.Method != http.MethodOptions && !strings.Contains(r.Header.Get("Accept")+r.URL.RawQuery, "api-version="):
		call{ResponseWriter: w}.reply(http.StatusBadRequest, object{"message": "No api-version was supplied."})
	default:
		w.Header().Set("X-TFS-Session", "5d0b7e21-0000-4000-8000-000000000000")
		r.URL.Path = strings.ToLower(r.URL.Path)
		r.URL.RawPath = ""
		a.serveAPI(w, r)
	}
}

func (a *azure) serveGit(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, "/git-upload-pack") && r.Header.Get("Git-Protocol") == "" {
		body, _ := io.ReadAll(r.Body)
		if bytes.Contains(body, []byte("want ")) && !bytes.Contains(body, []byte("multi_ack")) {
			http.Error(w, "TF401041: The Git protocol sent is not as expected (Clients must support multi-ack.)", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	a.git.ServeGit(w, r)
}

func collection(items []object) object { return object{"count": len(items), "value": items} }

// A location tells the client library where a resource is.
type location struct{ id, area, resource, template string }

const inRepository = "{project}/_apis/{area}/repositories/{repositoryId}"

var azureLocations = []location{
	{"225f7195-f9c7-4d14-ab28-a83f7ff77e1f", "git", "repositories", "{project}/_apis/{area}/{resource}/{repositoryId}"},
	{"9946fd70-0d40-406e-b686-b4744cbbcc37", "git", "pullRequests", inRepository + "/{resource}/{pullRequestId}"},
	{"ab6e2e5d-a0b7-4153-b64a-a4efe0d49449", "git", "pullRequestThreads", inRepository + "/pullRequests/{pullRequestId}/threads/{threadId}"},
	{"b5f6bb4f-8d1e-4d79-8d11-4c9172c99c35", "git", "pullRequestStatuses", inRepository + "/pullRequests/{pullRequestId}/statuses/{statusId}"},
	{"d43911ee-6958-46b0-a42b-8445b8a0d004", "git", "pullRequestIterations", inRepository + "/pullRequests/{pullRequestId}/iterations/{iterationId}"},
	{"428dd4fb-fda5-4722-af02-9313b80305da", "git", "statuses", inRepository + "/commits/{commitId}/{resource}"},
	{"2c420070-a0a2-49cc-9639-c9f271c5ff07", "git", "policyConfigurations", "{project}/_apis/{area}/policy/configurations"},
	{"0cd358e1-9217-4d94-8269-1c1ee6f93dcf", "Build", "Builds", "{project}/_apis/build/{resource}/{buildId}"},
	{"8baac422-4c6e-4de5-8532-db96d92acffa", "build", "Timeline", "{project}/_apis/{area}/builds/{buildId}/{resource}/{timelineId}"},
	{"35a80daf-7f30-45fc-86e8-6b813d9c90df", "build", "logs", "{project}/_apis/{area}/builds/{buildId}/{resource}/{logId}"},
}

func (l location) render() object {
	return object{
		"id": l.id, "area": l.area, "resourceName": l.resource, "routeTemplate": l.template,
		"resourceVersion": 7, "minVersion": "1.0", "maxVersion": "7.2", "releasedVersion": "7.1",
	}
}

func (r *fakeRepo) guid() string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", r.id) }

func (a *azure) repository(r *fakeRepo) object {
	return object{"id": r.guid(), "name": r.name, "project": object{"id": guidOf(azureProject), "name": azureProject}, "remoteUrl": r.URL(), "defaultBranch": heads + "main"}
}

// queried returns the repository that the query names by id, or answers that there is none.
func (a *azure) queried(c call) *fakeRepo {
	repo := find(a.repos, func(r *fakeRepo) bool { return r.guid() == c.query("repositoryId") })
	if repo == nil {
		c.reply(http.StatusNotFound, azureMissing)
	}
	return repo
}

// policies answers first with those that guard nothing, and then with the branch's.
func (a *azure) policies(c call) {
	repo := a.queried(c)
	policy := func(blocking bool, ref any) object {
		kind := "0609b952-1397-4640-95ec-e00a01b2c241" // a build
		if repo.approvalsFor(strings.TrimPrefix(c.query("refName"), heads)) > 0 {
			kind = "fa4e907d-c16b-4a4c-9dfa-4906e5d171dd" // a minimum of reviewers
		}
		return object{"isEnabled": true, "isBlocking": blocking, "type": object{"id": kind}, "settings": object{"scope": []object{{"repositoryId": repo.guid(), "refName": ref}}}}
	}
	switch ref := c.query("refName"); {
	case repo == nil:
	case c.query("continuationToken") == "":
		c.ResponseWriter.Header().Set("X-MS-ContinuationToken", "more")
		c.ok(collection([]object{policy(true, nil), policy(false, ref)}))
	case repo.isProtected(strings.TrimPrefix(ref, heads)):
		c.ok(collection([]object{policy(true, ref)}))
	default:
		c.ok(collection([]object{}))
	}
}

func (a *azure) pullRequest(r *fakeRepo, p *pull) object {
	return object{
		"pullRequestId": p.number, "title": p.title, "description": p.body, "isDraft": p.draft, "mergeStatus": "succeeded",
		"createdBy": object{"uniqueName": p.author}, "reviewers": objects(p.standing(), azureVote),
		"status":        map[change.PullRequestState]string{change.PullRequestOpen: "active", change.PullRequestMerged: "completed", change.PullRequestClosed: "abandoned"}[p.state],
		"sourceRefName": heads + p.branch, "targetRefName": heads + p.base, "lastMergeSourceCommit": object{"commitId": r.headOf(p)},
		"url": fmt.Sprintf("%s%s/git/repositories/%s/pullRequests/%d", a.git.URL, azureAPI, r.guid(), p.number),
	}
}

type azurePullRequest struct {
	Title, Description, SourceRefName, TargetRefName, Status string
	IsDraft                                                  bool
}

func readPullRequest(c call) (asked azurePullRequest, ok bool) {
	c.read(&asked)
	if len(utf16.Encode([]rune(asked.Description))) > 4000 {
		c.reply(http.StatusBadRequest, object{"message": "A description for a pull request must not be longer than 4000 characters."})
		return asked, false
	}
	return asked, true
}

func (a *azure) routePullRequests() {
	const pulls = " /git/repositories/{repo}/pullrequests"
	a.on("GET"+pulls, func(c call) {
		var found []*pull
		for _, p := range slices.Backward(c.repo.pulls) {
			if source := c.query("searchCriteria.sourceRefName"); p.state == change.PullRequestOpen && (source == "" || source == heads+p.branch) {
				found = append(found, p)
			}
		}
		skip, _ := strconv.Atoi(c.query("$skip"))
		top, _ := strconv.Atoi(cmp.Or(c.query("$top"), "101"))
		found = found[min(skip, len(found)):min(skip+top, len(found))]
		c.ok(collection(objects(found, func(p *pull) object { return a.pullRequest(c.repo, p) })))
	})
	a.on("POST"+pulls, func(c call) {
		asked, ok := readPullRequest(c)
		branch, base := strings.TrimPrefix(asked.SourceRefName, heads), strings.TrimPrefix(asked.TargetRefName, heads)
		switch {
		case !ok:
		case branch == asked.SourceRefName || c.repo.tip(branch) == "" || c.repo.tip(base) == "":
			c.reply(http.StatusBadRequest, object{"message": "TF401398: The pull request cannot be activated because the source and/or the target branch no longer exists."})
		case c.repo.openFrom(branch) != nil:
			c.reply(http.StatusConflict, object{"message": "TF401179: An active pull request for the source and target branch already exists."})
		default:
			c.reply(http.StatusCreated, a.pullRequest(c.repo, c.repo.add(pull{branch: branch, base: base, title: asked.Title, body: asked.Description, draft: asked.IsDraft, author: c.login()})))
		}
	})
	a.on("GET"+pulls+"/{pull}", func(c call) { c.ok(a.pullRequest(c.repo, c.pull)) })
	a.on("PATCH"+pulls+"/{pull}", func(c call) {
		edit, ok := readPullRequest(c)
		if !ok {
			return
		}
		if c.pull.state != change.PullRequestOpen {
			c.reply(http.StatusBadRequest, object{"message": "TF401181: The pull request cannot be edited due to its state."})
			return
		}
		c.pull.title = cmp.Or(edit.Title, c.pull.title)
		c.pull.body = cmp.Or(edit.Description, c.pull.body)
		if edit.Status == "abandoned" {
			c.pull.state = change.PullRequestClosed
		}
		c.ok(a.pullRequest(c.repo, c.pull))
	})
	a.on("GET"+pulls+"/{pull}/statuses", func(c call) { c.ok(collection([]object{})) })
	a.on("GET"+pulls+"/{pull}/threads", func(c call) {
		threads := objects(c.pull.comments, func(comment change.Comment) object {
			thread := object{"status": "active", "comments": []object{{"content": comment.Text, "commentType": "text", "author": object{"displayName": "reviewer"}}}}
			if comment.Path != "" {
				thread["threadContext"] = object{"filePath": "/" + comment.Path, "rightFileStart": object{"line": comment.Line}}
			}
			return thread
		})
		// Only a project's members can comment, so a heckle is a remark that was deleted.
		for _, text := range c.pull.heckles {
			threads = append(threads, object{"comments": []object{{"content": text, "isDeleted": true}}})
		}
		c.ok(collection(append(threads,
			object{"comments": []object{{"content": "The reference was updated.", "commentType": "system"}}},
			object{"status": "fixed", "comments": []object{{"content": "Settled long ago.", "commentType": "text"}}})))
	})
}

func (a *azure) routeBuilds() {
	// The list cannot be filtered by commit, and holds every run.
	a.on("GET /build/builds", func(c call) {
		if repo := a.queried(c); repo != nil {
			c.ok(collection(objects(repo.runs, func(x *run) object { return azureBuild(x, c.query("branchName")) })))
		}
	})
	a.on("GET /git/repositories/{repo}/commits/{commit}/statuses", func(c call) {
		c.ok(collection(objects(c.repo.latest(c.PathValue("commit")), func(x *run) object {
			status := object{"context": object{"genre": "continuous-integration", "name": x.Name}, "state": "notApplicable"}
			if x.State != change.CINone {
				status["state"] = cmp.Or(azureResult[x.State], "pending")
				status["targetUrl"] = fmt.Sprint("vstfs:///Build/Build/", x.id)
			}
			return status
		})))
	})
	a.on("GET /build/builds/{run}/timeline", func(c call) {
		c.ok(object{"records": []object{
			{"type": "Job", "name": "Job", "result": "failed", "log": object{"id": 1}},
			{"type": "Task", "name": "Script", "result": "failed", "log": object{"id": 2}, "issues": []object{{"type": "error", "message": "Bash exited with code '1'."}}},
		}})
	})
	a.on("GET /build/builds/{run}/logs/2", func(c call) { c.text(c.run.colouredLog("2026-01-02T03:04:05.0000000Z ")) })
}

var azureResult = map[change.CIState]string{change.CIPassed: "succeeded", change.CIFailed: "failed"}

func azureBuild(x *run, ref string) object {
	if x.State == change.CINone || !strings.HasPrefix(ref, heads) {
		return nil
	}
	build := object{
		"id": x.id, "sourceVersion": x.commit, "sourceBranch": ref, "status": "inProgress",
		"definition": object{"id": crc32.ChecksumIEEE([]byte(x.Name)) >> 1, "name": x.Name},
	}
	if x.State != change.CIPending {
		build["status"] = "completed"
		build["result"] = azureResult[x.State]
	}
	return build
}
