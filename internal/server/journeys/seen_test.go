package journeys

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
)

// held returns a job whose push waits for a yes.
func (w *world) held(steps ...step) apitypes.Job {
	w.t.Helper()
	w.Model.Then(append(steps, finish())...)
	return w.Owner.Settle(w.Owner.Submit(body{"mode": "accept_edits"}), change.Waiting)
}

func TestApplyOnAHeldPushTakesOnePressAndItsFingerprint(t *testing.T) {
	w := start(t, nil)
	job := w.held(write("b.txt", "x"))
	route := "POST /jobs/" + job.ID + "/apply"
	w.Owner.Refused(fault.NotWhatWasReviewed, route, nil)
	w.Owner.Refused(fault.NotWhatWasReviewed, route, body{"fingerprint": "other"})
	w.policy(body{"second_person": true})
	w.Owner.Refused(fault.BlockedByPolicy, route, body{"fingerprint": job.Fingerprint})
	w.nothingPushed()
	equal(t, w.Member("second@example.test", "editor").Act(job, "apply", body{"fingerprint": job.Fingerprint}).State, change.Closed)
	equal(t, w.repo.Read("main", "b.txt"), "x")
}

func TestApplyOnAHeldPushIsSafeToRepeatAtAnyMoment(t *testing.T) {
	w := start(t, nil)
	job := w.held(write("b.txt", "x"))
	base := w.repo.Tip("main")
	var presses sync.WaitGroup
	for range 4 {
		presses.Go(func() {
			if answer := w.Owner.Do("POST /jobs/"+job.ID+"/apply", body{"fingerprint": job.Fingerprint}); answer.Status != http.StatusOK {
				t.Error(answer.Text)
			}
		})
	}
	presses.Wait()
	equal(t, w.repo.Git("rev-parse", "main^@"), base)
}

func TestAPullRequestOnAHeldPushTakesOnePressBySomebodyWhoMayAnswer(t *testing.T) {
	t.Parallel()
	w, repo := hosted(t, hosttest.GitHub(t))
	job := w.held(write("b.txt", "x"))
	seen := body{"fingerprint": job.Fingerprint}
	w.Client(w.Owner.User, "propose").Refused(fault.Forbidden, "POST /jobs/"+job.ID+"/pull-request", seen)
	same(t, repo.View().Branches(), "main")
	equal(t, w.Owner.Act(job, "pull-request", seen).Proposals[0].State, change.InReview)
}

func TestAHoldOutlastsAStopANoAndAnUpdate(t *testing.T) {
	for name, end := range map[string]func(*world, apitypes.Job){
		"stop": func(w *world, job apitypes.Job) { w.Owner.Act(job, "stop", nil) },
		"no":   func(w *world, job apitypes.Job) { w.answer(job, change.AboutPush, false, change.Stopped) },
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, nil)
			job := w.held(write("b.txt", "x"))
			end(w, job)
			w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/retry-push", nil)
			w.repo.Commit("main", files{"c.txt": "x"})
			w.Owner.Act(w.Owner.Settle(w.Owner.Act(job, "update", nil), change.Waiting), "stop", nil)
			w.Model.Then(finish())
			job = w.Owner.Settle(w.Owner.Act(job, "follow-up", body{"request": "Push it", "mode": "auto"}), change.Waiting)
			w.nothingPushed()
			w.answer(job, change.AboutPush, true, change.Proposed)
		})
	}
}

func TestApplyWithNoFingerprintLandsNothingUnseen(t *testing.T) {
	w := start(t, nil)
	other := w.Member("other@example.test", "editor")
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	w.Model.Then(write("c.txt", "x"), finish())
	job = other.Settle(other.Act(job, "follow-up", body{"request": "More"}), change.Proposed)
	equal(t, w.Owner.Refused(fault.NotWhatWasReviewed, "POST /jobs/"+job.ID+"/apply", nil).Reason, "no_fingerprint")

	w.policy(body{"second_person": true})
	other.Refused(fault.BlockedByPolicy, "POST /jobs/"+job.ID+"/apply", body{"fingerprint": job.Fingerprint})
	third := w.Member("third@example.test", "editor")
	third.Refused(fault.NotWhatWasReviewed, "POST /jobs/"+job.ID+"/apply", nil)
	equal(t, third.Act(job, "apply", body{"fingerprint": job.Fingerprint}).State, change.Closed)
}

func TestApplyNeedsEveryOneOfItsReasonsAccepted(t *testing.T) {
	t.Parallel()
	w, repo := hosted(t, hosttest.GitHub(t))
	job := w.Ask(change.Proposed, write("b.json", "{"), finish())
	repo.Report(job.Proposals[0].Commit, change.Check{Name: "unit", State: change.CIFailed})
	route := "POST /jobs/" + job.ID + "/apply"
	problem := w.Owner.Refused(fault.NeedsConfirmation, route, nil)
	same(t, append(problem.Reasons, problem.Reason), "syntax_error", "ci_failed", "syntax_error")
	w.Owner.Refused(fault.NeedsConfirmation, route, body{"accept": []string{"ci_failed"}})
	equal(t, w.Owner.Act(job, "apply", body{"accept": problem.Reasons}).State, change.Closed)
}

func TestCIThatCannotBeReadNeedsConfirming(t *testing.T) {
	t.Parallel()
	host := hosttest.GitHub(t)
	w, _ := hosted(t, host)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	host.Intercept(func(out http.ResponseWriter, r *http.Request) bool {
		aboutCI := strings.Contains(r.URL.Path, "/commits/") || strings.Contains(r.URL.Path, "/actions/")
		if aboutCI {
			out.WriteHeader(http.StatusInternalServerError)
		}
		return aboutCI
	})
	route := "POST /jobs/" + job.ID + "/apply"
	same(t, w.Owner.Refused(fault.NeedsConfirmation, route, body{"accept": []string{"ci_failed"}}).Reasons, "ci_unknown")
	if ci := w.Owner.Job(job).Proposals[0].CI; ci.State != change.CIUnknown || ci.Error == nil {
		t.Errorf("CI is %+v", ci)
	}
	equal(t, w.Owner.Act(job, "apply", body{"confirm": true}).State, change.Closed)
}

func TestALaterRuleReachesTheModelsOwnWords(t *testing.T) {
	quoting := call("finish", args{"title": "About canary-title", "summary": "It says canary-summary."})
	for name, steps := range map[string][]step{
		"read":     {read("data.txt"), together(llmtest.Say("I saw canary-reply"), write("b.txt", "x")), quoting},
		"searched": {search("canary"), together(llmtest.Say("I saw canary-reply"), write("b.txt", "x")), quoting},
		"edited":   {together(edit("data.txt", "canary-line", "canary-edit"), write("b.txt", "x")), quoting},
		"moved":    {together(move("data.txt", "notes.txt"), read("notes.txt"), write("b.txt", "x")), quoting},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, files{"data.txt": "canary-line\n"})
			w.Model.Then(steps...)
			job := w.Owner.Settle(w.Owner.Submit(nil), change.Proposed)
			w.policy(body{"rules": "deny read data.txt"})
			before := len(w.Model.Requests())
			w.Model.Then(together(read("notes.txt"), search("line|edit"), write("c.txt", "x")), finish(), call("verdict", args{"agree": true, "summary": "Fine."}))
			w.Owner.Until(w.Owner.Act(job, "follow-up", body{"request": "More", "review_rounds": 1}), func(j apitypes.Job) bool { return !j.State.Busy() })
			later := w.Model.Requests()[before:]
			equal(t, len(later), 3)
			for _, request := range later {
				if at := strings.Index(string(request.Body), "canary"); at >= 0 {
					t.Errorf("sent again: %.200s", request.Body[max(at-100, 0):])
				}
			}
			contains(t, string(later[0].Body), "Make the change", "More")
		})
	}
}

func TestALaterRuleReachesWhatTheModelCopiedIntoAnotherFile(t *testing.T) {
	w := start(t, files{"hr/pay.csv": "name,pay\nAda,CANARY-91000\n", "report.md": "# Report\n"})
	job := w.Ask(change.Proposed, read("hr/pay.csv"), edit("report.md", "# Report", "# Report\nAda earns CANARY-91000."), write("own.txt", "unrelated\n"))
	w.policy(body{"rules": "deny read hr/"})
	before := len(w.Model.Requests())
	for _, text := range []string{"first", "second"} {
		looking := together(call("show_changes", args{}), search("Ada"), read("report.md"), edit("report.md", "Ada earn", "x"), move("report.md", "moved.md"))
		w.followUp(job, change.Proposed, looking, edit("own.txt", "unrelated", text+" unrelated"), finish())
	}
	for _, request := range w.Model.Requests()[before:] {
		if at := strings.Index(string(request.Body), "CANARY"); at >= 0 {
			t.Errorf("sent again: %.200s", request.Body[max(at-100, 0):])
		}
	}
	equal(t, w.repo.Read(branch(job), "own.txt"), "first second unrelated\n")

	w.policy(body{})
	w.followUp(job, change.Proposed, edit("report.md", "earns", "gets"), finish())
	contains(t, w.repo.Read(branch(job), "report.md"), "gets")
}
