package auth_test

import (
	"path"
	"testing"
	"time"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/store"
	"flightroom/internal/testkit/storetest"
)

// These tests show that a credential ends with its reason, on both databases.
func onBoth(t *testing.T, test func(*testing.T, *company)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) { test(t, companyOn(t, okta, db)) })
}

func kimIn(groups ...string) account {
	return account{subject: "1", email: kim, verified: true, groups: groups}
}

func (c *company) link(by org.Actor, email string) string {
	return path.Base(must(c.SignIns.PasswordLink(c.t.Context(), by, email)).URL)
}

func (c *company) update(by org.Actor, email string, f admin.UserFields) org.User {
	return must(c.admin.UpdateUser(c.t.Context(), by, email, f, nil))
}

func (c *company) tokens() auth.Tokens { return auth.Tokens{DB: c.db} }

// holdings are credentials of Kim's.
type holdings struct {
	session auth.Session
	token   string
}

// enterBy redeems somebody's link to Kim's account, and makes a token there.
func (c *company) enterBy(issuer org.Actor) holdings {
	session := must(c.SignIns.SetPassword(c.t.Context(), c.link(issuer, kim), password))
	return holdings{session, must(c.tokens().CreateFor(c.t.Context(), kim, auth.NewToken{Name: "t"})).Secret}
}

// working requires which of the session, the token and the password still work.
func (c *company) working(h holdings, want [3]bool) {
	c.t.Helper()
	_, session := c.SignIns.Authenticate(c.t.Context(), h.session.Secret)
	_, token := c.tokens().Authenticate(c.t.Context(), h.token, org.ViaAPI)
	_, signIn := c.SignIns.SignIn(c.t.Context(), auth.Attempt{Email: kim, Password: password})
	if got := [3]bool{session == nil, token == nil, signIn == nil}; got != want {
		c.t.Fatalf("session, token and password work: %v, want %v", got, want)
	}
}

func (c *company) connected() bool {
	return must(c.SignIns.Access(c.t.Context(), c.owner, kim)).Identity != nil
}

func TestAResetEndsEveryOtherCredential(t *testing.T) {
	onBoth(t, func(t *testing.T, c *company) {
		c.mapGroup("admins", "", "admin")
		before := holdings{c.admits(kimIn("admins"), kim, org.Admin), must(c.tokens().CreateFor(t.Context(), kim, auth.NewToken{Name: "t"})).Secret}
		after := c.enterBy(c.owner)
		c.working(before, [3]bool{false, false, true})
		if role := must(c.SignIns.Authenticate(t.Context(), after.session.Secret)).Role; c.connected() || role != org.Member {
			t.Errorf("the identity or its role, %s, outlived the reset", role)
		}
		if err := c.admin.EndAllAccess(t.Context(), c.owner, kim); err != nil {
			t.Fatal(err)
		}
		c.working(after, [3]bool{})
	})
}

func TestANewOwnerLosesWhatAnAdminMayHold(t *testing.T) {
	onBoth(t, func(t *testing.T, c *company) {
		ada := addUser(t.Context(), c.db, "ada", org.Admin)
		promote := func() {
			c.update(c.owner, kim, admin.UserFields{Role: new(org.Owner)})
			c.update(c.owner, kim, admin.UserFields{Role: new(org.Member)})
		}
		held := c.enterBy(c.owner)
		promote()
		c.working(held, [3]bool{false, false, true})

		held = c.enterBy(ada)
		held.session = must(c.SignIns.ChangePassword(t.Context(), c.kim, auth.Attempt{Password: password}, password))
		must(c.try(account{subject: "ada"}, auth.Arrival{Present: c.kim.User, Connecting: c.kim.ID}))
		promote()
		c.working(held, [3]bool{})
		c.refuses(account{subject: "ada"}, "no usable email address")

		// The same through an address that the Admin set for a while.
		c.update(ada, kim, admin.UserFields{Email: new("alias@example.test")})
		c.admits(account{subject: "alias", email: "alias@example.test", verified: true}, "alias@example.test", org.Member)
		c.update(ada, "alias@example.test", admin.UserFields{Email: new(kim)})
		promote()
		if c.connected() {
			t.Error("the Admin's identity is an Owner's")
		}

		c.mapGroup("owners", "", "owner")
		held = c.enterBy(ada)
		must(c.try(kimIn(), auth.Arrival{Present: c.kim.User, Connecting: c.kim.ID}))
		c.refuses(account{subject: "1", email: kim, groups: []string{"owners"}}, "Ask an Owner")
		c.admits(kimIn("owners"), kim, org.Owner)
		c.working(held, [3]bool{})
	})
}

func TestALinkEndsWithItsAddressRoleOrIssuer(t *testing.T) {
	onBoth(t, func(t *testing.T, c *company) {
		ada := addUser(t.Context(), c.db, "ada", org.Admin)
		for name, test := range map[string]struct {
			email        string
			change, undo admin.UserFields
			stays        bool
		}{
			"a name":          {kim, admin.UserFields{Name: new("K")}, admin.UserFields{}, true},
			"an address":      {kim, admin.UserFields{Email: new("k@example.test")}, admin.UserFields{Email: new(kim)}, false},
			"a role":          {kim, admin.UserFields{Role: new(org.Auditor)}, admin.UserFields{Role: new(org.Member)}, false},
			"issuer disabled": {ada.Email, admin.UserFields{Disabled: new(true)}, admin.UserFields{Disabled: new(false)}, false},
			"issuer demoted":  {ada.Email, admin.UserFields{Role: new(org.Auditor)}, admin.UserFields{Role: new(org.Admin)}, false},
		} {
			secret := c.link(ada, kim)
			c.update(c.owner, c.update(c.owner, test.email, test.change).Email, test.undo)
			if _, err := c.SignIns.Invited(t.Context(), secret); (err == nil) != test.stays {
				t.Errorf("%s: got %v", name, err)
			}
		}
	})
}

func TestATokenMakesNothingThatOutlivesIt(t *testing.T) {
	onBoth(t, func(t *testing.T, c *company) {
		ctx, tokens := t.Context(), c.tokens()
		maker, chain := c.owner, []auth.Issued{}
		for _, days := range []int{1, 0, 30} {
			chain = append(chain, must(tokens.Create(ctx, maker, auth.NewToken{Name: "t", Scope: org.ScopeFull, ExpiresInDays: &days})))
			maker = must(tokens.Authenticate(ctx, chain[len(chain)-1].Secret, org.ViaAPI))
		}
		if !chain[2].ExpiresAt.Equal(chain[0].ExpiresAt) {
			t.Errorf("a token's grandchild expires at %s, and it at %s", chain[2].ExpiresAt, chain[0].ExpiresAt)
		}
		_, err := c.SignIns.PasswordLink(ctx, maker, " Owner@example.test")
		refusedAs(t, fault.Forbidden, err)
		invitation := must(c.SignIns.PasswordLink(ctx, maker, addUser(ctx, c.db, "ada", org.Owner).Email))
		if invitation.ExpiresAt.After(chain[0].ExpiresAt.Add(time.Minute)) {
			t.Errorf("a token's link expires at %s, and it at %s", invitation.ExpiresAt, chain[0].ExpiresAt)
		}
		must(c.SignIns.Invited(ctx, path.Base(invitation.URL)))
		if err := tokens.Revoke(ctx, c.owner, chain[0].ID); err != nil || len(must(tokens.List(ctx, c.owner))) > 0 {
			t.Errorf("revoking gave %v, or left tokens", err)
		}
		_, err = c.SignIns.Invited(ctx, path.Base(invitation.URL))
		refusedAs(t, fault.NotFound, err)
	})
}

func TestARoleFromAGroupIsKeptApartAndLapses(t *testing.T) {
	onBoth(t, func(t *testing.T, c *company) {
		ctx := t.Context()
		shop := must(c.admin.CreateProject(ctx, c.owner, admin.ProjectFields{Name: new("shop")}))
		c.mapGroup("leads", "", "admin")
		c.mapGroup("leads", "shop", "admin")
		c.update(c.owner, kim, admin.UserFields{Role: new(org.Auditor)})
		must(c.admin.SetMember(ctx, c.owner, "shop", kim, org.Viewer, nil))
		holds := func(role org.Role, inShop org.ProjectRole) {
			t.Helper()
			if got, there := must(c.db.User(ctx, c.kim.ID)).Role, must(c.db.ProjectRole(ctx, shop.ID, c.kim.ID)); got != role || there != inShop {
				t.Fatalf("Kim is %s and %s, want %s and %s", got, there, role, inShop)
			}
		}
		lapse := func(after time.Duration) {
			if err := c.admin.LapseGroupRoles(ctx, time.Now().Add(after)); err != nil {
				t.Fatal(err)
			}
		}
		c.admits(kimIn("leads"), kim, org.Admin)
		lapse(limits.GroupRoleLife - time.Minute)
		holds(org.Admin, org.ProjectAdmin)
		lapse(limits.GroupRoleLife + time.Minute)
		holds(org.Auditor, org.Viewer)
		c.admits(kimIn("leads"), kim, org.Admin)
		c.admits(kimIn(), kim, org.Auditor)
		holds(org.Auditor, org.Viewer)
	})
}

func TestAGroupDoesNotBringARemovedUserBack(t *testing.T) {
	onBoth(t, func(t *testing.T, c *company) {
		c.mapGroup("all", "", "member")
		c.admits(kimIn("all"), kim, org.Member)
		if err := c.admin.DeleteUser(t.Context(), c.owner, kim, nil); err != nil {
			t.Fatal(err)
		}
		c.refuses(account{subject: "1", email: "renamed@example.test", verified: true, groups: []string{"all"}}, "was removed")
		c.refuses(account{subject: "2", email: kim, verified: true, groups: []string{"all"}}, "was removed")
		addUser(t.Context(), c.db, "kim", org.Member)
		c.admits(kimIn("all"), kim, org.Member)
	})
}

func TestSingleSignOnOnlyLeavesTheCommandLine(t *testing.T) {
	c := newCompany(t, okta)
	held := c.enterBy(c.owner)
	pending := c.link(c.owner, kim)
	c.SignIns.SSOOnly = true
	c.working(held, [3]bool{false, true, false})
	_, err := c.SignIns.SetPassword(t.Context(), pending, password)
	refusedAs(t, fault.Forbidden, err)
	_, err = c.SignIns.PasswordLink(t.Context(), c.owner, kim)
	refusedAs(t, fault.Forbidden, err)
	c.refuses(kimIn(), "end all access")

	held.session, _, _ = c.SignIns.Enter(t.Context(), path.Base(must(c.SignIns.SignInLink(t.Context(), kim, "/"))))
	c.working(held, [3]bool{true, true, false})
	c.working(c.enterBy(org.Operator()), [3]bool{true, true, false})
	c.admits(account{subject: "2", email: c.owner.Email, verified: true}, c.owner.Email, org.Owner)
}
