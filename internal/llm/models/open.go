// Package models opens the model at an endpoint, and helps to set one up.
package models

import (
	"context"
	"net/http"
	"strings"
	"unicode"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/llm"
	"flightroom/internal/llm/chat"
	"flightroom/internal/llm/messages"
	"flightroom/internal/llm/responses"
	"flightroom/internal/llm/transport"
)

// Open returns the model at an endpoint, which is safe for concurrent use. It
// makes no network call, and fails only with fault.Invalid.
func Open(endpoint llm.Endpoint, client *http.Client) (llm.Model, error) {
	var err error
	if endpoint.BaseURL, err = CleanBaseURL(endpoint.Provider, endpoint.BaseURL); err != nil {
		return nil, err
	}
	endpoint.Key = trim(endpoint.Key)
	endpoint.Model = trim(endpoint.Model)
	if strings.ContainsFunc(endpoint.Key, unicode.IsControl) {
		return nil, fault.New(fault.Invalid, "The AI's key has a line break in it. Paste it again, on one line.")
	}
	if endpoint.Model == "" {
		return nil, fault.New(fault.Invalid, "The AI has no model. Give the model's name, or for Azure the deployment's.")
	}

	var protocol transport.Protocol
	switch endpoint.Provider {
	case org.Anthropic:
		protocol = messages.Protocol{Endpoint: endpoint}
	case org.OpenAICompatible:
		protocol = chat.Protocol{Endpoint: endpoint}
	default:
		protocol = responsesOrChat{responses.Protocol{Endpoint: endpoint}, chat.Protocol{Endpoint: endpoint}}
	}
	return transport.NewModel(protocol, endpoint, client), nil
}

// noResponses is the quirk of a gateway to OpenAI that serves Chat Completions alone.
const noResponses = "no_responses"

type responsesOrChat struct{ responses, chat transport.Protocol }

func (p responsesOrChat) Send(ctx context.Context, exchange *transport.Exchange, request llm.Request, quirks transport.Quirks) (llm.Reply, error) {
	if quirks.Has(noResponses) {
		return p.chat.Send(ctx, exchange, request, quirks)
	}
	return p.responses.Send(ctx, exchange, request, quirks)
}

func (p responsesOrChat) Remedies(refusal *transport.Failure, request llm.Request) []string {
	noSuchPath := refusal.Status == http.StatusNotFound || refusal.Status == http.StatusMethodNotAllowed
	if noSuchPath && !refusal.Says("model", "deployment", "item") {
		return []string{noResponses}
	}
	if remedies := p.responses.Remedies(refusal, request); remedies != nil && !refusal.Says("reasoning_effort") {
		return remedies
	}
	return p.chat.Remedies(refusal, request)
}
