package hosts_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/providers"
	"flightroom/internal/testkit/hosttest"
)

func TestAzureAddresses(t *testing.T) {
	h := hosttest.AzureDevOps(t)
	account, url := h.Account(), h.Create("Web Shop", nil).URL()
	origin := strings.TrimSuffix(account.URL, "/acme")

	_, err := open(t, account).Protected(t.Context(), account.URL+"/_git/Web%20Shop", "main")
	must(t, err)

	account.URL += "/Web%20Shop"
	equal(t, "a project's", listAll(t, open(t, account)), []string{url})

	account.URL = origin
	contains(t, refused(t, open(t, account).Check(t.Context()), fault.Invalid, "").Message, "organization")

	h.Intercept(always(http.StripPrefix("/tfs", h)))
	account.URL = origin + "/tfs/acme"
	equal(t, "a server's", listAll(t, open(t, account)), []string{account.URL + "/Web%20Shop/_git/Web%20Shop"})
}

func TestAzureListIsCutIntoPages(t *testing.T) {
	h := hosttest.AzureDevOps(t)
	list := `{"name":"off","isDisabled":true,"project":{"name":"p"}}`
	for i := range 250 {
		list += fmt.Sprintf(`,{"name":"r%d","project":{"name":"p"}}`, i)
	}
	h.Intercept(replies{"/repositories": {body: "\ufeff" + `{"value":[` + list + `]}`}}.intercept)
	equal(t, "repositories", len(listAll(t, open(t, h.Account()))), 250)
}

func TestAzurePolicies(t *testing.T) {
	h := hosttest.AzureDevOps(t)
	p := propose(t, h)
	for policy, want := range map[string]bool{
		`"isEnabled":true,"settings":{"scope":[{"refName":null,"matchKind":"DefaultBranch"}]}`: true,
		`"isEnabled":false,"settings":{"scope":[{"refName":"refs/heads/main"}]}`:               false,
	} {
		h.Intercept(replies{"/configurations": {body: `{"value":[{"isBlocking":true,` + policy + `}]}`}}.intercept)
		equal(t, policy, p.protected(t, "main"), want)
	}
	h.Intercept(replies{"/configurations": {body: `{}`}}.intercept)
	_, err := p.host.Protected(t.Context(), p.URL(), "main")
	refused(t, err, fault.HostUnreachable, providers.ReasonUnreachable)
}

func TestAzurePullRequestChecksCountOnlyForTheirCommit(t *testing.T) {
	h := hosttest.AzureDevOps(t)
	p := propose(t, h)
	number := p.open(t).Number
	canned := replies{
		"/builds": {body: `{"value":[
			{"id":3,"definition":{"id":1,"name":"by trigger"},"sourceVersion":"merge","triggerInfo":{"pr.sourceSha":"` + p.commit + `"}},
			{"id":2,"definition":{"id":2,"name":"by parameter"},"parameters":"{\"system.pullRequest.sourceCommitId\":\"` + p.commit + `\"}"},
			{"id":1,"definition":{"id":3,"name":"stale build"},"triggerInfo":{"pr.sourceSha":"earlier"}}]}`},
		"/1/iterations": {body: `{"value":[
			{"id":1,"createdDate":"2026-01-01T00:00:00Z","sourceRefCommit":{"commitId":"earlier"}},
			{"id":2,"createdDate":"2026-01-03T00:00:00Z","sourceRefCommit":{"commitId":"` + p.commit + `"}}]}`},
		"/1/statuses": {body: `{"value":[
			{"id":1,"iterationId":1,"state":"failed","context":{"name":"stale by iteration"}},
			{"id":2,"creationDate":"2026-01-02T00:00:00Z","state":"failed","context":{"name":"stale by date"}},
			{"id":3,"iterationId":2,"state":"pending","context":{"name":"scan"}},
			{"id":4,"creationDate":"2026-01-04T00:00:00Z","state":"succeeded","context":{"name":"scan"}}]}`},
	}
	h.Intercept(canned.intercept)
	var got []string
	for _, check := range p.checks(t, number).Checks {
		got = append(got, fmt.Sprint(check.Name, ": ", check.State))
	}
	equal(t, "checks", got, []string{"by trigger: pending", "by parameter: pending", "scan: passed"})
}

func TestAzureErrorsStandInForAMissingLog(t *testing.T) {
	h := hosttest.AzureDevOps(t)
	p := propose(t, h)
	p.Report(p.commit, change.Check{Name: "test", State: change.CIFailed})
	h.Intercept(replies{"/logs/2": {status: 404}}.intercept)
	equal(t, "log", named(t, p.checks(t, 0), "test").Log, "Script: Bash exited with code '1'.")
}
