package spend

import (
	"context"

	"flightroom/internal/domain/policy"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// Room says how much of a ceiling is left.
type Room string

// The states of a ceiling.
const (
	Roomy  Room = "ok"
	Near   Room = "near"
	UsedUp Room = "used_up"
)

// Ceiling is one level's monthly ceiling, with what that level has spent in this month.
type Ceiling struct {
	Level    policy.Level `json:"level"`
	MaxUSD   float64      `json:"max_usd"`
	SpentUSD float64      `json:"spent_usd" doc:"With estimates for rounds whose usage was not reported"`
	State    Room         `json:"state" doc:"ok, near or used_up"`
}

// Ceilings lists the monthly ceilings that bind a spender, the highest level's first.
func Ceilings(ctx context.Context, q store.Queries, rules policy.Effective, who store.Spender) ([]Ceiling, error) {
	var ceilings []Ceiling
	for _, level := range policy.AllLevels() {
		most, isSet := rules.MaxMonthUSD[level]
		if !isSet {
			continue
		}
		spent, err := q.SpentThisMonth(ctx, level, who)
		if err != nil {
			return nil, err
		}
		ceiling := Ceiling{Level: level, MaxUSD: most, SpentUSD: spent, State: Roomy}
		switch {
		case spent >= most:
			ceiling.State = UsedUp
		case spent >= most*limits.NearCeiling:
			ceiling.State = Near
		}
		ceilings = append(ceilings, ceiling)
	}
	return ceilings, nil
}
