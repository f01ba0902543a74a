package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/outbound"
	"flightroom/internal/store"
)

// Delivery is one attempt to post a message.
type Delivery = store.WebhookDelivery

// Deliveries lists the latest attempts, newest first, to whoever sees the project.
func (s *Service) Deliveries(ctx context.Context, actor org.Actor, projectName string) ([]Delivery, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.See)
	if err != nil {
		return nil, err
	}
	return s.DB.WebhookDeliveries(ctx, project.ID)
}

// Test posts a message to a project's webhook now, once, and says why if it did
// not arrive. It takes org.Manage.
func (s *Service) Test(ctx context.Context, actor org.Actor, projectName string) error {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.Manage)
	if err != nil {
		return err
	}
	hook, err := s.DB.Webhook(ctx, project.ID)
	if err != nil {
		return err
	}
	if err := s.DB.Record(ctx, actor.Did("webhook.test", project.Name, hook.Host, "")); err != nil {
		return err
	}
	text := "This is a test by " + escape(actor.Name) + ". Flightroom will say here when a job in " + escape(project.Name) + " needs somebody, lands or fails."
	notice, err := newNotice(project.ID, "webhook.test", text, eventData{Project: project.Name})
	if err != nil {
		return err
	}
	return s.send(ctx, hook, notice, 1)
}

// Deliver is the handler of the task that posts a notice.
func (s *Service) Deliver(ctx context.Context, notice store.Notice, try int) (time.Duration, error) {
	// Shutdown waits for a post that has begun, since one cut short would be sent again.
	ctx = context.WithoutCancel(ctx)
	if notice.ID == "" { // an earlier release queued it
		notice.ID = fmt.Sprintf("msg_%.8x", sha256.Sum256([]byte(notice.Text)))
	}
	hook, err := s.DB.Webhook(ctx, notice.ProjectID)
	if err == nil {
		err = s.send(ctx, hook, notice, try)
	}
	failure, failed := fault.As(err)
	if !failed {
		return store.Done, err
	}
	again := failure.Reason == reasonPassing && try < limits.WebhookAttempts
	if failure.Code != fault.NotFound {
		s.Log.Warn("webhook_failed", "host", hook.Host, "attempt", try, "retry", again, "error", failure.Message)
	}
	if !again {
		return store.Done, nil
	}
	return max(limits.WebhookBackoff<<(2*(try-1)), failure.RetryAfter), nil
}

// reasonPassing marks a failure that is worth another try.
const reasonPassing = "temporary"

// send posts a notice if the webhook's host is still allowed, and records how that went.
func (s *Service) send(ctx context.Context, hook Webhook, notice store.Notice, attempt int) error {
	delivery := Delivery{At: store.Now(), MessageID: notice.ID, Attempt: attempt, Type: cmp.Or(notice.Type, "message"), Job: notice.Job}
	_, outcome := s.allowed(ctx, hook.URL)
	if outcome == nil {
		delivery.Status, outcome = s.postNotice(ctx, hook, notice)
	}
	if refusal, ok := fault.As(outcome); ok {
		delivery.Failure = refusal.Message
	} else if outcome != nil {
		return outcome
	}
	if err := s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.NoteDelivery(ctx, hook, delivery) }); err != nil {
		s.Log.Warn("webhook_not_noted", "host", hook.Host, "error", err) // no reason to post it again
	}
	return outcome
}

// payload is the body of a message: Slack's fields, then those of Standard Webhooks.
type payload struct {
	Text      string          `json:"text"`
	Unfurl    bool            `json:"unfurl_links"`
	Type      string          `json:"type,omitempty"`
	Timestamp time.Time       `json:"timestamp,omitzero"`
	Data      json.RawMessage `json:"data,omitempty"`
}

// postNotice falls back on the chat text alone, as a chat service may have a meaning of its own for type, or refuse what it does not know.
func (s *Service) postNotice(ctx context.Context, hook Webhook, n store.Notice) (status int, err error) {
	status, err = s.post(ctx, hook, n.ID, payload{Text: n.Text, Type: n.Type, Timestamp: n.At, Data: n.Data})
	if status != http.StatusBadRequest && status != http.StatusUnprocessableEntity {
		return status, err
	}
	return s.post(ctx, hook, n.ID, payload{Text: n.Text})
}

// post fails only in our own words: net/http's quote the address, and a receiver's may.
func (s *Service) post(ctx context.Context, hook Webhook, id string, message payload) (status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, limits.WebhookTime)
	defer cancel()
	body, err := json.Marshal(message)
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(hook.URL), bytes.NewReader(body))
	if err != nil {
		return 0, fault.New(fault.Invalid, "The webhook's address cannot be used. Set it again.")
	}
	request.Header.Set("Content-Type", "application/json")
	if err := sign(request.Header, hook.Secret, id, time.Now(), body); err != nil {
		return 0, err
	}
	client := *s.Client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if err != nil {
		trouble := outbound.TroubleOf(err)
		failure := fault.New(fault.HostUnreachable, "%s", trouble.Explain(hook.Host))
		if trouble != outbound.Untrusted {
			failure.Reason = reasonPassing
		}
		return 0, failure
	}
	defer response.Body.Close()
	return response.StatusCode, refusalIn(response, hook.Host)
}

func refusalIn(response *http.Response, host string) error {
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		return fault.New(fault.HostUnreachable, "%s answered with a redirect, which is never followed. Set the final address.", host)
	case status/100 == 5 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		failure := fault.New(fault.HostUnreachable, "%s answered with status %d. Try again later.", host, status).Because(reasonPassing)
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		failure.RetryAfter = time.Duration(min(max(seconds, 0), int(limits.WebhookLongestWait.Seconds()))) * time.Second
		return failure
	default:
		return fault.New(fault.HostUnreachable, "%s refused the message with status %d. Check the webhook there, and set its address again.", host, status)
	}
}
