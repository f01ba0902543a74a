package hosts_test

import (
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/hosttest"
)

func TestGitLabMergedResultsCountOnlyForTheirCommit(t *testing.T) {
	h := hosttest.GitLab(t)
	p := propose(t, h)
	for parent, want := range map[string]change.CIState{p.commit: change.CIPassed, "an-earlier-commit": change.CINone} {
		h.Intercept(replies{
			"/merge_requests/1":    {body: `{"iid":1,"head_pipeline":{"id":5,"sha":"merge","ref":"refs/merge-requests/1/merge","status":"success"}}`},
			"/commits/merge":       {body: `{"parent_ids":["base","` + parent + `"]}`},
			"/pipelines/5/jobs":    {body: `[]`},
			"/pipelines/5/bridges": {body: `[]`},
		}.intercept)
		equal(t, parent, p.checks(t, 1).State, want)
	}
}

func TestGitLabPipelines(t *testing.T) {
	h := hosttest.GitLab(t)
	p := propose(t, h)
	for name, c := range map[string]struct {
		status, jobs, bridges, statuses string
		want                            []change.Check
	}{
		"a job that may fail": {
			status: "success", jobs: `{"name":"flaky","status":"failed","allow_failure":true},{"name":"test","status":"success"}`,
			want: []change.Check{{Name: "flaky", State: change.CINone}, {Name: "test", State: change.CIPassed}},
		},
		"a manual step that must run": {
			status: "manual", jobs: `{"name":"approve","status":"manual"}`,
			want: []change.Check{{Name: "approve", State: change.CIPending}},
		},
		"an invalid file": {
			status: "failed",
			want:   []change.Check{{Name: "pipeline 5", State: change.CIFailed, Log: "jobs config should contain at least one visible job"}},
		},
		"a child pipeline": {
			status: "failed", bridges: `{"name":"child","status":"failed","downstream_pipeline":{"id":6,"status":"failed"}}`,
			want: []change.Check{{Name: "child / test", State: change.CIFailed, Log: "the child's log"}},
		},
		"outside CI": {
			status: "failed", statuses: `{"name":"jenkins","status":"failed","pipeline_id":5,"description":"2 tests"},{"name":"old","status":"failed","pipeline_id":4}`,
			want: []change.Check{{Name: "jenkins", State: change.CIFailed, Log: "2 tests"}},
		},
	} {
		h.Intercept(replies{
			"/pipelines":           {body: `[{"id":5,"ref":"a","status":"` + c.status + `"},{"id":4,"ref":"a","status":"failed"}]`},
			"/pipelines/5":         {body: `{"yaml_errors":"jobs config should contain at least one visible job"}`},
			"/pipelines/5/jobs":    {body: "[" + c.jobs + "]"},
			"/pipelines/5/bridges": {body: "[" + c.bridges + "]"},
			"/statuses":            {body: "[" + c.statuses + "]"},
			"/pipelines/6/jobs":    {body: `[{"id":7,"name":"test","status":"failed"}]`},
			"/pipelines/6/bridges": {body: `[]`},
			"/jobs/7/trace":        {body: "the child's log"},
		}.intercept)
		equal(t, name, p.checks(t, 0).Checks, c.want)
	}

	h.Intercept(replies{"/pipelines": {status: 403}, "/platform/app": {body: `{"builds_access_level":"disabled"}`}}.intercept)
	equal(t, "with CI turned off", p.checks(t, 0).State, change.CINone)
}

func TestGitLabIgnoresAForksMergeRequest(t *testing.T) {
	h := hosttest.GitLab(t)
	p := propose(t, h)
	h.Intercept(replies{"GET /merge_requests": {body: `[{"iid":66,"state":"opened","source_project_id":2,"target_project_id":1}]`}}.intercept)
	equal(t, "number", p.open(t).Number, 1)
}
