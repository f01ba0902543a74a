package api

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"

	"flightroom/internal/domain/org"
	"flightroom/internal/jobs"
)

type text struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (a *API) streamRoutes() {
	register(a, does("GET /jobs/{id}/diff", "Get the change as a patch that git apply takes"), func(ctx context.Context, actor org.Actor, in *struct {
		WithID
		Repository string `query:"repository" doc:"Needed when the change spans several"`
		Part       string `query:"part" doc:"whole (the default), revision, draft or question"`
	}) (*text, error) {
		diff, err := a.Jobs.Diff(ctx, actor, in.ID, in.Repository, jobs.Part(in.Part))
		return &text{"text/x-diff; charset=utf-8", []byte(diff)}, err
	})
	register(a, does("GET /jobs/{id}/events", "Follow a job as server-sent events, until it is no longer queued or running"), func(ctx context.Context, actor org.Actor, in *struct {
		WithID
		After int `header:"Last-Event-ID" minimum:"0"`
	}) (*huma.StreamResponse, error) {
		_, err := a.Jobs.Get(ctx, actor, in.ID)
		return &huma.StreamResponse{Body: func(c huma.Context) {
			a.streamEvents(ctx, humaecho.Unwrap(c).Response(), actor, in.ID, in.After)
		}}, err
	})
}

// streamEvents just ends on any error: a client that resumes is then told the cause.
func (a *API) streamEvents(ctx context.Context, w http.ResponseWriter, actor org.Actor, id string, after int) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	for events, err := range a.Jobs.Follow(ctx, actor, id, after) {
		if err != nil {
			return
		}
		if len(events) == 0 {
			_, _ = io.WriteString(w, ":\n\n") // Flush reports a broken connection
		}
		for _, event := range events {
			data, _ := json.Marshal(event) // only strings, numbers and a time
			fmt.Fprintf(w, "id: %d\ndata: %s\n\n", event.Number, data)
		}
		if http.NewResponseController(w).Flush() != nil {
			return
		}
	}
}
