package spend

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"flightroom/internal/domain/org"
	"flightroom/internal/health"
	"flightroom/internal/llm"
	"flightroom/internal/llm/models"
	"flightroom/internal/outbound"
)

// Models opens the model behind an AI.
type Models struct {
	Client *http.Client
	// Keys are the operator's, by origin, for AIs that have none of their own.
	Keys   map[string]org.Secret
	Health *health.Monitor
}

// Open makes no network call.
func (ms Models) Open(ai org.AI) (llm.Model, error) {
	key := ai.Key
	if address, err := url.Parse(ai.BaseURL); err == nil && key == "" {
		key = ms.Keys[outbound.Origin(address)]
	}
	model, err := models.Open(llm.Endpoint{Provider: ai.Provider, BaseURL: ai.BaseURL, Key: string(key), Model: ai.Model, Quirks: ai.Quirks}, ms.Client)
	return monitored{model, ai.ID, ms.Health}, err
}

type monitored struct {
	model   llm.Model
	id      string
	monitor *health.Monitor
}

func (m monitored) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	reply, err := m.model.Complete(ctx, request)
	if failure, failed := errors.AsType[*llm.Error](err); failed {
		m.monitor.Record(m.id, health.Result(failure.Class))
	} else if err == nil {
		m.monitor.Record(m.id, health.OK)
	}
	return reply, err
}
