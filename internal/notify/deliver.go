package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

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
	return s.send(ctx, hook, "This is a test by "+escape(actor.Name)+". Flightroom will say here when a job in "+escape(project.Name)+" is waiting, proposed or failed.")
}

// Deliver is the handler of the task that posts a notice.
func (s *Service) Deliver(ctx context.Context, notice store.Notice, try int) (time.Duration, error) {
	// Shutdown waits for a post that has begun, since one cut short would be sent again.
	ctx = context.WithoutCancel(ctx)
	hook, err := s.DB.Webhook(ctx, notice.ProjectID)
	if err == nil {
		err = s.send(ctx, hook, notice.Text)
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

// send posts text if the webhook's host is still allowed, and records how that went.
func (s *Service) send(ctx context.Context, hook Webhook, text string) error {
	_, outcome := s.allowed(ctx, hook.URL)
	if outcome == nil {
		outcome = s.post(ctx, hook, text)
	}
	var failure string
	if refusal, ok := fault.As(outcome); ok {
		failure = refusal.Message
	} else if outcome != nil {
		return outcome
	}
	if err := s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.NoteDelivery(ctx, hook, failure) }); err != nil {
		s.Log.Warn("webhook_not_noted", "host", hook.Host, "error", err) // no reason to post it again
	}
	return outcome
}

// post fails only in our own words: net/http's quote the address, and a receiver's may.
func (s *Service) post(ctx context.Context, hook Webhook, text string) error {
	ctx, cancel := context.WithTimeout(ctx, limits.WebhookTime)
	defer cancel()
	body, err := json.Marshal(struct {
		Text   string `json:"text"`
		Unfurl bool   `json:"unfurl_links"`
	}{Text: text})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(hook.URL), bytes.NewReader(body))
	if err != nil {
		return fault.New(fault.Invalid, "The webhook's address cannot be used. Set it again.")
	}
	request.Header.Set("Content-Type", "application/json")
	client := *s.Client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fault.New(fault.HostUnreachable, "The certificate of %s is not trusted. Name its authority in FLIGHTROOM_CA_FILE.", hook.Host)
	} else if err != nil {
		return fault.New(fault.HostUnreachable, "%s did not answer. Check that this server can reach it.", hook.Host).Because(reasonPassing)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		return fault.New(fault.HostUnreachable, "%s answered with a redirect, which is never followed. Set the final address.", hook.Host)
	case status/100 == 5 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		failure := fault.New(fault.HostUnreachable, "%s answered with status %d. Try again later.", hook.Host, status).Because(reasonPassing)
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		failure.RetryAfter = time.Duration(min(max(seconds, 0), int(limits.WebhookLongestWait.Seconds()))) * time.Second
		return failure
	default:
		return fault.New(fault.HostUnreachable, "%s refused the message with status %d. Check the webhook there, and set its address again.", hook.Host, status)
	}
}
