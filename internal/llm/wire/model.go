// Package wire holds what every model protocol shares: attempts and retries,
// the classes of failure, remembered quirks, and the upkeep of a conversation.
package wire

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"flightroom/internal/limits"
	"flightroom/internal/llm"
)

// Protocol is one way of asking a model.
type Protocol interface {
	// Send makes one attempt through the exchange. It fills in all of the reply but Quirks.
	Send(ctx context.Context, exchange *Exchange, request llm.Request, quirks Quirks) (llm.Reply, error)
	// Remedies returns the quirks that might get past a refusal, best first.
	Remedies(refusal *Failure, request llm.Request) []string
}

// Model is a protocol with retries and a memory. It is safe for concurrent use.
type Model struct {
	protocol Protocol
	client   *http.Client
	key      string

	mu     sync.Mutex
	quirks Quirks
}

// NewModel returns the model at an endpoint. It makes no call.
func NewModel(protocol Protocol, endpoint llm.Endpoint, client *http.Client) *Model {
	return &Model{protocol: protocol, client: client, key: endpoint.Key, quirks: Quirks{}.with(endpoint.Quirks...)}
}

// Complete implements llm.Model.
func (m *Model) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	if request.Effort == llm.Auto {
		request.Effort = ""
	}
	quirks := m.remember(nil)
	for retries := 0; ; {
		reply, failure := m.attempt(ctx, request, quirks)
		if failure == nil {
			// Only now is it known that the remedies helped.
			reply.Quirks = m.remember(quirks)
			return reply, nil
		}
		if ctx.Err() != nil {
			return llm.Reply{}, ctx.Err()
		}
		if remedy, ok := m.remedy(failure, request, quirks); ok {
			quirks = quirks.with(remedy)
			continue
		}
		wait, worthIt := failure.wait(retries)
		if !worthIt {
			return llm.Reply{}, &llm.Error{Class: failure.Class, Detail: failure.detail(m.key), Usage: failure.usage}
		}
		retries++
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return llm.Reply{}, ctx.Err()
		}
	}
}

func (m *Model) attempt(ctx context.Context, request llm.Request, quirks Quirks) (llm.Reply, *Failure) {
	ctx, cancel := context.WithTimeout(ctx, limits.ModelAttemptTime)
	defer cancel()
	exchange := &Exchange{client: m.client}
	reply, err := m.protocol.Send(ctx, exchange, request, quirks)
	if err == nil {
		return reply, nil
	}
	// An SDK may wrap or replace the exchange's error.
	failure := exchange.failure
	if failure == nil && !errors.As(err, &failure) {
		failure = &Failure{Class: llm.BadReply, text: err.Error()}
	}
	failure.timedOut = ctx.Err() != nil
	return llm.Reply{}, failure
}

func (m *Model) remedy(failure *Failure, request llm.Request, tried Quirks) (string, bool) {
	aboutTheRequest := failure.Class == llm.Refused || failure.Class == llm.NoTools || failure.Class == llm.UnknownModel
	if !aboutTheRequest || len(tried) >= limits.ModelQuirks {
		return "", false
	}
	for _, remedy := range m.protocol.Remedies(failure, request) {
		if !tried.Has(remedy) {
			return remedy, true
		}
	}
	return "", false
}

// remember adds to the endpoint's quirks and returns them all.
func (m *Model) remember(learned Quirks) Quirks {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.quirks = slices.DeleteFunc(m.quirks.with(learned...), func(quirk string) bool { return quirk == ForeignHistory })
	return slices.Clone(m.quirks)
}

// wait returns how long to wait before another attempt, or false if none is worth making.
func (f *Failure) wait(retries int) (time.Duration, bool) {
	if !f.passing || retries >= limits.ModelRetries || f.timedOut && retries > 0 || f.retryAfter > limits.ModelRetryAfter {
		return 0, false
	}
	backoff := limits.ModelBackoff << retries
	if f.Class == llm.RateLimited && f.retryAfter == 0 {
		backoff *= 4 // A limit outlasts a hiccup.
	}
	return max(f.retryAfter, backoff) + rand.N(backoff/4), true //nolint:gosec // Jitter keeps jobs from retrying in step.
}
