package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"flightroom/internal/domain/change"
	"flightroom/internal/store"
)

var (
	jobs   = prometheus.NewDesc("flightroom_jobs", "Jobs in a state, on all replicas.", []string{"state"}, nil)
	oldest = prometheus.NewDesc("flightroom_oldest_job_seconds", "The longest that one of those jobs has been in its state.", []string{"state"}, nil)
)

// queue asks the database at each scrape, so every replica gives the same figures.
type queue struct{ db *store.DB }

func (queue) Describe(to chan<- *prometheus.Desc) {
	to <- jobs
	to <- oldest
}

func (q queue) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	found, err := q.db.Backlogs(ctx)
	if err != nil {
		to <- prometheus.NewInvalidMetric(jobs, err)
		return
	}
	now := time.Now()
	backlogs := map[change.State]store.Backlog{change.Queued: {Since: now}, change.Running: {Since: now}, change.Waiting: {Since: now}}
	for _, b := range found {
		backlogs[b.State] = b
	}
	for state, b := range backlogs {
		to <- prometheus.MustNewConstMetric(jobs, prometheus.GaugeValue, float64(b.Jobs), string(state))
		to <- prometheus.MustNewConstMetric(oldest, prometheus.GaugeValue, now.Sub(b.Since).Seconds(), string(state))
	}
}
