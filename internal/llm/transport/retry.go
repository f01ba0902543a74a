package transport

import (
	"context"
	"math/rand/v2"
	"time"

	"flightroom/internal/limits"
	"flightroom/internal/llm"
)

// prospect says what is to be hoped from sending a failed request again.
type prospect int

const (
	// hopeless requests fail the same way every time.
	hopeless prospect = iota
	// spoiled is a reply that went wrong while the model wrote it. Each new one is billed.
	spoiled
	// faulty is a server error that names no passing cause.
	faulty
	// busy is a server that is loading, overloaded, limiting requests or away.
	busy
)

// patience is how long a job goes on trying.
var patience = map[prospect]time.Duration{faulty: limits.ModelFaultPatience, busy: limits.ModelPatience}

// retries paces the attempts of one round.
type retries struct {
	// patient is the request's Wait. Without one, a person is waiting for the answer.
	patient    func(context.Context, llm.Wait) error
	made, slow int
	waited     time.Duration
}

// next returns the wait before another attempt, or false if none is worth making.
func (r *retries) next(f *Failure, took time.Duration) (llm.Wait, bool) {
	if took >= limits.ModelSlowAttempt {
		r.slow++
	}
	backoff := limits.ModelBackoff << min(r.made, 10)
	if f.Class == llm.RateLimited && f.retryAfter == 0 {
		backoff *= 4 // A limit outlasts a hiccup.
	}
	backoff = min(backoff, limits.ModelLongestBackoff)
	pause := max(f.retryAfter, backoff)
	worthIt := r.made < limits.ModelRetries && pause <= limits.ModelRetryAfter && (r.patient == nil || r.waited+pause <= limits.ModelPatience)
	if r.patient != nil && r.waited+pause <= patience[f.prospect] {
		worthIt = true
	}
	if !worthIt || f.prospect == hopeless || r.slow > 1 {
		return llm.Wait{}, false
	}
	pause += rand.N(backoff / 4) //nolint:gosec // Jitter keeps jobs from retrying in step.
	r.made++
	r.waited += pause
	return llm.Wait{Class: f.Class, For: pause, InAll: r.waited}, true
}

func (r *retries) wait(ctx context.Context, w llm.Wait) error {
	if r.patient != nil {
		return r.patient(ctx, w)
	}
	return w.Pass(ctx)
}
