package auth_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/org"
	"flightroom/internal/store"
	"flightroom/internal/testkit/storetest"
)

// company is an installation with an Owner and one invited member, Kim, whose sign-on is a vendor's.
type company struct {
	*directory
	*auth.SSO
	t          *testing.T
	db         *store.DB
	admin      *admin.Service
	owner, kim org.Actor
	log        *bytes.Buffer
}

func newCompany(t *testing.T, v vendor) *company {
	t.Parallel()
	return companyOn(t, v, storetest.Open(t, storetest.SQLite(t)))
}

func companyOn(t *testing.T, v vendor, db *store.DB) *company {
	c := &company{directory: &directory{vendor: v, calls: map[string]int{}}, t: t, db: db, admin: &admin.Service{DB: db}, log: &bytes.Buffer{}}
	c.owner, c.kim = addUser(t.Context(), db, "owner", org.Owner), addUser(t.Context(), db, "kim", org.Member)
	c.configure(func(*auth.SSO) {})
	return c
}

// configure starts again with other settings.
func (c *company) configure(set func(*auth.SSO)) {
	c.SSO = &auth.SSO{
		SignIns: auth.NewSignIns(c.db, site), Issuer: c.issuer, ClientID: clientID, ClientSecret: clientSecret, GroupsClaim: "groups",
		Client: &http.Client{Transport: c.directory}, Log: slog.New(slog.NewTextHandler(c.log, nil)),
	}
	set(c.SSO)
}

func (c *company) mapGroup(group, project, role string) {
	must(c.SignIns.MapGroup(c.t.Context(), c.owner, auth.NewGroupMapping{Group: group, Project: project, Role: role}))
}

func (c *company) try(who account, arrival auth.Arrival) (auth.Session, error) {
	address, secret, err := c.Start(c.t.Context())
	if err != nil {
		return auth.Session{}, err
	}
	return c.Finish(c.t.Context(), secret, c.authorize(address, who), arrival)
}

// admits requires that somebody gets in, as the user and with the role.
func (c *company) admits(who account, email string, role org.Role) auth.Session {
	c.t.Helper()
	session, err := c.try(who, auth.Arrival{})
	if err != nil {
		c.t.Fatal(err)
	}
	if actor := must(c.SignIns.Authenticate(c.t.Context(), session.Secret)); actor.Email != email || actor.Role != role {
		c.t.Fatalf("signed in as %s, %s; want %s, %s", actor.Email, actor.Role, email, role)
	}
	return session
}

func (c *company) refuses(who account, words ...string) {
	c.t.Helper()
	_, err := c.try(who, auth.Arrival{})
	says(c.t, err, words...)
}

func says(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got %v, want a refusal with %q", err, word)
		}
	}
}

const kim = "kim@example.test"

func trusting(s *auth.SSO) { s.TrustedDomains = []string{"example.test"} }

func TestOkta(t *testing.T) {
	c := newCompany(t, okta)
	c.configure(trusting)
	c.refuses(account{subject: "1", email: kim}, "has not verified")
	c.configure(func(*auth.SSO) {})
	// A yes in userinfo is about userinfo's address, and a no in the token stands.
	c.refuses(account{subject: "1", email: "mine@example.test", verified: true, extra: fields{"email": kim}}, "does not say")
	c.refuses(account{subject: "1", email: kim, verified: true, extra: fields{"email_verified": false}}, "has not verified")
	c.admits(account{subject: "1", email: kim, verified: true, extra: fields{"groups": []string{}}}, kim, org.Member)

	c.mapGroup("Admins", "", "admin")
	c.admits(account{subject: "1", email: kim, groups: []string{"Admins"}}, kim, org.Admin)
	c.userinfoDown = true
	c.refuses(account{subject: "1", email: kim}, okta.userinfo)
	if role := must(c.db.UserByEmail(t.Context(), kim)).Role; role != org.Admin {
		t.Errorf("an outage made an Admin %s", role)
	}
}

func TestEntraID(t *testing.T) {
	c := newCompany(t, entra)
	c.ownKey = true
	c.refuses(account{subject: "1", email: kim}, "FLIGHTROOM_OIDC_TRUSTED_DOMAINS", "xms_edov")
	c.refuses(account{subject: "kim"}, "no usable email address")
	c.admits(account{subject: "1", email: kim, extra: fields{"xms_edov": "1"}}, kim, org.Member)

	c.configure(trusting)
	c.refuses(account{subject: "2", email: "owner@example.test", extra: fields{"xms_edov": false}}, "has not verified")
	c.refuses(account{subject: "owner", email: "owner@example.test.elsewhere.test"}, "does not say")
	c.userinfoDown = true
	c.admits(account{subject: "owner"}, "owner@example.test", org.Owner)
	clear(c.calls)
	c.admits(account{subject: "1"}, kim, org.Member)
	if c.calls["userinfo"] > 0 {
		t.Error("userinfo was asked about somebody who is known, with no group mapped")
	}

	const group = "0e1f7a52-6a5c-4b0e-9d55-0d7c1e1b2a33"
	c.mapGroup(group, "", "admin")
	c.admits(account{subject: "1", groups: []string{group}}, kim, org.Admin)
	c.refuses(account{subject: "1", groups: make([]string, 201)}, "more groups", "FLIGHTROOM_OIDC_GROUPS_CLAIM=roles")
}

func TestGoogle(t *testing.T) {
	c := newCompany(t, google)
	c.configure(func(s *auth.SSO) {
		trusting(s)
		s.GroupsClaim = "hd"
	})
	c.mapGroup("example.test", "", "auditor")
	c.refuses(account{subject: "1", email: kim}, "private Google account")
	c.admits(account{subject: "2", email: "new@example.test", extra: fields{"hd": "example.test"}}, "new@example.test", org.Auditor)
	c.refuses(account{subject: "3", email: "somebody@gmail.com"}, "has no account here")
}

func TestKeycloak(t *testing.T) {
	c := newCompany(t, keycloak)
	newcomer := account{subject: "1", email: "new@example.test", verified: true, groups: []string{"staff"}}
	c.refuses(newcomer, "Invalid scopes: groups", "FLIGHTROOM_OIDC_SCOPES")
	c.configure(func(s *auth.SSO) { s.Scopes = []string{"email", "profile"} })
	c.mapGroup("staff", "", "member")
	c.refuses(newcomer, "these groups: /staff")
	c.mapGroup("/staff", "", "member")
	c.admits(newcomer, newcomer.email, org.Member)
}

func TestConnectTiesOnlyTheAccountThatPressedIt(t *testing.T) {
	c := newCompany(t, entra)
	pressed := auth.Arrival{Present: c.kim.User, Connecting: c.kim.ID}
	c.admits(account{subject: "boss", email: c.owner.Email, extra: fields{"xms_edov": true}}, c.owner.Email, org.Owner)
	for _, test := range []struct {
		who     account
		arrival auth.Arrival
		refusal string
	}{
		{account{subject: "boss"}, pressed, "another account here"},
		{account{subject: "2", email: "lee@example.test"}, pressed, "signed you in as lee@example.test"},
		{account{subject: "1", email: kim}, auth.Arrival{Present: c.kim.User}, "does not say"},
		{account{subject: "1", email: kim}, auth.Arrival{Present: c.owner.User, Connecting: c.kim.ID}, "no longer signed in"},
	} {
		_, err := c.try(test.who, test.arrival)
		says(t, err, test.refusal)
	}
	must(c.try(account{subject: "1", email: kim}, pressed))
	c.admits(account{subject: "1"}, kim, org.Member)
}

func TestAWrongSettingIsNamedAtSignInAndByDoctor(t *testing.T) {
	c := newCompany(t, entra)
	if err := c.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	c.configure(func(s *auth.SSO) { s.ClientSecret = "the+wrong/secret" })
	clear(c.calls)
	c.refuses(account{subject: "1"}, "invalid_client", "FLIGHTROOM_OIDC_CLIENT_SECRET")
	if log := c.log.String(); c.calls["token"] != 1 || !strings.Contains(log, "AADSTS7000215") || strings.Contains(log, "wrong") {
		t.Errorf("the code was posted %d times, and the log is %s", c.calls["token"], log)
	}
	says(t, c.Check(t.Context()), "FLIGHTROOM_OIDC_CLIENT_SECRET", "AADSTS7000215")

	c.configure(func(s *auth.SSO) { s.Issuer += "/" })
	says(t, c.Check(t.Context()), "calls itself "+entra.issuer+".")
	c.issuer = "https://login.microsoftonline.test/{tenantid}/v2.0"
	c.configure(func(s *auth.SSO) { s.Issuer = "https://login.microsoftonline.test/common/v2.0" })
	c.refuses(account{}, "your own tenant's id")
}
