package journeys

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/jobs/runner"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/llmtest"
)

func TestLimitOfARequest(t *testing.T) {
	w := start(t, nil)
	w.Owner.Submit(body{"request": strings.Repeat("😀", 8000)})
	for _, request := range []string{strings.Repeat("e", 8001), " \n", "a\x00b"} {
		w.Owner.Refused(fault.Invalid, "POST "+project+"/jobs", body{"request": request})
	}
	w.Owner.Refused(fault.TooLarge, "POST "+project+"/jobs", body{"request": strings.Repeat("e", limits.BodyBytes)})
}

func TestLimitsOfRepositoriesContentAndRoundsInAJob(t *testing.T) {
	w := start(t, nil)
	names := each(11, func(i int) string { return fmt.Sprint("r", i) })
	for _, name := range names {
		w.Repo(name, files{"a.txt": "one"})
	}
	w.Owner.Refused(fault.Invalid, "POST "+project+"/jobs", body{"request": "x", "repositories": names})
	full := each(4, func(i int) step { return writeIn(names[i], "big.txt", strings.Repeat("abc\n", 128_000)) })
	w.Model.Then(together(full...), writeIn("r4", "fits.txt", strings.Repeat("a", 48*limits.KiB)), writeIn("r5", "over.txt", "a"), write("which.txt", ""), finish())
	w.Owner.Settle(w.Owner.Submit(body{"repositories": names[:10]}), change.Proposed)
	w.outcomes(".....xx" + sentBack)
	for repositories, rounds := range map[int]int{1: 40, 2: 60, 5: 120, 10: 120} {
		equal(t, limits.Rounds(repositories), rounds)
	}
}

// sentBack is the outcome of a finish that gets the warning about a refused edit.
const sentBack = "x"

func TestLimitOfFilesHoldsForTheWholeProposal(t *testing.T) {
	w := start(t, files{"a.txt": "one", "b.txt": "two"})
	job := w.Ask(change.Proposed, together(each(19, func(i int) step { return write(fmt.Sprint("f", i), "x") })...),
		move("a.txt", "c.txt"), remove("b.txt"), edit("c.txt", "one", "1"), move("c.txt", "d.txt"), finish())
	w.outcomes(strings.Repeat(".", 20) + "x.." + sentBack)
	w.followUp(job, change.Proposed, write("more", "x"), remove("f0"), write("more", "x"), finish(), finish())
	w.outcomes(strings.Repeat(".", 20) + "x.." + sentBack + "." + "x.." + sentBack)
}

func TestLimitOfContentCountsEachReplacement(t *testing.T) {
	w := start(t, files{"many.txt": strings.Repeat("x\n", 1000), "huge.txt": "start\n" + strings.Repeat("unchanged\n", 100_000)})
	all := func(text string) step {
		return call("edit_file", args{"path": "many.txt", "old_text": "x", "new_text": text, "replace_all": true})
	}
	job := w.Ask(change.Proposed, all(strings.Repeat("y", 513)), all(strings.Repeat("y", 500)),
		write("w.txt", strings.Repeat("a", 12_000)), write("w.txt", strings.Repeat("b", 11_999)), edit("huge.txt", "start", "S"), write("v.txt", "a"), finish())
	w.outcomes("x....x" + sentBack)
	w.followUp(job, change.Proposed, write("v.txt", "a"), finish(), finish())
	w.outcomes("x....x" + sentBack + "." + "x" + sentBack)
}

func TestLimitOfRounds(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, append(searches(38), write("b.txt", "x"))...)
	equal(t, job.Usage.Rounds, 40)
	contains(t, w.Model.Sent(), "Rounds left: 5")

	w.Model.Then(append(searches(39), write("c.txt", "x"))...)
	job = w.Owner.Settle(w.Owner.Submit(nil), change.Failed)
	failedWith(t, job, fault.RoundLimit)
	equal(t, len(w.repo.Branches()), 2)
	job = w.followUp(job, change.Proposed, write("d.txt", "x"), finish())
	same(t, w.repo.Changed("main", branch(job)), "c.txt", "d.txt")
}

func TestLimitsOfRunningAndQueuedJobs(t *testing.T) {
	w := start(t, nil)
	thinking := each(3, func(int) llmtest.Gate { return llmtest.Hold(finish()) })
	for _, gate := range thinking {
		w.Model.Then(gate.Step)
	}
	jobs := each(103, func(int) apitypes.Job { return w.Owner.Submit(nil) })
	for _, gate := range thinking {
		<-gate.Reached
	}
	w.Owner.Refused(fault.RateLimited, "POST "+project+"/jobs", body{"request": "x"})
	equal(t, strings.Count(w.Owner.OK("GET "+project+"/jobs?state=running", nil).Text, `"state":"running"`), 3)
	equal(t, len(w.Model.Requests()), 3)
	thinking[0].Open()
	w.Owner.Settle(jobs[102], change.NoChanges)
}

func TestLimitOfRate(t *testing.T) {
	w := start(t, nil, "ASSISTANT_RATE_LIMIT_MAX=2")
	w.Owner.Refused(fault.Invalid, "POST "+project+"/jobs", body{"request": ""})
	job := w.followUp(w.Ask(change.NoChanges), change.NoChanges)
	if refusal := w.Owner.Do("POST /jobs/"+job.ID+"/follow-up", body{"request": "x"}); refusal.Status != 429 || refusal.Header.Get("Retry-After") == "" {
		t.Errorf("got %+v", refusal)
	}
	w.Member("other@example.test", org.Editor).Submit(nil)
}

func TestLimitsOfSize(t *testing.T) {
	noise := make([]byte, 2*limits.MiB)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	w := start(t, files{"most.txt": strings.Repeat("abcdefg\n", limits.FileBytes/8), "over.txt": strings.Repeat("abcdefg\n", limits.FileBytes/8) + "x"}, "REPOSITORIES_MAX_SIZE_MB=1")
	w.Ask(change.NoChanges, together(read("most.txt"), read("over.txt"), remove("over.txt")))
	w.outcomes(".xx")
	w.repo.Commit("main", files{"noise": string(noise)})
	failedWith(t, w.Ask(change.Failed), fault.RepositoryTooLarge)
}

func TestOnlyUnansweredProposalsExpire(t *testing.T) {
	w := start(t, nil)
	unanswered, applied := w.Ask(change.Proposed, write("b.txt", "x")), w.Ask(change.Proposed, write("c.txt", "x"))
	w.Owner.Act(applied, "apply", nil)
	w.repo.Hook("exit 1")
	draft := w.Ask(change.Failed, write("d.txt", "x"))
	expire := func(after time.Duration) {
		if err := (&runner.Runner{DB: w.DB, Log: slog.Default()}).Expire(t.Context(), unanswered.UpdatedAt.Add(after)); err != nil {
			t.Fatal(err)
		}
	}
	expire(7*24*time.Hour - time.Second)
	w.Owner.Job(unanswered)
	expire(7 * 24 * time.Hour)
	w.Owner.Refused(fault.NotFound, "GET /jobs/"+unanswered.ID, nil)
	expire(1000 * 24 * time.Hour)
	w.Owner.Job(applied)
	w.Owner.Job(draft)
	same(t, w.repo.Branches(), branch(unanswered), "main")
	contains(t, w.Owner.OK("GET /usage", nil).Text, `"input_tokens":600`)
	contains(t, w.Owner.OK("GET /audit?q="+unanswered.ID, nil).Text, "job.expire", "job.ask")
}
