package store_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

func TestUsers(t *testing.T) {
	onBoth(t, func(f *fixture) {
		bob := f.user("bob@example.test")
		f.equal(2)(f.db.Owners(f.ctx))
		bob.Name, bob.Disabled = "Robert'); --", true
		f.write(func(tx *store.Tx) error { return errors.Join(tx.LockUsers(f.ctx), tx.SaveUser(f.ctx, &bob)) })
		f.equal(bob)(f.db.UserByEmail(f.ctx, bob.Email))
		f.equal([]org.User{f.ann, bob})(f.db.Users(f.ctx))
		f.equal(1)(f.db.Owners(f.ctx))
		f.write(func(tx *store.Tx) error { return tx.DeleteUser(f.ctx, bob.ID) })
		f.missing(f.db.User(f.ctx, bob.ID))
	})
}

func TestOnlyLiveTokensHaveAHolder(t *testing.T) {
	onBoth(t, func(f *fixture) {
		bob := f.user("bob@example.test")
		live := org.Token{ID: "1", UserID: f.ann.ID, User: f.ann.Email, Name: "live", Scope: org.ScopeRead, CreatedAt: store.Now()}
		expired := org.Token{ID: "2", UserID: f.ann.ID, CreatedAt: live.CreatedAt.Add(time.Second), ExpiresAt: store.Now()}
		bob.Disabled = true
		f.write(func(tx *store.Tx) error {
			return errors.Join(tx.SaveToken(f.ctx, live, "live"), tx.SaveToken(f.ctx, expired, "expired"),
				tx.SaveToken(f.ctx, org.Token{ID: "3", UserID: bob.ID}, "disabled"), tx.SaveUser(f.ctx, &bob))
		})
		f.equal(store.Holder{User: f.ann, Token: live})(f.db.TokenHolder(f.ctx, "live"))
		f.missing(f.db.TokenHolder(f.ctx, "expired"))
		f.missing(f.db.TokenHolder(f.ctx, "disabled"))

		f.write(func(tx *store.Tx) error { return tx.DeleteToken(f.ctx, expired.ID) })
		f.equal([]org.Token{live})(f.db.Tokens(f.ctx, f.ann.ID))
		f.write(func(tx *store.Tx) error { return tx.SignOutEverywhere(f.ctx, f.ann.ID) })
		f.missing(f.db.TokenHolder(f.ctx, "live"))
	})
}

func TestProjectsAndMembers(t *testing.T) {
	onBoth(t, func(f *fixture) {
		atlas := f.project("atlas")
		member := org.Membership{ProjectID: f.shop.ID, UserID: f.ann.ID, Email: f.ann.Email, Name: f.ann.Name, Role: org.Editor, GivenRole: org.Viewer, GroupRole: org.Editor, OrganizationRole: org.Owner}
		f.shop.Notes, f.shop.AutoFixCI = "Use tabs.", true
		f.write(func(tx *store.Tx) error {
			return errors.Join(tx.SaveProject(f.ctx, &f.shop), tx.SaveMembership(f.ctx, &member))
		})
		f.equal(f.shop)(f.db.ProjectByName(f.ctx, "sHOP"))
		f.equal([]org.Project{atlas, f.shop})(f.db.Projects(f.ctx))
		f.equal([]org.Project{f.shop})(f.db.ProjectsOf(f.ctx, f.ann.ID))
		f.equal([]org.Membership{member})(f.db.Members(f.ctx, f.shop.ID))
		member.Role = ""
		f.write(func(tx *store.Tx) error { return tx.SaveMembership(f.ctx, &member) })
		f.equal(org.ProjectRole(""))(f.db.ProjectRole(f.ctx, f.shop.ID, f.ann.ID))
	})
}

func (f *fixture) repository(name string) org.Repository {
	f.Helper()
	r := org.Repository{
		ID: org.NewID(), ProjectID: f.shop.ID, ConnectionID: "c", Connection: "Host", Name: name,
		URL: "https://git.example.test/" + name, BaseBranch: "trunk", ApplyBranches: []string{"next"}, CreatedAt: store.Now(),
	}
	f.write(func(tx *store.Tx) error {
		if _, err := tx.Connection(f.ctx, "c"); err != nil {
			f.must(tx.SaveConnection(f.ctx, &org.Connection{ID: "c", Name: "Host"}))
		}
		return tx.SaveRepository(f.ctx, &r)
	})
	return r
}

func TestConnectionsAndRepositories(t *testing.T) {
	onBoth(t, func(f *fixture) {
		app, web := f.repository("app"), f.repository("Web")
		c := org.Connection{ID: "c", Name: "Host", Provider: "github", URL: "https://git.example.test", AllowHTTP: true, AppID: 1 << 40, SignOff: true, Token: "t"}
		stored, err := f.db.Connection(f.ctx, c.ID)
		f.must(err)
		c.Version = stored.Version
		web.BaseBranch = "main"
		f.write(func(tx *store.Tx) error {
			return errors.Join(tx.SaveConnection(f.ctx, &c), tx.SaveRepository(f.ctx, &web))
		})
		f.equal(c)(f.db.ConnectionByName(f.ctx, "HOST"))
		f.equal(web)(f.db.RepositoryByName(f.ctx, f.shop.ID, "web"))
		f.missing(f.db.RepositoryByName(f.ctx, f.project("other").ID, "web"))
		f.equal([]org.Repository{app, web})(f.db.Repositories(f.ctx, f.shop.ID))

		if f.try(func(tx *store.Tx) error { return tx.DeleteConnection(f.ctx, c.ID, nil) }) == nil {
			f.Error("a connection in use was deleted")
		}
		f.write(func(tx *store.Tx) error { return tx.DeleteRepository(f.ctx, app.ID, nil) })
		f.equal([]org.Repository{web})(f.db.RepositoriesOn(f.ctx, c.ID))
		f.write(func(tx *store.Tx) error {
			return errors.Join(tx.DeleteProject(f.ctx, f.shop.ID), tx.DeleteConnection(f.ctx, c.ID, nil))
		})
		f.equal([]string{})(f.db.RepositoryIDs(f.ctx))
		f.equal([]org.Connection{})(f.db.Connections(f.ctx))
	})
}

func TestAIsOfAProject(t *testing.T) {
	onBoth(t, func(f *fixture) {
		old := org.AI{ID: "z", Name: "Old", Model: "m", InputPrice: new(0.15), OutputPrice: new(0.0), ContextTokens: 8000, Key: "k", CreatedAt: store.Now()}
		young := org.AI{ID: "a", Name: "Young", CreatedAt: old.CreatedAt.Add(time.Second)}
		f.write(func(tx *store.Tx) error { return errors.Join(tx.SaveAI(f.ctx, &young), tx.SaveAI(f.ctx, &old)) })
		f.equal([]org.AI{old, young})(f.db.ProjectAIs(f.ctx, f.shop.ID))

		elsewhere := old
		elsewhere.Model, old.Quirks = "another", []string{"no_effort"}
		choice, err := f.db.AIChoice(f.ctx, f.shop.ID)
		f.must(err)
		choice.AIs = []string{young.Name, young.Name}
		f.write(func(tx *store.Tx) error {
			return errors.Join(tx.SaveQuirks(f.ctx, old, old.Quirks), tx.SaveQuirks(f.ctx, elsewhere, []string{"stale"}),
				tx.SaveAIChoice(f.ctx, f.shop.ID, &choice))
		})
		f.equal(old)(f.db.AIByName(f.ctx, "old"))
		f.equal([]org.AI{young})(f.db.ProjectAIs(f.ctx, f.shop.ID))

		// Losing its only AI must not open the others to a project.
		f.write(func(tx *store.Tx) error { return tx.DeleteAI(f.ctx, young.ID, nil) })
		f.equal([]org.AI{})(f.db.ProjectAIs(f.ctx, f.shop.ID))
		f.equal([]org.AI{old})(f.db.AIs(f.ctx))
	})
}

func TestNamesClashInAnyLetterCase(t *testing.T) {
	onBoth(t, func(f *fixture) {
		twin := f.repository("app")
		twin.ID, twin.Name, twin.Version = "twin", "APP", ""
		f.write(func(tx *store.Tx) error { return tx.SaveAI(f.ctx, &org.AI{ID: "a", Name: "Model"}) })
		for _, save := range []func(*store.Tx) error{
			func(tx *store.Tx) error { return tx.SaveUser(f.ctx, &org.User{ID: "twin", Email: f.ann.Email}) },
			func(tx *store.Tx) error { return tx.SaveProject(f.ctx, &org.Project{ID: "twin", Name: "shop"}) },
			func(tx *store.Tx) error { return tx.SaveConnection(f.ctx, &org.Connection{ID: "twin", Name: "host"}) },
			func(tx *store.Tx) error { return tx.SaveAI(f.ctx, &org.AI{ID: "twin", Name: "MODEL"}) },
			func(tx *store.Tx) error { return tx.SaveRepository(f.ctx, &twin) },
		} {
			f.refused(fault.Conflict, f.try(save))
		}
		twin.ProjectID = f.project("other").ID
		f.write(func(tx *store.Tx) error { return tx.SaveRepository(f.ctx, &twin) })
	})
}

func TestPoliciesKeepTheirLevels(t *testing.T) {
	onBoth(t, func(f *fixture) {
		f.equal(policy.Levels{})(f.db.Policies(f.ctx, "", ""))
		want := policy.Levels{
			Organization: policy.Policy{Rules: "deny read a"}, Project: policy.Policy{HoldRiskyPushes: new(false)}, Member: policy.Policy{Rules: "ask edit b"},
		}
		f.write(func(tx *store.Tx) error {
			return errors.Join(f.savePolicy(tx, policy.Organization, "", want.Organization),
				f.savePolicy(tx, policy.Project, f.shop.ID, want.Project), f.savePolicy(tx, policy.Member, f.ann.ID, want.Member),
				tx.SaveProject(f.ctx, &f.shop), tx.SaveUser(f.ctx, &f.ann))
		})
		f.equal(want)(f.db.Policies(f.ctx, f.shop.ID, f.ann.ID))
		f.equal(policy.Levels{Organization: want.Organization})(f.db.Policies(f.ctx, f.project("other").ID, ""))
	})
}

func TestRateLimitHoldsUnderConcurrency(t *testing.T) {
	onBoth(t, func(f *fixture) {
		const most = 5
		var admitted atomic.Int64
		request := func(userID string) error {
			return f.try(func(tx *store.Tx) error {
				wait, err := tx.CountRequest(f.ctx, userID, most)
				if wait == 0 {
					admitted.Add(1)
				} else if wait < 0 || wait > limits.RateWindow {
					f.Errorf("told to wait %s", wait)
				}
				return err
			})
		}
		// One burst may miss a race, the first above all, which waits for connections.
		for burst := range 8 {
			f.ann = f.user(fmt.Sprintf("user%d@example.test", burst))
			var group errgroup.Group
			for range 16 {
				group.Go(func() error { return request(f.ann.ID) })
			}
			f.must(group.Wait())
			f.equal(int64(most))(admitted.Swap(0), nil)
		}

		_, err := f.raw().Exec(`UPDATE rate_hits SET at = at - $1`, limits.RateWindow.Microseconds())
		f.must(errors.Join(err, request(f.ann.ID)))
		f.equal(int64(1))(admitted.Load(), nil)
	})
}
