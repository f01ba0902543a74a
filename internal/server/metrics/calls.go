package metrics

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"flightroom/internal/domain/policy"
	"flightroom/internal/health"
	"flightroom/internal/store"
)

var (
	hostCalls         = prometheus.NewDesc("flightroom_host_calls_total", "API requests and git fetches, by how they went.", []string{"connection", "result"}, nil)
	modelCalls        = prometheus.NewDesc("flightroom_model_calls_total", "Calls to models with their retries: ok, or the class of the error.", []string{"ai", "result"}, nil)
	connectionFailing = prometheus.NewDesc("flightroom_connection_failing", "1 if the latest call on any replica failed.", []string{"connection"}, nil)
	aiFailing         = prometheus.NewDesc("flightroom_ai_failing", "1 if the latest call on any replica failed.", []string{"ai"}, nil)
	paused            = prometheus.NewDesc("flightroom_paused", "1 while all AI work is paused.", nil, nil)
	monthUSD          = prometheus.NewDesc("flightroom_month_usd", "What the organization has spent in this calendar month.", nil, nil)
	monthCeiling      = prometheus.NewDesc("flightroom_month_usd_limit", "The organization's max_month_usd, or +Inf.", nil, nil)
)

// calls goes by the stored connections and AIs at each scrape, so that each has all its series before its first call.
type calls struct {
	db      *store.DB
	monitor *health.Monitor
}

func (calls) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{hostCalls, modelCalls, connectionFailing, aiFailing, paused, monthUSD, monthCeiling} {
		to <- desc
	}
}

func (c calls) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if err := errors.Join(c.collectHealth(ctx, to), c.collectSpending(ctx, to)); err != nil {
		to <- prometheus.NewInvalidMetric(hostCalls, err)
	}
}

func (c calls) collectHealth(ctx context.Context, to chan<- prometheus.Metric) error {
	latest, err := c.monitor.Latest(ctx)
	if err != nil {
		return err
	}
	show := func(counter, failing *prometheus.Desc, results []health.Result, id, name string) {
		for _, result := range results {
			to <- prometheus.MustNewConstMetric(counter, prometheus.CounterValue, float64(c.monitor.Count(id, result)), name, string(result))
		}
		to <- flag(failing, latest[id].Failure != "", name)
	}
	connections, err := c.db.Connections(ctx)
	if err != nil {
		return err
	}
	for _, connection := range connections {
		show(hostCalls, connectionFailing, health.HostResults(), connection.ID, connection.Name)
	}
	ais, err := c.db.AIs(ctx)
	for _, ai := range ais {
		show(modelCalls, aiFailing, health.ModelResults(), ai.ID, ai.Name)
	}
	return err
}

func (c calls) collectSpending(ctx context.Context, to chan<- prometheus.Metric) error {
	isPaused, err := c.db.Paused(ctx)
	if err != nil {
		return err
	}
	to <- flag(paused, isPaused)
	spent, err := c.db.SpentThisMonth(ctx, policy.Organization, store.Spender{})
	if err != nil {
		return err
	}
	to <- prometheus.MustNewConstMetric(monthUSD, prometheus.GaugeValue, spent)
	organization, err := c.db.LevelPolicy(ctx, policy.Organization, "")
	if err != nil {
		return err
	}
	ceiling := math.Inf(1)
	if organization.MaxMonthUSD != nil {
		ceiling = *organization.MaxMonthUSD
	}
	to <- prometheus.MustNewConstMetric(monthCeiling, prometheus.GaugeValue, ceiling)
	return nil
}

func flag(desc *prometheus.Desc, set bool, labels ...string) prometheus.Metric {
	value := 0.0
	if set {
		value = 1
	}
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}
