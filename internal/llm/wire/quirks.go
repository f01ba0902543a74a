package wire

import (
	"slices"

	"flightroom/internal/llm"
)

// Quirks name the ways in which an endpoint needs its requests changed. The
// names are stored, so each keeps its meaning.
type Quirks []string

const (
	// NoEffort says that the endpoint takes no effort setting. Followed by a
	// colon and an effort, it says so of that one value.
	NoEffort = "no_effort"
	// NoCacheControl says that it cannot be asked to cache the prompt.
	NoCacheControl = "no_cache_control"
	// ForeignHistory says that it cannot verify the reasoning in this conversation,
	// as happens when an AI's model or key is changed. It is never remembered.
	ForeignHistory = "foreign_history"
)

// Has reports whether quirk is among them.
func (q Quirks) Has(quirk string) bool { return slices.Contains(q, quirk) }

func (q Quirks) with(more ...string) Quirks {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(q, more))))
}

// Effort returns the effort to send in place of wanted; empty for none.
func (q Quirks) Effort(wanted llm.Effort) llm.Effort {
	if q.Has(NoEffort) || q.Has(NoEffort+":"+string(wanted)) {
		return ""
	}
	return wanted
}

// EffortRemedies returns what to try when a refusal names the effort setting.
func EffortRemedies(refusal *Failure, sent llm.Effort) []string {
	value := string(sent)
	switch {
	case sent == "":
		return nil
	case refusal.Says("'"+value+"'", `"`+value+`"`):
		return []string{NoEffort + ":" + value}
	default:
		return []string{NoEffort}
	}
}
