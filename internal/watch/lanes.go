package watch

import (
	"math/rand/v2"
	"sync"
	"time"

	"flightroom/internal/hostrepo"
	"flightroom/internal/limits"
)

// lanes keeps each host to its share of a replica's workers, and each connection
// to a steady pace. Nobody waits in a lane: a look that is turned away comes back.
type lanes struct {
	mu sync.Mutex
	// busy counts the looks under way, by host.
	busy map[string]int
	// paces is by connection.
	paces map[string]*pace
}

// enter takes a place at the repository's host, and reports whether there was one. Give it back with leave.
func (l *lanes) enter(r *hostrepo.Remote) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.busy[r.Origin()] == limits.LooksPerHost {
		return false
	}
	if l.busy == nil {
		l.busy = map[string]int{}
	}
	l.busy[r.Origin()]++
	return true
}

func (l *lanes) leave(r *hostrepo.Remote) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.busy[r.Origin()]--
}

// pace is a bucket that the requests which a host counts drain, whoever made them.
// Without it, many fresh proposals would spend the budget down to its reserve in minutes.
type pace struct {
	// credit is how many requests were left at the time at, when the connection had made counted in all.
	credit  float64
	at      time.Time
	counted int64
}

// ahead returns how far the repository's connection is ahead of its pace, or zero.
func (l *lanes) ahead(r *hostrepo.Remote) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	var counted int64
	for _, budget := range r.Host.Budgets() {
		counted += budget.Counted
	}
	if l.paces == nil {
		l.paces = map[string]*pace{}
	}
	p := l.paces[r.ConnectionID]
	if p == nil || counted < p.counted { // New credentials count from zero.
		p = &pace{counted: counted}
		l.paces[r.ConnectionID] = p
	}
	const most = limits.LookRequestsAtOnce
	earned := time.Since(p.at).Seconds() * limits.LookRequestsPerSecond
	p.credit = max(min(p.credit+earned, most)-float64(counted-p.counted), -most)
	p.at = time.Now()
	p.counted = counted
	return time.Duration(max(-p.credit, 0) / limits.LookRequestsPerSecond * float64(time.Second))
}

// scatter keeps the looks that were turned away together from coming back together.
func scatter(within time.Duration) time.Duration {
	return limits.SoonestLook + rand.N(max(within, limits.SoonestLook)) //nolint:gosec // It only spreads load.
}
