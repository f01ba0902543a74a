package journeys

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/frontend/api"
	"flightroom/internal/jobs/campaign"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

var toPayments = body{"pattern": "/v1/charges", "replacement": "/v2/payments"}

func client(i int) files {
	return files{"client.py": fmt.Sprintf("# service %d\nURL = \"/v1/charges\"\n", i)}
}

// fleet is a project of services that all call the old endpoint.
type fleet struct {
	*servertest.Server
	t        testing.TB
	repos    []*gittest.Repo
	campaign apitypes.Campaign
	path     string
}

func newFleet(t *testing.T, s *servertest.Server, size int) *fleet {
	return &fleet{Server: s, t: t, repos: each(size, func(i int) *gittest.Repo { return s.Repo(fmt.Sprint("svc-", i), client(i)) })}
}

func startFleet(t *testing.T, size int) *fleet {
	t.Parallel()
	return newFleet(t, servertest.New(t), size)
}

func (f *fleet) launch(fields body) {
	f.t.Helper()
	fields["request"] = "Move to payments"
	f.campaign = servertest.Decode[apitypes.Campaign](f.Owner.OK("POST "+project+"/campaigns", fields))
	f.path = "/campaigns/" + f.campaign.ID
}

// reach waits until the campaign is at rest in a state, and returns it with its targets by name.
func (f *fleet) reach(state change.CampaignState) (apitypes.Campaign, map[string]apitypes.Target) {
	f.t.Helper()
	return f.Owner.Campaign(f.campaign, state), f.targets("")
}

func (f *fleet) targets(query string) map[string]apitypes.Target {
	f.t.Helper()
	targets := map[string]apitypes.Target{}
	for cursor := new(""); cursor != nil; {
		page := servertest.Decode[api.List[apitypes.Target]](f.Owner.OK("GET "+f.path+"/targets?limit=3&cursor="+*cursor+query, nil))
		for _, target := range page.Items {
			targets[target.Repository] = target
		}
		cursor = page.Next
	}
	return targets
}

func (f *fleet) bulk(by *servertest.Client, fields body, targets map[string]apitypes.Target) map[string]apitypes.Target {
	f.t.Helper()
	var shown []body
	for _, target := range targets {
		shown = append(shown, body{"repository": target.Repository, "fingerprint": target.Fingerprint})
	}
	fields["targets"] = shown
	by.OK("POST "+f.path+"/actions", fields)
	_, after := f.reach(change.CampaignFinished)
	return after
}

func refusalOf(target apitypes.Target) fault.Code {
	if target.LastAction == nil || target.LastAction.Error == nil {
		return ""
	}
	return target.LastAction.Error.Code
}

func TestACampaignGoesFromItsCanaryToEveryBase(t *testing.T) {
	t.Parallel()
	servertest.EachPair(t, func(t *testing.T, s *servertest.Server, _ *servertest.Replica) {
		f := newFleet(t, s, 6)
		s.Repo("svc-00", files{"a.txt": "nothing to do\n"})
		s.Repo("svc-odd", files{"client.py": "OLD = '/v1/charges'\n"})
		s.Repo("docs", client(0))
		f.launch(body{"replace": toPayments, "repositories": []string{" SVC-* "}, "containing": "/v1/charges"})
		paused, _ := f.reach(change.CampaignPaused)
		equal(t, fmt.Sprint(paused.Counts), "map[pending:4 proposed:3 skipped:1]")

		s.Owner.OK("POST "+f.path+"/continue", nil)
		finished, targets := f.reach(change.CampaignFinished)
		equal(t, fmt.Sprint(len(finished.Groups), finished.Groups[0].Targets, targets["svc-00"].Job), "2 6")
		equal(t, len(servertest.Decode[api.List[apitypes.Job]](s.Owner.OK("GET "+project+"/jobs", nil)).Items), 7)

		targets = f.targets("&group=" + finished.Groups[0].Group)
		f.repos[0].Commit("main", files{"client.py": "rewritten\n"})
		targets["svc-1"] = apitypes.Target{Repository: "svc-1", Fingerprint: "stale"}
		after := f.bulk(s.Owner, body{"action": "apply"}, targets)
		equal(t, refusalOf(after["svc-0"]), fault.Conflict)
		equal(t, refusalOf(after["svc-1"]), fault.NotWhatWasReviewed)
		for _, repo := range f.repos[2:] {
			contains(t, repo.Read("main", "client.py"), "/v2/payments")
			same(t, repo.Branches(), "main")
		}
		equal(t, len(f.targets("&refused=true")), 2)
		equal(t, strings.Count(s.Owner.OK("GET "+f.path+"/targets.csv?proposal_state=applied", nil).Text, "\n"), 5)
		equal(t, len(s.Model.Requests()), 0)
	})
}

func TestAReplacementPassesTheGateAndEachRepositoryFailsAlone(t *testing.T) {
	f := startFleet(t, 2)
	guarded := f.Repo("guarded", files{".github/workflows/a.yml": "# /v1/charges\n", "a.py": "/v1/charges\n"})
	f.Repo("empty", nil)
	f.Repo("asks", files{"AGENTS.md": "/v1/charges\n"})
	f.Repo("held", files{"run.sh": "curl /v1/charges\n"})
	f.repos[1].Hook("exit 1")
	f.Owner.OK("PUT "+project+"/ais", body{"ais": []string{}})
	f.Owner.OK("PUT "+project+"/policy", body{"second_person": true})
	f.launch(body{"replace": toPayments, "canary": 0})
	_, targets := f.reach(change.CampaignFinished)
	equal(t, targets["svc-0"].State, change.Proposed)
	equal(t, targets["guarded"].Error.Code, fault.BlockedByPolicy)
	equal(t, targets["empty"].Error.Code, fault.RepositoryEmpty)
	equal(t, targets["asks"].Question, change.AboutEdit)
	same(t, guarded.Branches(), "main")

	two := map[string]apitypes.Target{"held": targets["held"], "asks": targets["asks"]}
	equal(t, refusalOf(f.bulk(f.Owner, body{"action": "allow_push"}, two)["held"]), fault.BlockedByPolicy)
	second := f.Member("second@example.test", org.Editor)
	after := f.bulk(second, body{"action": "allow_push"}, two)
	equal(t, after["held"].State, change.Proposed)
	equal(t, refusalOf(after["asks"]), fault.WrongState)
	asks := second.Job(apitypes.Job{ID: after["asks"].Job})
	second.Settle(second.Act(asks, "answer", body{"question": asks.Question.ID, "allow": true}), change.Proposed)

	f.repos[1].Hook("")
	guarded.Commit("main", files{".github/workflows/a.yml": gittest.Deleted})
	after = f.bulk(f.Owner, body{"action": "retry"}, f.targets("&state=failed"))
	same(t, []string{string(after["svc-1"].State), string(after["guarded"].State), string(after["empty"].State)}, "proposed", "proposed", "failed")
	equal(t, len(f.repos[1].Branches()), 2)

	f.Member("viewer@example.test", org.Viewer).Refused(fault.Forbidden, "POST "+f.path+"/pause", nil)
	f.Member("stranger@example.test", "").Refused(fault.NotFound, "GET "+f.path, nil)
	f.Client(second.User, org.ScopePropose).Refused(fault.Forbidden, "POST "+f.path+"/actions", body{"action": "apply", "targets": []body{{"repository": "held"}}})
}

func TestLaterJobsGetTheCorrectionAndTheExampleWithinTheLimit(t *testing.T) {
	f := startFleet(t, 5)
	f.Owner.Refused(fault.Invalid, "POST "+project+"/campaigns", body{"request": "x", "max_usd": 1})
	f.Owner.OK("PATCH /ais/scripted", body{"input_price": 10_000, "output_price": 0}) // a dollar a round
	f.Owner.OK("PUT "+project+"/policy", body{"max_running_jobs": 1})
	work := together(edit("client.py", "/v1/charges", "/v2/payments"), finish())
	f.Model.Then(work, work, work)
	f.launch(body{"canary": 1, "max_usd": 3})
	paused, _ := f.reach(change.CampaignPaused)
	equal(t, *paused.ExpectedUSD, 4)

	f.Owner.Refused(fault.Invalid, "POST "+f.path+"/continue", body{"example": "svc-4"})
	f.Owner.OK("POST "+f.path+"/continue", body{"request": "Better words", "example": "svc-0"})
	paused, targets := f.reach(change.CampaignPaused)
	equal(t, fmt.Sprint(paused.Counts, *paused.Usage.CostUSD), "map[pending:2 proposed:3] 3")
	contains(t, string(f.Model.Last().Body), "Better words", "# service 0", "/v2/payments")
	contains(t, f.Owner.OK("GET /jobs/"+targets["svc-2"].Job+"/receipts", nil).Text, `"repository":"svc-0"`)
	f.Owner.Refused(fault.Invalid, "POST "+f.path+"/continue", nil)

	f.Owner.OK("POST "+f.path+"/cancel", nil)
	cancelled, _ := f.reach(change.CampaignCancelled)
	equal(t, fmt.Sprint(cancelled.Counts), "map[proposed:3 skipped:2]")
	f.Owner.Refused(fault.WrongState, "POST "+f.path+"/continue", body{"max_usd": 9})
}

func TestPeopleNeverWaitBehindACampaignAndItCountsAsOneRequest(t *testing.T) {
	t.Parallel()
	f := newFleet(t, servertest.New(t, "ASSISTANT_RATE_LIMIT_MAX=2"), 6)
	held := each(2, func(int) llmtest.Gate { return llmtest.Hold(finish()) })
	f.Model.Then(held[0].Step, held[1].Step, together(write("mine.txt", "x"), finish()))
	f.launch(body{"canary": 0})
	<-held[0].Reached
	<-held[1].Reached
	f.Owner.Settle(f.Owner.Submit(body{"repositories": []string{"svc-5"}}), change.Proposed)
	equal(t, len(f.targets("&state=running")), 2)
	f.Owner.OK("POST "+f.path+"/cancel", nil)
	f.reach(change.CampaignCancelled)
}

func TestACampaignSurvivesARestartAndAHostThatSaysWait(t *testing.T) {
	t.Parallel()
	host := hosttest.GitHub(t)
	s := servertest.New(t)
	f := &fleet{Server: s, t: t}
	repos := each(5, func(i int) hosttest.Repo { return host.Create(fmt.Sprint("svc-", i), client(i)) })
	a := host.Account()
	s.Owner.OK("POST /connections", body{"name": "hub", "provider": a.Kind, "url": a.URL, "token": a.Token})
	s.Owner.Refused(fault.Invalid, "POST "+project+"/import", body{"connection": "hub", "owner": "nobody"})
	equal(t, len(servertest.Decode[admin.Imported](s.Owner.OK("POST "+project+"/import", body{"connection": "hub"})).Added), 5)
	repos = append(repos, host.Create("svc-new", client(9)))
	again := servertest.Decode[admin.Imported](s.Owner.OK("POST "+project+"/import", body{"connection": "hub"}))
	equal(t, fmt.Sprint(again.Added, again.Present), "[svc-new] 5")

	limited := make(chan bool, 1)
	host.Intercept(func(out http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/pulls") {
			return false
		}
		host.Intercept(nil)
		out.Header().Set("Retry-After", "6")
		out.WriteHeader(http.StatusTooManyRequests)
		limited <- true
		return true
	})
	f.launch(body{"replace": toPayments, "canary": 0, "pull_request": true})
	<-limited
	s.Restart()
	_, targets := f.reach(change.CampaignFinished)
	for _, target := range targets {
		s.Owner.Until(apitypes.Job{ID: target.Job}, func(j apitypes.Job) bool { return len(j.Proposals) > 0 && j.Proposals[0].State == change.InReview })
	}
	for _, repo := range repos {
		equal(t, len(repo.View().Branches()), 2)
	}
}

func TestASearchKeepsToTheReadRules(t *testing.T) {
	f := startFleet(t, 3)
	f.Repo("private", files{".env": "URL=/v1/charges\n", "hr/a.py": "/v1/charges\n", "db.yml": "password: Winter2031x # /v1/charges\n"})
	f.Repo("empty", nil)
	f.Owner.OK("PUT "+project+"/policy", body{"rules": "deny read hr/"})
	search := func(query body) campaign.Findings {
		return servertest.Decode[campaign.Findings](f.Owner.OK("POST "+project+"/search", query))
	}
	var found []string
	for query := (body{"pattern": "/v1/charges", "limit": 2, "cursor": new("")}); query["cursor"] != (*string)(nil); {
		page := search(query)
		for _, item := range page.Items {
			found = append(found, fmt.Sprint(item.Repository, item.Matches, item.Lines[0].Path, strings.Contains(item.Lines[0].Text, "Winter")))
		}
		query["cursor"] = page.Next
	}
	same(t, found, "private1db.ymlfalse", "svc-01client.pyfalse", "svc-11client.pyfalse", "svc-21client.pyfalse")
	equal(t, len(search(body{"pattern": "Winter2031x"}).Items), 0)
	equal(t, slices.ContainsFunc(search(body{"pattern": "charges", "glob": "*.py"}).Items, func(f campaign.Found) bool { return f.Repository == "private" }), false)
	f.Owner.Refused(fault.Invalid, "POST "+project+"/search", body{"pattern": "("})
	f.Owner.Refused(fault.Invalid, "POST "+project+"/search", body{"pattern": "x", "repositories": []string{"nothing-*"}})
	f.Member("viewer@example.test", org.Viewer).Refused(fault.Forbidden, "POST "+project+"/search", body{"pattern": "x"})
}

func TestEveryLevelCanLowerTheSlotsAndOnlyTheOrganizationRaisesThem(t *testing.T) {
	f := startFleet(t, 1)
	f.Owner.OK("PUT /policy", body{"max_running_jobs": 5})
	f.Owner.OK("PUT "+project+"/policy", body{"max_running_jobs": 50})
	careful := f.Member("careful@example.test", org.Editor)
	careful.OK("PUT /me/policy", body{"max_running_jobs": 1})
	run := func(by *servertest.Client) {
		held := llmtest.Hold(finish())
		f.Model.Then(held.Step)
		by.Submit(body{})
		<-held.Reached
	}
	run(careful)
	own := careful.Submit(body{})
	for range 4 {
		run(f.Owner)
	}
	sixth := f.Owner.Submit(body{})
	equal(t, len(servertest.Decode[api.List[apitypes.Job]](f.Owner.OK("GET "+project+"/jobs?state=running", nil)).Items), 5)
	same(t, []string{string(careful.Job(own).State), string(f.Owner.Job(sixth).State)}, "queued", "queued")
}
