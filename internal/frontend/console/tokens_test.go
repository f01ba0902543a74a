package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/servertest"
)

func TestAnAdminGivesLimitsAndRevokesAServiceAccountsToken(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	v := consoletest.SignIn(t, s.Replica, servertest.OwnerEmail)
	v.Get("/admin/tokens").Press("Save", "max_days", "45").Shows("is saved")
	account := v.Get("/admin/users").Press("Add as a service account", "name", "CI", "email", "ci@example.test").Shows("cannot sign in").Lacks("Never")
	ci := *s.Owner
	ci.Token = account.Press("Make the token", "name", "pipeline", "project", servertest.Project).Copyable()
	ci.OK("GET /me", nil)
	v.Get("/admin/tokens").Shows("pipeline", "Only in shop", "ci@example.test").Press("Revoke pipeline").Lacks("Only in shop")
	ci.Refused(fault.Unauthenticated, "GET /me", nil)
	v.Get("/login/0123").Is(http.StatusNotFound)
}

func TestACommandLineIsAllowedThroughSingleSignOnAndCollectsOnce(t *testing.T) {
	t.Parallel()
	provider, settings := consoletest.Provider(t)
	s := servertest.New(t, append(settings, "FLIGHTROOM_OIDC_ONLY=true")...)
	s.Member("kim@example.test", org.Editor)
	s.Owner.OK("PUT /users/ci@example.test", body{"name": "CI", "service": true})
	secret, challenge := auth.NewLogin()
	terminal := *s.Owner
	terminal.Token = ""
	arrive := func(email string) consoletest.Page {
		provider.QueueUser(&mockoidc.MockUser{Subject: email, Email: email, EmailVerified: true})
		v := consoletest.Visit(t, s.Replica)
		v.URL = s.URL
		signIn := v.Get(auth.LoginPath + string(challenge) + "?name=My+laptop").Shows("Continue with single sign-on")
		return v.Get(strings.Replace(signIn.Path, "/sign-in", "/sso", 1))
	}
	arrive("ci@example.test").Shows("cannot sign in")
	page := arrive("kim@example.test").Shows(challenge.Code())
	terminal.Refused(fault.NotFound, "POST /login", body{"secret": secret})
	page.Press("Allow")
	terminal.Refused(fault.NotFound, "POST /login", body{"secret": challenge})
	issued := servertest.Decode[auth.Issued](terminal.OK("POST /login", body{"secret": secret}))
	if issued.User != "kim@example.test" || issued.Name != "My laptop" || issued.ExpiresAt.IsZero() {
		t.Errorf("%+v", issued.Token)
	}
	terminal.Refused(fault.NotFound, "POST /login", body{"secret": secret})
}
