package hosts_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
	"flightroom/internal/providers/hosts"
	"flightroom/internal/testkit/hosttest"
)

var forbidden = reply{status: 403, body: `{"message":"Resource not accessible by personal access token"}`}

func TestGitHubAPIAddresses(t *testing.T) {
	for web, api := range map[string]string{
		"https://github.com/acme": "https://api.github.com/user",
		"https://acme.ghe.com":    "https://api.acme.ghe.com/user",
		"https://ghe.invalid":     "https://ghe.invalid/api/v3/user",
	} {
		var asked string
		host := openThrough(t, providers.Account{Kind: org.GitHub, URL: web}, func(r *http.Request) (*http.Response, error) {
			asked = r.URL.String()
			return nil, errors.New("not sent")
		})
		refused(t, host.Check(t.Context()), fault.HostUnreachable, providers.ReasonUnreachable)
		equal(t, web, asked, api)
	}
}

func TestGitHubProtection(t *testing.T) {
	h := hosttest.GitHub(t)
	p := propose(t, h)
	const branch, rules = "/app/branches/main", "/rules/branches/main"
	unmarked := reply{body: `{"protected":false}`}
	for _, c := range []struct {
		replies
		want bool
	}{
		{replies{"/app/branches/main": {body: `{"protected":true}`}, rules: forbidden}, true},
		{replies{"/app/branches/main": {body: `{"protected":true,"protection":{"enabled":true}}`}}, true},
		{replies{}, false},
		{replies{rules: forbidden}, true},
		{replies{rules: {body: `[]`}}, true},
		{replies{rules: {body: `[{"type":"a_rule_of_next_year"}]`}}, true},
		{replies{branch: unmarked, rules: {status: 403, body: `{"message":"Upgrade to GitHub Pro or make this repository public to enable this feature."}`}}, false},
		{replies{branch: unmarked, rules: {status: 404, header: http.Header{"X-GitHub-Enterprise-Version": {"3.9.0"}}}}, false},
	} {
		h.Intercept(c.intercept)
		equal(t, fmt.Sprint(c.replies), p.protected(t, "main"), c.want)
	}
	for reason, canned := range map[string]reply{providers.ReasonNoAccess: forbidden, providers.ReasonNotFound: {status: 404}, providers.ReasonUnreachable: {}} {
		h.Intercept(replies{branch: unmarked, rules: canned}.intercept)
		_, err := p.host.Protected(t.Context(), p.URL(), "main")
		refused(t, err, fault.HostUnreachable, reason)
	}
}

func TestGitHubClassicPatternsProtectAName(t *testing.T) {
	h := hosttest.GitHub(t)
	p := propose(t, h)
	for body, want := range map[string]string{
		`{"data":{"repository":{"branchProtectionRules":{"nodes":[{"pattern":"*"},{"pattern":"**/next*"}]}}}}`: "**/next*",
		`{"errors":[{"type":"FORBIDDEN","message":"Resource not accessible by integration"}]}`:                 "",
	} {
		h.Intercept(replies{"/graphql": {body: body}}.intercept)
		rule, err := p.host.RuleForName(t.Context(), p.URL(), "ai/next")
		must(t, err)
		equal(t, body, rule, want)
	}
	h.Intercept(replies{"/graphql": {body: `{"errors":[{"message":"Something went wrong"}]}`}}.intercept)
	_, err := p.host.RuleForName(t.Context(), p.URL(), "ai/next")
	refused(t, err, fault.HostUnreachable, providers.ReasonUnreachable)
}

func TestGitHubChecks(t *testing.T) {
	h := hosttest.GitHub(t)
	p := propose(t, h)
	p.Report(p.commit, change.Check{Name: "test", State: change.CIFailed, Log: "FAIL\n##[error]Exit code 1.\nCleaning up"})

	for _, closed := range []string{"/check-runs", "/actions/runs"} {
		h.Intercept(replies{closed: forbidden}.intercept)
		equal(t, "log without "+closed, named(t, p.checks(t, 0), "test").Log, "FAIL\n##[error]Exit code 1.")
	}
	h.Intercept(replies{"/check-runs": forbidden, "/actions/runs": forbidden}.intercept)
	_, err := p.host.Checks(t.Context(), p.URL(), providers.Revision{Commit: p.commit})
	refused(t, err, fault.HostUnreachable, providers.ReasonNoAccess)

	p.host = open(t, h.Account()) // This one has not fetched the log yet.
	h.Intercept(replies{"/logs": {status: 404}}.intercept)
	equal(t, "annotations", named(t, p.checks(t, 0), "test").Log, ".github:1: Process completed with exit code 1.")
	h.Intercept(replies{"/logs": {status: 500}, "/annotations": {status: 500}}.intercept)
	equal(t, "verdict with no log", p.checks(t, 0).State, change.CIFailed)
	h.Intercept(nil)
	contains(t, named(t, p.checks(t, 0), "test").Log, "FAIL")

	h.Intercept(replies{
		"/status": {body: `{"statuses":[{"context":"outside","state":"success","target_url":"javascript:alert(1)"}]}`},
		"/check-runs": {body: `{"check_runs":[
			{"name":"first job","conclusion":"success","check_suite":{"id":3}},
			{"name":"replaced","conclusion":"cancelled","check_suite":{"id":2}}]}`},
		"/actions/runs": {body: `{"workflow_runs":[
			{"name":"more jobs to come","workflow_id":1,"check_suite_id":3},
			{"name":"replaced","workflow_id":1,"check_suite_id":2,"conclusion":"cancelled"}]}`},
	}.intercept)
	equal(t, "verdict", p.checks(t, 0), change.CI{State: change.CIPending, Checks: []change.Check{
		{Name: "outside", State: change.CIPassed}, {Name: "first job", State: change.CIPassed}, {Name: "more jobs to come", State: change.CIPending},
	}})
}

func TestGitHubLeavesOutBotsChatterAndWhatIsSettled(t *testing.T) {
	h := hosttest.GitHub(t)
	p := propose(t, h)
	number := p.open(t).Number
	h.Intercept(replies{
		"/issues/1/comments": {body: `[{"body":"Coverage fell.","user":{"login":"cover[bot]","type":"Bot"}}]`},
		"/pulls/1/reviews":   {body: `[{"body":"No.","state":"DISMISSED"},{"body":"Nearly.","state":"CHANGES_REQUESTED","user":{"login":"ada"}}]`},
		"/pulls/1/comments":  {body: `[{"id":3000000001,"body":"Typo."},{"id":2,"in_reply_to_id":3000000001,"body":"Done."},{"id":3,"body":"Why?","path":"a","original_line":4,"user":{"type":"Bot"},"author_association":"NONE"}]`},
		"POST /api/graphql": {body: `{"data":{"repository":{"pullRequest":{"reviewThreads":{"nodes":[
			{"isResolved":true,"comments":{"nodes":[{"fullDatabaseId":"3000000001"}]}}]}}}}}`},
	}.intercept)
	comments, err := p.host.Comments(t.Context(), p.URL(), number)
	must(t, err)
	equal(t, "comments", comments, []change.Comment{{Author: "ada", Text: "Nearly."}, {Path: "a", Line: 4, Text: "Why?"}})

	p.Comment(number, change.Comment{Path: "hello.txt", Line: 1, Text: "Perhaps resolved."})
	h.Intercept(replies{"/graphql": {body: `{"data":null,"errors":[{"message":"Something went wrong"}]}`}}.intercept)
	_, err = p.host.Comments(t.Context(), p.URL(), number)
	refused(t, err, fault.HostUnreachable, providers.ReasonUnreachable)
}

func TestGitHubNamesWhyARepositoryIsMissing(t *testing.T) {
	h := hosttest.GitHub(t)
	p := propose(t, h)
	h.Intercept(replies{
		"/user/repos":      {header: http.Header{"X-GitHub-SSO": {"partial-results; organizations=1"}}, body: `[]`},
		"/pulls/1":         {status: 301, header: http.Header{"Location": {h.Account().URL + "/api/v3/repositories/77/pulls/1"}}},
		"/repositories/77": {body: `{"full_name":"acme/renamed"}`},
	}.intercept)
	_, err := p.host.PullRequest(t.Context(), p.URL(), 1)
	contains(t, refused(t, err, fault.HostUnreachable, providers.ReasonMoved).Message, "acme/renamed")
	_, _, err = p.host.Repositories(t.Context(), "")
	contains(t, refused(t, err, fault.HostUnreachable, providers.ReasonNoAccess).Message, "single sign-on")

	account := h.Account()
	account.URL += "/acme"
	equal(t, "an organization's own list", listAll(t, open(t, account)), []string{p.URL()})
}

func TestGitHubRefusesAnEmptyPullRequest(t *testing.T) {
	p := propose(t, hosttest.GitHub(t))
	_, err := p.host.OpenPullRequest(t.Context(), p.URL(), providers.NewPullRequest{Branch: "main", Base: "main"})
	contains(t, refused(t, err, fault.Invalid, "").Message, "No commits between main and main")
}

func TestGitHubAppTokens(t *testing.T) {
	h := hosttest.GitHubApp(t)
	account := h.Account()
	account.AppKey = strings.ReplaceAll(account.AppKey, "\n", " ")
	host, first, second := open(t, account), h.Create("first", nil).URL(), h.Create("second", nil).URL()
	token := func(url string) string {
		login, err := host.Login(t.Context(), url)
		must(t, err)
		return login.Token
	}

	expiry := time.Now().Add(2 * time.Minute).Format(time.RFC3339)
	h.Intercept(replies{"/access_tokens": {status: 201, body: `{"token":"nearly-expired","expires_at":"` + expiry + `"}`}}.intercept)
	equal(t, "token", token(first), "nearly-expired")
	h.Intercept(nil)
	kept := token(first)
	equal(t, "renewed before it expires", kept != "nearly-expired", true)
	equal(t, "kept", token(first), kept)
	equal(t, "one for each repository", token(second) != kept, true)

	h.Intercept(replies{"/pulls/1": {status: 401}}.intercept)
	_, err := host.PullRequest(t.Context(), first, 1)
	refused(t, err, fault.HostUnreachable, providers.ReasonBadToken)
	equal(t, "renewed once revoked", token(first) != kept, true)

	h.Intercept(replies{"/pulls/1": {status: 403, header: http.Header{"X-Accepted-GitHub-Permissions": {"pull_requests=read"}}}}.intercept)
	for _, renewed := range []bool{true, false} {
		kept = token(first)
		_, err = host.PullRequest(t.Context(), first, 1)
		refused(t, err, fault.HostUnreachable, providers.ReasonNoAccess)
		equal(t, "renewed for lack of a right, once a minute", token(first) != kept, renewed)
	}

	account.URL += "/other"
	contains(t, refused(t, open(t, account).Check(t.Context()), fault.HostUnreachable, providers.ReasonNoAccess).Message, "not installed")
	account.AppKey = account.AppKey[:200]
	_, err = hosts.Open(account, http.DefaultClient)
	refused(t, err, fault.Invalid, "")
}
