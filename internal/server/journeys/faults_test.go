package journeys

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/jobs/runner"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func TestAReaderThatStallsHoldsUpNobody(t *testing.T) {
	w := start(t, nil)
	thinking := llmtest.Hold(search("first"))
	w.Model.Then(thinking.Step)
	// Far more events than a connection's buffers hold.
	for round := range 30 {
		w.Model.Then(together(each(200, func(i int) step { return read(fmt.Sprint(strings.Repeat("n", 200), round, "-", i)) })...))
	}
	w.Model.Then(write("b.txt", "x"), finish())
	job := w.Owner.Submit(nil)
	stalled, err := new(net.Dialer).DialContext(t.Context(), "tcp", w.Address())
	if err != nil {
		t.Fatal(err)
	}
	defer stalled.Close()
	_ = stalled.(*net.TCPConn).SetReadBuffer(1024)
	fmt.Fprintf(stalled, "GET /api/v1/jobs/%s/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n\r\n", job.ID, w.Owner.Token)
	thinking.Open()
	w.Owner.Settle(job, change.Proposed)
	equal(t, strings.Count(w.Owner.OK("GET /jobs/"+job.ID+"/events", nil).Text, `"kind":"refused"`), 6000)
}

func TestAHostThatCutsOffFailsClearlyAndAFollowUpHearsTheFirstRequest(t *testing.T) {
	w := start(t, nil)
	w.Ask(change.NoChanges)
	w.repo.Commit("main", files{"c.txt": "x"})
	w.Git.Intercept(func(out http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			out.Header().Set("Content-Length", "1000")
			fmt.Fprint(out, "00")
		}
		return r.Method == http.MethodPost
	})
	job := w.Owner.Settle(w.Owner.Submit(body{"request": "The first words"}), change.Failed)
	failedWith(t, job, fault.RepositoryUnreachable)
	w.Git.Intercept(nil)
	w.followUp(job, change.Proposed, write("b.txt", "x"), finish())
	contains(t, w.Model.Sent(), "The first words")
}

func TestAModelThatCutsOffIsAskedAgainAtNoCostInRounds(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, llmtest.Raw(200, `{"choices":[{"mess`, "Content-Length", "1000"), write("b.txt", "x"))
	equal(t, job.Usage.Rounds, 2)
}

func TestStopEndsAJobWhoseHostStalls(t *testing.T) {
	t.Parallel()
	w := &world{Server: servertest.New(t), t: t}
	asked := make(chan struct{}, 10)
	w.Repo("app", files{"a.txt": "x"})
	w.Git.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a hang-up
		asked <- struct{}{}
		<-r.Context().Done()
		return true
	})
	job := w.Owner.Submit(nil)
	<-asked
	w.Owner.Settle(w.Owner.Act(job, "stop", nil), change.Stopped)
}

func TestAJobThatKeepsLosingItsWorkerFails(t *testing.T) {
	w := start(t, nil)
	sweeper, thinking := &runner.Runner{DB: w.DB}, each(3, func(int) llmtest.Gate { return llmtest.Hold(finish()) })
	w.Model.Then(write("b.txt", "x"), thinking[0].Step, thinking[1].Step, thinking[2].Step)
	job := w.Owner.Submit(nil)
	for _, round := range thinking {
		<-round.Reached
		if err := sweeper.Recover(t.Context(), time.Now().Add(time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	failedWith(t, w.Owner.Settle(job, change.Failed), fault.Internal)
	contains(t, w.Owner.OK("GET /jobs/"+job.ID+"/diff", nil).Text, "b.txt")
	w.nothingPushed()
}
