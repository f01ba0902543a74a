package console_test

import (
	"io"
	"net/http"
	"sync"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/frontend/api"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

// A browser comes back after a stream that ends or a connection that fails, but gives up on any other answer.
func TestAStreamThatMeetsAShutdownIsStillAStream(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	resting := s.Ask(change.Proposed, editA())
	thinking := llmtest.Hold(servertest.Finish())
	s.Model.Then(thinking.Step)
	running := s.Owner.Submit(nil)
	<-thinking.Reached

	v := consoletest.SignIn(t, s.Replica, owner)
	var begun, readers sync.WaitGroup
	for range 4 {
		for _, path := range []string{pathOf(resting), pathOf(running), api.Prefix + pathOf(resting), api.Prefix + pathOf(running)} {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, v.URL+path+"/events", nil)
			if err != nil {
				t.Fatal(err)
			}
			request.Header.Set("Authorization", "Bearer "+s.Owner.Token)
			begun.Add(1)
			readers.Go(func() { readUntilGone(t, v.Client, request, sync.OnceFunc(begun.Done)) })
		}
	}
	begun.Wait()
	s.Stop()
	readers.Wait()
}

// readUntilGone opens a stream again and again, for as long as the server is there.
func readUntilGone(t *testing.T, client *http.Client, request *http.Request, opened func()) {
	t.Helper()
	defer opened()
	for {
		response, err := client.Do(request.Clone(t.Context()))
		if err != nil {
			return
		}
		opened()
		text, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if err != nil || response.Header.Get("Content-Type") != "text/event-stream" {
			t.Errorf("%s answered %s with %q (%v)", request.URL.Path, response.Status, text, err)
			return
		}
	}
}
