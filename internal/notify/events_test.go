package notify_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/frontend/api"
	"flightroom/internal/limits"
	"flightroom/internal/notify"
	"flightroom/internal/store"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	st "flightroom/internal/testkit/servertest"
	"flightroom/internal/testkit/storetest"
)

type message struct {
	Text, Type string
	Data       struct {
		Job                struct{ ID string }
		Repository, Commit string
	}
	header http.Header
	body   string
}

func (m message) isSignedWith(secret string) bool {
	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(m.header.Get("Webhook-Id") + "." + m.header.Get("Webhook-Timestamp") + "." + m.body))
	return m.header.Get("Webhook-Signature") == "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// listen gives the project a webhook, and returns its secret and what arrives.
func listen(t *testing.T, s *st.Server, status func(message) int) (string, chan message) {
	messages := make(chan message, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m := message{header: r.Header, body: string(body)}
		if err := json.Unmarshal(body, &m); err != nil {
			t.Error(err)
		}
		messages <- m
		w.WriteHeader(status(m))
	}))
	t.Cleanup(server.Close)
	s.Owner.OK("PUT /webhook-hosts", st.Body{"hosts": []string{server.URL}})
	return st.Decode[notify.Webhook](s.Owner.OK("PUT"+hookRoute, st.Body{"url": server.URL})).NewSecret, messages
}

func TestApplyMergeAndFailedCIAreSignedEvents(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	repo := s.HostedRepo(hosttest.GitHub(t), "app", gittest.Files{"a.txt": "a\n"})
	secret, messages := listen(t, s, func(message) int { return http.StatusOK })
	expect := func(eventType, job, commit string) {
		t.Helper()
		m := <-messages
		if m.Type != eventType || m.Data.Job.ID != job || m.Data.Commit != commit || !m.isSignedWith(secret) || strings.Contains(m.body, "tangerine") {
			t.Fatalf("want a signed %s, got %s with %v", eventType, m.body, m.header)
		}
	}
	job := s.Ask(change.Proposed, st.Write("tangerine.txt", "x"))
	expect("job.proposed", job.ID, "")
	repo.Report(job.Proposals[0].Commit, change.Check{Name: "tangerine", State: change.CIFailed})
	s.Owner.Job(job)
	expect("job.ci_failed", job.ID, job.Proposals[0].Commit)
	job = s.Owner.Act(job, "apply", st.Body{"confirm": true})
	expect("job.applied", job.ID, job.Proposals[0].AppliedCommit)

	job = s.Ask(change.Proposed, st.Write("b.txt", "x"))
	expect("job.proposed", job.ID, "")
	job = s.Owner.Act(job, "pull-request", nil)
	repo.Merge(job.Proposals[0].PullRequest.Number)
	s.Owner.Do("POST /jobs/"+job.ID+"/apply", nil) // it asks the host
	expect("job.merged", job.ID, job.Proposals[0].Commit)
}

func TestTheSecretIsShownOnceAndCanBeRenewed(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	first, _ := listen(t, s, func(message) int { return http.StatusOK })
	// This receiver is like a chat service that has its own idea of a type.
	again, messages := listen(t, s, func(m message) int {
		if m.Type != "" {
			return http.StatusBadRequest
		}
		return http.StatusOK
	})
	s.Member("ed@example.test", org.Editor).Refused(fault.Forbidden, "POST"+hookRoute+"/secret", nil)
	second := st.Decode[notify.Webhook](s.Owner.OK("POST"+hookRoute+"/secret", nil)).NewSecret
	s.Owner.OK("POST"+hookRoute+"/test", nil)
	whole, plain := <-messages, <-messages
	if again != "" || whole.isSignedWith(first) || !whole.isSignedWith(second) || !plain.isSignedWith(second) || plain.Text != whole.Text {
		t.Errorf("after a second PUT that showed %q: %+v, then %+v", again, whole, plain)
	}
	if seen := s.Owner.OK("GET"+hookRoute, nil).Text + s.Owner.OK("GET /audit", nil).Text + s.Log(); strings.Contains(seen, "whsec_") {
		t.Errorf("a secret shows in %s", seen)
	}
	deliveries := st.Decode[api.List[notify.Delivery]](s.Owner.OK("GET"+hookRoute+"/deliveries", nil)).Items
	if len(deliveries) != 1 || deliveries[0].Status != http.StatusOK || deliveries[0].MessageID != whole.header.Get("Webhook-Id") {
		t.Errorf("deliveries: %+v", deliveries)
	}
}

func TestAWebhookWithNoSecretDeliversAndOnlyTheLatestStayOnRecord(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		o := newOutbox(t, db, 0, func(_ http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Webhook-Signature") != "" || r.Header.Get("Webhook-Id") == "" {
				t.Errorf("headers: %v", r.Header)
			}
		})
		hook, err := db.Webhook(t.Context(), "p")
		o.must(err)
		hook.Secret = ""
		o.must(db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error { return tx.SaveWebhook(ctx, &hook) }))
		for range limits.WebhookDeliveries + 1 {
			o.deliver(1)
		}
		deliveries, err := o.Deliveries(t.Context(), org.Operator(), "shop")
		o.must(err)
		if len(deliveries) != limits.WebhookDeliveries || deliveries[0].Failure != "" {
			t.Errorf("%d deliveries: %+v", len(deliveries), deliveries[0])
		}
	})
}
