package admin

import (
	"context"
	"time"

	"flightroom/internal/domain/org"
	"flightroom/internal/store"
)

// HealthState says how the latest call to a connection or an AI went.
type HealthState string

// The states.
const (
	Unused  HealthState = "unused"
	Healthy HealthState = "healthy"
	Failing HealthState = "failing"
)

// Health is what real calls have shown of a connection or an AI.
type Health struct {
	Name       string      `json:"name"`
	State      HealthState `json:"state" doc:"unused, healthy or failing"`
	Reason     string      `json:"reason,omitempty" doc:"Why it fails: bad_token, rate_limited, unreachable, test_failed, or the class of an AI's error"`
	Since      time.Time   `json:"since,omitzero"`
	LastCallAt time.Time   `json:"last_call_at,omitzero"`
}

// HealthReport covers every connection and AI.
type HealthReport struct {
	Connections []Health `json:"connections" nullable:"false"`
	AIs         []Health `json:"ais" nullable:"false"`
}

// Health tells how the latest call to each connection and AI went. It makes no call of its own.
func (s *Service) Health(ctx context.Context, actor org.Actor) (HealthReport, error) {
	connections, err := s.Connections(ctx, actor)
	if err != nil {
		return HealthReport{}, err
	}
	ais, err := s.AIs(ctx, actor)
	if err != nil {
		return HealthReport{}, err
	}
	latest, err := s.Models.Health.Latest(ctx)
	report := HealthReport{Connections: []Health{}, AIs: []Health{}}
	for _, c := range connections {
		report.Connections = append(report.Connections, healthOf(c.Name, latest[c.ID]))
	}
	for _, ai := range ais {
		report.AIs = append(report.AIs, healthOf(ai.Name, latest[ai.ID]))
	}
	return report, err
}

func healthOf(name string, latest store.Health) Health {
	h := Health{Name: name, State: Healthy, Reason: latest.Failure, Since: latest.Since, LastCallAt: latest.At}
	switch {
	case latest.At.IsZero():
		h.State = Unused
	case latest.Failure != "":
		h.State = Failing
	}
	return h
}
