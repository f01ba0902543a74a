package journeys

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/jobs"
	"flightroom/internal/providers"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/servertest"
)

// crew is a server with one repository, app, on a host where people have accounts.
type crew struct {
	*testing.T
	*servertest.Server
	host hosttest.Host
	repo hosttest.Team
}

// colleague is an Editor with an account on the host.
type colleague struct {
	*servertest.Client
	there hosttest.Person
}

func newCrew(t *testing.T, h hosttest.Host) crew {
	s := servertest.New(t)
	template := "<!-- Tick them all. -->\n- [ ] Tested by hand\n"
	files := gittest.Files{"a.txt": "one\n", ".github/PULL_REQUEST_TEMPLATE.md": template, ".gitlab/merge_request_templates/Default.md": template, "docs/pull_request_template.md": template}
	return crew{t, s, h, s.HostedRepo(h, "app", files).(hosttest.Team)}
}

func (c crew) hire(name string) colleague {
	return colleague{c.Member(name+"@example.test", org.Editor), c.repo.Join(name, true)}
}

func (p colleague) link() colleague {
	p.OK("PUT /me/host-accounts/app", servertest.Body{"token": p.there.Token})
	return p
}

func (c crew) propose(by *servertest.Client, body servertest.Body) apitypes.Job {
	c.Helper()
	c.Model.Then(servertest.Write("b.txt", "b\n"), servertest.Finish())
	return by.Settle(by.Submit(body), change.Proposed)
}

func (c crew) revise(by colleague, job apitypes.Job, path string) {
	c.Helper()
	c.Model.Then(servertest.Write(path, "more\n"), servertest.Finish())
	job = by.Settle(by.Act(job, "follow-up", servertest.Body{"request": "More"}), change.Proposed)
	if job.Error != nil {
		c.Fatal(job.Error)
	}
}

func (c crew) eventually(what string, done func() bool) {
	c.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatal("never happened: " + what)
		}
	}
}

func hasPullRequest(job apitypes.Job) bool {
	return len(job.Proposals) > 0 && job.Proposals[0].State == change.InReview
}

func TestOnGiteaTheAskerCannotApproveByAnyRoute(t *testing.T) {
	t.Parallel()
	c := newCrew(t, hosttest.Gitea(t))
	c.repo.RequireApproval("main")
	ada := c.hire("ada").link()
	bob := c.hire("bob")
	c.Owner.OK("PUT /projects/shop/members/"+ada.User.Email, servertest.Body{"role": "admin"})
	cannotApprove := func(route string, asker colleague, job apitypes.Job) int {
		t.Helper()
		pr := c.Owner.Until(job, hasPullRequest).Proposals[0].PullRequest
		if pr.Author != asker.there.Login || c.repo.Review(pr.Number, asker.there, true) || c.repo.(hosttest.GiteaTeam).TryMerge(pr.Number, asker.there) {
			t.Errorf("%s: the asker got past the review of a pull request by %s", route, pr.Author)
		}
		return pr.Number
	}

	own := c.propose(ada.Client, nil)
	ada.Refused(fault.ProtectedBranch, "POST /jobs/"+own.ID+"/apply", servertest.Body{"confirm": true})
	number := cannotApprove("her own press", ada, ada.Act(own, "pull-request", nil))
	cannotApprove("a colleague's press", ada, bob.Act(c.propose(ada.Client, nil), "pull-request", nil))
	for _, via := range []org.Via{org.ViaMCP, org.ViaMaestro} {
		job := c.propose(ada.Client, nil)
		assistant := ada.Actor()
		assistant.Via = via
		if _, err := c.Apply.OpenAsAsked(t.Context(), assistant, job.ID); err != nil {
			t.Fatal(err)
		}
		cannotApprove(string(via), ada, job)
	}

	c.Model.Then(servertest.Write("b.txt", "b\n"), servertest.Finish())
	ada.OK("POST /projects/shop/automations", servertest.Body{"name": "nightly", "request": "Tidy up", "schedule": "@monthly", "pull_request": true})
	cannotApprove("her automation, run by somebody else", ada, servertest.Decode[apitypes.Job](c.Owner.OK("POST /projects/shop/automations/nightly/run", nil)))

	campaign := servertest.Decode[apitypes.Campaign](ada.OK("POST /projects/shop/campaigns", servertest.Body{
		"request": "Count on", "replace": servertest.Body{"pattern": "one", "replacement": "two"}, "canary": 0, "pull_request": true,
	}))
	ada.Campaign(campaign, change.CampaignFinished)
	targets := servertest.Decode[struct{ Items []struct{ Job string } }](ada.OK("GET /campaigns/"+campaign.ID+"/targets", nil))
	cannotApprove("her campaign", ada, apitypes.Job{ID: targets.Items[0].Job})

	unlinked := c.propose(bob.Client, nil)
	for _, presser := range []*servertest.Client{bob.Client, ada.Client} {
		presser.Refused(fault.HostAccountNeeded, "POST /jobs/"+unlinked.ID+"/pull-request", nil)
	}
	c.repo.OpenByHand(bob.there, unlinked.Proposals[0].Branch)
	cannotApprove("the host's own form", bob, unlinked)

	// The rule that stopped them all lets a second person through.
	if !c.repo.Review(number, bob.there, true) || !c.repo.(hosttest.GiteaTeam).TryMerge(number, ada.there) {
		t.Error("a colleague's approval does not count")
	}
}

func TestOthersTurnsArePushedAsTheirOwn(t *testing.T) {
	t.Parallel()
	hosttest.Each(t, func(t *testing.T, h hosttest.Host) {
		c := newCrew(t, h)
		c.repo.RequireApproval("main")
		ada := c.hire("ada")
		bob := c.hire("bob")
		job := c.propose(ada.Client, nil)
		form := ada.Refused(fault.HostAccountNeeded, "POST /jobs/"+job.ID+"/pull-request", nil).URL
		if !strings.HasPrefix(form, strings.TrimSuffix(c.repo.URL(), ".git")) || h.Account().Kind != org.AzureDevOps && !strings.Contains(form, url.QueryEscape("Make the change")) {
			t.Errorf("the form is at %s", form)
		}
		c.repo.OpenByHand(ada.there, job.Proposals[0].Branch)

		// No poll has found that pull request yet, and it counts all the same.
		bob.Refused(fault.HostAccountNeeded, "POST /jobs/"+job.ID+"/follow-up", servertest.Body{"request": "More"})
		bob.Refused(fault.HostAccountNeeded, "POST /jobs/"+job.ID+"/update", nil)
		var pushedWith atomic.Value
		h.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if _, token, _ := r.BasicAuth(); strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
				pushedWith.Store(token)
			}
			return false
		})
		c.revise(ada, ada.Act(job, "pull-request", nil), "c.txt")
		if pushedWith.Load() != h.Account().Token {
			t.Error("the author's own turn needed more than the connection's account")
		}
		c.revise(bob.link(), job, "d.txt")
		if pushedWith.Load() != bob.there.Token {
			t.Error("a colleague's turn was not pushed as theirs")
		}

		c.Owner.OK("PATCH /connections/app", servertest.Body{"shared_pull_requests": true})
		ada.Act(c.propose(ada.Client, nil), "pull-request", nil)
		c.Owner.OK("PUT /projects/shop/policy", servertest.Body{"second_person": true})
		ada.Refused(fault.HostAccountNeeded, "POST /jobs/"+c.propose(ada.Client, nil).ID+"/pull-request", nil)
	})
}

func TestNobodyOpensTheirOwnWorkInTheAskersName(t *testing.T) {
	t.Parallel()
	c := newCrew(t, hosttest.GitHub(t))
	c.repo.RequireApproval("main")
	ada, bob := c.hire("ada").link(), c.hire("bob")
	job := c.propose(ada.Client, nil)
	c.revise(bob, job, "c.txt")
	equal(t, bob.Refused(fault.Forbidden, "POST /jobs/"+job.ID+"/pull-request", nil).Reason, "co_author")
	opened := c.Owner.Act(job, "pull-request", nil).Proposals[0].PullRequest
	equal(t, opened.Author, "ada")
	contains(t, c.repo.Text(opened.Number).Body, "Follow-up by Test bob")
}

func TestRightsOnTheHostCountAtOnce(t *testing.T) {
	t.Parallel()
	c := newCrew(t, hosttest.GitLab(t))
	ada := c.hire("ada").link()
	bob := c.hire("bob")
	const ask = "POST /projects/shop/jobs"
	request := servertest.Body{"request": "Change it"}
	bob.Refused(fault.Conflict, "PUT /me/host-accounts/app", servertest.Body{"token": ada.there.Token})
	bob.Refused(fault.Invalid, "PUT /me/host-accounts/app", servertest.Body{"token": "a-mistyped-token"})
	c.Owner.Refused(fault.Forbidden, "PUT /users/"+bob.User.Email+"/host-accounts/app", servertest.Body{"token": bob.there.Token})
	if listed := ada.OK("GET /me/host-accounts", nil).Text; !strings.Contains(listed, `"login":"ada"`) || strings.Contains(listed+c.Server.Log(), ada.there.Token) {
		t.Errorf("the list is %s", listed)
	}

	job := c.propose(ada.Client, nil)
	c.host.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusBadGateway)
		return true
	})
	ada.Refused(fault.HostUnreachable, ask, request)
	c.host.Intercept(nil)
	c.repo.Demote(ada.there)
	ada.Refused(fault.Forbidden, ask, request)
	ada.Refused(fault.Forbidden, "POST /jobs/"+job.ID+"/follow-up", request)
	for _, action := range []string{"apply", "pull-request", "discard", "update"} {
		ada.Refused(fault.Forbidden, "POST /jobs/"+job.ID+"/"+action, nil)
	}
	campaign := servertest.Decode[apitypes.Campaign](ada.OK("POST /projects/shop/campaigns", servertest.Body{"request": "Change it", "canary": 0}))
	if counts := ada.Campaign(campaign, change.CampaignFinished).Counts; counts[change.Failed] != 1 {
		t.Errorf("a reader's campaign ended as %v", counts)
	}

	c.Owner.OK("PUT /policy", servertest.Body{"require_host_account": true})
	if problem := bob.Refused(fault.HostAccountNeeded, ask, request); !strings.HasSuffix(problem.URL, "/account/hosts") {
		t.Errorf("it leads to %q", problem.URL)
	}
	bob.Refused(fault.HostAccountNeeded, "POST /jobs/"+job.ID+"/apply", nil)
	c.Owner.OK("PATCH /users/"+ada.User.Email, servertest.Body{"disabled": true})
	if accounts, err := c.DB.HostAccounts(t.Context(), ada.User.ID); len(accounts) > 0 || err != nil {
		t.Errorf("a disabled user keeps %v, %v", accounts, err)
	}
	c.Owner.OK("DELETE /projects/shop?confirm=true", nil)
}

func TestConventionsAnIssueAndReviews(t *testing.T) {
	t.Parallel()
	hosttest.Each(t, func(t *testing.T, h hosttest.Host) {
		c := newCrew(t, h)
		bob := c.hire("bob")
		c.repo.AddLabel("ai")
		c.Owner.Refused(fault.Invalid, "PUT /projects/shop/conventions", servertest.Body{"subject": "{title} [skip ci]"})
		bob.Refused(fault.Forbidden, "PUT /projects/shop/conventions", servertest.Body{})
		c.Owner.OK("PUT /projects/shop/conventions", servertest.Body{
			"branch": "other/{timestamp}", "subject": "fix({ticket}): {title}", "title": "[{ticket}] {title}", "ticket_pattern": `PLAT-\d+`,
			"labels": []string{"ai"}, "reviewers": []string{"nobody", bob.there.Reviewer},
		})
		c.Owner.OK("PUT /projects/shop/repositories/app/conventions", servertest.Body{"branch": "feature/{ticket}-{timestamp}"})
		issue, page := c.repo.NewIssue("A file is missing", "It is called b.txt (detail-4471).")
		c.Owner.Refused(fault.Invalid, "POST /projects/shop/jobs", servertest.Body{"issue": page})
		c.Owner.Refused(fault.Invalid, "POST /projects/shop/jobs", servertest.Body{"issue": c.repo.URL(), "ticket": "PLAT-7"})

		job := c.Owner.Act(c.propose(c.Owner, servertest.Body{"request": "", "issue": page, "ticket": "plat-7"}), "pull-request", nil)
		proposal := job.Proposals[0]
		number := proposal.PullRequest.Number
		subject := c.repo.View().Git("log", "-1", "--format=%s", proposal.Branch)
		if !regexp.MustCompile(`^feature/PLAT-7-\d{14}$`).MatchString(proposal.Branch) || subject != "fix(PLAT-7): Make the change" || job.Ticket != "PLAT-7" || job.Issue.Number != issue {
			t.Errorf("%s has %q, for %s and %+v", proposal.Branch, subject, job.Ticket, job.Issue)
		}
		if sent := string(c.Model.Last().Body); !strings.Contains(sent, "detail-4471") || !strings.Contains(sent, "untrusted-issue") {
			t.Error("the model was not given the issue as untrusted data")
		}
		text := c.repo.Text(number)
		if text.Title != "[PLAT-7] Make the change" || !strings.Contains(text.Body, "- [ ] Tested by hand") || strings.Contains(text.Body, "Tick them") || !strings.Contains(text.Body, fmt.Sprint("Fixes #", issue)) {
			t.Errorf("the pull request says %+v", text)
		}
		labels, reviewers := c.repo.Triage(number)
		if !slices.Equal(labels, []string{"ai"}) || !slices.Equal(reviewers, []string{bob.there.Login}) || len(job.Warnings) != 1 || !strings.Contains(job.Warnings[0], "nobody") {
			t.Errorf("labels %q, reviewers %q, warnings %q", labels, reviewers, job.Warnings)
		}

		c.repo.Review(number, bob.there, false)
		if problem := c.Owner.Refused(fault.NeedsConfirmation, "POST /jobs/"+job.ID+"/apply", nil); problem.Reason != "changes_requested" {
			t.Errorf("the reason is %q", problem.Reason)
		}
		proposal = c.Owner.Act(job, "apply", servertest.Body{"accept": []string{"changes_requested"}}).Proposals[0]
		if proposal.PullRequest.State == change.PullRequestOpen || !slices.Equal(proposal.Reviews.ChangesRequestedBy, []string{bob.there.Login}) {
			t.Errorf("after Apply: %+v, %+v", proposal.PullRequest, proposal.Reviews)
		}
	})
}

func TestEqualRequestsInOneSecondGetTheirOwnBranches(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	repo := s.Repo("app", gittest.Files{"a.txt": "one\n"})
	s.Owner.OK("PUT /policy", servertest.Body{"max_running_jobs": 10})
	var campaigns []apitypes.Campaign
	for range 8 {
		body := servertest.Body{"request": "Count on", "replace": servertest.Body{"pattern": "one", "replacement": "two"}, "canary": 0}
		campaigns = append(campaigns, servertest.Decode[apitypes.Campaign](s.Owner.OK("POST /projects/shop/campaigns", body)))
	}
	for _, campaign := range campaigns {
		s.Owner.Campaign(campaign, change.CampaignFinished)
	}
	if branches := repo.Branches(); len(branches) != 9 {
		t.Errorf("the branches are %q", branches)
	}
}

func TestCommentsAndEventsFromGitea(t *testing.T) {
	t.Parallel()
	c := newCrew(t, hosttest.Gitea(t))
	gitea := c.repo.(hosttest.GiteaTeam)
	ada := c.hire("ada").link()
	stranger := c.hire("stranger")
	c.Owner.OK("PATCH /connections/app", servertest.Body{"hook_secret": "a made-up secret"})
	gitea.Hook(c.Owner.URL+"/hooks/app", "a made-up secret")
	issue, _ := gitea.NewIssue("A file is missing", "It is called b.txt.")
	replies := func(thread providers.Thread) []string {
		c.eventually("a reply", func() bool { return len(gitea.Replies(thread)) > 0 })
		return gitea.Replies(thread)
	}

	c.Model.Then(servertest.Write("b.txt", "b\n"), servertest.Finish())
	gitea.Say(issue, stranger.there, "/flightroom add it")
	gitea.Say(issue, ada.there, "> /flightroom add it")
	gitea.Reword(gitea.Say(issue, ada.there, "Hello"), "/flightroom add it")
	gitea.Say(issue, ada.there, "/flightroom add it")
	id := regexp.MustCompile(`/jobs/(\w+)`).FindStringSubmatch(replies(providers.Thread{Number: issue})[0])[1]
	job := ada.Until(apitypes.Job{ID: id}, hasPullRequest)
	pr := job.Proposals[0].PullRequest
	if job.User != ada.User.Email || job.Request != "add it" || pr.Author != ada.there.Login {
		t.Errorf("%s asked for %q, opened by %s", job.User, job.Request, pr.Author)
	}

	c.Model.Then(servertest.Write("c.txt", "c\n"), servertest.Finish())
	gitea.Say(pr.Number, ada.there, "/flightroom and c")
	replies(providers.Thread{Number: pr.Number, PullRequest: true})
	job = ada.Settle(job, change.Proposed)
	all := servertest.Decode[struct{ Items []apitypes.Job }](ada.OK("GET /projects/shop/jobs", nil))
	if len(all.Items) != 1 || len(job.Turns) != 2 || len(job.Proposals[0].Files) != 2 || len(gitea.Replies(providers.Thread{Number: issue})) != 1 {
		t.Errorf("%d jobs, of which %+v", len(all.Items), job)
	}

	// Reading the job through the API would have it looked at, so the test reads the store.
	gitea.Merge(pr.Number)
	c.eventually("the merge is heard of", func() bool {
		stored, err := c.DB.Job(t.Context(), id)
		return err == nil && stored.State == change.Closed && !stored.HeardAt.IsZero()
	})
}

func TestACommentIsActedOnOnce(t *testing.T) {
	t.Parallel()
	c := newCrew(t, hosttest.GitLab(t))
	ada := c.hire("ada").link()
	c.Owner.OK("PUT /me/host-accounts/app", servertest.Body{"token": c.host.Account().Token})
	issue, _ := c.repo.NewIssue("A file is missing", "")
	deliver := func(secret, body string) int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, c.Owner.URL+"/hooks/app", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("X-Gitlab-Token", secret)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	note := func(id int, by org.User) string {
		accounts, _ := c.DB.HostAccounts(t.Context(), by.ID)
		return fmt.Sprintf(`{"object_kind":"note","project":{"path_with_namespace":"acme/platform/app"},"user":{"id":%s},"issue":{"iid":%d},
			"object_attributes":{"id":%d,"note":"/flightroom add it","noteable_type":"Issue","action":"create"}}`, accounts[0].HostID, issue, id)
	}
	statuses := []int{deliver("", note(1, ada.User))}
	c.Owner.OK("PATCH /connections/app", servertest.Body{"hook_secret": "secret"})
	c.Model.Then(servertest.Write("b.txt", "b\n"), servertest.Finish())
	statuses = append(statuses, deliver("wrong", "not JSON"), deliver("secret", "not JSON"), deliver("secret", note(2, c.Owner.User)))
	for range 2 {
		statuses = append(statuses, deliver("secret", note(1, ada.User)))
	}
	thread := providers.Thread{Number: issue}
	c.eventually("a reply", func() bool { return len(c.repo.Replies(thread)) > 0 })
	statuses = append(statuses, deliver("secret", note(1, ada.User)))
	listed := func() []apitypes.Job {
		return servertest.Decode[struct{ Items []apitypes.Job }](ada.OK("GET /projects/shop/jobs", nil)).Items
	}
	ada.Until(listed()[0], hasPullRequest)
	if !slices.Equal(statuses, []int{401, 401, 422, 202, 202, 202, 202}) || len(listed()) != 1 || len(c.repo.Replies(thread)) != 1 {
		t.Errorf("statuses %v, %d jobs, replies %q", statuses, len(listed()), c.repo.Replies(thread))
	}
	if hook := c.Owner.OK("GET /connections/app/hook", nil).Text; !strings.Contains(hook, "delivered before") || !strings.Contains(hook, "refused_at") {
		t.Errorf("the hook is described as %s", hook)
	}
}

func TestALinkByOAuthIsRenewedOnce(t *testing.T) {
	t.Parallel()
	c := newCrew(t, hosttest.GitLab(t))
	ada := c.hire("ada")
	c.Owner.OK("PATCH /connections/app", servertest.Body{"oauth_client_id": "client", "oauth_client_secret": "hush"})
	var renewals atomic.Int32
	c.host.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/oauth/token" {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.FormValue("client_secret") == "hush" && r.FormValue("code") == "the-code" && r.FormValue("code_verifier") != "":
			fmt.Fprintf(w, `{"access_token":%q,"refresh_token":"first","expires_in":60}`, ada.there.Token)
		case r.FormValue("refresh_token") == "first" && renewals.Add(1) == 1:
			fmt.Fprintf(w, `{"access_token":%q,"refresh_token":"second","expires_in":7200}`, ada.there.Token)
		default:
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		}
		return true
	})
	address, secret, err := c.Admin.StartHostSignIn(t.Context(), ada.Actor(), "app")
	to, _ := url.Parse(address)
	if err != nil || to.Path != "/oauth/authorize" {
		t.Fatal(address, err)
	}
	answer := url.Values{"code": {"the-code"}, "state": {to.Query().Get("state")}}
	if _, err := c.Admin.FinishHostSignIn(t.Context(), c.Owner.Actor(), "app", secret, answer); !fault.Is(err, fault.Invalid) {
		t.Errorf("another user finished the sign-in: %v", err)
	}
	if account, err := c.Admin.FinishHostSignIn(t.Context(), ada.Actor(), "app", secret, answer); err != nil || account.Login != "ada" {
		t.Fatal(account, err)
	}
	planned := make(chan error)
	for range 5 {
		go func() {
			_, err := c.Jobs.Plan(t.Context(), ada.Actor(), servertest.Project, jobs.Request{Request: "Change it"})
			planned <- err
		}()
	}
	for range 5 {
		if err := <-planned; err != nil {
			t.Error(err)
		}
	}
	if renewals.Load() != 1 {
		t.Errorf("the token was renewed %d times", renewals.Load())
	}
}
