package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// wakers tells goroutines that a topic changed, so that nobody polls. A topic
// is a job's id, or the name of a queue.
type wakers struct {
	mu      sync.Mutex
	waiting map[string]map[chan struct{}]bool
}

// Watch returns a channel that receives after each commit, on any replica,
// that touched the job. Several commits may arrive as one. Call stop when done.
func (db *DB) Watch(jobID string) (changed <-chan struct{}, stop func()) {
	w, ch := &db.wakers, make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting == nil {
		w.waiting = map[string]map[chan struct{}]bool{}
	}
	if w.waiting[jobID] == nil {
		w.waiting[jobID] = map[chan struct{}]bool{}
	}
	w.waiting[jobID][ch] = true
	return ch, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.waiting[jobID], ch)
		if len(w.waiting[jobID]) == 0 {
			delete(w.waiting, jobID)
		}
	}
}

func (w *wakers) wake(topics ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, topic := range topics {
		w.wakeLocked(topic)
	}
}

func (w *wakers) wakeAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for topic := range w.waiting {
		w.wakeLocked(topic)
	}
}

func (w *wakers) wakeLocked(topic string) {
	for ch := range w.waiting[topic] {
		select {
		case ch <- struct{}{}:
		default:
		}
	}
}

func (tx *Tx) wake(topic string) {
	if !slices.Contains(tx.topics, topic) {
		tx.topics = append(tx.topics, topic)
	}
}

func (tx *Tx) tellReplicas(ctx context.Context) error {
	if tx.db.postgres == nil || len(tx.topics) == 0 {
		return nil
	}
	return tx.exec(ctx, `SELECT pg_notify('flightroom', topic) FROM unnest($1::text[]) AS topic`, tx.topics)
}

// Listen passes other replicas' commits on to Watch until ctx is done.
func (db *DB) Listen(ctx context.Context) {
	for db.postgres != nil && ctx.Err() == nil {
		if err := db.relay(ctx); ctx.Err() == nil {
			db.log.Warn("database_listener_lost", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func (db *DB) relay(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, db.postgres)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, "LISTEN flightroom"); err != nil {
		return err
	}
	db.wakers.wakeAll() // for whatever happened while nobody listened
	for {
		notice, err := conn.WaitForNotification(ctx)
		if err != nil {
			return fmt.Errorf("wait for a notification: %w", err)
		}
		db.wakers.wake(notice.Payload)
	}
}
