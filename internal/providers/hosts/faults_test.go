package hosts_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
	"flightroom/internal/providers/hosts"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
)

func always(canned http.Handler) gittest.Interceptor {
	return func(w http.ResponseWriter, r *http.Request) bool {
		canned.ServeHTTP(w, r)
		return true
	}
}

func TestProtectedFailsWhenTheHostDoesNotSay(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	t.Cleanup(elsewhere.Close)
	hosttest.Each(t, func(t *testing.T, h hosttest.Host) {
		url, host, token := h.Create("app", nil).URL(), open(t, h.Account()), h.Account().Token
		// Azure's library keeps the first list of routes that it gets for the whole process.
		must(t, host.Check(t.Context()))
		page := http.Header{"Content-Type": {"text/html"}}
		for _, c := range []struct {
			reason string
			reply
		}{
			{providers.ReasonBadToken, reply{401, nil, `{"message":"Bad token ` + token + `"}`}},
			{providers.ReasonBadToken, reply{200, page, "<html>Sign in"}},
			{providers.ReasonBadToken, reply{302, http.Header{"Location": {elsewhere.URL + "/_signin?realm=x"}}, ""}},
			{providers.ReasonNoAccess, reply{403, nil, `{"error":"insufficient_scope"}`}},
			{providers.ReasonNotFound, reply{404, nil, "\ufeff" + `{"message":"Gone"}`}},
			{providers.ReasonMoved, reply{301, http.Header{"Location": {elsewhere.URL + "/new"}}, ""}},
			{providers.ReasonMoved, reply{405, nil, `{"message":"Non GET methods are not allowed for moved projects"}`}},
			{providers.ReasonUnreachable, reply{502, page, "<html>Bad gateway"}},
			{providers.ReasonUnreachable, reply{body: `{}`}},
			{providers.ReasonUnreachable, reply{body: `null`}},
			{providers.ReasonUnreachable, reply{body: `{"na`}},
			{providers.ReasonUnreachable, reply{}},
		} {
			h.Intercept(always(c.reply))
			_, err := host.Protected(t.Context(), url, "main")
			if message := refused(t, err, fault.HostUnreachable, c.reason).Message; strings.Contains(message, token) || strings.Contains(message, "<html") {
				t.Errorf("the message is %q", message)
			}
		}
	})
}

func TestNoRequestIsSentDuringALongRateLimit(t *testing.T) {
	t.Parallel()
	hosttest.Each(t, func(t *testing.T, h hosttest.Host) {
		var requests atomic.Int32
		h.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			requests.Add(1)
			return always(reply{429, http.Header{"Retry-After": {"1800"}}, "Retry later"})(w, r)
		})
		host := open(t, h.Account())
		for range 2 {
			limited := refused(t, host.Check(t.Context()), fault.HostUnreachable, providers.ReasonRateLimited)
			equal(t, "wait", limited.RetryAfter.Round(10*time.Minute), 30*time.Minute)
		}
		equal(t, "requests", requests.Load(), 1)
	})
}

func TestCancellingEndsACall(t *testing.T) {
	t.Parallel()
	hosttest.Each(t, func(t *testing.T, h hosttest.Host) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		h.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			cancel()
			<-r.Context().Done()
			return true
		})
		err := open(t, h.Account()).Check(ctx)
		refused(t, err, fault.HostUnreachable, providers.ReasonUnreachable)
		equal(t, "is a cancellation", errors.Is(err, context.Canceled), true)
	})
}

func TestARefusedPullRequestCarriesTheHostsReason(t *testing.T) {
	t.Parallel()
	for reason, h := range map[string]hosttest.Host{"field: head": hosttest.GitHub(t), "source_branch: does not exist": hosttest.GitLab(t), "TF401398": hosttest.AzureDevOps(t)} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			_, err := open(t, h.Account()).OpenPullRequest(t.Context(), h.Create("app", nil).URL(), request)
			contains(t, refused(t, err, fault.Conflict, "").Message, reason)
		})
	}
}

// underRoot serves a host under /root, and another application beside it.
func underRoot(t *testing.T, h hosttest.Host) {
	h.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, "/root/") && r.Header.Get("Authorization")+r.Header.Get("Private-Token") != "" {
			t.Errorf("the token went to %s", r.URL)
		}
		return always(http.StripPrefix("/root", h))(w, r)
	})
}

func TestAConnectionsPathMayBeARootAGroupOrBoth(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) hosttest.Host{"gitlab": hosttest.GitLab, "gitea": hosttest.Gitea} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := start(t)
			origin := h.Account().URL
			path := strings.TrimPrefix(h.Create("app", gittest.Files{"a": "a"}).URL(), origin)
			group := strings.TrimSuffix(path, "/app.git")
			try := func(root, group string) {
				account := h.Account()
				account.URL += root + group
				host := open(t, account)
				equal(t, account.URL, listAll(t, host), []string{origin + root + path})
				_, err := host.Protected(t.Context(), origin+root+path, "main")
				must(t, err)
			}
			try("", group)
			underRoot(t, h)
			try("/root", "")
			try("/root", group)
		})
	}
}

func TestAnUntrustedCertificateNamesTheSetting(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(reply{})
	defer server.Close()
	err := open(t, providers.Account{Kind: org.GitLab, URL: server.URL}).Check(t.Context())
	contains(t, refused(t, err, fault.HostUnreachable, providers.ReasonUnreachable).Message, "FLIGHTROOM_CA_FILE")
}

func TestPlainGitAsksNobody(t *testing.T) {
	t.Parallel()
	const url = "https://host.invalid/app.git"
	host, err := hosts.Open(providers.Account{Kind: org.PlainGit, URL: "https://host.invalid", Token: " token\n"}, nil)
	must(t, err)
	must(t, host.Check(t.Context()))
	login, err := host.Login(t.Context(), url)
	must(t, err)
	equal(t, "login", login, providers.Login{Username: "flightroom", Token: "token"})
	protected, err := host.Protected(t.Context(), url, "main")
	must(t, err)
	equal(t, "protected", protected, false)
	ci, err := host.Checks(t.Context(), url, providers.Revision{})
	must(t, err)
	equal(t, "verdict", ci.State, change.CINone)
	_, err = host.OpenPullRequest(t.Context(), url, request)
	refused(t, err, fault.PullRequestsUnsupported, "")
	_, _, err = host.Repositories(t.Context(), "")
	refused(t, err, fault.Invalid, "")
}
