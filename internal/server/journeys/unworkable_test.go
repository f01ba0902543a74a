package journeys

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/policy"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/servertest"
)

func TestATokenThatCannotPushIsFoundOutBeforeAnyModelCall(t *testing.T) {
	w := start(t, nil)
	var status, asked atomic.Int64
	w.Git.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Get("service") != "git-receive-pack" {
			return false
		}
		asked.Add(1)
		if status.Load() != 0 {
			rw.WriteHeader(int(status.Load()))
		}
		return status.Load() != 0
	})
	for _, refusal := range []int64{http.StatusForbidden, http.StatusUnauthorized} {
		status.Store(refusal)
		contains(t, w.Owner.Refused(fault.HostUnreachable, "POST /connections/host/test", nil).Detail, "can read app, but may not push", "write access")
		job := w.Owner.Settle(w.Owner.Submit(nil), change.Failed)
		failedWith(t, job, fault.PushRefused)
		equal(t, job.Usage.Rounds, 0)
	}
	w.Owner.Settle(w.Owner.Submit(body{"mode": "plan"}), change.NoChanges)

	status.Store(0)
	asked.Store(0)
	w.Ask(change.NoChanges)
	w.Ask(change.NoChanges)
	equal(t, asked.Load(), 1)

	// A right that is taken away later costs one job, and no more.
	status.Store(http.StatusForbidden)
	contains(t, w.Ask(change.Failed, write("b.txt", "b")).Error.Message, "may not write there")
	equal(t, w.Owner.Settle(w.Owner.Submit(nil), change.Failed).Usage.Rounds, 0)
}

func TestASecretThatFailsItsTestReplacesNothing(t *testing.T) {
	w := start(t, nil)
	contains(t, w.Owner.Refused(fault.Invalid, "PATCH /connections/host", body{"token": "mistyped", "test_first": true}).Detail, "nothing was saved", "did not accept the token")
	contains(t, w.Owner.Refused(fault.Invalid, "PATCH /ais/scripted", body{"api_key": "mistyped", "test_first": true}).Detail, "nothing was saved", "refused the key")
	w.Ask(change.Proposed, write("b.txt", "b"))
	w.Owner.OK("PATCH /connections/host", body{"token": gittest.Token, "test_first": true})
}

func TestEachWayOfNotAnsweringHasItsOwnWords(t *testing.T) {
	w := start(t, nil)
	serve := func(answer http.HandlerFunc) *httptest.Server {
		server := httptest.NewServer(answer)
		t.Cleanup(server.Close)
		return server
	}
	for words, server := range map[string]*httptest.Server{
		"error of its own (HTTP 500)":             serve(func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusInternalServerError) }),
		"closed the connection without an answer": serve(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
	} {
		w.Owner.OK("PATCH /ais/scripted", body{"base_url": server.URL + "/v1", "api_key": "k"})
		contains(t, w.Owner.Do("POST /ais/scripted/test", nil).Text, words)
	}
}

func TestAMistypedBaseBranchCanBeCorrected(t *testing.T) {
	w := start(t, nil)
	job := w.Owner.Settle(w.Owner.Submit(body{"request": "Add b", "base_branch": "mian"}), change.Failed)
	w.Model.Then(write("b.txt", "b"), finish())
	job = w.Owner.Settle(w.Owner.Act(job, "follow-up", body{"base_branch": "main"}), change.Proposed)
	equal(t, job.Proposals[0].Base, "main")
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/follow-up", body{"request": "More", "base_branch": "other"})
}

func TestAnAutomationIsCheckedWhenSavedAndRunsAtALaterFloor(t *testing.T) {
	w := start(t, nil)
	const route = project + "/automations"
	w.Owner.Refused(fault.PullRequestsUnsupported, "POST "+route, body{"name": "a", "request": "x", "schedule": "@weekly", "pull_request": true})
	contains(t, w.Owner.Refused(fault.Invalid, "POST "+route, body{"name": "a", "request": "x", "schedule": "@weekly", "base_branch": "Main"}).Detail, "there is main")
	w.Owner.OK("POST "+route, body{"name": "a", "request": "x", "schedule": "@weekly", "mode": "auto"})
	w.policy(body{"mode_floor": "accept_edits"})
	w.Owner.OK("PATCH "+route+"/a", body{"request": "y"})
	w.Owner.Refused(fault.ModeNotAllowed, "PATCH "+route+"/a", body{"mode": "smart"})
	equal(t, servertest.Decode[apitypes.Job](w.Owner.OK("POST "+route+"/a/run", nil)).Mode, policy.AcceptEdits)
}

func TestACampaignPromisesNoPullRequestsOnPlainGit(t *testing.T) {
	w := start(t, nil)
	w.Owner.Refused(fault.PullRequestsUnsupported, "POST "+project+"/campaigns", body{"request": "x", "pull_request": true})
}

func TestAMalformedCallIsRefusedInPlainWords(t *testing.T) {
	w := start(t, nil)
	for want, fields := range map[string]body{
		"colour is not a field of this call":   {"request": "x", "colour": "red"},
		"repositories must be a list":          {"request": "x", "repositories": "app"},
		"request must be text":                 {"request": 7},
		"review_rounds must be a whole number": {"request": "x", "review_rounds": "two"},
	} {
		contains(t, w.Owner.Refused(fault.Invalid, "POST "+project+"/jobs", fields).Detail, want)
	}
	contains(t, w.Owner.Refused(fault.Invalid, "POST "+project+"/search", body{}).Detail, "the body needs the field pattern")
	contains(t, w.Owner.Refused(fault.Invalid, "GET /jobs?limit=many", nil).Detail, "limit must be a whole number")
	contains(t, w.Owner.Refused(fault.Invalid, "GET /jobs?q="+strings.Repeat("a", 201), nil).Detail, "q must have a length of at most 200")
}
