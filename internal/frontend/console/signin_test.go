package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/servertest"
)

func TestAnInvitedUserSignsInUntilTheyAreDisabled(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	admin := consoletest.SignIn(t, s.Replica, owner)
	link := admin.Get("/admin/users").Press("Invite by link", "name", "Test editor", "email", "Editor@Example.test").Copyable()
	s.Owner.OK("PUT "+project+"/members/editor@example.test", body{"role": "editor"})
	first, second := consoletest.Visit(t, s.Replica), consoletest.Visit(t, s.Replica)
	first.Get(link).Press("Set it and sign in", "password", "short").Shows("A password has 12").Press("Set it and sign in", "password", password).Shows("Ask for a change")
	second.Get(link).Is(http.StatusNotFound).Shows("This link has been used")

	refused := second.Get(project+"/members").Press("Sign in", "email", " EDITOR@example.test", "password", "not "+password).Is(http.StatusUnauthorized)
	if strings.Contains(refused.Body, password) {
		t.Error("the page gives the password back")
	}
	if page := refused.Press("Sign in", "password", password); page.Path != project+"/members" {
		t.Errorf("signing in led to %s", page.Path)
	}
	first.Get("/account").Press("Change the password", "present", password, "password", "new "+password).Shows("Your password is changed")
	second.Get(project).Shows("Forgot your password?")

	client := *s.Owner
	client.Token = first.Get("/account/tokens").Press("Make the token", "name", "mine").Copyable()
	admin.Get("/admin/users/editor@example.test").Press("Save", "disabled", "true")
	client.Refused(fault.Unauthenticated, "GET /me", nil)
	first.Get(project).Press("Sign in", "email", "editor@example.test", "password", "new "+password).Shows("is disabled")
	admin.Get("/admin/users/editor@example.test").Press("Save", "disabled", "")
	first.Get(project).Shows("Forgot your password?")
}

func TestSigningOutEndsTheSessionOnTheServer(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	v, copied := consoletest.SignIn(t, s.Replica, owner), consoletest.Visit(t, s.Replica)
	site, _ := url.Parse(v.URL)
	copied.Client.Jar.SetCookies(site, v.Client.Jar.Cookies(site))
	v.Get("/sign-out")
	copied.Get("/account").Shows(owner)
	v.Get("/account").Press("Sign out")
	copied.Get("/account").Shows("Forgot your password?")
}

func TestOnlyATrustedProxyNamesTheClientsAddress(t *testing.T) {
	t.Parallel()
	for proxies, want := range map[string]string{"": "127.0.0.1", "10.0.0.0/8": "127.0.0.1", "10.0.0.0/8 , 127.0.0.1": "192.0.2.7"} {
		s := servertest.New(t, "FLIGHTROOM_TRUSTED_PROXIES="+proxies)
		v := consoletest.Visit(t, s.Replica)
		v.Header.Set("X-Forwarded-For", "198.51.100.1, 192.0.2.7, 10.1.2.3")
		v.Get("/sign-in").Press("Sign in", "email", owner, "password", "not the password")
		if audit := s.Owner.OK("GET /audit", nil).Text; !strings.Contains(audit, "wrong password from "+want) {
			t.Errorf("trusting %q, want %s in %s", proxies, want, audit)
		}
	}
}

func TestAFormFromAnotherSiteDoesNothing(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	job := s.Ask(change.Proposed, editA())
	v := consoletest.SignIn(t, s.Replica, owner)
	page := v.Get(pathOf(job))
	for _, header := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"https://elsewhere.example"}}, {"Origin": {"null"}}} {
		v.Header = header
		page.Press("Apply to main").Is(http.StatusForbidden).Shows("sent from another site")
		v.Post("/sign-in", "do", "sign-in", "email", owner, "password", password).Is(http.StatusForbidden)
	}
	v.Header = http.Header{}
	v.Get(pathOf(job) + "?do=apply&fingerprint=" + job.Fingerprint).Is(http.StatusOK)
	requireFile(t, repo, "a.txt", "one\n")
	if status := v.Get("/api/v1/me").Status; status != http.StatusUnauthorized {
		t.Errorf("the API answers a cookie with %d", status)
	}
}

func TestCookiesAreSecureAndALinkLeadsOnlyWithinTheSite(t *testing.T) {
	t.Parallel()
	const public = "https://flightroom.example.test"
	r := servertest.Start(t, "FLIGHTROOM_PUBLIC_URL="+public)
	r.User(owner, org.Owner)
	for next, want := range map[string]string{
		"/jobs/1?view=split": "/jobs/1?view=split", "": "/", "https://elsewhere.example": "/", "//elsewhere.example": "/",
		"///elsewhere.example": "/", `/\elsewhere.example`: "/", "/\t/elsewhere.example": "/", "javascript:1": "/",
	} {
		link, err := r.SignInLink(t.Context(), owner, next)
		if err != nil {
			t.Fatal(err)
		}
		v := consoletest.Visit(t, r)
		v.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		page := v.Get(strings.TrimPrefix(link, public)).Is(http.StatusSeeOther)
		if got := page.Header.Get("Location"); got != want {
			t.Errorf("%q leads to %q", next, got)
		}
		cookies := (&http.Response{Header: page.Header}).Cookies()
		for _, c := range cookies {
			if !c.Secure || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || !strings.HasPrefix(c.Name, "__Host-") {
				t.Errorf("the cookie is %s", c)
			}
		}
		if len(cookies) == 0 {
			t.Error("there is no cookie")
		}
		consoletest.Visit(t, r).Get(strings.TrimPrefix(link, public)).Is(http.StatusNotFound)
	}
}
