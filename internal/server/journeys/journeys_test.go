// Package journeys tests what users and the security team rely on, through the
// API of a whole server, against real git and a scripted model.
package journeys

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

type (
	body  = servertest.Body
	files = gittest.Files
	args  = llmtest.Args
	step  = llmtest.Step
)

var (
	read, search, edit, write = servertest.Read, servertest.Search, servertest.Edit, servertest.Write
	move, remove, finish      = servertest.Move, servertest.Delete, servertest.Finish
	writeIn, call, together   = servertest.WriteIn, llmtest.Call, llmtest.Together
)

const project = "/projects/" + servertest.Project

type world struct {
	*servertest.Server
	t    *testing.T
	repo *gittest.Repo
}

// start runs the test in parallel, on a server with one repository called app.
func start(t *testing.T, content files, settings ...string) *world {
	t.Parallel()
	if content == nil {
		content = files{"a.txt": "one\n"}
	}
	s := servertest.New(t, settings...)
	return &world{s, t, s.Repo("app", content)}
}

func (w *world) policy(fields body) {
	w.t.Helper()
	w.Owner.OK("PUT "+project+"/policy", fields)
}

func (w *world) outcomes(want string) {
	w.t.Helper()
	if got := w.Outcomes(); got != want {
		w.t.Fatalf("the calls went %s, want %s: %.300q", got, want, w.Model.Last().Results())
	}
}

func (w *world) followUp(job apitypes.Job, want change.State, steps ...step) apitypes.Job {
	w.t.Helper()
	w.Model.Then(steps...)
	return w.Owner.Settle(w.Owner.Act(job, "follow-up", body{"request": "One more thing"}), want)
}

func (w *world) answer(job apitypes.Job, kind change.QuestionKind, allow bool, want change.State) apitypes.Job {
	w.t.Helper()
	if job.Question == nil || job.Question.Kind != kind {
		w.t.Fatalf("the question is %+v, want one of kind %s", job.Question, kind)
	}
	return w.Owner.Settle(w.Owner.Act(job, "answer", body{"question": job.Question.ID, "allow": allow}), want)
}

func (w *world) nothingPushed() {
	w.t.Helper()
	same(w.t, w.repo.Branches(), "main")
}

func (w *world) neverSent(texts ...string) {
	w.t.Helper()
	for _, text := range texts {
		if strings.Contains(w.Model.Sent(), text) {
			w.t.Errorf("%q reached the model", text)
		}
	}
}

func branch(job apitypes.Job) string { return job.Proposals[0].Branch }

func failedWith(t *testing.T, job apitypes.Job, code fault.Code) {
	t.Helper()
	if job.Error == nil || job.Error.Code != code {
		t.Fatalf("the job's error is %+v, want %s", job.Error, code)
	}
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from %.2000q", part, text)
		}
	}
}

func each[T any](n int, item func(i int) T) (items []T) {
	for i := range n {
		items = append(items, item(i))
	}
	return items
}

func searches(n int) []step {
	return each(n, func(i int) step { return search(fmt.Sprint("word", i)) })
}

// newKey returns something that looks like a GitHub token, so that none lies in the source.
func newKey(seed uint64) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	random := rand.New(rand.NewPCG(seed, 1))
	return "ghp_" + string(each(36, func(int) byte { return letters[random.IntN(len(letters))] }))
}
