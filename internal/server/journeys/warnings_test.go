package journeys

import (
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/servertest"
)

func TestTheModelGetsWarningsOnceAndPeopleGetWhatRemains(t *testing.T) {
	t.Parallel()
	w := &world{Server: servertest.New(t), t: t}
	repo := w.HostedRepo(hosttest.GitHub(t), "app", files{
		"cart.py": "def compute_total():\n    pass\n", "a.py": "from cart import compute_total\n", "b.py": "from cart import compute_total\n",
		"hr/canary.py": "from cart import compute_total\n",
	})
	w.policy(body{"rules": "deny read hr/"})
	job := w.Ask(change.Proposed, edit("cart.py", "compute_total", "total"), finish(), edit("a.py", "compute_total", "total"))
	contains(t, w.Model.Last().Results()[1], "error:", "compute_total", "a.py:1, b.py:1")
	w.neverSent("canary")
	same(t, job.Warnings, "compute_total is no longer declared in cart.py, but is still used in b.py:1.")
	job = w.Owner.Act(job, "pull-request", nil)
	contains(t, repo.Text(job.Proposals[0].PullRequest.Number).Body, `compute\_total is no longer declared`)
}

func TestAnEditThatALimitRefusedNeedsConfirmingUntilItIsMade(t *testing.T) {
	w := start(t, files{"a.txt": "one\n"})
	w.policy(body{"max_files": 2})
	job := w.Ask(change.Proposed, together(write("b.txt", "x"), write("c.txt", "x"), write("d.txt", "x")), finish())
	job = w.followUp(job, change.Proposed, write("b.txt", "y"), finish(), finish())
	contains(t, strings.Join(job.Warnings, "\n"), "d.txt")
	equal(t, w.Owner.Refused(fault.NeedsConfirmation, "POST /jobs/"+job.ID+"/apply", nil).Reason, "incomplete")
	job = w.followUp(job, change.Proposed, together(remove("c.txt"), write("d.txt", "x")), finish())
	equal(t, len(job.Warnings), 0)
	w.Owner.Act(job, "apply", nil)

	w.policy(body{"max_tool_calls": 1})
	job = w.Ask(change.Proposed, together(write("e.txt", "x"), write("f.txt", "x")), finish())
	contains(t, strings.Join(job.Warnings, "\n"), "f.txt")
}

func TestAdoptingTheLockfileSettlesItsWarning(t *testing.T) {
	w := start(t, files{"go.mod": "module a\n\nrequire example.test/b v1.0.0\n", "go.sum": "example.test/b v1.0.0 h1:x=\n"})
	job := w.Ask(change.Waiting, edit("go.mod", "v1.0.0", "v1.1.0"), finish())
	job = w.answer(job, change.AboutPush, true, change.Proposed)
	contains(t, strings.Join(job.Warnings, "\n"), "go.sum", "go mod tidy")
	w.repo.Commit(branch(job), files{"go.sum": "example.test/b v1.1.0 h1:y=\n"})
	equal(t, len(w.Owner.Act(job, "adopt", nil).Warnings), 0)

	w.policy(body{"rules": "allow edit go.mod"})
	contains(t, strings.Join(w.followUp(job, change.Proposed, edit("go.mod", "v1.1.0", "v1.2.0"), finish(), finish()).Warnings, ""), "go mod tidy")
	equal(t, len(w.followUp(job, change.Proposed, write("notes.md", "x\n"), finish()).Warnings), 1)
	w.repo.Commit(branch(job), files{"go.sum": "example.test/b v1.2.0 h1:z=\n"})
	equal(t, len(w.Owner.Act(job, "adopt", nil).Warnings), 0)
	equal(t, len(w.followUp(job, change.Proposed, write("more.md", "x\n"), finish()).Warnings), 0)
}
