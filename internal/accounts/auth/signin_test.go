package auth_test

import (
	"context"
	"fmt"
	"path"
	"strings"
	"sync"
	"sync/atomic"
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

const (
	site     = "https://flightroom.example.test"
	password = "seven quiet hérons wait"
)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func refusedAs(t *testing.T, code fault.Code, err error) {
	if t.Helper(); !fault.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
}

func addUser(ctx context.Context, db *store.DB, name string, role org.Role) org.Actor {
	user := must((&admin.Service{DB: db}).CreateUser(ctx, org.Operator(), admin.UserFields{Email: new(name + "@example.test"), Name: &name, Role: &role}))
	return org.Actor{User: user, Scope: org.ScopeFull}
}

func givePassword(ctx context.Context, s *auth.SignIns, email string) auth.Session {
	return must(s.SetPassword(ctx, path.Base(must(s.PasswordLink(ctx, org.Operator(), email)).URL), password))
}

// sideBySide runs n tries at once, and counts those whose error passes.
func sideBySide(n int, try func(i int) error, passes func(error) bool) int {
	var (
		group  sync.WaitGroup
		passed atomic.Int32
	)
	for i := range n {
		group.Go(func() {
			if passes(try(i)) {
				passed.Add(1)
			}
		})
	}
	group.Wait()
	return int(passed.Load())
}

func succeeded(err error) bool { return err == nil }

func twoReplicas(t *testing.T, options store.Options) (*store.DB, [2]*auth.SignIns) {
	db := storetest.Open(t, options)
	return db, [2]*auth.SignIns{auth.NewSignIns(db, site), auth.NewSignIns(storetest.Open(t, options), site)}
}

func TestReplicasFirstRunLinksMakeOneOwner(t *testing.T) {
	storetest.EachOptions(t, func(t *testing.T, options store.Options) {
		ctx := t.Context()
		db, replicas := twoReplicas(t, options)
		links := []string{must(replicas[0].FirstRunLink(ctx)), must(replicas[1].FirstRunLink(ctx))}
		refusedAs(t, fault.NotFound, replicas[0].CheckFirstRun(ctx, "guessed"))
		made := sideBySide(6, func(i int) error {
			_, err := replicas[i/3].CreateOwner(ctx, path.Base(links[i%2]), auth.NewOwner{Name: "Owner", Email: fmt.Sprintf("o%d@example.test", i), Password: password})
			return err
		}, succeeded)
		if users := must(db.Users(ctx)); made != 1 || len(users) != 1 || must(replicas[0].FirstRunLink(ctx)) != "" {
			t.Errorf("%d succeeded and made %v, or there is another link", made, users)
		}
	})
}

func TestTheFirstRunLinkDiesOnceTheCommandLineMakesAnOwner(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		s := auth.NewSignIns(db, site)
		link := must(s.FirstRunLink(t.Context()))
		addUser(t.Context(), db, "owner", org.Owner)
		_, err := s.CreateOwner(t.Context(), path.Base(link), auth.NewOwner{Name: "Late", Email: "late@example.test", Password: password})
		refusedAs(t, fault.NotFound, err)
	})
}

func TestGuessesAreThrottledAcrossReplicasAndLockNoKnownBrowserOut(t *testing.T) {
	storetest.EachOptions(t, func(t *testing.T, options store.Options) {
		ctx := t.Context()
		db, replicas := twoReplicas(t, options)
		user, stranger := addUser(ctx, db, "user", org.Member), addUser(ctx, db, "stranger", org.Member)
		mine, theirs := givePassword(ctx, replicas[0], user.Email), givePassword(ctx, replicas[0], stranger.Email)
		guesses := func(n int, email string, address func(int) string) int {
			return sideBySide(n, func(i int) error {
				_, err := replicas[i%2].SignIn(ctx, auth.Attempt{Email: email, Password: "wrong", Address: address(i), Browser: theirs.Browser})
				return err
			}, func(err error) bool { return fault.Is(err, fault.Unauthenticated) })
		}
		for _, email := range []string{"USER@example.test ", "nobody@example.test"} {
			if checked := guesses(limits.GuessesPerPlace+5, email, func(int) string { return "there" }); checked != limits.GuessesPerPlace {
				t.Errorf("%d guesses at %s from one place were checked", checked, email)
			}
		}
		right := auth.Attempt{Email: user.Email, Password: password, Address: "here"}
		must(replicas[1].SignIn(ctx, right))

		if checked := guesses(limits.GuessesPerAccount, user.Email, func(i int) string { return fmt.Sprint(i) }); checked != limits.GuessesPerAccount-limits.GuessesPerPlace {
			t.Errorf("%d more guesses from many places were checked", checked)
		}
		_, err := replicas[0].SignIn(ctx, right)
		if refusal, _ := fault.As(err); !fault.Is(err, fault.RateLimited) || refusal.RetryAfter <= 0 || refusal.RetryAfter > limits.GuessWindow {
			t.Fatalf("got %v", err)
		}
		right.Browser = mine.Browser
		must(replicas[0].SignIn(ctx, right))
		givePassword(ctx, replicas[1], user.Email)
	})
}

func TestAPasswordIsTheSameHoweverItIsTyped(t *testing.T) {
	db := storetest.Open(t, storetest.SQLite(t))
	s, user := auth.NewSignIns(db, site), addUser(t.Context(), db, "user", org.Member)
	_, err := s.SignIn(t.Context(), auth.Attempt{Email: user.Email})
	refusedAs(t, fault.Unauthenticated, err)
	givePassword(t.Context(), s, user.Email)
	if stored := must(db.Password(t.Context(), user.ID)); !strings.HasPrefix(stored, "$argon2id$v=19$m=19456,t=2,p=1$") {
		t.Errorf("stored as %s", stored)
	}
	must(s.SignIn(t.Context(), auth.Attempt{Email: user.Email, Password: "\uFEFFseven quiet he\u0301rons wait "}))
	_, err = s.SignIn(t.Context(), auth.Attempt{Email: user.Email, Password: strings.ToUpper(password)})
	refusedAs(t, fault.Unauthenticated, err)
}

func TestAPasswordLinkWorksOnceAndEndsEarlierSessions(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx, s := t.Context(), auth.NewSignIns(db, site)
		user := addUser(ctx, db, "user", org.Member)
		earlier := givePassword(ctx, s, user.Email)
		replaced, link := must(s.PasswordLink(ctx, org.Operator(), user.Email)), must(s.PasswordLink(ctx, org.Operator(), user.Email))
		_, err := s.Invited(ctx, path.Base(replaced.URL))
		refusedAs(t, fault.NotFound, err)
		// No secret stands in for one of another kind.
		for _, secret := range []string{path.Base(link.URL), earlier.Browser} {
			_, err = s.Authenticate(ctx, secret)
			refusedAs(t, fault.Unauthenticated, err)
		}
		must(s.Authenticate(ctx, earlier.Secret))
		if used := sideBySide(4, func(int) error {
			_, err := s.SetPassword(ctx, path.Base(link.URL), "new "+password)
			return err
		}, succeeded); used != 1 {
			t.Errorf("the link worked %d times", used)
		}
		_, err = s.Authenticate(ctx, earlier.Secret)
		refusedAs(t, fault.Unauthenticated, err)
	})
}

func TestAnExpiredPassIsGone(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		if err := db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
			return tx.SavePass(ctx, "hash", store.Pass{Kind: store.FirstRunPass, ExpiresAt: store.Now().Add(-time.Second)})
		}); err != nil {
			t.Fatal(err)
		}
		_, err := db.Pass(t.Context(), store.FirstRunPass, "hash")
		refusedAs(t, fault.NotFound, err)
	})
}

func TestAnAdminGetsNoWayIntoAnOwnersAccountOrRole(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx, s := t.Context(), auth.NewSignIns(db, site)
		owner, administrator, member := addUser(ctx, db, "owner", org.Owner), addUser(ctx, db, "admin", org.Admin), addUser(ctx, db, "member", org.Member)
		_, err := s.PasswordLink(ctx, administrator, owner.Email)
		refusedAs(t, fault.Forbidden, err)

		kept := must(s.PasswordLink(ctx, administrator, member.Email))
		must((&admin.Service{DB: db}).UpdateUser(ctx, owner, member.Email, admin.UserFields{Role: new(org.Owner)}, nil))
		_, err = s.SetPassword(ctx, path.Base(kept.URL), password)
		refusedAs(t, fault.NotFound, err)

		_, err = s.MapGroup(ctx, administrator, auth.NewGroupMapping{Group: "mine", Role: " Owner"})
		refusedAs(t, fault.Forbidden, err)
		mapping := must(s.MapGroup(ctx, owner, auth.NewGroupMapping{Group: "owners", Role: "owner"}))
		_, err = s.MapGroup(ctx, administrator, auth.NewGroupMapping{Group: "owners", Role: "member"})
		refusedAs(t, fault.Forbidden, err)
		refusedAs(t, fault.Forbidden, s.UnmapGroup(ctx, administrator, mapping.ID))
		if err := s.UnmapGroup(ctx, owner, mapping.ID); err != nil || len(must(s.GroupMappings(ctx, owner))) != 0 {
			t.Errorf("the Owner could not remove the mapping: %v", err)
		}
	})
}
