// Package health keeps track of how calls to hosts and models go. A replica counts
// its own in memory, and shares the latest verdict on each through the database.
package health

import (
	"context"
	"maps"
	"slices"
	"sync"

	"flightroom/internal/llm"
	"flightroom/internal/store"
)

// Result is how one call went. For a model, it is OK or an llm.Class.
type Result string

// The results of a call to a host.
const (
	OK Result = "ok"
	// Refused is a no to this one call, such as a 404. It says nothing of the connection.
	Refused     Result = "refused"
	BadToken    Result = "bad_token"
	RateLimited Result = "rate_limited"
	Unreachable Result = "unreachable"
)

// HostResults lists what a call to a host can come to.
func HostResults() []Result { return []Result{OK, Refused, BadToken, RateLimited, Unreachable} }

// ModelResults lists what a call to a model can come to.
func ModelResults() []Result {
	results := []Result{OK}
	for _, class := range llm.Classes() {
		results = append(results, Result(class))
	}
	return results
}

// aboutOneCall holds the results that the next call is as likely to escape as any other.
var aboutOneCall = []Result{Refused, Result(llm.TooLong), Result(llm.Filtered)}

type series struct {
	id     string
	result Result
}

// Monitor is one replica's record. A nil one records nothing.
type Monitor struct {
	db *store.DB

	mu      sync.Mutex
	counts  map[series]int64
	unsaved map[string]store.Health
}

// New returns a monitor. Its owner calls Save every few seconds.
func New(db *store.DB) *Monitor {
	return &Monitor{db: db, counts: map[series]int64{}, unsaved: map[string]store.Health{}}
}

// Record notes a call to the connection or AI with an id. It never waits for the database.
func (m *Monitor) Record(id string, result Result) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.counts[series{id, result}]++
	switch {
	case result == OK:
		m.unsaved[id] = store.Health{ID: id, At: store.Now()}
	case !slices.Contains(aboutOneCall, result):
		m.unsaved[id] = store.Health{ID: id, Failure: string(result), At: store.Now()}
	}
}

// Count returns how many of this replica's calls had a result.
func (m *Monitor) Count(id string, result Result) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.counts[series{id, result}]
}

// Save shares the verdicts that have come since it last succeeded.
func (m *Monitor) Save(ctx context.Context) error {
	m.mu.Lock()
	saving := maps.Clone(m.unsaved)
	m.mu.Unlock()
	if len(saving) == 0 {
		return nil
	}
	if err := m.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.SaveHealth(ctx, saving) }); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.unsaved, func(id string, latest store.Health) bool { return latest == saving[id] })
	return nil
}

// Latest returns the latest verdicts of all replicas, by id.
func (m *Monitor) Latest(ctx context.Context) (map[string]store.Health, error) {
	_ = m.Save(ctx) // what is stored is still worth showing, and the next save reports the cause
	return m.db.Health(ctx)
}
