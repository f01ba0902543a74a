package hosts_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/providers"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
)

// ask sends JSON to Gitea as the repository's owner or its runner would.
func ask(t *testing.T, method, url string, header http.Header, body string, reply any) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	request.Header = header.Clone()
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode/100 != 2 {
		t.Fatalf("%s: %s: %s", url, response.Status, content)
	}
	must(t, json.Unmarshal(content, reply))
}

func asOwner(h hosttest.Host, repo hosttest.Repo) (api string, header http.Header) {
	origin := h.Account().URL
	return origin + "/api/v1/repos" + strings.TrimSuffix(strings.TrimPrefix(repo.URL(), origin), ".git"),
		http.Header{"Authorization": {"token " + h.Account().Token}}
}

func TestGiteaRenamedRepository(t *testing.T) {
	t.Parallel()
	h := hosttest.Gitea(t)
	repo := h.Create("app", nil)
	api, owner := asOwner(h, repo)
	ask(t, http.MethodPatch, api, owner, `{"name":"renamed"}`, &struct{}{})
	_, err := open(t, h.Account()).Protected(t.Context(), repo.URL(), "main")
	contains(t, refused(t, err, fault.HostUnreachable, providers.ReasonMoved).Message, "/renamed.")
}

func TestGiteaFindsAPullRequestAmongAnyNumber(t *testing.T) {
	t.Parallel()
	h := hosttest.Gitea(t)
	p := propose(t, h)
	h.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		next := http.Header{"Link": {fmt.Sprintf(`<http://host.invalid/?page=%d>; rel="next"`, page+1)}}
		return replies{"GET /pulls": {header: next, body: `[{"number":7,"state":"open"}]`}}.intercept(w, r)
	})
	equal(t, "two presses", []int{p.open(t).Number, p.open(t).Number}, []int{1, 1})
}

// The test plays the runner: it takes the job, sends a log and reports a failure.
func TestGiteaActionsLog(t *testing.T) {
	t.Parallel()
	h := hosttest.Gitea(t)
	repo := h.Create("app", gittest.Files{"README.md": "app\n"})
	p := proposal{repo, open(t, h.Account()), repo.Commit(branch, gittest.Files{
		".gitea/workflows/ci.yml": "name: ci\non: push\njobs:\n  test:\n    runs-on: scripted\n    steps:\n      - run: exit 1\n",
	})}
	api, owner := asOwner(h, repo)
	service := h.Account().URL + "/api/actions/runner.v1.RunnerService/"
	var registration struct{ Token string }
	ask(t, http.MethodPost, api+"/actions/runners/registration-token", owner, "", &registration)
	var registered struct{ Runner struct{ UUID, Token string } }
	ask(t, http.MethodPost, service+"Register", http.Header{}, `{"name":"scripted","labels":["scripted"],"token":"`+registration.Token+`"}`, &registered)
	runner := http.Header{"X-Runner-Uuid": {registered.Runner.UUID}, "X-Runner-Token": {registered.Runner.Token}}

	// A runner can only poll for its job.
	var fetched struct{ Task struct{ ID string } }
	for tick, deadline := time.Tick(100*time.Millisecond), time.Now().Add(time.Minute); fetched.Task.ID == ""; {
		if (<-tick).After(deadline) {
			t.Fatal("Gitea started no job")
		}
		ask(t, http.MethodPost, service+"FetchTask", runner, `{}`, &fetched)
	}
	equal(t, "while it runs", p.checks(t, 0).State, change.CIPending)
	task := fetched.Task.ID
	ask(t, http.MethodPost, service+"UpdateLog", runner, `{"taskId":`+task+`,"noMore":true,"rows":[{"time":"2026-01-02T03:04:05Z","content":"\u001b[31mFAIL TestGreeting"}]}`, &struct{}{})
	ask(t, http.MethodPost, service+"UpdateTask", runner, `{"state":{"id":`+task+`,"result":"RESULT_FAILURE","stoppedAt":"2026-01-02T03:04:06Z"}}`, &struct{}{})

	failed := named(t, p.checks(t, 0), "ci / test (push)")
	equal(t, "log", failed.Log, "FAIL TestGreeting")
	contains(t, failed.URL, h.Account().URL)
}
