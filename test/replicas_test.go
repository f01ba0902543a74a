//go:build unix

package test

import (
	"bufio"
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/frontend/api"
	"flightroom/internal/limits"
	"flightroom/internal/store/vault"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
	"flightroom/internal/testkit/storetest"
)

func TestReplicasStartTogetherOnAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	settings := []string{"DATABASE_URL=" + storetest.PostgresURL(t), "FLIGHTROOM_SECRET_KEY=" + vault.NewKey(), "FLIGHTROOM_LISTEN=127.0.0.1:0"}
	var started []*process
	for range 3 {
		started = append(started, flightroom(t, append(settings, "FLIGHTROOM_DATA_DIR="+t.TempDir())...).start("serve"))
	}
	for _, p := range started {
		if status, body := get(t, p.listening("serving")+"/readyz"); status != http.StatusOK {
			t.Errorf("/readyz: %d %s", status, body)
		}
	}
}

func TestReplicasRunThreeJobsOfAProjectBetweenThem(t *testing.T) {
	t.Parallel()
	s := postgresSite(t)
	replicas := []replica{s.serve(), s.serve()}
	var thinking atomic.Int64
	arrived, leave := make(chan int64, 100), make(chan struct{}, 100)
	s.model.Otherwise(func(r llmtest.Request) llmtest.Answer {
		arrived <- thinking.Add(1)
		defer thinking.Add(-1)
		select {
		case <-leave:
		case <-r.Context.Done():
		}
		return llmtest.Answer{Text: "Nothing to do."}
	})
	var jobs []apitypes.Job
	for i := range 9 {
		jobs = append(jobs, replicas[i%2].Submit(nil))
	}
	for i := range jobs {
		if at := await(t, "the next job starts", arrived); at > limits.RunningPerProject {
			t.Fatalf("%d jobs ran at once", at)
		}
		if i >= limits.RunningPerProject-1 {
			leave <- struct{}{}
		}
	}
	close(leave)
	for _, job := range jobs {
		replicas[0].Settle(job, change.NoChanges)
	}
}

func TestReplicasShareTheRateLimit(t *testing.T) {
	t.Parallel()
	s := postgresSite(t, "ASSISTANT_RATE_LIMIT_MAX=4")
	replicas := []replica{s.serve(), s.serve()}
	for i := range 4 {
		replicas[i%2].Submit(nil)
	}
	for _, r := range replicas {
		r.Refused(fault.RateLimited, "POST /projects/"+servertest.Project+"/jobs", servertest.Body{"request": "One more"})
	}
}

func TestStopReachesTheReplicaThatRunsTheJob(t *testing.T) {
	t.Parallel()
	s := postgresSite(t)
	thinking := llmtest.Hold(servertest.Finish())
	s.model.Then(servertest.Write("new.txt", "new\n"), thinking.Step)
	job := s.serve().Submit(nil)
	await(t, "the model thinks", thinking.Reached)

	other := s.serve()
	other.Act(job, "stop", nil)
	await(t, "the call to the model is cancelled", s.model.Last().Context.Done())
	if other.Settle(job, change.Stopped); len(aiBranches(s.repo)) > 0 {
		t.Error("a stopped job was pushed")
	}
}

func TestProgressIsLiveOnAnotherReplica(t *testing.T) {
	t.Parallel()
	s := postgresSite(t)
	first, second := llmtest.Hold(servertest.Write("new.txt", "new\n")), llmtest.Hold(servertest.Finish())
	s.model.Then(first.Step, second.Step)
	job := s.serve().Submit(nil)
	await(t, "the model thinks", first.Reached)

	other := s.serve()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, other.URL+api.Prefix+"/jobs/"+job.ID+"/events", nil)
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+other.Token)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	stream := bufio.NewScanner(response.Body)
	hear := func(words string) {
		t.Helper()
		for stream.Scan() {
			if strings.Contains(stream.Text(), words) {
				return
			}
		}
		t.Fatalf("the stream ended (%v) without %q", stream.Err(), words)
	}
	hear("Started.")
	// A stream that nobody wakes reads again by itself after 15 s.
	defer time.AfterFunc(14*time.Second, cancel).Stop()
	first.Open()
	hear("new.txt")
	second.Open()
	hear("Ready for review.")
}

func TestApplyOnAReplicaThatNeverHadTheClone(t *testing.T) {
	t.Parallel()
	s := postgresSite(t)
	first := s.serve()
	job := s.propose(first)
	first.kill()
	tip := s.repo.Commit("main", gittest.Files{"other.txt": "somebody else's\n"})

	s.requireOneCommit(s.serve().Act(job, "apply", nil), tip)
}

// requireOneCommit checks that Apply put one commit with new.txt on the tip, and tidied up.
func (s *site) requireOneCommit(job apitypes.Job, tip string) {
	s.t.Helper()
	p := job.Proposals[0]
	if got := s.repo.Git("rev-list", tip+"..main"); job.State != change.Closed || p.State != change.Applied || got != p.AppliedCommit {
		s.t.Fatalf("the job is %s, its proposal %s as %s, and main has gained %q", job.State, p.State, p.AppliedCommit, got)
	}
	if got := s.repo.Read("main", "new.txt"); got != "new\n" {
		s.t.Errorf("new.txt holds %q", got)
	}
	eventually(s.t, "the branch is deleted", func() bool { return len(aiBranches(s.repo)) == 0 })
	s.repo.Fsck()
}
