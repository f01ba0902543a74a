//go:build unix

package test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/server"
	"flightroom/internal/store"
	"flightroom/internal/store/vault"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func TestVersionIsSetByTheLinker(t *testing.T) {
	t.Parallel()
	if got := flightroom(t).run("version"); got != "flightroom "+release+"\n" {
		t.Errorf("got %q", got)
	}
}

func TestBackupOfARunningServerRestores(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"file", "standard output"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			original, restored := s.serve(), t.TempDir()
			job, tip := s.propose(original), s.repo.Tip("main")
			backup, data := filepath.Join(restored, server.DatabaseFile), s.config().DataDir

			db := s.database()
			ctx, stop := context.WithCancel(t.Context())
			var writing sync.WaitGroup
			writing.Go(func() {
				for ctx.Err() == nil {
					_ = db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
						return tx.Audit(ctx, org.Operator().Did("test.noise", "", "", ""))
					})
				}
			})
			stdout, said, err := s.flightroom().try("admin", "backup", map[string]string{"file": backup, "standard output": "-"}[way])
			stop()
			writing.Wait()
			if err != nil || !strings.Contains(said, filepath.Join(data, server.KeyFile)) {
				t.Fatalf("got %v and %q, want a reminder of the key", err, said)
			}
			if way != "file" {
				must(t, os.WriteFile(backup, []byte(stdout), 0o600))
			}
			if info, err := os.Stat(backup); err != nil || info.Mode().Perm() != 0o600 {
				t.Errorf("the backup: %v, %v", info, err)
			}
			if left, _ := filepath.Glob(filepath.Join(data, "backup*")); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
			original.kill()

			s.flightroom("FLIGHTROOM_DATA_DIR="+restored).fails("the secret key is missing", "serve")
			must(t, os.Rename(filepath.Join(data, server.KeyFile), filepath.Join(restored, server.KeyFile)))
			s.requireOneCommit(s.serve("FLIGHTROOM_DATA_DIR="+restored).Act(job, "apply", nil), tip)
		})
	}
}

func TestBackupRefusals(t *testing.T) {
	t.Parallel()
	s, empty := newSite(t), t.TempDir()
	taken := filepath.Join(t.TempDir(), "taken.db")
	must(t, os.WriteFile(taken, []byte("yesterday's"), 0o600))
	s.flightroom().fails("never overwrites", "admin", "backup", taken)
	if kept, _ := os.ReadFile(taken); string(kept) != "yesterday's" {
		t.Errorf("the file now holds %.20q", kept)
	}

	target := filepath.Join(empty, "backup.db")
	s.flightroom("FLIGHTROOM_DATA_DIR="+empty).fails("there is no database", "admin", "backup", target)
	s.flightroom("DATABASE_URL=postgres://127.0.0.1/unused", "FLIGHTROOM_SECRET_KEY="+vault.NewKey()).fails("pg_dump", "admin", "backup", target)
	damaged := t.TempDir()
	must(t, os.WriteFile(filepath.Join(damaged, server.DatabaseFile), []byte(strings.Repeat("not SQLite", 100)), 0o600))
	s.flightroom("FLIGHTROOM_DATA_DIR="+damaged).fails("not a database", "admin", "backup", target)
	if left, _ := os.ReadDir(empty); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestMetricsAreCountedAndPrivate(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, s *site) {
		r := s.serve("FLIGHTROOM_METRICS_LISTEN=127.0.0.1:0")
		address := r.listening("serving_metrics") + "/metrics"
		s.model.Then(servertest.Read(".env"))
		job := s.propose(r)
		r.Refused(fault.NotWhatWasReviewed, "POST /jobs/"+job.ID+"/apply", servertest.Body{"fingerprint": "0123"})
		thinking := llmtest.Hold(servertest.Finish())
		s.model.Then(thinking.Step)
		running := r.Submit(nil)
		await(t, "the model thinks", thinking.Reached)

		_, page := get(t, address)
		for _, line := range []string{
			`jobs{state="running"} 1`, `jobs{state="queued"} 0`, `oldest_job_seconds{state="queued"} 0`,
			`job_runs_total{error="",state="proposed"} 1`, `job_state_seconds_count{state="queued"} 2`, `job_state_seconds_count{state="running"} 1`,
			`model_rounds_total 3`, `model_tokens_total{kind="input"} 300`, `model_tokens_total{kind="output"} 30`,
			`refusals_total{kind="tool_call"} 1`, `refusals_total{kind="decision"} 1`, `http_responses_total{status="409"} 1`,
			`cache_clones 1`, `build_info{version="` + release + `"} 1`,
		} {
			if !strings.Contains(page, "\nflightroom_"+line+"\n") {
				t.Errorf("no line flightroom_%s", line)
			}
		}
		for _, name := range []string{`cache_bytes`, `job_state_seconds_sum{state="running"}`, `oldest_job_seconds{state="running"}`} {
			if !regexp.MustCompile(`(?m)^flightroom_` + regexp.QuoteMeta(name) + ` [0.]*[1-9]`).MatchString(page) {
				t.Errorf("flightroom_%s is not above zero", name)
			}
		}
		for _, private := range []string{job.ID, servertest.OwnerEmail, servertest.Project, ".env", "new.txt"} {
			if strings.Contains(page, private) {
				t.Errorf("the metrics name %s", private)
			}
		}
		if _, body := get(t, r.URL+"/metrics"); strings.Contains(body, "flightroom_jobs") {
			t.Error("the public address serves the metrics")
		}
		thinking.Open()
		r.Settle(running, change.NoChanges)
	})
}

func TestMetricsAreOffUnlessAskedFor(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	r := s.serve()
	r.untilReadyz(http.StatusOK)
	if r.terminate(); strings.Contains(r.log(), "serving_metrics") {
		t.Error("metrics were served")
	}
	s.flightroom("FLIGHTROOM_METRICS_LISTEN=9090").fails("FLIGHTROOM_METRICS_LISTEN", "serve")
}
