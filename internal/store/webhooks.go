package store

import (
	"context"
	"encoding/json"
	"time"

	"flightroom/internal/fault"
	"flightroom/internal/org"
)

// Webhook is where a project's notices go.
type Webhook struct {
	Host    string    `json:"host" doc:"The rest of the address is a credential, and is never returned"`
	SetBy   string    `json:"set_by"`
	SetAt   time.Time `json:"set_at"`
	TriedAt time.Time `json:"tried_at,omitzero" doc:"When a message was last sent"`
	Failure string    `json:"failure,omitempty" doc:"Why that message did not arrive"`

	ProjectID string     `json:"-"`
	URL       org.Secret `json:"-"`
}

// Notice is the task that posts a message to a project's webhook.
type Notice struct {
	ProjectID string `json:"project_id"`
	Text      string `json:"text"`
}

// Kind implements Task.
func (Notice) Kind() string { return "notice" }

const webhookHostsSetting = "webhook_hosts"

// WebhookHosts lists the hosts that webhooks may go to.
func (q Queries) WebhookHosts(ctx context.Context) ([]string, error) {
	hosts := []string{}
	stored, err := q.setting(ctx, webhookHostsSetting)
	if err == nil && stored != nil {
		err = json.Unmarshal(stored, &hosts)
	}
	return hosts, err
}

// SetWebhookHosts replaces the hosts that webhooks may go to.
func (tx *Tx) SetWebhookHosts(ctx context.Context, hosts []string) error {
	return tx.setSetting(ctx, webhookHostsSetting, hosts)
}

// Webhook finds a project's webhook.
func (q Queries) Webhook(ctx context.Context, projectID string) (Webhook, error) {
	return one(ctx, q, fault.New(fault.NotFound, "The project has no webhook. An Admin of the project can set one."), func(w *Webhook) []any {
		return []any{&w.ProjectID, q.secretInto(&w.URL, &w.ProjectID), &w.Host, &w.SetBy, timeInto(&w.SetAt), timeInto(&w.TriedAt), &w.Failure}
	}, `SELECT project_id, url, host, set_by, set_at, tried_at, failure FROM webhooks WHERE project_id = $1`, projectID)
}

// SaveWebhook creates or replaces a project's webhook.
func (tx *Tx) SaveWebhook(ctx context.Context, w Webhook) error {
	return tx.exec(ctx, `
		INSERT INTO webhooks (project_id, url, host, set_by, set_at, tried_at, failure) VALUES ($1, $2, $3, $4, $5, 0, '')
		ON CONFLICT (project_id) DO UPDATE SET url = $2, host = $3, set_by = $4, set_at = $5, tried_at = 0, failure = ''`,
		w.ProjectID, tx.sealed(w.URL, w.ProjectID), w.Host, w.SetBy, w.SetAt)
}

// NoteDelivery records how a message fared, unless the webhook has been replaced since.
func (tx *Tx) NoteDelivery(ctx context.Context, w Webhook, failure string) error {
	return tx.exec(ctx, `UPDATE webhooks SET tried_at = $3, failure = $4 WHERE project_id = $1 AND set_at = $2`, w.ProjectID, w.SetAt, Now(), failure)
}

// DeleteWebhook removes a project's webhook.
func (tx *Tx) DeleteWebhook(ctx context.Context, projectID string) error {
	return tx.exec(ctx, `DELETE FROM webhooks WHERE project_id = $1`, projectID)
}

// AddNotice has a message posted if the project has a webhook.
func (tx *Tx) AddNotice(ctx context.Context, projectID, text string) error {
	hooks, err := value[int](ctx, tx.Queries, `SELECT count(*) FROM webhooks WHERE project_id = $1`, projectID)
	if err != nil || hooks == 0 {
		return err
	}
	return tx.Enqueue(ctx, Notice{ProjectID: projectID, Text: text})
}
