package journeys

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/llmtest"
)

func (w *world) untilDelayed(job apitypes.Job) apitypes.Job {
	w.t.Helper()
	return w.Owner.Until(job, func(j apitypes.Job) bool { return strings.Contains(j.Delay, "waiting for the AI") })
}

func TestAJobWaitsForItsAIUnderTheRulesOfTheMoment(t *testing.T) {
	w := start(t, files{"hr/pay.txt": "canary-pay\n"})
	w.Model.Then(read("hr/pay.txt"), llmtest.Raw(503, `{"error":{"message":"Loading model"}}`, "Retry-After", "3"), write("b.txt", "b\n"), finish())
	job := w.untilDelayed(w.Owner.Submit(body{}))
	w.policy(body{"rules": "deny read hr/"})
	equal(t, w.Owner.Settle(job, change.Proposed).Delay, "")
	for _, request := range w.Model.Requests()[2:] {
		equal(t, strings.Contains(string(request.Body), "canary-pay"), false)
	}
}

func TestAJobThatWaitsForItsAICanBeStopped(t *testing.T) {
	w := start(t, nil)
	w.Model.Otherwise(llmtest.Raw(429, "", "Retry-After", "200"))
	job := w.Owner.Act(w.untilDelayed(w.Owner.Submit(body{})), "stop", nil)
	equal(t, w.Owner.Settle(job, change.Stopped).Delay, "")
	equal(t, len(w.Model.Requests()), 1)
}

func TestNoCallRunsFromABrokenStreamOrPastTheLimit(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, llmtest.BreakOff(write("lost.txt", "x\n")),
		together(slices.Repeat([]step{write("many.txt", "x\n")}, limits.CallsPerReply+1)...), write("kept.txt", "x\n"))
	w.outcomes("x.")
	equal(t, len(job.Proposals[0].Files), 1)
	contains(t, w.Owner.OK("GET /jobs/"+job.ID+"/events", nil).Text, "201 calls")
}

// withContext makes the model refuse a request of more than so many tokens, and otherwise play the steps.
func (w *world) withContext(tokens int, steps ...step) {
	w.Model.Otherwise(func(r llmtest.Request) llmtest.Answer {
		if len(r.Body)/4 > tokens {
			return llmtest.Answer{Status: 400, Body: `{"error":{"code":"context_length_exceeded"}}`}
		}
		next := steps[0]
		steps = steps[min(1, len(steps)-1):]
		return next(r)
	})
}

func TestTheModelsOwnWritesAreShortened(t *testing.T) {
	page := strings.Repeat("Turn the dial and note the reading, \"twice\".\n", 270)
	var writes []step
	for i := range 12 {
		writes = append(writes, write(fmt.Sprintf("docs/%d.md", i), page))
	}
	for name, test := range map[string]struct {
		known int
		steps []step
	}{"one by one": {32768, writes}, "in one reply": {32768, []step{together(writes...)}}, "with the size unknown": {0, writes}} {
		t.Run(name, func(t *testing.T) {
			w := start(t, nil)
			w.Owner.OK("PATCH /ais/scripted", body{"context_tokens": test.known})
			w.withContext(32768, append(slices.Clone(test.steps), finish())...)
			job := w.Owner.Settle(w.Owner.Submit(body{}), change.Proposed)
			equal(t, len(job.Proposals[0].Files), 12)
			equal(t, w.repo.Read(branch(job), "docs/0.md"), page)
			equal(t, len(w.Model.Refusals()), 0)
		})
	}
}

func TestAFollowUpFindsRoomAfterAnOverflow(t *testing.T) {
	w := start(t, nil)
	w.Owner.OK("PATCH /ais/scripted", body{"context_tokens": 8000})
	var small []step
	for i := range limits.CallsPerReply {
		small = append(small, search(fmt.Sprintf("%s%d", strings.Repeat("x", 170), i)))
	}
	w.Model.Then(write("b.txt", "b\n"), together(small...))
	job := w.Owner.Settle(w.Owner.Submit(body{"request": "The first request"}), change.Failed)
	failedWith(t, job, fault.AIError)
	job = w.followUp(job, change.Proposed, finish())
	equal(t, w.repo.Read(branch(job), "b.txt"), "b\n")
	contains(t, string(w.Model.Last().Body), "The first request", "One more thing")
}

func TestReasoningInsideTheLastCallStaysOutOfTheCommit(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "b"), call("finish", args{"title": "<think>Hm.</think>Add b", "summary": "<think>Hm.</think>\nAdded."}))
	same(t, []string{job.Title, job.Summary}, "Add b", "Added.")
}
