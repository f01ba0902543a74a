package notify

import (
	"context"
	"fmt"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/store"
)

// Observe is the store.Observer that fills the outbox. It makes no network call.
func (s *Service) Observe(ctx context.Context, tx *store.Tx, j *change.Job, was change.State) error {
	what := news(j, was)
	if what == "" || j.Campaign != "" && j.Turn().Origin != change.ByPerson {
		return nil
	}
	names := make([]string, len(j.Targets))
	for i, t := range j.Targets {
		names[i] = t.Repository
	}
	kind := "job"
	if j.Turn().Unattended() {
		kind = "scheduled job"
	}
	// A title, a question, an error's message and even a request may be a model's words, or quote a file.
	return tx.AddNotice(ctx, j.ProjectID, fmt.Sprintf("A %s by %s in %s (%s) %s. <%s|Open the job>",
		kind, escape(j.Turn().By.Name), escape(j.Project), escape(strings.Join(names, ", ")), what, j.Link(s.PublicURL)))
}

// news says what a change of state means to a team, or nothing. A follow-up
// that fails or is stopped leaves its job proposed.
func news(j *change.Job, was change.State) string {
	ran := j.State == change.Proposed && was == change.Running
	switch {
	case j.State == change.Waiting:
		return "is waiting for an answer"
	case j.Error != nil && (j.State == change.Failed || ran && j.Error.Code != fault.Paused):
		return "failed with " + string(j.Error.Code)
	case j.State == change.Proposed && was != change.Queued && was != change.Waiting && j.TurnPushed(len(j.Turns)):
		return "is proposed, and ready for review"
	case ran && j.Turn().Work == change.Finished && j.Turn().End == "" && j.Turn().Kind == change.FixCI:
		return "found nothing to change for its failing CI"
	}
	return ""
}

// Slack's entities stop its own markup. A zero-width space stops what it and
// compatible services find in plain text: addresses, @names, #channels and Markdown links.
var inert = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;",
	"@", "@\u200b", "#", "#\u200b", ".", ".\u200b", ":", ":\u200b", "]", "]\u200b", "~", "~\u200b",
)

func escape(text string) string { return inert.Replace(text) }
