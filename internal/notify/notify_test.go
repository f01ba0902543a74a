package notify_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/notify"
	"flightroom/internal/store"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	st "flightroom/internal/testkit/servertest"
	"flightroom/internal/testkit/storetest"
)

const (
	secretPath = "/services/T0/B0/hunter2hunter2"
	hookRoute  = " /projects/shop/webhook"
)

// receiver passes on the text of each message before it answers.
func receiver(t *testing.T, answer http.HandlerFunc) (*httptest.Server, chan string) {
	texts := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct{ Text string }
		if err := json.NewDecoder(r.Body).Decode(&message); err != nil || r.URL.Path != secretPath || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("%s %s: %v", r.Method, r.URL, err)
		}
		if texts <- message.Text; answer != nil {
			answer(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server, texts
}

func hook(s *st.Server, to *httptest.Server) {
	s.Owner.OK("PUT /webhook-hosts", st.Body{"hosts": []string{to.URL}})
	s.Owner.OK("PUT"+hookRoute, st.Body{"url": " " + to.URL + secretPath + "\r\n"})
}

func TestItSaysWaitingProposedAndFailedAndQuotesNothing(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	s.Repo("app", gittest.Files{"a.txt": "a\n"})
	to, texts := receiver(t, nil)
	hook(s, to)
	s.Model.Then(st.Write("tangerine.sh", "echo tangerine\n"), llmtest.Call("finish", llmtest.Args{"title": "tangerine", "summary": "tangerine"}))
	job := s.Owner.Settle(s.Owner.Submit(st.Body{"request": "tangerine"}), change.Waiting)
	expect := func(id, news string) {
		t.Helper()
		if got, want := <-texts, "A job by Test owner in shop (app) "+news+". <"+s.URL+"/jobs/"+id+"|Open the job>"; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	expect(job.ID, "is waiting for an answer")
	s.Owner.Act(job, "answer", st.Body{"question": job.Question.ID, "allow": true})
	expect(job.ID, "is proposed, and ready for review")
	s.Owner.Settle(s.Owner.Act(job, "follow-up", st.Body{"request": "Why?"}), change.Proposed)
	refusal := llmtest.Raw(401, `{"error": {"message": "tangerine"}}`)
	s.Model.Then(refusal)
	s.Owner.Act(job, "follow-up", st.Body{"request": "More"})
	expect(job.ID, "has failed, as the AI gave no usable answer (ai_error)")
	s.Owner.Act(job, "discard", nil)
	s.Ask(change.NoChanges)
	expect(s.Ask(change.Failed, refusal).ID, "has failed, as the AI gave no usable answer (ai_error)")
}

func TestNamesCannotMentionOrLinkAndASlowReceiverHoldsUpNoJob(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	s.Repo("app", gittest.Files{"a.txt": "a\n"})
	release := make(chan struct{})
	defer close(release)
	to, texts := receiver(t, func(http.ResponseWriter, *http.Request) { <-release })
	hook(s, to)
	s.Owner.OK("PATCH /users/"+st.OwnerEmail, st.Body{"name": "<!channel> @here <https://a.test|x> www.a.test [x](y) #ops &lt;"})
	job := s.Ask(change.Proposed, st.Write("b.txt", "b\n"))
	names, _, _ := strings.Cut(<-texts, "<"+s.URL)
	if live := regexp.MustCompile(`[<>]|[@#.]\w|://|\]\(`).FindString(names); live != "" || !strings.Contains(names, "&amp;lt;") {
		t.Errorf("%q acts in %s", live, names)
	}
	s.Owner.Act(job, "apply", nil)
	s.Ask(change.Proposed, st.Write("c.txt", "c\n"))
}

func TestOnlyAnAdminSetsItAndOnlyToAnAllowedHost(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	admin, editor := s.Member("ad@example.test", org.ProjectAdmin), s.Member("ed@example.test", org.Editor)
	good := st.Body{"url": "https://Hooks.Example.test:443" + secretPath}
	admin.Refused(fault.BlockedByPolicy, "PUT"+hookRoute, good)
	admin.Refused(fault.Forbidden, "PUT /webhook-hosts", st.Body{"hosts": []string{"hooks.example.test"}})
	s.Owner.Refused(fault.Invalid, "PUT /webhook-hosts", st.Body{"hosts": []string{"*.example.test"}})
	allowed := s.Owner.OK("PUT /webhook-hosts", st.Body{"hosts": []any{" HOOKS.example.test\r", "", good["url"]}}).Text
	if !strings.Contains(allowed, `["hooks.example.test"]`) {
		t.Errorf("hosts: %s", allowed)
	}
	for address, code := range map[string]fault.Code{
		"https://hooks.example.test.other.test": fault.BlockedByPolicy, "https://sub.hooks.example.test": fault.BlockedByPolicy,
		"https://hooks.example.test:8443": fault.BlockedByPolicy, "https://hooks.example.test@other.test": fault.Invalid,
		"http://hooks.example.test": fault.Invalid, "ftp://hooks.example.test": fault.Invalid, "hooks.example.test": fault.Invalid, "https://%zz": fault.Invalid,
	} {
		if problem := admin.Refused(code, "PUT"+hookRoute, st.Body{"url": address + secretPath}); strings.Contains(problem.Detail, "hunter2") {
			t.Errorf("the refusal quotes the address: %s", problem.Detail)
		}
	}
	editor.Refused(fault.Forbidden, "PUT"+hookRoute, good)
	editor.Refused(fault.Forbidden, "POST"+hookRoute+"/test", nil)
	admin.OK("PUT"+hookRoute, good)
	editor.Refused(fault.Forbidden, "DELETE"+hookRoute, nil)
	admin.OK("DELETE"+hookRoute, nil)
	admin.Refused(fault.NotFound, "GET"+hookRoute, nil)
}

func TestTheAddressIsEncryptedAndNeverShown(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	to, texts := receiver(t, nil)
	hook(s, to)
	if s.Owner.OK("POST"+hookRoute+"/test", nil); !strings.Contains(<-texts, "a test") {
		t.Error("no test message")
	}
	dropping, _ := receiver(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	hook(s, dropping)
	seen := s.Owner.Refused(fault.HostUnreachable, "POST"+hookRoute+"/test", nil).Detail
	seen += s.Owner.OK("GET"+hookRoute, nil).Text + s.Owner.OK("GET /audit", nil).Text + s.Log()
	files, _ := filepath.Glob(filepath.Join(s.Config.DataDir, "*.db*"))
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		seen += string(content)
	}
	if strings.Contains(seen, "hunter2") || len(files) == 0 {
		t.Errorf("the address shows, in an answer, the log or one of %v", files)
	}
}

// outbox is a service with a webhook and no server around it, so that only the test delivers.
type outbox struct {
	*notify.Service
	t     *testing.T
	texts chan string
	log   *bytes.Buffer
}

func newOutbox(t *testing.T, db *store.DB, notices int, answer http.HandlerFunc) outbox {
	t.Helper()
	to, texts := receiver(t, answer)
	o := outbox{t: t, texts: texts, log: &bytes.Buffer{}}
	o.Service = &notify.Service{DB: db, Client: to.Client(), Log: slog.New(slog.NewTextHandler(o.log, nil))}
	o.must(db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
		o.must(tx.SaveProject(ctx, &org.Project{ID: "p", Name: "shop"}))
		return tx.AddNotice(ctx, store.Notice{ProjectID: "p", Text: "before there is a webhook"})
	}))
	_, err := o.SetHosts(t.Context(), org.Operator(), []string{to.URL}, nil)
	o.must(err)
	_, err = o.Set(t.Context(), org.Operator(), "shop", to.URL+secretPath, nil)
	o.must(err)
	for i := range notices {
		o.must(db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
			return tx.AddNotice(ctx, store.Notice{ProjectID: "p", Text: fmt.Sprint(i)})
		}))
	}
	return o
}

func (o outbox) must(err error) {
	if o.t.Helper(); err != nil {
		o.t.Error(err)
	}
}

// deliver makes one try at a notice, and returns the wait before the next.
func (o outbox) deliver(try int) time.Duration {
	wait, err := o.Deliver(o.t.Context(), store.Notice{ProjectID: "p", Text: "news"}, try)
	o.must(err)
	return wait
}

func TestEachNoticeIsDeliveredOnceAcrossReplicas(t *testing.T) {
	t.Parallel()
	storetest.EachOptions(t, func(t *testing.T, options store.Options) {
		const notices = 30
		first := newOutbox(t, storetest.Open(t, options), notices, nil)
		ctx, stop := context.WithCancel(t.Context())
		var replicas sync.WaitGroup
		for _, db := range []*store.DB{first.DB, storetest.Open(t, options)} {
			store.Handle(db, (&notify.Service{DB: db, Client: first.Client, Log: first.Log}).Deliver)
			replicas.Go(func() { first.must(db.Work(ctx, nil)) })
		}
		distinct := map[string]bool{}
		for range notices {
			distinct[<-first.texts] = true
		}
		stop()
		replicas.Wait()
		if len(first.texts) > 0 || len(distinct) != notices {
			t.Errorf("%d distinct notices, and %d more posts", len(distinct), len(first.texts))
		}
	})
}

func TestRetriesBackOffAndEnd(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		o := newOutbox(t, db, 1, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", "600")
			http.Error(w, r.URL.Path, http.StatusTooManyRequests)
		})
		for try := 1; ; try++ {
			wait := o.deliver(try)
			if wait == store.Done {
				break
			}
			if wait < 10*time.Minute || try > limits.WebhookAttempts {
				t.Fatalf("try %d is followed by another after %s", try, wait)
			}
		}
		hook, err := o.Get(t.Context(), org.Operator(), "shop")
		if o.must(err); len(o.texts) != limits.WebhookAttempts || !strings.Contains(hook.Failure, "429") || strings.Contains(o.log.String()+hook.Failure, "hunter2") {
			t.Errorf("%d posts, %+v, %s", len(o.texts), hook, o.log)
		}
	})
}

func TestARedirectIsNeitherFollowedNorRetried(t *testing.T) {
	t.Parallel()
	o := newOutbox(t, storetest.Open(t, storetest.SQLite(t)), 1, http.RedirectHandler(secretPath, http.StatusTemporaryRedirect).ServeHTTP)
	if wait := o.deliver(1); wait != store.Done || len(o.texts) != 1 || !strings.Contains(o.log.String(), "redirect") {
		t.Errorf("%d posts, %s", len(o.texts), o.log)
	}
}

func TestTheHostIsCheckedAgainAtDelivery(t *testing.T) {
	t.Parallel()
	o := newOutbox(t, storetest.Open(t, storetest.SQLite(t)), 1, nil)
	_, err := o.SetHosts(t.Context(), org.Operator(), nil, nil)
	o.must(err)
	if err := o.Test(t.Context(), org.Operator(), "shop"); !fault.Is(err, fault.BlockedByPolicy) || o.deliver(1) != store.Done || len(o.texts) != 0 {
		t.Errorf("%d posts, and the test says %v", len(o.texts), err)
	}
}
