package transport

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flightroom/internal/domain/policy"
	"flightroom/internal/limits"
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
	// NoStream says that it cannot stream, at least with tools.
	NoStream = "no_stream"
	// MaxTokens says that it needs an output limit of at most the number that follows.
	MaxTokens = "max_tokens:"
	// Affordable is MaxTokens for a limit that the account's credit sets. It is never remembered.
	Affordable = "affordable:"
	// ForeignHistory says that it cannot verify the reasoning in this conversation,
	// as happens when an AI's model or key is changed. It is never remembered.
	ForeignHistory = "foreign_history"
)

func forOneRound(quirk string) bool {
	return quirk == ForeignHistory || strings.HasPrefix(quirk, Affordable)
}

// Has reports whether quirk is among them.
func (q Quirks) Has(quirk string) bool { return slices.Contains(q, quirk) }

func (q Quirks) with(more ...string) Quirks {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(q, more))))
}

// Effort returns the effort to send in place of wanted; empty for none.
func (q Quirks) Effort(wanted policy.Effort) policy.Effort {
	if q.Has(NoEffort) || q.Has(NoEffort+":"+string(wanted)) {
		return ""
	}
	return wanted
}

// EffortRemedies returns what to try when a refusal names the effort setting.
func EffortRemedies(refusal *Failure, sent policy.Effort) []string {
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

// OutputLimit returns the most tokens to ask for, and whether a quirk demands a limit.
func (q Quirks) OutputLimit() (limit int64, demanded bool) {
	limit = limits.ModelOutputTokens
	for _, quirk := range q {
		number := strings.TrimPrefix(strings.TrimPrefix(quirk, MaxTokens), Affordable)
		if most, err := strconv.ParseInt(number, 10, 64); err == nil {
			limit = min(limit, most)
			demanded = true
		}
	}
	return limit, demanded
}

var namesStreaming = regexp.MustCompile(`(?i)\bstream(ing)?\b`)

func streamRemedies(refusal *Failure) []string {
	if refusal.Status == http.StatusOK || refusal.Class == llm.OutOfCredit || refusal.Find(namesStreaming) == nil {
		return nil
	}
	return []string{NoStream}
}
