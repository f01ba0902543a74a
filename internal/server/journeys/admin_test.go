package journeys

import (
	"strings"
	"testing"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/frontend/api"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/servertest"
)

func TestATokensScopeBoundsItsUser(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	reader, proposer := w.Client(w.Owner.User, org.ScopeRead), w.Client(w.Owner.User, org.ScopePropose)
	reader.Job(job)
	reader.Refused(fault.Forbidden, "POST "+project+"/jobs", body{"request": "x"})
	proposer.Submit(nil)
	for route, sent := range map[string]body{
		"POST /jobs/" + job.ID + "/apply": {}, "POST /jobs/" + job.ID + "/discard": {}, "POST /jobs/" + job.ID + "/revert": nil,
		"POST /jobs/" + job.ID + "/answer": {"question": "q", "allow": true}, "POST /me/tokens": {"name": "wider", "scope": "full"},
		"PUT /me/policy": {}, "PUT /policy": {}, "PUT /pause": nil, "POST /projects": {"name": "x"},
	} {
		proposer.Refused(fault.Forbidden, route, sent)
	}
	issued := servertest.Decode[auth.Issued](w.Owner.OK("POST /me/tokens", body{"name": "laptop"}))
	reader.Token = issued.Secret
	equal(t, servertest.Decode[api.Me](reader.OK("GET /me", nil)).Scope, org.ScopePropose)
	w.Owner.OK("DELETE /me/tokens/"+issued.ID, nil)
	reader.Refused(fault.Unauthenticated, "GET /me", nil)
}

func TestOnlyAnOwnerTouchesAnOwnerAndTheLastOneStays(t *testing.T) {
	w := start(t, nil)
	admin, owner := w.User("admin@example.test", org.Admin), "/users/"+servertest.OwnerEmail
	admin.Refused(fault.Forbidden, "POST /users", body{"email": "new@example.test", "name": "New", "role": "Owner"})
	admin.Refused(fault.Forbidden, "PATCH /users/admin@example.test", body{"role": "owner"})
	admin.Refused(fault.Forbidden, "PATCH "+owner, body{"email": "mine@example.test"})
	admin.Refused(fault.Forbidden, "DELETE "+owner, nil)
	w.Owner.Refused(fault.WrongState, "PATCH "+owner, body{"disabled": true})
	w.Owner.Refused(fault.WrongState, "PATCH "+owner, body{"role": "admin"})
	w.Owner.Refused(fault.WrongState, "DELETE "+owner, nil)

	w.Owner.OK("PATCH /users/Admin%40example.test", body{"disabled": true})
	w.Owner.OK("PATCH /users/admin@example.test", body{"disabled": false})
	admin.Refused(fault.Unauthenticated, "GET /me", nil)
}

func TestASecretNeverTravelsToANewAddress(t *testing.T) {
	w := start(t, nil)
	w.Owner.OK("POST /connections", body{"name": "other", "provider": "GitHub", "url": " github.example.test/ ", "token": "t"})
	w.Owner.Refused(fault.Invalid, "PATCH /connections/other", body{"url": "https://elsewhere.example.test"})
	w.Owner.OK("PATCH /connections/other", body{"url": "https://elsewhere.example.test", "token": "again"})
	w.Owner.Refused(fault.Invalid, "PATCH /ais/scripted", body{"base_url": "https://elsewhere.example.test/v1"})
	w.Owner.Refused(fault.Invalid, "POST /connections", body{"name": "clear", "provider": "git", "url": "http://git.example.test"})
	w.Owner.Refused(fault.Invalid, "POST "+project+"/repositories", body{"connection": "host", "url": gittest.NewHost(t).URL + "/a.git"})
	w.Owner.Refused(fault.WrongState, "DELETE /connections/host", nil)
	w.Owner.OK("DELETE /connections/other", nil)
}

func TestATokenFromTheEnvironmentIsNeverStored(t *testing.T) {
	host := gittest.NewHost(t)
	w := start(t, nil, "FLIGHTROOM_HOST_TOKENS="+host.URL+"="+gittest.Token)
	w.Owner.OK("POST /connections", body{"name": "bare", "provider": "git", "url": host.URL})
	batch := each(3, func(i int) body {
		return body{"connection": "bare", "url": host.Create(string(rune('a'+i))+" b.git", files{"a": "x"}).URL}
	})
	w.Owner.OK("POST "+project+"/repository-batches", body{"items": batch})
	w.Owner.OK("DELETE "+project+"/repositories/A%20b", nil)
	if stored, err := w.DB.ConnectionByName(t.Context(), "bare"); err != nil || stored.Token != "" {
		t.Errorf("stored: %v", err)
	}
}

func TestBadRequestsGetAProblemThatNamesTheCause(t *testing.T) {
	w := start(t, nil)
	for sent, cause := range map[string]string{
		`{"request": "x"`: "JSON", `{"request": "x", "repos": []}`: "repos", `{"request": 1}`: "request", `{"request": "x", "effort": "max"}`: "effort",
		`{"request": "x", "review_rounds": 6}`: "review rounds", `{"request": "x", "repositories": ["absent"]}`: "absent",
		`{"request": "x", "base_branch": "a..b"}`: "a..b", "{\"request\": \"\xe9\"}": "UTF-8", ``: "body",
	} {
		contains(t, w.Owner.Refused(fault.Invalid, "POST "+project+"/jobs", sent).Detail, cause)
	}
	w.Owner.OK("POST /projects/SHOP/jobs", "\uFEFF"+`{"request": "x", "repositories": [" App "], "effort": "LOW", "ai": null}`)
	w.Owner.Refused(fault.Conflict, "POST /projects", body{"name": "Shop"})
	w.Owner.Refused(fault.Invalid, "POST /projects", body{"name": "sh\u200bop"})
	w.Owner.Refused(fault.Invalid, "POST /users", body{"name": "K", "email": "\u212Aim@example.test"})
	w.Owner.Refused(fault.Invalid, "GET "+project+"/jobs?cursor=x", nil)
	equal(t, w.Owner.Do("GET /absent", nil).Header.Get("Content-Type"), "application/problem+json")
	w.Owner.Token = ""
	contains(t, w.Owner.OK("GET /openapi.json", nil).Text, "/jobs/{id}/apply")
}

func TestJobsAreFilteredAndPaged(t *testing.T) {
	w := start(t, nil)
	for _, request := range []string{"100% sure", "Second", "Third"} {
		w.Owner.Settle(w.Owner.Submit(body{"request": request}), change.NoChanges)
	}
	list := func(query string) (requests []string, next *string) {
		page := servertest.Decode[api.List[apitypes.Job]](w.Owner.OK("GET "+project+"/jobs?"+query, nil))
		for _, job := range page.Items {
			requests = append(requests, job.Request)
		}
		return requests, page.Next
	}
	first, next := list("limit=2&state=no_changes,failed&mine=true")
	rest, end := list("limit=2&cursor=" + *next)
	found, _ := list("q=%25")
	same(t, append(append(first, rest...), found...), "Third", "Second", "100% sure", "100% sure")
	equal(t, end, nil)
}

func TestTheAuditExportHoldsNoFormula(t *testing.T) {
	w := start(t, nil)
	w.Owner.Submit(body{"request": `=HYPERLINK("x")`})
	export := w.Owner.OK("GET /audit.csv", nil).Text
	contains(t, export, `"'=HYPERLINK(""x"")"`, "user.create", "token.create", "connection.create", "ai.create", "repository.add")
	equal(t, strings.Count(w.Owner.OK("GET /audit.csv?q=job.ask", nil).Text, "\n"), 2)
}

func TestThePathTesterNamesTheLine(t *testing.T) {
	w := start(t, nil)
	w.policy(body{"rules": "# frozen\r\nDeny Edit docs/**"})
	contains(t, w.Owner.OK("GET /policy/test?project=shop&path=docs/a.md", nil).Text, `"level":"project","line":2`)
	contains(t, w.Owner.Refused(fault.Invalid, "PUT /policy", body{"rules": "\nnonsense"}).Detail, "line 2")
}

func TestRecordsAreFoundUnderANewName(t *testing.T) {
	t.Parallel()
	servertest.EachPair(t, func(t *testing.T, s *servertest.Server, _ *servertest.Replica) {
		s.Repo("app", files{"a.txt": "one"})
		job := s.Ask(change.NoChanges, read("a.txt"))
		s.Owner.OK("PATCH "+project+"/repositories/app", body{"name": "web"})
		s.Owner.OK("PATCH "+project, body{"name": "Store"})
		s.Owner.OK("PATCH /users/"+servertest.OwnerEmail, body{"email": "new@example.test"})
		s.Owner.OK("PATCH /ais/scripted", body{"name": "second"})
		contains(t, s.Owner.OK("GET /usage?by=ai", nil).Text, "second")
		contains(t, s.Owner.OK("GET /receipts?path=a.txt&project=store&repository=web", nil).Text, job.ID)
		contains(t, s.Owner.OK("GET /audit?project=store&actor=new@example.test", nil).Text, job.ID, "renamed from shop", "renamed from app")
		contains(t, s.Owner.OK("GET /usage?by=project", nil).Text, "Store")
		contains(t, s.Owner.OK("GET /usage?by=user", nil).Text, "new@example.test")
		equal(t, strings.Contains(s.Owner.OK("GET /receipts?path=a.txt&project=web", nil).Text, job.ID), false)
	})
}

func TestARepositoryThatIsAddedAgainTakesUpItsJobs(t *testing.T) {
	t.Parallel()
	servertest.EachPair(t, func(t *testing.T, s *servertest.Server, _ *servertest.Replica) {
		repo := s.Repo("app", files{"a.txt": "one"})
		job := s.Ask(change.Proposed, write("b.txt", "x"))
		s.Owner.OK("DELETE "+project+"/repositories/app", nil)
		s.Owner.OK("POST "+project+"/repositories", body{"connection": "host", "url": repo.URL})
		equal(t, s.Owner.Act(job, "apply", nil).State, change.Closed)
	})
}

func TestASecondRepositoryOfTheSameNameGetsItsOwnersInFront(t *testing.T) {
	w := start(t, nil)
	add := body{"connection": "host", "url": w.Git.Create("team/app", files{"a.txt": "x"}).URL}
	contains(t, w.Owner.OK("POST "+project+"/repositories", add).Text, `"name":"team-app"`)
	w.Owner.Refused(fault.Conflict, "POST "+project+"/repositories", add)
}
