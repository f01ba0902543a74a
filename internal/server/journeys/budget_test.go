package journeys

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/server"
	"flightroom/internal/server/metrics"
	"flightroom/internal/testkit/hosttest"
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
	counted := metrics.New(w.DB, w.Admin.Models.Health, func() workcopy.Stats { return workcopy.Stats{} })
	counted.ShowHosts(w.Admin.Remotes.Budgets)
	page := httptest.NewRecorder()
	counted.Handler(log).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	contains(t, page.Body.String(), `flightroom_host_budget_remaining{connection="app",installation="42",resource="core"} 98`)
}

func TestApplyWaitsForTheChecksThatPolicyNames(t *testing.T) {
	w, repo := hosted(t, hosttest.GitHub(t))
	w.policy(body{"required_checks": []string{" Test "}})
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	repo.Report(job.Proposals[0].Commit, change.Check{Name: "lint", State: change.CIPassed})
	w.Owner.Refused(fault.BlockedByPolicy, "POST /jobs/"+job.ID+"/apply", body{"confirm": true})
	repo.Report(job.Proposals[0].Commit, change.Check{Name: "test", State: change.CIPassed})
	w.Owner.Act(job, "apply", nil)
}
