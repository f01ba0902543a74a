package spend

import (
	"flightroom/internal/domain/org"
	"flightroom/internal/llm"
)

// storingSurcharge is what Anthropic and OpenAI add to the input price for writing their caches.
const storingSurcharge = 0.25

// cost returns what a round cost in USD, or zero without prices.
func cost(ai org.AI, usage llm.Usage) float64 {
	if !ai.Priced() {
		return 0
	}
	cached := *ai.InputPrice
	if ai.CachedPrice != nil {
		cached = *ai.CachedPrice
	}
	fresh := float64(usage.Input-usage.Cached) + storingSurcharge*float64(usage.Stored)
	return (fresh**ai.InputPrice + float64(usage.Cached)*cached + float64(usage.Output)**ai.OutputPrice) / 1e6
}
