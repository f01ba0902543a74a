package apitypes

import "flightroom/internal/domain/change"

// OutcomeTotal is what became of the proposals of one month, project, repository, user or AI.
type OutcomeTotal struct {
	Key              string   `json:"key"`
	Project          string   `json:"project,omitempty" doc:"The project of a repository"`
	Proposed         int      `json:"proposed" doc:"Landed, discarded and open together"`
	Landed           int      `json:"landed" doc:"Applied or merged"`
	Discarded        int      `json:"discarded"`
	Expired          int      `json:"expired" doc:"The part of discarded that nobody answered before the job was removed"`
	Open             int      `json:"open"`
	MedianSeconds    *float64 `json:"median_seconds_to_land" doc:"From the request to the landing; null if nothing landed"`
	CostUSD          *float64 `json:"cost_usd" doc:"All that was spent, whether it landed or not; null without prices"`
	CostPerLandedUSD *float64 `json:"cost_per_landed_usd" doc:"Null without prices, or if nothing landed"`
}

// NewOutcomeTotal converts an outcome.
func NewOutcomeTotal(key, project string, o change.Results) OutcomeTotal {
	outcome := OutcomeTotal{
		Key: key, Project: project, Proposed: o.Proposed(), Landed: o.Landed, Discarded: o.Discarded, Expired: o.Expired, Open: o.Open,
		CostUSD: costOf(o.Usage),
	}
	if o.Landed > 0 {
		outcome.MedianSeconds = new(o.MedianWait().Seconds())
		outcome.CostPerLandedUSD = costOf(o.PerLanded())
	}
	return outcome
}

// costOf knows that work for which no model was called cost nothing.
func costOf(u change.Usage) *float64 {
	if u.Rounds == 0 {
		return new(0.0)
	}
	return NewUsage(u).CostUSD
}
