package store

import (
	"context"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
)

// Webhook is where a project's notices go.
type Webhook struct {
	org.Versioned
	Host      string    `json:"host" doc:"The rest of the address is a credential, and is never returned"`
	SetBy     string    `json:"set_by"`
	SetAt     time.Time `json:"set_at"`
	TriedAt   time.Time `json:"tried_at,omitzero" doc:"When a message was last sent"`
	Failure   string    `json:"failure,omitempty" doc:"Why that message did not arrive"`
	Signed    bool      `json:"signed" doc:"False for a webhook from before signing, until it is given a secret"`
	NewSecret string    `json:"secret,omitempty" doc:"The signing secret, only in the answer that made it"`

	ProjectID string     `json:"-"`
	URL       org.Secret `json:"-"`
	Secret    org.Secret `json:"-"`
}

const webhookHostsSetting = "webhook_hosts"

// WebhookHosts are the hosts that webhooks may go to.
type WebhookHosts struct {
	org.Versioned
	Hosts []string `json:"hosts" nullable:"false" doc:"Each in full, with its port if that is unusual"`
}

// WebhookHosts returns the hosts that webhooks may go to.
func (q Queries) WebhookHosts(ctx context.Context) (WebhookHosts, error) {
	allowed, err := one(ctx, q, nil, func(h *WebhookHosts) []any { return []any{jsonInto(&h.Hosts), &h.Version} }, selectSetting, webhookHostsSetting)
	if allowed.Hosts == nil {
		allowed.Hosts = []string{}
	}
	return allowed, err
}

// SaveWebhookHosts replaces the version of the hosts that it names.
func (tx *Tx) SaveWebhookHosts(ctx context.Context, h *WebhookHosts) error {
	return tx.saveSetting(ctx, webhookHostsSetting, h.Hosts, &h.Version)
}

// Webhook finds a project's webhook.
func (q Queries) Webhook(ctx context.Context, projectID string) (Webhook, error) {
	return one(ctx, q, fault.New(fault.NotFound, "The project has no webhook. An Admin of the project can set one."), func(w *Webhook) []any {
		return []any{
			&w.ProjectID, q.secretInto(&w.URL, &w.ProjectID), q.secretInto(&w.Secret, &w.ProjectID),
			&w.Host, &w.SetBy, timeInto(&w.SetAt), timeInto(&w.TriedAt), &w.Failure, &w.Version,
		}
	}, `SELECT project_id, url, secret, host, set_by, set_at, tried_at, failure, version FROM webhooks WHERE project_id = $1`, projectID)
}

// SaveWebhook gives a project a webhook, or replaces the version that it names.
func (tx *Tx) SaveWebhook(ctx context.Context, w *Webhook) error {
	row := versionedRow{table: "webhooks", key: "project_id", columns: "url, secret, host, set_by, set_at, tried_at, failure", version: &w.Version}
	return tx.save(ctx, row, w.ProjectID, tx.sealed(w.URL, w.ProjectID), tx.sealed(w.Secret, w.ProjectID), w.Host, w.SetBy, w.SetAt, w.TriedAt, w.Failure)
}

// DeleteWebhook removes a project's webhook.
func (tx *Tx) DeleteWebhook(ctx context.Context, projectID string, seen org.Seen) error {
	return tx.deleteSeen(ctx, "webhooks", "project_id", projectID, seen)
}
