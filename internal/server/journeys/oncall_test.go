package journeys

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func scrape(t *testing.T, s *servertest.Server) string {
	t.Helper()
	listening := regexp.MustCompile(`"serving_metrics","listen":"([^"]+)"`)
	for !listening.MatchString(s.Log()) {
		time.Sleep(10 * time.Millisecond)
	}
	answer, err := http.Get("http://" + listening.FindStringSubmatch(s.Log())[1] + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(answer.Body)
	return string(text)
}

func TestOnCallSeesAnExpiredTokenAndARefusedKey(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "FLIGHTROOM_METRICS_LISTEN=127.0.0.1:0", "FLIGHTROOM_AUDIT_LOG=true")
	host := hosttest.GitHub(t)
	s.HostedRepo(host, "app", files{"a.txt": "one\n"})
	contains(t, scrape(t, s), `host_calls_total{connection="app",result="bad_token"} 0`, `model_calls_total{ai="scripted",result="key_refused"} 0`,
		`job_runs_total{error="ai_error",state="failed"} 0`, `http_request_seconds_count{surface="mcp"} 0`, `http_responses_total{status="500"} 0`,
		"webhook_failures_total 0", "flightroom_paused 0", "month_usd 0", "month_usd_limit +Inf")
	job := s.Ask(change.Proposed, write("b.txt", "b\n"))
	s.Model.Then(llmtest.Raw(http.StatusUnauthorized, `{"error":{"message":"no"}}`))
	s.Owner.Settle(s.Owner.Submit(nil), change.Failed)

	host.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	s.Owner.Until(job, func(apitypes.Job) bool { return strings.Contains(s.Log(), "is protected") })
	s.Owner.OK("PUT /pause", nil)
	contains(t, scrape(t, s), `connection_failing{connection="app"} 1`, `connection_failing{connection="host"} 0`, `ai_failing{ai="scripted"} 1`,
		`model_calls_total{ai="scripted",result="key_refused"} 1`, "flightroom_paused 1")
	equal(t, strings.Contains(s.Log(), "Nothing was applied"), false)
	contains(t, s.Log(), `"msg":"audit","actor":"owner@example.test","via":"api","action":"job.ask"`)
	console := consoletest.SignIn(t, s.Replica, servertest.OwnerEmail)
	console.Get("/admin/connections").Shows("Failing: Bad token", "Not called yet")
	console.Get("/admin/ais").Shows("Failing: Key refused")

	host.Intercept(nil)
	s.Owner.OK("POST /connections/app/test", nil)
	contains(t, s.Owner.OK("GET /health", nil).Text, `{"name":"app","state":"healthy"`)
}

func TestAKeyFromTheEnvironmentGoesOnlyToItsOriginAndIsNeverStored(t *testing.T) {
	ours, other := llmtest.New(t, org.OpenAICompatible), llmtest.New(t, org.OpenAICompatible)
	w := start(t, nil, "FLIGHTROOM_AI_KEYS="+strings.TrimSuffix(ours.URL, "/v1")+"="+llmtest.Key)
	for model, want := range map[*llmtest.Server]change.State{ours: change.NoChanges, other: change.Failed} {
		w.Owner.OK("PUT /ais/bare", body{"provider": "openai_compatible", "base_url": model.URL, "model": llmtest.Model})
		model.Then(finish())
		w.Owner.Settle(w.Owner.Submit(body{"ai": "bare"}), want)
	}
	if stored, err := w.DB.AIByName(t.Context(), "bare"); err != nil || stored.Key != "" {
		t.Errorf("stored: %v", err)
	}
}
