//go:build unix

package test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

var firstRelease = flag.String("format1.release", "", "the first release's binary, with which TestRecordFormat1 writes testdata/format1 anew")

// TestRecordFormat1 has the first release bring a job into each state, kills it, and keeps what it stored.
func TestRecordFormat1(t *testing.T) {
	if *firstRelease == "" {
		t.Skip("it rewrites the fixture, and needs -format1.release")
	}
	onEmptyDatabases(t, func(t *testing.T, s *site, fixture string) {
		old := tool{t: t, path: *firstRelease, environ: s.settings}
		old.run("admin", "create-user", "--email", servertest.OwnerEmail, "--name", "Owner", "--role", "owner")
		s.owner.Token = strings.TrimSpace(old.run("admin", "create-token", "--email", servertest.OwnerEmail))
		server := s.attach(old.start("serve"))
		server.OK("POST /projects", servertest.Body{"name": servertest.Project})
		server.OK("POST /connections", servertest.Body{"name": servertest.Connection, "provider": "git", "url": s.git.URL, "token": gittest.Token})
		server.OK("POST /ais", servertest.Body{"name": servertest.AI, "provider": "openai_compatible", "base_url": s.model.URL, "api_key": llmtest.Key, "model": llmtest.Model})
		repos := map[string]*gittest.Repo{}
		for _, name := range format1Repositories {
			repos[name] = s.git.Create("old/"+name+".git", gittest.Files{"README.md": "hello\n"})
			server.OK("POST /projects/"+servertest.Project+"/repositories", servertest.Body{"connection": servertest.Connection, "url": repos[name].URL})
		}

		shown := map[string]shownJob{}
		for name, job := range s.bringJobsIntoEveryState(server, repos) {
			shown[name] = shownJob{Job: server.Job(job), Diff: server.OK("GET /jobs/"+job.ID+"/diff", nil).Text}
		}
		server.kill()

		must(t, os.MkdirAll(fixture, 0o750))
		encoded, err := json.Marshal(shown)
		must(t, err)
		writeZipped(t, filepath.Join(fixture, "jobs.json.gz"), encoded)
		for name, repo := range repos {
			must(t, os.WriteFile(filepath.Join(fixture, name+".bundle"), []byte(repo.Run(nil, "bundle", "create", "-", "--branches")), 0o600))
		}
		dump := old.command("admin", "backup", "-")
		if address := string(s.config().DatabaseURL); address != "" {
			dump = tool{t: t, path: "pg_dump"}.command("--inserts", "--no-owner", address)
		}
		stored, err := dump.Output()
		must(t, err)
		writeZipped(t, filepath.Join(fixture, "database.gz"), stored)
	})
}

func (s *site) bringJobsIntoEveryState(server replica, repos map[string]*gittest.Repo) map[string]apitypes.Job {
	jobs := map[string]apitypes.Job{}
	submit := func(name, repository, mode string, steps ...llmtest.Step) apitypes.Job {
		s.model.Then(append([]llmtest.Step{servertest.Write(name+".txt", name+"\n")}, steps...)...)
		jobs[name] = server.Submit(servertest.Body{"request": "Write " + name, "repositories": []string{repository}, "mode": mode})
		return jobs[name]
	}
	propose := func(name, repository string) apitypes.Job {
		return server.Settle(submit(name, repository, "auto", servertest.Finish()), change.Proposed)
	}
	revise := func(job apitypes.Job, path string) {
		s.model.Then(servertest.Write(path, "more\n"), servertest.Finish())
		server.Settle(server.Act(job, "follow-up", servertest.Body{"request": "More"}), change.Proposed)
	}
	server.Act(propose("applied", "app"), "apply", nil)
	server.Act(propose("discarded", "app"), "discard", nil)
	revise(propose("proposed", "app"), "proposed2.txt")
	shared := propose("shared", "app")
	repos["app"].Commit(shared.Proposals[0].Branch, gittest.Files{"theirs.txt": "theirs\n"})
	revise(shared, "shared2.txt")
	server.Settle(submit("waiting-to-edit", "app", "auto", servertest.Write("AGENTS.md", "Be brief.\n")), change.Waiting)
	server.Settle(submit("waiting-to-push", "app", "accept_edits", servertest.Finish()), change.Waiting)
	refused := server.Settle(submit("refused", "app", "accept_edits", servertest.Finish()), change.Waiting)
	server.Act(refused, "answer", servertest.Body{"question": refused.Question.ID, "allow": false})
	server.Settle(submit("failed", "app", "auto", llmtest.Raw(http.StatusUnauthorized, "{}")), change.Failed)
	thinking := llmtest.Hold(servertest.Finish())
	submit("running", "app", "auto", thinking.Step)
	await(s.t, "the second round", thinking.Reached)

	landing := propose("unconfirmed-apply", "api")
	repos["api"].Commit("main", gittest.Files{"theirs.txt": "theirs\n"})
	s.loseRepliesFromTheNextPush()
	server.Do("POST /jobs/"+landing.ID+"/apply", nil)
	server.Settle(submit("unconfirmed-push", "app", "auto", servertest.Finish()), change.Failed)
	return jobs
}

// loseRepliesFromTheNextPush lets one more push into each repository, and answers nothing about it from then on.
func (s *site) loseRepliesFromTheNextPush() {
	var dark sync.Map
	s.git.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		repository, _, _ := strings.Cut(r.URL.Path, ".git")
		if _, isDark := dark.Load(repository); !isDark {
			if path.Base(r.URL.Path) != "git-receive-pack" {
				return false
			}
			s.git.ServeGit(httptest.NewRecorder(), r)
			dark.Store(repository, true)
		}
		w.WriteHeader(http.StatusBadGateway)
		return true
	})
}

func writeZipped(t *testing.T, file string, content []byte) {
	t.Helper()
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, err := writer.Write(content)
	must(t, err)
	must(t, writer.Close())
	must(t, os.WriteFile(file, zipped.Bytes(), 0o600))
}
