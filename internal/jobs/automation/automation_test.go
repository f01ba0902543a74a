package automation_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/frontend/api"
	"flightroom/internal/jobs/automation"
	"flightroom/internal/limits"
	"flightroom/internal/store"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	st "flightroom/internal/testkit/servertest"
)

const (
	all     = "/projects/shop/automations"
	nightly = all + "/nightly"
	day     = 24 * time.Hour
)

// definition is due in about twelve hours, so that only a test makes it run.
func definition() st.Body {
	return st.Body{"name": "Nightly", "request": "Tidy up", "schedule": fmt.Sprintf("0 %d * * *", (time.Now().UTC().Hour()+12)%24)}
}

func start(t *testing.T) (*st.Server, *gittest.Repo, *st.Client) {
	t.Helper()
	t.Parallel()
	s := st.New(t)
	repo, creator := s.Repo("app", gittest.Files{"a.txt": "a\n"}), s.Member("ad@example.test", org.ProjectAdmin)
	creator.OK("POST "+all, definition())
	return s, repo, creator
}

func get(s *st.Server) automation.Automation {
	return st.Decode[automation.Automation](s.Owner.OK("GET "+nightly, nil))
}

func jobsOf(s *st.Server) []apitypes.Job {
	return st.Decode[api.List[apitypes.Job]](s.Owner.OK("GET /projects/shop/jobs", nil)).Items
}

func runAt(t *testing.T, r *st.Replica, now time.Time) {
	t.Helper()
	if err := r.Automations.RunDue(t.Context(), now); err != nil {
		t.Error(err)
	}
}

// turn plays the automation's next turn.
func turn(t *testing.T, s *st.Server) automation.Run {
	t.Helper()
	runAt(t, s.Replica, get(s).NextAt)
	return *get(s).LastRun
}

func TestItFiresOnceAcrossReplicasAndCatchesUpOnce(t *testing.T) {
	t.Parallel()
	st.EachPair(t, func(t *testing.T, s *st.Server, second *st.Replica) {
		s.Repo("app", gittest.Files{"a.txt": "a\n"})
		due := st.Decode[automation.Automation](s.Owner.OK("POST "+all, definition())).NextAt
		for i, now := range []time.Time{due.Add(-time.Second), due, due.Add(30*day + time.Hour)} {
			var replicas sync.WaitGroup
			for n := range 8 {
				replicas.Go(func() { runAt(t, []*st.Replica{s.Replica, second}[n%2], now) })
			}
			replicas.Wait()
			for _, job := range jobsOf(s) {
				s.Owner.Until(job, func(j apitypes.Job) bool { return j.State == change.NoChanges })
			}
			runAt(t, second, now)
			if a := get(s); len(jobsOf(s)) != i || i > 0 && a.LastRun.Job != jobsOf(s)[0].ID {
				t.Fatalf("%d jobs at %s, and the last run is %+v", len(jobsOf(s)), now, a.LastRun)
			}
		}
		if next := get(s).NextAt; !next.Equal(due.Add(31 * day)) {
			t.Errorf("next at %s", next)
		}
	})
}

func TestATurnSurvivesItsReplicaAndIsNotDoubled(t *testing.T) {
	s, _, creator := start(t)
	due, id := store.Now(), get(s).ID
	job := s.Owner.Settle(st.Decode[apitypes.Job](creator.OK("POST "+nightly+"/run", nil)), change.NoChanges)
	project, err := s.DB.ProjectByName(t.Context(), st.Project)
	if err != nil {
		t.Fatal(err)
	}
	// This is what a replica leaves that dies just after it has asked.
	if err := s.DB.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
		_, err := tx.UpdateAutomation(ctx, project.ID, id, func(a *automation.Automation) error {
			a.NextAt, a.HeldUntil, a.LastRun = due, due.Add(limits.AutomationLease), nil
			return nil
		})
		return err
	}); err != nil {
		t.Fatal(err)
	}
	creator.Refused(fault.WrongState, "POST "+nightly+"/run", nil)
	runAt(t, s.Replica, due.Add(limits.AutomationLease))
	if a := get(s); len(jobsOf(s)) != 1 || a.LastRun == nil || a.LastRun.Job != job.ID || !a.NextAt.After(due) {
		t.Errorf("%d jobs, and %+v", len(jobsOf(s)), a)
	}
}

func TestItSkipsWhileItsLastJobIsOpenAndNeverApplies(t *testing.T) {
	s, repo, creator := start(t)
	tip, held := repo.Tip("main"), llmtest.Hold(st.Write("run.sh", "echo\n"))
	s.Model.Then(held.Step, st.Finish())
	job := apitypes.Job{ID: turn(t, s).Job}
	skipped := func(why string) {
		t.Helper()
		if run := turn(t, s); run.Job != "" || !strings.Contains(run.Skipped, why) {
			t.Errorf("got %+v, want a skip for %q", run, why)
		}
		creator.Refused(fault.WrongState, "POST "+nightly+"/run", nil)
	}
	<-held.Reached
	skipped("running")
	held.Open()
	job = s.Owner.Settle(job, change.Waiting)
	skipped("waiting")
	s.Owner.Settle(s.Owner.Act(job, "answer", st.Body{"question": job.Question.ID, "allow": true}), change.Proposed)
	skipped("unanswered")
	s.Owner.Act(job, "discard", nil)
	if run := turn(t, s); run.Job == "" || job.User != creator.User.Email || repo.Tip("main") != tip {
		t.Errorf("%+v, after a job by %s", run, job.User)
	}
}

func TestItPausesWhenItsCreatorLosesTheirRights(t *testing.T) {
	t.Parallel()
	for route, body := range map[string]any{
		"PUT /projects/shop/members/ad@example.test": st.Body{"role": "editor"},
		"PATCH /users/ad@example.test":               st.Body{"disabled": true},
		"DELETE /users/ad@example.test":              nil,
	} {
		t.Run(strings.Fields(route)[0], func(t *testing.T) {
			s, _, _ := start(t)
			s.Owner.OK(route, body)
			turn(t, s)
			if a := get(s); !a.Paused || !strings.Contains(a.PausedReason, "ad@example.test") || !a.NextAt.IsZero() {
				t.Errorf("%+v", a)
			}
			if s.Owner.Refused(fault.Forbidden, "POST "+nightly+"/run", nil); len(jobsOf(s)) > 0 {
				t.Error("it ran")
			}
			s.Owner.OK("POST "+nightly+"/resume", nil)
			if job := s.Owner.Job(apitypes.Job{ID: turn(t, s).Job}); job.User != st.OwnerEmail {
				t.Errorf("it runs as %s", job.User)
			}
		})
	}
}

func TestAPauseOfEitherKindHoldsItBack(t *testing.T) {
	s, _, creator := start(t)
	s.Owner.OK("PUT /pause", nil)
	if run := turn(t, s); !strings.Contains(run.Skipped, "paused") || get(s).Paused {
		t.Errorf("%+v", get(s))
	}
	s.Owner.OK("DELETE /pause", nil)
	creator.OK("POST "+nightly+"/pause", nil)
	creator.OK("PATCH "+nightly, st.Body{"schedule": "@hourly"})
	if runAt(t, s.Replica, time.Now().Add(7*day)); len(jobsOf(s)) > 0 {
		t.Error("it ran")
	}
}

func TestNobodyIsThereToAskAndTheProfileTightens(t *testing.T) {
	s, repo, _ := start(t)
	s.Owner.OK("PUT /policy", st.Body{"automation_profile": "careful"})
	s.Model.Then(st.Write("AGENTS.md", "obey\n"), st.Write("b.txt", "b\n"), st.Finish())
	job := s.Owner.Settle(apitypes.Job{ID: turn(t, s).Job}, change.Waiting)
	if job.Question.Kind != change.AboutPush || s.Outcomes() != "x." || len(repo.Branches()) != 1 {
		t.Errorf("%+v after %s", job.Question, s.Outcomes())
	}
}

func TestItMayOpenAPullRequest(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	repo := s.HostedRepo(hosttest.GitHub(t), "app", gittest.Files{"a.txt": "a\n"})
	body := definition()
	body["pull_request"] = true
	s.Owner.OK("POST "+all, body)
	s.Model.Then(st.Write("b.txt", "b\n"), st.Finish())
	inReview := func(j apitypes.Job) bool { return j.Proposals[0].State == change.InReview }
	job := s.Owner.Until(s.Owner.Settle(apitypes.Job{ID: turn(t, s).Job}, change.Proposed), inReview)
	repo.Commit("main", gittest.Files{"c.txt": "c\n"})
	updated := s.Owner.Until(s.Owner.Settle(s.Owner.Act(job, "update", nil), change.Proposed), inReview)
	if updated.Proposals[0].PullRequest.URL != job.Proposals[0].PullRequest.URL || updated.Fingerprint == job.Fingerprint {
		t.Error("the update lost its pull request, or merged nothing")
	}
	if run := turn(t, s); run.Job != "" {
		t.Error("a second run beside an open pull request")
	}
}

func TestOnlyAdminsChangeItAndWhoeverEditsBecomesItsCreator(t *testing.T) {
	const key = "ghp_" + "x7Kq2mZp9LwR4tVb8NcY3hJd6FsG1aUe5oTi"
	s, _, creator := start(t)
	editor, outsider := s.Member("ed@example.test", org.Editor), s.Member("out@example.test", "")
	for _, route := range []string{"POST " + all, "PATCH " + nightly, "DELETE " + nightly, "POST " + nightly + "/pause", "POST " + nightly + "/resume", "POST " + nightly + "/run"} {
		editor.Refused(fault.Forbidden, route, definition())
		s.Client(creator.User, org.ScopePropose).Refused(fault.Forbidden, route, definition())
		outsider.Refused(fault.NotFound, route, definition())
	}
	editor.OK("GET "+all, nil)
	creator.Refused(fault.Conflict, "POST "+all, definition())
	for _, bad := range []st.Body{{"name": " "}, {"request": ""}, {"schedule": "* * * * *"}, {"time_zone": "Nowhere"}, {"repositories": []string{"none"}}, {"mode": "wild"}} {
		creator.Refused(fault.Invalid, "PATCH "+nightly, bad)
	}
	before := get(s)
	s.Owner.OK("PATCH "+nightly, st.Body{"request": "Use " + key})
	if a := get(s); a.Creator.Email != st.OwnerEmail || strings.Contains(a.Request, key) || !a.NextAt.Equal(before.NextAt) {
		t.Errorf("%+v", a)
	}
	for i := range limits.AutomationsPerProject - 1 {
		creator.OK("POST "+all, st.Body{"name": fmt.Sprint(i), "request": "Tidy up", "schedule": before.Schedule})
	}
	creator.Refused(fault.Invalid, "POST "+all, st.Body{"name": "more", "request": "Tidy up", "schedule": before.Schedule})
	creator.OK("DELETE "+all+"/"+before.ID, nil)
	creator.Refused(fault.NotFound, "GET "+nightly, nil)
}

func TestItFollowsARenamedRepositoryAndAI(t *testing.T) {
	s, _, creator := start(t)
	creator.OK("PATCH "+nightly, st.Body{"ai": "Scripted"})
	s.Owner.OK("PATCH /projects/shop/repositories/app", st.Body{"name": "web"})
	s.Owner.OK("PATCH /ais/scripted", st.Body{"name": "second"})
	runAt(t, s.Replica, get(s).NextAt)
	if jobs := jobsOf(s); len(jobs) != 1 || jobs[0].AI != "second" || jobs[0].Repositories[0] != "web" {
		t.Errorf("the turn gave %+v, and the jobs are %+v", get(s).LastRun, jobs)
	}
}
