package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"flightroom/internal/domain/change"
	"flightroom/internal/frontend/console/markdown"
)

// status tells a page whether it is out of date.
type status struct {
	Stamp   string `json:"stamp"`
	Subject string `json:"subject"`
	Closed  bool   `json:"closed"`
}

// streamJob sends a job's steps as they happen, each batch followed by its status.
// For a job at rest it ends at once and the browser comes back after a pause, so an
// open page holds no connection, and still hears of CI and pull requests.
func (c *Console) streamJob(v *visit) error {
	job, err := c.Jobs.Get(v.ctx, v.Actor, v.param("id"))
	if err != nil {
		return err
	}
	if err := c.Watcher.Soon(v.ctx, job); err != nil {
		return err
	}
	after, _ := strconv.Atoi(cmp.Or(v.request.Header.Get("Last-Event-ID"), v.Query("after"))) // or from the start
	w := v.echo.Response()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	fmt.Fprint(w, "retry: 2000\n\n")
	for events, err := range c.Jobs.Follow(v.ctx, v.Actor, job.ID, after) {
		if err == nil {
			_, err = c.SignIns.Authenticate(v.ctx, v.cookie(sessionCookie))
		}
		if err == nil {
			job, err = c.Jobs.Get(v.ctx, v.Actor, job.ID)
		}
		if err != nil {
			return err
		}
		for _, event := range events {
			if event.Kind != change.EventState && event.Kind != change.EventRequest {
				event.Text = markdown.Prose(event.Text)
				data, _ := json.Marshal(event) // only strings, numbers and a time
				fmt.Fprintf(w, "id: %d\nevent: step\ndata: %s\n\n", event.Number, data)
			}
		}
		data, _ := json.Marshal(status{stampOf(job, v.Paused), subjectOf(job), job.State == change.Closed}) // it cannot fail
		fmt.Fprintf(w, "event: status\ndata: %s\n\n", data)
		if err := http.NewResponseController(w).Flush(); err != nil {
			return err
		}
	}
	return nil
}
