package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func decode[T any](t *testing.T, printed string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(printed), &value); err != nil {
		t.Fatalf("%q is not one JSON value: %v", printed, err)
	}
	return value
}

func TestWaitTellsOutcomesApart(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	repo := s.HostedRepo(hosttest.GitHub(t), "app", gittest.Files{"a.txt": "one\n"})
	repo.Protect("main")
	sh := shellOn(t, s)
	s.Model.Then(servertest.Write("b.txt", "b"), servertest.Finish())
	job := decode[apitypes.Job](t, sh.run(0, words("ask --pr --json Add"), "Created b.txt", `"in_review"`))
	sh.run(0, words("wait "+job.ID[:6]))
	sh.run(5, words("wait --for ci --timeout 10ms "+job.ID))
	repo.Report(job.Proposals[0].Commit, change.Check{Name: "build", State: change.CIFailed})
	sh.run(3, words("wait --for ci "+job.ID), "CI has failed", "Next: flightroom fix-ci")
	decode[apitypes.Job](t, sh.run(5, words("wait --json --for landed --timeout 10ms "+job.ID)))
	sh.run(0, words("discard "+job.ID))
	sh.run(3, words("wait --for landed "+job.ID), "discarded")
	sh.run(3, words("wait "+s.Ask(change.NoChanges).ID), "changed nothing")
	sh.run(4, words("wait "+s.Ask(change.Waiting, servertest.Write("AGENTS.md", "x")).ID), "question")
	for _, wrong := range []string{"wait --for ever", "wait --timeout 5", "jobs --nope", "ask --effort extreme x", "policy --organization --mine"} {
		sh.run(2, words(wrong))
	}
}

func TestJSONIsAlwaysOneValue(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Repo("app", gittest.Files{"a.txt": "one\n"})
	job := s.Ask(change.Proposed, servertest.Write("b.txt", "b"))
	sh := shellOn(t, s)
	for command, status := range map[string]int{
		"diff " + job.ID: 0, "api GET /audit.csv": 0, "api DELETE /me/host": 1, "jobs --nope": 2, "nonsense": 1, "show a b": 1,
		"pr " + job.ID: 1, "wait --for ci " + job.ID: 3, "ask --file /absent": 1,
	} {
		decode[any](t, sh.run(status, words(command+" --json")))
	}
	decode[failure](t, shell{t: t}.run(1, words("jobs --json"), "flightroom: you are not signed in"))

	held := llmtest.Hold(servertest.Finish())
	s.Model.Then(held.Step)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		<-held.Reached
		interrupt()
	}()
	var out bytes.Buffer
	status := Run(ctx, words("ask --json Slowly"), Process{Environ: sh.environ, Out: &out, Err: io.Discard})
	if got := decode[failure](t, out.String()); status != 1 || got.Code != "interrupted" {
		t.Errorf("an interrupt gave %d and %+v", status, got)
	}
}

func TestALostAnswerStartsNoSecondJob(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Repo("app", gittest.Files{"a.txt": "one\n"})
	server, _ := url.Parse(s.Owner.URL)
	proxy := httputil.NewSingleHostReverseProxy(server)
	var lost atomic.Bool
	proxy.ModifyResponse = func(answer *http.Response) error {
		if answer.StatusCode == http.StatusAccepted && !lost.Swap(true) {
			answer.StatusCode = http.StatusBadGateway
		}
		return nil
	}
	front := httptest.NewServer(proxy)
	defer front.Close()
	sh := shellOn(t, s)
	sh.environ = append(sh.environ, "FLIGHTROOM_URL="+front.URL)
	sh.run(0, words("ask --no-wait First"))
	for range 2 {
		sh.run(0, words("ask --no-wait --idempotency-key build-42 Second"))
	}
	if listed := sh.run(0, words("jobs --json")); !lost.Load() || strings.Count(listed, `"authors"`) != 2 {
		t.Error(listed)
	}
}

func TestTheHintNeverOffersApplyOnFailedCI(t *testing.T) {
	job := apitypes.Job{
		ID: "j", State: change.Proposed, Proposals: []apitypes.Proposal{{CI: change.CI{State: change.CIFailed}}},
		Allowed: map[change.Action]apitypes.Outlook{change.DoApply: {Possible: true}, change.DoFollowUp: {Possible: true}},
	}
	if next := nextCommand(job); !strings.HasPrefix(next, "follow-up") {
		t.Errorf("with no fix left, the hint is %q", next)
	}
}
