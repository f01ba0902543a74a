package journeys

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"flightroom/internal/metrics"
	"flightroom/internal/providers/hosttest"
	"flightroom/internal/server"
	"flightroom/internal/workcopy"
)

func TestDoctorAndTheMetricsShowAHostsBudget(t *testing.T) {
	host := hosttest.GitHubApp(t)
	w, _ := hosted(t, host)
	host.Limit(100)
	log := slog.New(slog.DiscardHandler)
	var steps string
	for step := range server.Diagnose(t.Context(), w.Config, log) {
		steps += step + "\n"
	}
	contains(t, steps, "connection app (42: 99 of 100 requests left")

	w.Owner.OK("POST /connections/app/test", nil)
	counted := metrics.New(w.DB, func() workcopy.Stats { return workcopy.Stats{} })
	counted.ShowHosts(w.Admin.Remotes.Budgets)
	page := httptest.NewRecorder()
	counted.Handler(log).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	contains(t, page.Body.String(), `flightroom_host_budget_remaining{connection="app",installation="42",resource="core"} 98`)
}
