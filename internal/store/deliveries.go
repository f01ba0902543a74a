package store

import (
	"context"
	"encoding/json"
	"time"

	"flightroom/internal/limits"
)

// Notice is the task that posts a message to a project's webhook. One that an
// earlier release queued has only the project and the text.
type Notice struct {
	ProjectID string `json:"project_id"`
	Text      string `json:"text"`
	// ID is the same in every attempt, so that a receiver can drop a duplicate.
	ID   string          `json:"id,omitempty"`
	Type string          `json:"type,omitempty"`
	At   time.Time       `json:"at,omitzero"`
	Job  string          `json:"job,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
}

// Kind implements Task.
func (Notice) Kind() string { return "notice" }

// AddNotice has a message posted if the project has a webhook.
func (tx *Tx) AddNotice(ctx context.Context, n Notice) error {
	hooks, err := value[int](ctx, tx.Queries, `SELECT count(*) FROM webhooks WHERE project_id = $1`, n.ProjectID)
	if err != nil || hooks == 0 {
		return err
	}
	return tx.Enqueue(ctx, n)
}

// WebhookDelivery is one attempt to post a message.
type WebhookDelivery struct {
	At        time.Time `json:"at"`
	MessageID string    `json:"message_id" doc:"Its webhook-id header"`
	Attempt   int       `json:"attempt" doc:"Counts from 1 for each message"`
	Type      string    `json:"type"`
	Job       string    `json:"job,omitempty"`
	Status    int       `json:"status,omitempty" doc:"The receiver's HTTP status, if it answered"`
	Failure   string    `json:"failure,omitempty" doc:"Why the message did not arrive"`
}

// NoteDelivery records how a message fared, unless the webhook has been replaced since. Only the latest are kept.
func (tx *Tx) NoteDelivery(ctx context.Context, w Webhook, d WebhookDelivery) error {
	if d.Failure != "" {
		tx.tally(Tally.WebhookFailed)
	}
	isCurrent, err := tx.changed(ctx, `UPDATE webhooks SET tried_at = $3, failure = $4 WHERE project_id = $1 AND set_at = $2`, w.ProjectID, w.SetAt, d.At, d.Failure)
	if err != nil || !isCurrent {
		return err
	}
	row := []any{w.ProjectID, d.At, d.MessageID, d.Attempt, d.Type, d.Job, d.Status, d.Failure}
	if err := tx.insert(ctx, `webhook_deliveries (project_id, at, message_id, attempt, type, job_id, status, failure)`, [][]any{row}); err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM webhook_deliveries WHERE project_id = $1 AND at <= (
		SELECT at FROM webhook_deliveries WHERE project_id = $1 ORDER BY at DESC LIMIT 1 OFFSET $2)`, w.ProjectID, limits.WebhookDeliveries)
}

// WebhookDeliveries lists a project's latest, newest first.
func (q Queries) WebhookDeliveries(ctx context.Context, projectID string) ([]WebhookDelivery, error) {
	return all(ctx, q, func(d *WebhookDelivery) []any {
		return []any{timeInto(&d.At), &d.MessageID, &d.Attempt, &d.Type, &d.Job, &d.Status, &d.Failure}
	}, `SELECT at, message_id, attempt, type, job_id, status, failure FROM webhook_deliveries WHERE project_id = $1 ORDER BY at DESC`, projectID)
}
