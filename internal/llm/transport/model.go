// Package transport holds what every model protocol shares: attempts and retries,
// the classes of failure, remembered quirks, and the upkeep of a conversation.
package transport

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"flightroom/internal/domain/policy"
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
	if request.Effort == policy.EffortAuto {
		request.Effort = ""
	}
	quirks := m.remember(nil)
	retries := retries{patient: request.Wait}
	for {
		began := time.Now()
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
		wait, worthIt := retries.next(failure, time.Since(began))
		if !worthIt {
			return llm.Reply{}, &llm.Error{Class: failure.Class, Advice: failure.advice, Detail: failure.detail(m.key), Usage: failure.usage}
		}
		if err := retries.wait(ctx, wait); err != nil {
			return llm.Reply{}, err
		}
	}
}

func (m *Model) attempt(ctx context.Context, request llm.Request, quirks Quirks) (llm.Reply, *Failure) {
	exchange := &Exchange{client: m.client, quirks: quirks}
	reply, err := m.protocol.Send(ctx, exchange, request, quirks)
	if err == nil {
		return reply, nil
	}
	// An SDK may wrap or replace the exchange's error.
	failure := exchange.failure
	if failure == nil && !errors.As(err, &failure) {
		failure = &Failure{Class: llm.BadReply, text: err.Error()}
	}
	return llm.Reply{}, failure
}

func (m *Model) remedy(failure *Failure, request llm.Request, tried Quirks) (string, bool) {
	aboutTheRequest := failure.Class == llm.Refused || failure.Class == llm.NoTools || failure.Class == llm.UnknownModel || failure.Class == llm.OutOfCredit
	if !aboutTheRequest || len(tried) >= limits.ModelQuirks {
		return "", false
	}
	for _, remedy := range append(m.protocol.Remedies(failure, request), streamRemedies(failure)...) {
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
	m.quirks = slices.DeleteFunc(m.quirks.with(learned...), forOneRound)
	return slices.Clone(m.quirks)
}
