package server

import (
	"context"
	"slices"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/jobs/retention"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// wireRetention starts the chores that bound the database.
func (s *Server) wireRetention() {
	keep := s.config.Keep
	s.Keeper = retention.Keeper{DB: s.DB, Memory: s.jobMemory, WholeFilesDays: keep.DiffsDays, RecordDays: map[store.Records]int{
		store.AuditEntries: keep.AuditDays, store.Receipts: keep.ReceiptsDays, store.Conversations: keep.ConversationsDays,
	}}
	s.everyOrOn(store.ClosedTopic, time.Hour, "reduce", func(ctx context.Context) error { return s.Keeper.ReduceJobs(ctx, store.Now()) })
	s.every(time.Hour, "old records", func(ctx context.Context) error { return s.Keeper.ExpireRecords(ctx, store.Now()) })
	s.every(10*time.Second, "expire", s.expire)
}

// expire gives the hosts time to answer after a start. In a backup that has been
// restored, a proposal may look unanswered although it has landed since.
func (s *Server) expire(ctx context.Context) error {
	due, err := s.DB.ExpiringJobs(ctx, store.Now())
	if err != nil || len(due) == 0 {
		return err
	}
	started := s.watcher.Started
	unseen := func(j change.Job) bool { return j.LookedAt.Before(started) }
	if time.Since(started) < limits.LatestLook && slices.ContainsFunc(due, unseen) {
		return nil
	}
	return s.runner.Expire(ctx, store.Now())
}
