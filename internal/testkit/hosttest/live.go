package hosttest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
	"flightroom/internal/testkit/gittest"
)

type live struct {
	http.Handler
	tb      testing.TB
	account providers.Account
	home    providers.Address
	scratch *gittest.Host
}

// Live returns the host that FLIGHTROOM_TEST_HOST_KIND, _URL and _TOKEN name, or
// nil if they name none. The address ends in an organization, a group or an
// Azure DevOps project in which the token may create and delete repositories.
func Live(tb testing.TB) Host {
	tb.Helper()
	kind := org.HostKind(os.Getenv("FLIGHTROOM_TEST_HOST_KIND"))
	if kind == "" {
		return nil
	}
	address, err := providers.CleanHostURL(kind, os.Getenv("FLIGHTROOM_TEST_HOST_URL"))
	home, _ := providers.ParseAddress(address)
	if err != nil || len(home.Path) == 0 || kind == org.PlainGit {
		tb.Fatalf("FLIGHTROOM_TEST_HOST_URL must end in an organization, group or project of a host with an API: %v", err)
	}
	account := providers.Account{Kind: kind, URL: address, Token: os.Getenv("FLIGHTROOM_TEST_HOST_TOKEN")}
	return live{http.NotFoundHandler(), tb, account, home, gittest.NewHost(tb)}
}

func (l live) Account() providers.Account { return l.account }

func (l live) Intercept(gittest.Interceptor) { l.tb.Fatal("a live host cannot be intercepted") }

func (l live) Limit(int) { l.tb.Skip("a live host's limit cannot be set") }

func (l live) Usage() Usage {
	l.tb.Skip("a live host's requests cannot be counted")
	return Usage{}
}

// Create adds a random ending to the name, and deletes the repository after the test.
func (l live) Create(name string, files gittest.Files) Repo {
	l.tb.Helper()
	name = "flightroom-test-" + name + "-" + strings.ToLower(rand.Text()[:8])
	group := strings.Join(l.home.Path, "/")
	api := rest{l.tb, l.home.Origin, "Bearer " + l.account.Token}
	filled := func(path string, repo rest) mirror {
		l.tb.Cleanup(func() { repo.do(http.MethodDelete, "", nil, nil) })
		return newMirror(l.scratch, name, l.account.URL+path, l.account.Token, files)
	}
	switch l.account.Kind {
	case org.GitLab:
		api = api.under("/api/v4")
		var namespace struct{ ID int }
		api.do(http.MethodGet, "/namespaces/"+url.PathEscape(group), nil, &namespace)
		api.do(http.MethodPost, "/projects", object{"path": name, "namespace_id": namespace.ID}, nil)
		repo := api.under("/projects/%s", url.PathEscape(group+"/"+name))
		return liveGitLab{filled("/"+name+".git", repo), repo}
	case org.AzureDevOps:
		api = rest{l.tb, l.account.URL + "/_apis", basic("", l.account.Token)}
		var created struct{ ID string }
		api.do(http.MethodPost, "/git/repositories"+azureVersion, object{"name": name}, &created)
		repo := api.under("/git/repositories/%s", created.ID)
		return liveAzure{filled("/_git/"+name, repo.under(azureVersion)), api, repo, created.ID}
	case org.GitHub:
		api = api.under("/api/v3")
		if l.home.Host == "github.com" {
			api.base = "https://api.github.com"
		}
	default:
		api = api.under("/api/v1")
	}
	api.do(http.MethodPost, "/orgs/"+group+"/repos", object{"name": name, "private": true}, nil)
	repo := api.under("/repos/%s/%s", group, name)
	common := newGiteaRepo(filled("/"+name+".git", repo), repo, len(files) > 0)
	if l.account.Kind == org.GitHub {
		return liveGitHub{common}
	}
	return common
}

// liveGitHub is where GitHub's routes differ from Gitea's, which follow them.
type liveGitHub struct{ giteaRepo }

func (r liveGitHub) Protect(pattern string) {
	r.api.do(http.MethodPost, "/rulesets", object{
		"name": pattern, "target": "branch", "enforcement": "active", "rules": []object{{"type": "update"}},
		"conditions": object{"ref_name": object{"include": []string{heads + pattern}, "exclude": []string{}}},
	}, nil)
}

func (r liveGitHub) Merge(number int) {
	r.api.under("/pulls/%d/merge", number).insist(http.MethodPut, object{})
}

func (r liveGitHub) Comment(number int, comment change.Comment) {
	if comment.Path == "" {
		r.giteaRepo.Comment(number, comment)
		return
	}
	r.api.do(http.MethodPost, fmt.Sprintf("/pulls/%d/reviews", number), object{
		"event": "COMMENT", "comments": []object{{"path": comment.Path, "line": comment.Line, "body": comment.Text}},
	}, nil)
}

type liveGitLab struct {
	mirror
	api rest
}

func (r liveGitLab) request(number int) rest { return r.api.under("/merge_requests/%d", number) }

func (r liveGitLab) Protect(pattern string) {
	r.api.do(http.MethodPost, "/protected_branches", object{"name": pattern}, nil)
}

func (r liveGitLab) Report(commit string, check change.Check) {
	r.api.do(http.MethodPost, "/statuses/"+commit, object{"name": check.Name, "state": gitLabStatus[check.State], "description": check.Log, "target_url": r.url}, nil)
}

func (r liveGitLab) Merge(number int) { r.request(number).under("/merge").insist(http.MethodPut, nil) }

func (r liveGitLab) Close(number int) {
	r.request(number).do(http.MethodPut, "", object{"state_event": "close"}, nil)
}

func (r liveGitLab) Edit(number int, base string, text providers.PullRequestText) {
	r.request(number).do(http.MethodPut, "", object{"target_branch": base, "title": text.Title, "description": text.Body}, nil)
}

func (r liveGitLab) Comment(number int, comment change.Comment) {
	note := object{"body": comment.Text}
	if comment.Path != "" {
		var mr struct {
			Refs object `json:"diff_refs"`
		}
		r.request(number).do(http.MethodGet, "", nil, &mr)
		note["position"] = object{
			"base_sha": mr.Refs["base_sha"], "start_sha": mr.Refs["start_sha"], "head_sha": mr.Refs["head_sha"],
			"position_type": "text", "old_path": comment.Path, "new_path": comment.Path, "new_line": comment.Line,
		}
	}
	r.request(number).do(http.MethodPost, "/discussions", note, nil)
}

func (r liveGitLab) Text(number int) providers.PullRequestText { return r.request(number).described() }

func (r rest) described() providers.PullRequestText {
	var text struct{ Title, Description string }
	r.do(http.MethodGet, "", nil, &text)
	return providers.PullRequestText{Title: text.Title, Body: text.Description}
}

const azureVersion = "?api-version=6.0"

type liveAzure struct {
	mirror
	project, api rest
	id           string
}

func (r liveAzure) request(number int) rest {
	return r.api.under("/pullrequests/%d%s", number, azureVersion)
}

func (r liveAzure) Protect(pattern string) {
	const minimumReviewers = "fa4e907d-c16b-4a4c-9dfa-4906e5d171dd"
	scope := object{"repositoryId": r.id, "refName": heads + pattern, "matchKind": "exact"}
	if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
		scope["refName"] = heads + prefix
		scope["matchKind"] = "prefix"
	}
	r.project.do(http.MethodPost, "/policy/configurations"+azureVersion, object{
		"isEnabled": true, "isBlocking": true, "type": object{"id": minimumReviewers},
		"settings": object{"minimumApproverCount": 1, "scope": []object{scope}},
	}, nil)
}

func (r liveAzure) Report(commit string, check change.Check) {
	state := map[change.CIState]string{change.CIPassed: "succeeded", change.CIFailed: "failed", change.CIPending: "pending", change.CINone: "notApplicable"}[check.State]
	r.api.do(http.MethodPost, "/commits/"+commit+"/statuses"+azureVersion, object{"context": object{"name": check.Name}, "state": state, "description": check.Log, "targetUrl": r.url}, nil)
}

func (r liveAzure) Merge(number int) {
	err := eventually(func() error {
		var pr struct {
			Status                string
			LastMergeSourceCommit object
		}
		if err := r.request(number).try(http.MethodGet, "", nil, &pr); err != nil || pr.Status == "completed" {
			return err
		}
		err := r.request(number).try(http.MethodPatch, "", object{"status": "completed", "lastMergeSourceCommit": pr.LastMergeSourceCommit}, nil)
		return fmt.Errorf("the merge is not complete: %w", err)
	})
	if err != nil {
		r.api.tb.Fatal(err)
	}
}

func (r liveAzure) Close(number int) {
	r.request(number).do(http.MethodPatch, "", object{"status": "abandoned"}, nil)
}

func (r liveAzure) Edit(number int, base string, text providers.PullRequestText) {
	r.request(number).do(http.MethodPatch, "", object{"targetRefName": heads + base, "title": text.Title, "description": text.Body}, nil)
}

func (r liveAzure) Comment(number int, comment change.Comment) {
	thread := object{"status": "active", "comments": []object{{"content": comment.Text, "commentType": "text"}}}
	if comment.Path != "" {
		at := object{"line": comment.Line, "offset": 1}
		thread["threadContext"] = object{"filePath": "/" + comment.Path, "rightFileStart": at, "rightFileEnd": at}
	}
	r.api.do(http.MethodPost, fmt.Sprintf("/pullrequests/%d/threads%s", number, azureVersion), thread, nil)
}

func (r liveAzure) Text(number int) providers.PullRequestText { return r.request(number).described() }
