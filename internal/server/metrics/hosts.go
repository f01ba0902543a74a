package metrics

import (
	"cmp"
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"flightroom/internal/providers"
)

var (
	allowanceLabels = []string{"connection", "installation", "resource"}

	hostLimit     = prometheus.NewDesc("flightroom_host_budget_limit", "The rate limit that a host last named.", allowanceLabels, nil)
	hostRemaining = prometheus.NewDesc("flightroom_host_budget_remaining", "How much of that limit is left.", allowanceLabels, nil)
	hostRequests  = prometheus.NewDesc("flightroom_host_requests_total", "Requests to a host's API: answered, unchanged (a 304), or deferred for lack of budget.",
		[]string{"connection", "installation", "resource", "result"}, nil)
)

// hosts reads the connections' budgets, by name, at each scrape.
type hosts func(context.Context) (map[string][]providers.Budget, error)

// ShowHosts adds the budgets of the connections.
func (m *Metrics) ShowHosts(budgets func(context.Context) (map[string][]providers.Budget, error)) {
	m.registry.MustRegister(hosts(budgets))
}

func (hosts) Describe(to chan<- *prometheus.Desc) {
	to <- hostLimit
	to <- hostRemaining
	to <- hostRequests
}

func (h hosts) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	connections, err := h(ctx)
	if err != nil {
		to <- prometheus.NewInvalidMetric(hostLimit, err)
		return
	}
	for name, budgets := range connections {
		for _, b := range budgets {
			resource := cmp.Or(b.Resource, "core")
			if b.Limit > 0 {
				to <- prometheus.MustNewConstMetric(hostLimit, prometheus.GaugeValue, float64(b.Limit), name, b.Installation, resource)
				to <- prometheus.MustNewConstMetric(hostRemaining, prometheus.GaugeValue, float64(b.Remaining), name, b.Installation, resource)
			}
			for result, count := range map[string]int64{"answered": b.Answered, "unchanged": b.Unchanged, "deferred": b.Deferred} {
				to <- prometheus.MustNewConstMetric(hostRequests, prometheus.CounterValue, float64(count), name, b.Installation, resource, result)
			}
		}
	}
}
