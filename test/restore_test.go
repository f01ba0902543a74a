//go:build unix

package test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/server"
	"flightroom/internal/store/vault"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/realpart"
	"flightroom/internal/testkit/servertest"
	"flightroom/internal/testkit/storetest"
)

// backUp copies the database of a stopped server, and returns the setting under which the copy is a restored one.
func (s *site) backUp() string {
	s.t.Helper()
	c := s.config()
	if c.DatabaseURL == "" {
		folder := s.t.TempDir()
		s.flightroom().run("admin", "backup", filepath.Join(folder, server.DatabaseFile))
		must(s.t, os.Link(filepath.Join(c.DataDir, server.KeyFile), filepath.Join(folder, server.KeyFile)))
		return "FLIGHTROOM_DATA_DIR=" + folder
	}
	address, dump := storetest.PostgresURL(s.t), filepath.Join(s.t.TempDir(), "flightroom.dump")
	postgresTool(s.t, "pg_dump").run("--format=custom", "--file="+dump, string(c.DatabaseURL))
	postgresTool(s.t, "pg_restore").run("--no-owner", "--dbname="+address, dump)
	return "DATABASE_URL=" + address
}

func postgresTool(t testing.TB, name string) tool {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		realpart.Missing(t, name+" is not installed")
	}
	return tool{t: t, path: path}
}

func (s *site) proposeFile(on replica, path string) apitypes.Job {
	s.t.Helper()
	s.model.Then(servertest.Write(path, "new\n"), servertest.Finish())
	return on.Settle(on.Submit(nil), change.Proposed)
}

func TestAfterARestoreJobsCatchUpWithTheHost(t *testing.T) {
	t.Parallel()
	onBoth(t, func(_ *testing.T, s *site) {
		original := s.serve()
		first, second, third := s.proposeFile(original, "1.txt"), s.proposeFile(original, "2.txt"), s.propose(original)
		original.terminate()
		// By the time of the restore, the backup's proposals will seem to have gone unanswered for too long.
		s.exec(`UPDATE jobs SET expires_at = 1 WHERE id <> $1`, third.ID)
		restored := s.backUp()
		s.exec(`UPDATE jobs SET expires_at = 0`)

		// The first lands as the very commit of its branch, and the second as a new one.
		original = s.serve()
		original.Act(first, "apply", nil)
		original.Act(second, "apply", nil)
		s.repo.Commit("main", gittest.Files{"2.txt": "edited since\n"})
		original.kill()

		s.settings = append(s.settings, restored)
		on := s.serve()
		for _, job := range []apitypes.Job{first, second} {
			on.Until(job, func(j apitypes.Job) bool { return j.Proposals[0].State == change.Merged })
		}
		tip := s.repo.Tip("main")
		s.requireOneCommit(on.Act(third, "apply", nil), tip)
	})
}

func TestAPressFindsALandingThatTheRecordHasLost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	on := s.serve()
	for _, action := range []string{"apply", "update", "discard"} {
		job := s.proposeFile(on, action+".txt")
		s.repo.Commit("main", gittest.Files{"moved.txt": action})
		s.exec(`CREATE TABLE earlier AS SELECT state, document FROM jobs WHERE id = $1`, job.ID)
		on.Act(job, "apply", nil)
		tip := s.repo.Commit("main", gittest.Files{action + ".txt": gittest.Deleted})
		// Without a restart, nothing has the job catch up by itself.
		s.exec(`UPDATE jobs SET (state, document) = (SELECT state, document FROM earlier) WHERE id = $1`, job.ID)
		s.exec(`DROP TABLE earlier`)

		on.Do("POST /jobs/"+job.ID+"/"+action, nil)
		if state := on.Settle(job, change.Closed).Proposals[0].State; state != change.Merged || s.repo.Tip("main") != tip {
			t.Errorf("after %s, the proposal is %s, and main is at %s and not %s", action, state, s.repo.Tip("main"), tip)
		}
	}
}

func TestAnEmptyDatabaseBesideItsKeyOffersNoOwnerLink(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	must(t, os.Truncate(filepath.Join(s.config().DataDir, server.DatabaseFile), 0))
	for _, command := range []string{"serve", "serve", "admin backup -", "admin forget-secrets"} {
		s.flightroom().fails("the database file is empty", strings.Fields(command)...)
	}
}

func TestAfterALostKeyOnlyTheCredentialsAreEnteredAgain(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, s *site) {
		on := s.serve()
		job, tip := s.propose(on), s.repo.Tip("main")
		on.terminate()
		s.flightroom().fails("no credential is lost", "admin", "forget-secrets")
		if s.config().SecretKey == "" {
			must(t, os.Remove(filepath.Join(s.config().DataDir, server.KeyFile)))
		} else {
			s.settings = append(s.settings, "FLIGHTROOM_SECRET_KEY="+vault.NewKey())
		}
		s.flightroom().fails("admin forget-secrets", "serve")
		if said := s.flightroom().run("admin", "forget-secrets"); !strings.Contains(said, "the token of the connection host") {
			t.Errorf("it says %q", said)
		}

		on = s.serve()
		on.OK("PATCH /connections/"+servertest.Connection, servertest.Body{"token": gittest.Token})
		on.OK("PATCH /ais/"+servertest.AI, servertest.Body{"api_key": llmtest.Key})
		s.requireOneCommit(on.Act(job, "apply", nil), tip)
		s.proposeFile(on, "later.txt")
	})
}

func TestAServerWorksOnThroughARotation(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, s *site) {
		old, next := string(s.config().SecretKey), vault.NewKey()
		if old == "" {
			key, err := os.ReadFile(filepath.Join(s.config().DataDir, server.KeyFile))
			must(t, err)
			old = string(key)
		} else {
			s.flightroom().fails("FLIGHTROOM_NEW_SECRET_KEY", "admin", "rotate-key")
			s.settings = append(s.settings, "FLIGHTROOM_NEW_SECRET_KEY="+next)
		}
		on := s.serve()
		for _, file := range []string{"1.txt", "2.txt"} {
			s.flightroom().run("admin", "rotate-key")
			on.OK("PATCH /connections/"+servertest.Connection, servertest.Body{"token": gittest.Token})
			s.proposeFile(on, file)
		}
		on.untilReadyz(http.StatusOK)
		on.terminate()
		s.flightroom("FLIGHTROOM_SECRET_KEY="+old, "FLIGHTROOM_NEW_SECRET_KEY=").fails("not the one", "serve")
		s.proposeFile(s.serve(), "3.txt")
	})
}

func TestARotationCanStopBetweenAnyTwoSteps(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	file := filepath.Join(s.config().DataDir, server.KeyFile)
	requireSettled := func(want []byte) {
		t.Helper()
		s.flightroom().run("admin", "create-token", "--email", servertest.OwnerEmail)
		got, err := os.ReadFile(file)
		must(t, err)
		if left, _ := filepath.Glob(file + ".*"); string(got) != string(want) || len(left) > 0 {
			t.Errorf("the wrong key is in place, or %v is left", left)
		}
	}
	old, err := os.ReadFile(file)
	must(t, err)
	must(t, vault.CreateFile(file+".new", vault.NewKey())) // stopped before the transaction
	requireSettled(old)

	s.flightroom().run("admin", "rotate-key")
	next, err := os.ReadFile(file)
	must(t, err)
	must(t, os.Rename(file, file+".new")) // stopped after it
	must(t, os.WriteFile(file, old, 0o600))
	requireSettled(next)
	s.propose(s.serve())
}

func TestAPilotMovesToPostgresWithItsJobsUnderWay(t *testing.T) {
	t.Parallel()
	s, address := newSite(t), storetest.PostgresURL(t)
	on := s.serve()
	applied := on.Act(s.proposeFile(on, "1.txt"), "apply", nil)
	open := s.proposeFile(on, "2.txt")
	read := func(on replica) (all string) {
		for _, path := range []string{"/jobs/" + applied.ID + "/diff", "/jobs/" + open.ID + "/diff", "/receipts", "/connections", "/users"} {
			all += on.OK("GET "+path, nil).Text
		}
		return all
	}
	before := read(on)
	on.terminate()

	s.flightroom().fails("postgres://", "admin", "copy-database", "mysql://127.0.0.1/x")
	s.flightroom().run("admin", "copy-database", address)
	s.flightroom().fails("not empty", "admin", "copy-database", address)
	key := filepath.Join(s.config().DataDir, server.KeyFile)
	on = s.serve("DATABASE_URL="+address, "FLIGHTROOM_SECRET_KEY_FILE="+key, "FLIGHTROOM_DATA_DIR="+t.TempDir())
	if after := read(on); after != before {
		t.Errorf("it read\n%s\nand reads\n%s", before, after)
	}
	// Only the task that follows the job can notice this.
	s.repo.Git("update-ref", "refs/heads/main", open.Proposals[0].Commit)
	on.Until(open, func(j apitypes.Job) bool { return j.State == change.Closed })
	s.proposeFile(on, "3.txt")
}
