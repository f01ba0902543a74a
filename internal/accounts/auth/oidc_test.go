package auth_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/servertest"
)

type body = servertest.Body

type federation struct {
	*servertest.Server
	t        *testing.T
	provider *mockoidc.MockOIDC
}

func newFederation(t *testing.T) federation {
	t.Parallel()
	provider, settings := consoletest.Provider(t)
	return federation{servertest.New(t, settings...), t, provider}
}

// arrive signs in as a subject whose address the provider has verified.
func (f federation) arrive(subject, email string, groups ...string) consoletest.Page {
	f.provider.QueueUser(&mockoidc.MockUser{Subject: subject, Email: email, EmailVerified: true, Groups: groups})
	return consoletest.Visit(f.t, f.Replica).Get("/sso?next=/account")
}

func TestSSOTakesOverNoAccountByEmail(t *testing.T) {
	f := newFederation(t)
	f.Member("kim@example.test", "")
	f.provider.QueueUser(&mockoidc.MockUser{Subject: "1", Email: "kim@example.test"})
	consoletest.Visit(t, f.Replica).Get("/sso").Is(http.StatusForbidden).Shows("does not say whether")
	f.arrive("1", "\u212aim@example.test").Is(http.StatusForbidden)
	f.arrive("1", "stranger@example.test").Is(http.StatusForbidden).Shows("has no account here")

	invitation := must(f.SignIns.PasswordLink(t.Context(), org.Operator(), "kim@example.test"))
	f.arrive("1", "Kim@Example.test").Shows("kim@example.test · Member")
	consoletest.Visit(t, f.Replica).Get(invitation.URL).Is(http.StatusNotFound)
	f.arrive("2", "kim@example.test").Is(http.StatusForbidden).Shows("belongs to another identity")
	f.arrive("1", servertest.OwnerEmail).Shows("kim@example.test · Member")

	givePassword(t.Context(), f.SignIns, servertest.OwnerEmail)
	f.arrive("3", servertest.OwnerEmail).Is(http.StatusForbidden).Shows("has a password")
	f.provider.QueueUser(&mockoidc.MockUser{Subject: "3", Email: servertest.OwnerEmail, EmailVerified: true})
	consoletest.SignIn(t, f.Replica, servertest.OwnerEmail).Get("/sso?next=/account").Shows("Your account is connected.")
	f.arrive("3", servertest.OwnerEmail).Shows("owner@example.test · Owner")

	f.User("admin@example.test", org.Admin).OK("PATCH /users/kim@example.test", body{"disabled": true})
	f.arrive("1", "kim@example.test").Is(http.StatusForbidden).Shows("is disabled")
}

func TestGroupsTakeBackOnlyWhatTheyGave(t *testing.T) {
	f := newFederation(t)
	for _, mapping := range []body{
		{"group": "all", "role": "member"}, {"group": "admins", "role": "admin"},
		{"group": "all", "project": "shop", "role": "viewer"}, {"group": "developers", "project": "SHOP", "role": "editor"},
	} {
		f.Owner.OK("POST /group-mappings", mapping)
	}
	const email = "new@example.test"
	check := func(role org.Role, inProject org.ProjectRole, groups ...string) {
		t.Helper()
		f.arrive("1", email, groups...).Is(http.StatusOK)
		user := must(f.DB.UserByEmail(t.Context(), email))
		held := must(f.DB.ProjectRole(t.Context(), must(f.DB.ProjectByName(t.Context(), "shop")).ID, user.ID))
		if user.Role != role || held != inProject {
			t.Errorf("in %v: got %s and %q, want %s and %q", groups, user.Role, held, role, inProject)
		}
	}
	check(org.Admin, org.Editor, "all", "admins", "developers")
	check(org.Member, org.Viewer, "all", "Admins")
	check(org.Member, "")
	f.Owner.OK("PATCH /users/"+email, body{"role": "owner"})
	f.Owner.OK("PUT /projects/shop/members/"+email, body{"role": "admin"})
	check(org.Owner, org.ProjectAdmin, "all", "admins", "developers")
	check(org.Owner, org.ProjectAdmin)
}

func TestSSONeverDemotesTheLastOwner(t *testing.T) {
	f := newFederation(t)
	f.Owner.OK("POST /group-mappings", body{"group": "owners", "role": "owner"})
	f.arrive("1", "new@example.test", "owners").Shows("new@example.test · Owner")
	f.Owner.OK("PATCH /users/"+servertest.OwnerEmail, body{"role": "admin"})
	f.arrive("1", "new@example.test").Shows("new@example.test · Owner")
	f.User("next@example.test", org.Owner)
	f.arrive("1", "new@example.test").Shows("new@example.test · Member")
}

func TestAnSSOAnswerCountsOnlyInTheBrowserThatAsked(t *testing.T) {
	f := newFederation(t)
	// begin stops at the provider's answer, and returns that with what the provider was asked.
	begin := func(v *consoletest.Visitor) (asked url.Values, answer *url.URL) {
		f.provider.QueueUser(&mockoidc.MockUser{Subject: "1", Email: servertest.OwnerEmail, EmailVerified: true})
		v.Client.CheckRedirect = func(r *http.Request, via []*http.Request) error {
			if len(via) < 2 {
				asked = r.URL.Query()
				return nil
			}
			answer = r.URL
			return http.ErrUseLastResponse
		}
		v.Get("/sso")
		v.Client.CheckRedirect = nil
		return asked, answer
	}
	first, second := consoletest.Visit(t, f.Replica), consoletest.Visit(t, f.Replica)
	asked, answer := begin(first)
	if asked.Get("code_challenge_method") != "S256" || asked.Get("nonce") == "" {
		t.Errorf("the provider was asked %v", asked)
	}
	second.Get(answer.String()).Is(http.StatusUnauthorized)
	begin(second)
	second.Get(answer.String()).Is(http.StatusUnauthorized)
	theirs, _ := begin(second)
	second.Get(strings.Replace(answer.String(), asked.Get("state"), theirs.Get("state"), 1)).Is(http.StatusBadGateway)

	_, answer = begin(first)
	first.Get(answer.String()).Shows("Sign out")
	first.Get(answer.String()).Is(http.StatusUnauthorized)
	if strings.Contains(f.Log(), f.provider.ClientSecret) {
		t.Error("the log holds the client secret")
	}
}
