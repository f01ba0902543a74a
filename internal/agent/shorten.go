package agent

import (
	"flightroom/internal/change"
	"flightroom/internal/limits"
	"flightroom/internal/llm"
)

const (
	shortened = "(This result was dropped to make room. If you still need it, make the call again, for fewer lines.)"
	// leastTokensPerByte is what English and source code come to at best.
	leastTokensPerByte = 0.25
	toolBytes          = 4200
)

func (t *Transcript) bytes() int {
	size := len(t.System) + toolBytes
	for _, entry := range t.Entries {
		size += len(entry.Text)
		for _, call := range entry.Calls {
			size += len(call.Arguments)
		}
	}
	return size
}

func (t *Transcript) inTokens(bytes int) int {
	return int(float64(bytes) * max(t.TokensPerByte, leastTokensPerByte))
}

func (t *Transcript) tokens() int { return t.inTokens(t.bytes()) }

func (t *Transcript) calibrate(usage llm.Usage) {
	t.TokensPerByte = min(float64(usage.Input)/float64(t.bytes()), 1)
}

// fit keeps the transcript within a known context. It shortens to half in one
// step, so that the cached prefix is broken rarely.
func (a *Agent) fit() error {
	t, room := a.Transcript, a.ContextTokens
	if room == 0 || t.tokens() <= room*8/10 {
		return nil
	}
	a.shorten(room/2, false)
	if t.tokens() > room*9/10 {
		a.shorten(room*8/10, true)
	}
	if t.tokens() > room {
		// Some servers would drop the request itself without a word.
		return &llm.Error{Class: llm.TooLong, Detail: "the transcript does not fit the AI's context_tokens"}
	}
	return nil
}

// shorten drops results, oldest first, until the transcript is down to target
// tokens. The latest results, which the model has not seen, go only if unseen is
// set and nothing else could. It reports whether it dropped any.
func (a *Agent) shorten(target int, unseen bool) bool {
	t := a.Transcript
	firstUnseen := len(t.Entries)
	for firstUnseen > 0 && t.Entries[firstUnseen-1].Role != llm.Assistant {
		firstUnseen--
	}
	tokens, dropped := t.tokens(), false
	for i, entry := range t.Entries {
		if tokens <= target || i == firstUnseen && (dropped || !unseen) {
			break
		}
		if entry.Role == llm.Result && len(entry.Text) > 2*len(shortened) {
			tokens -= t.inTokens(len(entry.Text) - len(shortened))
			dropped = true
			t.blank(i, shortened)
		}
	}
	if dropped {
		a.report(change.EventNote, "Dropped old results to stay within the model's context.")
	}
	return dropped
}

// resultBytes is the room for one result: about a quarter of a small context.
func (a *Agent) resultBytes() int {
	const notes = 2 * limits.PathBytes // a heading and a footer
	room := limits.ToolResultBytes - notes
	if a.ContextTokens > 0 {
		room = min(room, max(a.ContextTokens, 2*limits.LineBytes))
	}
	return room
}
