// Package metrics counts what a replica does, for Prometheus. Every label has a
// small set of values: none names a user, project, job or path.
package metrics

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/version"
	"flightroom/internal/health"
	"flightroom/internal/store"
	"flightroom/internal/workcopy"
)

// Metrics is one replica's figures.
type Metrics struct {
	registry                          *prometheus.Registry
	stays, latencies                  *prometheus.HistogramVec
	runs, tokens, refusals, responses *prometheus.CounterVec
	rounds, dollars, webhookFailures  prometheus.Counter
}

// refusalKinds names the audit actions that record a refusal.
var refusalKinds = map[string]string{"job.refusal": "tool_call", "job.decision_refused": "decision"}

// New starts counting what is committed to db. Call it before anything is written.
func New(db *store.DB, monitor *health.Monitor, cache func() workcopy.Stats) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(queue{db}, calls{db, monitor}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		registry: registry,
		stays: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "flightroom_job_state_seconds", Help: "How long jobs stayed queued, running or waiting.",
			Buckets: []float64{0.1, 0.5, 2, 10, 30, 60, 120, 300, 900, 3600},
		}, []string{"state"}),
		latencies: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "flightroom_http_request_seconds", Help: "How long requests took until their answer began.",
			Buckets: []float64{0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60},
		}, []string{"surface"}),
		webhookFailures: counters("flightroom_webhook_failures_total", "Tries to deliver a webhook that failed.").WithLabelValues(),
		runs:            counters("flightroom_job_runs_total", "Runs that ended, by the job's state and error code.", "state", "error"),
		tokens:          counters("flightroom_model_tokens_total", "Tokens that models reported. Cached is part of input, and reasoning of output.", "kind"),
		rounds:          counters("flightroom_model_rounds_total", "Answers from models.").WithLabelValues(),
		dollars:         counters("flightroom_model_usd_total", "The cost of reported tokens on AIs that have prices.").WithLabelValues(),
		refusals:        counters("flightroom_refusals_total", "Tool calls that a guardrail refused, and decisions on proposals that were refused.", "kind"),
		responses:       counters("flightroom_http_responses_total", "Responses by HTTP status.", "status"),
	}
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "flightroom_cache_clones", Help: "Clones in this replica's cache."},
		func() float64 { return float64(cache().Clones) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "flightroom_cache_bytes", Help: "The size of those clones with their search indexes."},
		func() float64 { return float64(cache().Bytes) })
	add.NewGauge(prometheus.GaugeOpts{
		Name: "flightroom_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version.String()},
	}).Set(1)

	m.startAtZero()
	db.Observe(m.moved)
	db.TallyWith(m)
	return m
}

// startAtZero makes the series beforehand, since one that appears at 1 shows no increase.
func (m *Metrics) startAtZero() {
	m.Used(change.Usage{})
	for _, kind := range refusalKinds {
		m.refusals.WithLabelValues(kind)
	}
	for _, state := range change.States() {
		if state.Settled() {
			m.runs.WithLabelValues(string(state), "")
		} else {
			m.stays.WithLabelValues(string(state))
		}
	}
	for _, code := range []fault.Code{
		fault.AIError, fault.AINotAllowed, fault.Forbidden, fault.RoundLimit, fault.SpendLimit, fault.RepositoryTooLarge, fault.RepositoryEmpty, fault.RepositoryUnreachable,
		fault.HostUnreachable, fault.PushRefused, fault.Conflict, fault.BranchChanged, fault.WrongState, fault.BlockedByPolicy, fault.Internal,
	} {
		m.runs.WithLabelValues(string(change.Failed), string(code))
	}
	for _, status := range []int{200, 201, 202, 204, 303, 401, 403, 404, 409, 412, 413, 422, 429, 500, 502, 503} {
		m.responses.WithLabelValues(strconv.Itoa(status))
	}
	for _, surface := range surfaces {
		m.latencies.WithLabelValues(surface)
	}
	m.latencies.WithLabelValues(console)
}

// Handler serves the figures. While the database is down it leaves out the queue's.
func (m *Metrics) Handler(log *slog.Logger) http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), MaxRequestsInFlight: 4,
	})
}

func (m *Metrics) moved(ctx context.Context, tx *store.Tx, j *change.Job, was change.State) error {
	if was == "" || was.Settled() {
		return nil
	}
	stayed, err := tx.StayedFor(ctx, j.ID)
	state := j.State
	code := ""
	if j.Error != nil {
		code = string(j.Error.Code)
	}
	tx.AfterCommit(func() {
		m.stays.WithLabelValues(string(was)).Observe(stayed.Seconds())
		if state.Settled() {
			m.runs.WithLabelValues(string(state), code).Inc()
		}
	})
	return err
}

// Used implements store.Tally. The numbers are a provider's, and a counter panics at one below zero.
func (m *Metrics) Used(u change.Usage) {
	for kind, tokens := range map[string]int64{"input": u.Input, "cached": u.Cached, "output": u.Output, "reasoning": u.Reasoning} {
		m.tokens.WithLabelValues(kind).Add(float64(max(tokens, 0)))
	}
	m.rounds.Add(float64(u.Rounds))
	m.dollars.Add(max(u.USD, 0))
}

// Audited implements store.Tally.
func (m *Metrics) Audited(entries []org.AuditEntry) {
	for _, entry := range entries {
		if kind, refused := refusalKinds[entry.Action]; refused {
			m.refusals.WithLabelValues(kind).Inc()
		}
	}
}

// WebhookFailed implements store.Tally.
func (m *Metrics) WebhookFailed() { m.webhookFailures.Inc() }

// surfaces names the parts of the server by the first word of their paths. All else is the console.
var surfaces = map[string]string{"api": "api", "mcp": "mcp", "hooks": "hooks", "healthz": "probes", "readyz": "probes"}

const console = "console"

// Responded counts one HTTP response, as it begins.
func (m *Metrics) Responded(path string, status int, after time.Duration) {
	m.responses.WithLabelValues(strconv.Itoa(status)).Inc()
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	m.latencies.WithLabelValues(cmp.Or(surfaces[first], console)).Observe(after.Seconds())
}
