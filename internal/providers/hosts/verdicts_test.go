package hosts_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/providers"
	"flightroom/internal/testkit/hosttest"
)

func TestGitHubRunsThatAreNoFailureOrNoPass(t *testing.T) {
	h := hosttest.GitHub(t)
	p := propose(t, h)
	const pushed, opened = `"workflow_id":1,"event":"push",`, `"workflow_id":1,"event":"pull_request",`
	for name, c := range map[string]struct {
		runs, jobs string
		want       change.CIState
	}{
		"a scan of GitHub's own": {`{"event":"dynamic","check_suite_id":1,"conclusion":"success"}`, `{"name":"Analyze (go)","conclusion":"success","check_suite":{"id":1}}`, change.CINone},
		"a preview":              {"", `{"name":"Header rules","conclusion":"success","app":{"slug":"netlify"}}`, change.CINone},
		"waiting for approval":   {`{"conclusion":"action_required"}`, "", change.CIPending},
		"cancelled by a later":   {`{` + opened + `"conclusion":"success"},{` + pushed + `"conclusion":"cancelled"}`, "", change.CIPassed},
		"cancelled last":         {`{` + opened + `"conclusion":"cancelled"},{` + pushed + `"conclusion":"success"}`, "", change.CIFailed},
		"continue-on-error": {
			`{"check_suite_id":1,"conclusion":"success"}`,
			`{"conclusion":"failure","check_suite":{"id":1}},{"conclusion":"success","check_suite":{"id":1}}`, change.CIPassed,
		},
	} {
		h.Intercept(replies{"/actions/runs": {body: `{"workflow_runs":[` + c.runs + `]}`}, "/check-runs": {body: `{"check_runs":[` + c.jobs + `]}`}}.intercept)
		equal(t, name, p.checks(t, 0).State, c.want)
	}
}

func TestTheJobThatBrokeAMatrixGetsItsLog(t *testing.T) {
	h := hosttest.GitHub(t)
	p := propose(t, h)
	var jobs string
	for id := 1; id <= 7; id++ {
		jobs += fmt.Sprintf(`{"id":%d,"name":"sibling %[1]d","conclusion":"cancelled","check_suite":{"id":1}},`, id)
	}
	canned := replies{
		"/check-runs":  {body: `{"check_runs":[` + jobs + `{"id":8,"name":"broken","conclusion":"failure","check_suite":{"id":1},"app":{"slug":"github-actions"}}]}`},
		"/jobs/8/logs": {body: "FAIL"},
	}
	for runs, checks := range map[string]int{`{"check_suite_id":1,"conclusion":"failure"}`: 1, "": 8} {
		canned["/actions/runs"] = reply{body: `{"workflow_runs":[` + runs + `]}`}
		h.Intercept(canned.intercept)
		p.host = open(t, h.Account())
		ci := p.checks(t, 0)
		equal(t, "log", named(t, ci, "broken").Log, "FAIL")
		equal(t, "checks", len(ci.Checks), checks)
	}
}

func TestGitHubPollsDoNotPayForTheSameRefusalAgain(t *testing.T) {
	h := hosttest.GitHub(t)
	p := propose(t, h)
	p.Report(p.commit, change.Check{Name: "test", State: change.CIPassed})
	refusals := 0
	h.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/check-runs") {
			return false
		}
		refusals++
		return always(forbidden)(w, r)
	})
	for range 3 {
		ci, err := p.host.Checks(providers.Background(t.Context(), 0), p.URL(), providers.Revision{Commit: p.commit})
		must(t, err)
		equal(t, "verdict", ci.State, change.CIPassed)
	}
	equal(t, "refusals", refusals, 1)
}

func TestGitLabChildPipelinesDecide(t *testing.T) {
	h := hosttest.GitLab(t)
	p := propose(t, h)
	p.Report(p.commit, change.Check{Name: "lint", State: change.CIPassed})
	for _, state := range []change.CIState{change.CIPending, change.CIPassed, change.CIFailed} {
		p.Report(p.commit, change.Check{Name: hosttest.GitLabChild + "test", State: state, Log: "FAIL"})
		equal(t, "verdict", p.checks(t, 0).State, state)
	}
	equal(t, "log", named(t, p.checks(t, 0), hosttest.GitLabChild+"test").Log, "FAIL")
}

func TestAzureAdviceIsNoFailure(t *testing.T) {
	h := hosttest.AzureDevOps(t)
	p := propose(t, h)
	h.Intercept(replies{
		"/builds": {body: `{"value":[
			{"id":1,"definition":{"id":1},"sourceVersion":"` + p.commit + `","status":"completed","result":"succeeded"},
			{"id":2,"definition":{"id":2},"sourceVersion":"` + p.commit + `","status":"completed","result":"partiallySucceeded"}]}`},
		"/statuses": {body: `{"value":[{"state":"failed","context":{"genre":"shop-ci","name":"codecoverage"}}]}`},
	}.intercept)
	equal(t, "verdict", p.checks(t, 0).State, change.CIPassed)
}

func TestGiteaWarningIsNoFailure(t *testing.T) {
	t.Parallel()
	h := hosttest.Gitea(t)
	p := propose(t, h)
	p.Report(p.commit, change.Check{Name: "test", State: change.CIPassed})
	api, owner := asOwner(h, p.Repo)
	ask(t, http.MethodPost, api+"/statuses/"+p.commit, owner, `{"context":"size","state":"warning"}`, &struct{}{})
	equal(t, "verdict", p.checks(t, 0).State, change.CIPassed)
}
