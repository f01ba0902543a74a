package journeys

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/frontend/api"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/servertest"
)

func TestOneKeyStartsOneThingAcrossReplicas(t *testing.T) {
	t.Parallel()
	servertest.EachPair(t, func(t *testing.T, s *servertest.Server, second *servertest.Replica) {
		s.Repo("app", files{"a.txt": "one\n"})
		clients := []*servertest.Client{s.Owner, second.Client(s.Owner.User, org.ScopeFull)}
		twice := func(route string, sent body) string {
			t.Helper()
			answers := make([]servertest.Response, 6)
			var sending sync.WaitGroup
			for i := range answers {
				sending.Go(func() { answers[i] = clients[i%2].Do(route, sent, api.KeyHeader, route) })
			}
			sending.Wait()
			first := servertest.Decode[struct{ ID string }](answers[0]).ID
			for _, answer := range answers {
				equal(t, answer.Status, http.StatusAccepted)
				equal(t, servertest.Decode[struct{ ID string }](answer).ID, first)
			}
			return first
		}
		s.Model.Then(write("b.txt", "b\n"), finish(), write("c.txt", "c\n"), finish())
		route := "POST " + project + "/jobs"
		job := s.Owner.Settle(apitypes.Job{ID: twice(route, body{"request": "Add"})}, change.Proposed)
		contains(t, s.Owner.Do(route, body{"request": "Other"}, api.KeyHeader, route).Text, "key_reused")
		twice("POST /jobs/"+job.ID+"/follow-up", body{"request": "More"})
		equal(t, len(s.Owner.Settle(job, change.Proposed).Turns), 2)
		equal(t, len(servertest.Decode[api.List[apitypes.Job]](s.Owner.OK("GET "+project+"/jobs", nil)).Items), 1)
		twice("POST "+project+"/campaigns", body{"request": "Rename", "replace": body{"pattern": "one", "replacement": "two"}})

		for _, name := range []string{job.ID[:5], branch(s.Owner.Job(job))} {
			contains(t, s.Owner.OK("GET /jobs/find?name="+name, nil).Text, job.ID)
			equal(t, len(servertest.Decode[api.List[apitypes.Job]](s.Member(name[:2]+"@example.test", "").OK("GET /jobs/find?name="+name, nil)).Items), 0)
		}
		theirs := s.Member("ed@example.test", org.Editor).Do(route, body{"request": "Add"}, api.KeyHeader, route)
		equal(t, servertest.Decode[apitypes.Job](theirs).User, "ed@example.test")
	})
}

func TestSetUpRunsTwice(t *testing.T) {
	w := start(t, nil)
	steps := []struct {
		route string
		body  any
	}{
		{"PUT /connections/again", body{"provider": "git", "url": w.Git.URL, "token": gittest.Token}},
		{"PUT /ais/again", body{"provider": "openai_compatible", "base_url": w.Model.URL, "model": "m"}},
		{"PUT /projects/again", nil},
		{"PUT /projects/again/repositories/site", body{"connection": "again", "url": w.repo.URL}},
		{"PUT /users/ci@example.test", body{"name": "CI", "service": true}},
	}
	for _, status := range []int{http.StatusCreated, http.StatusOK} {
		for _, step := range steps {
			equal(t, w.Owner.OK(step.route, step.body).Status, status)
		}
	}
	w.Owner.Refused(fault.Invalid, "PUT /projects/again", body{"name": "other"})
	equal(t, w.Owner.Do("PUT /projects/gone", nil, "If-Match", `"abc"`).Status, http.StatusPreconditionFailed)
	w.Member("ed@example.test", org.Editor).Refused(fault.Forbidden, "PUT /projects/mine", nil)

	web := body{"connection": "host", "url": w.Git.Create("team/web.git", files{"a": "x"}).URL}
	items := []body{{"connection": "host", "url": w.repo.URL}, {"connection": "host", "url": w.Git.URL + "/absent.git"}, web, web}
	batch := servertest.Decode[admin.Batch](w.Owner.OK("POST "+project+"/repository-batches", body{"items": items}))
	same(t, batch.Present, "app", "web")
	if len(batch.Added) != 1 || len(batch.Refused) != 1 || batch.Refused[0].Index != 1 {
		t.Errorf("%+v", batch)
	}
}

func (w *world) holding(issued servertest.Response) (*servertest.Client, auth.Issued) {
	token := servertest.Decode[auth.Issued](issued)
	holder := *w.Owner
	holder.Token = token.Secret
	return &holder, token
}

func TestAConfinedTokenReachesNothingElse(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "b\n"))
	w.Owner.OK("PUT /projects/docs", nil)
	confined, token := w.holding(w.Owner.OK("POST /me/tokens", body{"name": "docs", "scope": "full", "projects": []string{" Docs"}}))
	same(t, token.Projects, "docs")
	child, _ := w.holding(confined.OK("POST /me/tokens", body{"name": "child", "scope": "full"}))
	for _, c := range []*servertest.Client{confined, child} {
		c.OK("GET /projects/docs/jobs", nil)
		for _, route := range []string{"GET " + project + "/jobs", "GET /jobs/" + job.ID, "POST /jobs/" + job.ID + "/apply"} {
			c.Refused(fault.NotFound, route, nil)
		}
		for _, route := range []string{"GET /audit", "GET /tokens", "GET /usage", "PUT /pause", "PUT /projects/new"} {
			c.Refused(fault.Forbidden, route, nil)
		}
		c.Refused(fault.Forbidden, "PUT /me/policy", body{})
		equal(t, len(servertest.Decode[api.List[apitypes.Job]](c.OK("GET /jobs", nil)).Items), 0)
		equal(t, len(servertest.Decode[api.List[org.Project]](c.OK("GET /projects", nil)).Items), 1)
		c.Refused(fault.Invalid, "POST /me/tokens", body{"name": "wider", "projects": []string{servertest.Project}})
	}
	confined.Refused(fault.NotFound, "DELETE /me/tokens/"+token.ParentID, nil)
	w.Owner.OK("DELETE /projects/docs", nil)
	confined.Refused(fault.NotFound, "GET "+project+"/jobs", nil)
}

func TestAServiceAccountWorksOnlyThroughTokensAndIsNoSecondPerson(t *testing.T) {
	w := start(t, nil)
	w.policy(body{"second_person": true})
	job := w.Ask(change.Proposed, write("b.txt", "b\n"))
	const account = "/users/ci@example.test"
	w.Owner.OK("PUT "+account, body{"name": "CI", "service": true})
	w.Owner.OK("PUT "+project+"/members/ci@example.test", body{"role": "editor"})
	w.Owner.Refused(fault.Forbidden, "POST "+account+"/password-link", nil)
	w.Owner.Refused(fault.Invalid, "PATCH "+account, body{"service": false})
	w.Owner.Refused(fault.Invalid, "PATCH "+account, body{"role": "owner"})
	person := w.Member("ed@example.test", org.Editor)
	w.Owner.Refused(fault.Forbidden, "POST /users/ed@example.test/tokens", body{"name": "theirs"})
	person.Refused(fault.Forbidden, "POST "+account+"/tokens", body{"name": "build"})

	ci, token := w.holding(w.Owner.OK("POST "+account+"/tokens", body{"name": "build", "scope": "full"}))
	equal(t, ci.Refused(fault.BlockedByPolicy, "POST /jobs/"+job.ID+"/apply", body{"fingerprint": job.Fingerprint}).Reason, "second_person")
	listed := servertest.Decode[api.List[org.Token]](w.Owner.OK("GET /tokens", nil)).Items[0]
	if listed.ID != token.ID || listed.User != "ci@example.test" || listed.LastUsedAt == nil {
		t.Errorf("%+v", listed)
	}
	person.Refused(fault.Forbidden, "DELETE /tokens/"+token.ID, nil)
	person.Refused(fault.NotFound, "DELETE /me/tokens/"+token.ID, nil)
	w.Owner.OK("DELETE /tokens/"+token.ID, nil)
	ci.Refused(fault.Unauthenticated, "GET /me", nil)
}

func TestNewTokensExpireWithinTheOrganizationsLongestLife(t *testing.T) {
	w := start(t, nil)
	owner := org.Actor{User: w.Owner.User, Scope: org.ScopeFull, Via: org.ViaConsole}
	life := func(asked *int) int {
		t.Helper()
		token, err := w.Tokens.Create(t.Context(), owner, auth.NewToken{Name: "t", ExpiresInDays: asked})
		switch {
		case err != nil:
			return -1
		case token.ExpiresAt.IsZero():
			return 0
		}
		return int(token.ExpiresAt.Sub(token.CreatedAt) / (24 * time.Hour))
	}
	equal(t, [3]int{life(nil), life(new(0)), life(new(400))}, [3]int{90, 0, 400})
	w.Owner.OK("PUT /token-policy", body{"max_days": 30})
	equal(t, [4]int{life(nil), life(new(0)), life(new(30)), life(new(31))}, [4]int{30, -1, 30, -1})
}
