package journeys

import (
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
)

func workflowWithSecret(on string) files {
	return files{
		".github/workflows/ci.yml": "on: " + on + "\njobs:\n  test:\n    runs-on: ubuntu-latest\n    env: {T: '${{ secrets.DEPLOY }}'}\n",
		"a.js":                     "one\n",
	}
}

func TestUnreviewedCodeNeverRunsBesideSecrets(t *testing.T) {
	held := workflowWithSecret("push")
	held["b.js"] = gittest.Link("b.md")
	held["b.md"] = "one\n"
	w := start(t, held)
	w.policy(body{"rules": "allow edit **"})
	for _, code := range []step{edit("a.js", "one", "two"), write("docs/conf.py", "pass\n"), edit("b.md", "one", "two")} {
		job := w.Ask(change.Waiting, code)
		contains(t, job.Question.Text, ".github/workflows/ci.yml: It starts on push, and uses the secret DEPLOY.")
		w.nothingPushed()
	}
	contains(t, w.Owner.OK("GET "+project+"/repositories/app/ci-secrets", nil).Text, `"waits":"always"`)
	w.Ask(change.Proposed, write("guide.md", "Words.\n"))

	w.Owner.OK("PATCH "+project+"/repositories/app", body{"ci_secrets": "none"})
	w.Ask(change.Proposed, edit("a.js", "one", "two"))
	w.policy(body{})
	w.Ask(change.Waiting, write("Makefile", "all:\n"))
}

func TestCodeThatStartsNoCIWithSecretsDoesNotWait(t *testing.T) {
	w := start(t, workflowWithSecret("{push: {branches: [main]}, pull_request: }"))
	contains(t, w.Owner.OK("GET "+project+"/repositories/app/ci-secrets", nil).Text, `"waits":"with_pull_request"`)
	job := w.Ask(change.Proposed, edit("a.js", "one", "two"))

	// The proposal's branch lacks this workflow, which starts from the default branch.
	w.repo.Commit("main", files{".github/workflows/later.yml": "on: status\njobs: {a: {runs-on: ours}}\n"})
	job = w.followUp(job, change.Waiting, edit("a.js", "two", "three"), finish())
	contains(t, job.Question.Text, "later.yml")
}

func TestOnlyTheOrganizationLiftsTheHoldOnCIWithSecrets(t *testing.T) {
	w := start(t, nil)
	w.Owner.OK("PATCH "+project+"/repositories/app", body{"ci_secrets": "present"})
	w.policy(body{"hold_risky_pushes": false})
	w.Ask(change.Waiting, write("a.js", "one\n"))
	w.Owner.OK("PUT /policy", body{"hold_risky_pushes": false})
	w.Ask(change.Proposed, write("a.js", "one\n"))
}

func TestNoBranchIsCreatedUnderAProtectedName(t *testing.T) {
	hosttest.Each(t, func(t *testing.T, h hosttest.Host) {
		w, repo := hosted(t, h)
		repo.Protect("ai/*")
		job := w.Ask(change.Failed, write("notes.md", "Words.\n"))
		contains(t, job.Error.Message, "would protect the branch ai/")
		same(t, repo.View().Branches(), "main")
	})
}

func TestProseCannotStartCIOnCodeThatNobodyHasSeen(t *testing.T) {
	w := start(t, workflowWithSecret("{push: {paths: ['**.md']}}"))
	job := w.Ask(change.Proposed, edit("a.js", "one", "two"))
	job = w.followUp(job, change.Waiting, write("a.md", "Words.\n"), finish())
	contains(t, job.Question.Text, "a.js: It is neither prose nor a picture")
	job = w.answer(job, change.AboutPush, true, change.Proposed)
	for _, page := range []string{"b.md", "c.md"} {
		job = w.followUp(job, change.Proposed, write(page, "Words.\n"), finish())
	}
}

func TestAnUpdateThatBringsCIWithSecretsWaits(t *testing.T) {
	w := start(t, files{"a.js": "one\n"})
	job := w.Ask(change.Proposed, edit("a.js", "one", "two"))
	w.repo.Commit("main", workflowWithSecret("push"))
	job = w.Owner.Settle(w.Owner.Act(job, "update", nil), change.Waiting)
	contains(t, job.Question.Text, "ci.yml")
}
