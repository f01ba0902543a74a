//go:build unix

package test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/frontend/api"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

// interruptible starts a job of four rounds, and returns while the model thinks about the third.
func (s *site) interruptible(on replica) (apitypes.Job, llmtest.Gate) {
	s.t.Helper()
	third := llmtest.Hold(servertest.Write("c.txt", "c\n"))
	s.model.Then(servertest.Write("a.txt", "a\n"), servertest.Write("b.txt", "b\n"), third.Step)
	s.model.Otherwise(byRound(servertest.Write("a.txt", "a\n"), servertest.Write("b.txt", "b\n"), servertest.Write("c.txt", "c\n"), servertest.Finish()))
	job := on.Submit(nil)
	await(s.t, "the third round", third.Reached)
	return job, third
}

// requireResumed checks that an interruptible job ended whole, and played only the third round twice.
func (s *site) requireResumed(on replica, job apitypes.Job) {
	s.t.Helper()
	s.requireOneBranch(on.Settle(job, change.Proposed), "a.txt", "b.txt", "c.txt")
	if got := len(s.model.Requests()); got != 5 {
		s.t.Errorf("the model was called %d times, want 5", got)
	}
}

func TestSIGTERMHandsAJobOn(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, s *site) {
		first := s.serve()
		job, _ := s.interruptible(first)
		first.terminate()
		// With no server left, nothing but the hand-over can have queued it.
		if stored, err := s.database().Job(t.Context(), job.ID); err != nil || stored.State != change.Queued || stored.Restarts > 0 {
			t.Fatalf("after SIGTERM: %+v, %v", stored, err)
		}
		s.requireResumed(s.serve(), job)
	})
}

func TestSIGTERMHandsAJobToARunningReplica(t *testing.T) {
	t.Parallel()
	s := postgresSite(t)
	first := s.serve()
	job, _ := s.interruptible(first)
	second := s.serve()
	first.terminate()
	s.requireResumed(second, job)
}

func TestKilledJobResumesFromItsLastRound(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, s *site) {
		first := s.serve()
		job, _ := s.interruptible(first)
		first.kill()
		killed := time.Now()
		second := s.serve()
		eventually(t, "the job resumes", func() bool { return len(s.model.Requests()) > 3 })
		took := time.Since(killed)
		if t.Logf("resumed after %s", took.Round(100*time.Millisecond)); took > 30*time.Second {
			t.Error("the promise is 30 s")
		}
		s.requireResumed(second, job)
	})
}

func TestInterruptedJobGoesBeforeThoseThatWait(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, s *site) {
		endless := llmtest.Hold(servertest.Finish())
		s.model.Otherwise(endless.Step)
		first := s.serve()
		var jobs []apitypes.Job
		for range 2 * limits.RunningPerProject {
			jobs = append(jobs, first.Submit(nil))
		}
		eventually(t, "the slots are full", func() bool { return len(s.model.Requests()) == limits.RunningPerProject })
		first.terminate()

		second := s.serve()
		eventually(t, "the slots are full again", func() bool { return len(s.model.Requests()) == 2*limits.RunningPerProject })
		for i, job := range jobs {
			if state := second.Job(job).State; (state == change.Running) != (i < limits.RunningPerProject) {
				t.Errorf("job %d is %s", i, state)
			}
		}
	})
}

func TestFrozenReplicaCannotPushWhenItThaws(t *testing.T) {
	t.Parallel()
	s := postgresSite(t)
	frozen := s.serve()
	job, third := s.interruptible(frozen)
	must(t, frozen.cmd.Process.Signal(syscall.SIGSTOP))
	third.Open()
	second := s.serve()
	second.Settle(job, change.Proposed)

	must(t, frozen.cmd.Process.Signal(syscall.SIGCONT))
	frozen.until("it gives up the job", func() bool { return strings.Contains(frozen.log(), "job_abandoned") })
	s.requireResumed(second, job)
}

// holdNextPush has the host never answer the next push, which git has carried out or never seen.
func (s *site) holdNextPush(acted bool) (reached <-chan struct{}) {
	held := make(chan struct{})
	var used atomic.Bool
	s.git.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/git-receive-pack") || used.Swap(true) {
			return false
		}
		if acted {
			s.git.ServeGit(httptest.NewRecorder(), r.Clone(r.Context()))
		}
		_, _ = io.Copy(io.Discard, r.Body) // only then does net/http notice a client's going
		close(held)
		<-r.Context().Done()
		return true
	})
	return held
}

var moments = map[string]bool{"before git acts": false, "after git has acted": true}

func TestKillDuringAPushLeavesOneBranch(t *testing.T) {
	t.Parallel()
	for moment, acted := range moments {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			onBoth(t, func(t *testing.T, s *site) {
				first, pushing := s.serve(), s.holdNextPush(acted)
				s.model.Then(servertest.Write("new.txt", "new\n"), servertest.Finish())
				job := first.Submit(nil)
				await(t, "the push", pushing)
				first.kill()
				if arrived := len(aiBranches(s.repo)) > 0; arrived != acted {
					t.Fatalf("the branch has arrived: %v", arrived)
				}

				s.requireOneBranch(s.serve().Settle(job, change.Proposed), "new.txt")
				if got := len(s.model.Requests()); got != 2 {
					t.Errorf("the model was called %d times, want 2", got)
				}
			})
		})
	}
}

func TestKillDuringAnApplyLeavesOneCommit(t *testing.T) {
	t.Parallel()
	for moment, acted := range moments {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			onBoth(t, func(t *testing.T, s *site) {
				first := s.serve()
				job := s.propose(first)
				// On a base that has moved, each try makes a commit of its own.
				tip := s.repo.Commit("main", gittest.Files{"other.txt": "somebody else's\n"})
				pushing := s.holdNextPush(acted)
				go first.post("/jobs/"+job.ID+"/apply", "{}")
				await(t, "the push", pushing)
				first.kill()
				if arrived := s.repo.Tip("main") != tip; arrived != acted {
					t.Fatalf("the commit has arrived: %v", arrived)
				}

				second := s.serve()
				if acted { // nobody needs to press again
					eventually(t, "the job closes", func() bool { return second.Job(job).State == change.Closed })
				}
				s.requireOneCommit(second.Act(job, "apply", nil), tip)
			})
		})
	}
}

// post is for a request whose server is about to be killed.
func (r replica) post(path, body string) {
	request, _ := http.NewRequest(http.MethodPost, r.URL+api.Prefix+path, strings.NewReader(body)) // the address has worked before
	request.Header.Set("Authorization", "Bearer "+r.Token)
	if response, err := http.DefaultClient.Do(request); err == nil {
		_ = response.Body.Close()
	}
}
