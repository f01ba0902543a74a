package agent

import (
	"encoding/json"
	"fmt"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/llm"
)

const (
	shortened = "(This result was dropped to make room. If you still need it, make the call again, for fewer lines.)"
	forgotten = "(The earlier part of this conversation was dropped to make room. The edits that were made in it are in place.)"
	// worthDropping is the size from which a text takes more room than the note that stands in for it.
	worthDropping = 2 * len(shortened)
	// leastTokensPerByte is what English and source code come to at best.
	leastTokensPerByte = 0.25
	toolBytes          = 4200
)

func (e Entry) bytes() int {
	size := len(e.Text)
	for _, call := range e.Calls {
		size += len(call.Arguments)
	}
	// Native repeats the text and the calls, and adds the model's reasoning.
	return max(size, len(e.Native))
}

func (t *Transcript) bytes() int {
	size := len(t.System) + toolBytes
	for _, entry := range t.Entries {
		size += entry.bytes()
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
	shorter := t.trim(t.seen(), room/2)
	for t.tokens() > room*9/10 && t.giveUpMore(room*8/10) {
		shorter = true
	}
	if shorter {
		a.reportShortening()
	}
	if t.tokens() > room {
		// Some servers would drop the request itself without a word.
		return &llm.Error{Class: llm.TooLong, Detail: "the transcript does not fit the AI's context_tokens"}
	}
	return nil
}

// halve answers a provider that has reported an overflow. It reports whether anything could go.
func (a *Agent) halve() bool {
	t := a.Transcript
	target := t.tokens() / 2
	if !t.trim(t.seen(), target) && !t.giveUpMore(target) {
		return false
	}
	a.reportShortening()
	return true
}

func (a *Agent) reportShortening() {
	a.report(change.EventNote, "Dropped older parts of the conversation to stay within the model's context.")
}

// seen counts the entries up to the model's latest reply. What follows, it has yet to see.
func (t *Transcript) seen() int {
	n := len(t.Entries)
	for n > 0 && t.Entries[n-1].Role != llm.Assistant {
		n--
	}
	return n
}

// giveUpMore takes the next of the last resorts, and reports whether there was
// one. Since all of the earlier runs can go, a follow-up always finds room.
func (t *Transcript) giveUpMore(target int) bool {
	return t.forgetEarlier(func(e Entry) bool { return e.Role != llm.User }) ||
		t.trim(len(t.Entries), target) ||
		t.forgetEarlier(func(e Entry) bool { return e.Text != forgotten })
}

// trim shortens results and the model's own replies among the first n entries, oldest
// first, until the transcript is down to target tokens. It reports whether any got shorter.
func (t *Transcript) trim(n, target int) (shorter bool) {
	size := t.bytes()
	for i := 0; i < n && t.inTokens(size) > target; i++ {
		entry := &t.Entries[i]
		before := entry.bytes()
		switch {
		case entry.Role == llm.Result && before > worthDropping:
			t.blank(i, shortened)
		case entry.Role == llm.Assistant:
			// A signed reply goes back whole or not at all, so one that would gain little keeps its signature.
			if brief := (Entry{Message: abridged(entry.Message)}); before-brief.bytes() > 4*worthDropping {
				entry.Message = brief.Message
			}
		}
		size -= before - entry.bytes()
		shorter = shorter || entry.bytes() < before
	}
	return shorter
}

// abridged returns a reply without its reasoning, and without the long texts in its calls, which have all been answered.
func abridged(reply llm.Message) llm.Message {
	brief := llm.Message{Role: reply.Role, Text: safetext.CutBytes(reply.Text, limits.LineBytes), Calls: slices.Clone(reply.Calls)}
	for i, call := range brief.Calls {
		if len(call.Arguments) > worthDropping {
			brief.Calls[i].Arguments = withoutLongArguments(call.Arguments)
		}
	}
	return brief
}

// withoutLongArguments removes them outright. A model may copy what it sees
// itself having done, and a placeholder as content would end up in a file.
func withoutLongArguments(arguments string) string {
	var all map[string]json.RawMessage
	_ = json.Unmarshal([]byte(arguments), &all) // of malformed ones, nothing is kept
	kept := map[string]json.RawMessage{}
	for name, value := range all {
		if len(name)+len(value) <= worthDropping {
			kept[name] = value
		}
	}
	if all != nil && len(kept) == len(all) {
		return arguments
	}
	kept["note"] = fmt.Appendf(nil, "%q", "Long arguments that you sent are left out here to make room.")
	brief, _ := json.Marshal(kept) // it holds only JSON
	return string(brief)
}

// forgetEarlier removes entries of earlier runs, and reports whether there were any.
func (t *Transcript) forgetEarlier(goes func(Entry) bool) bool {
	if !slices.ContainsFunc(t.Entries[:t.Earlier], goes) {
		return false
	}
	kept := []Entry{{Message: llm.Message{Role: llm.User, Text: forgotten}}}
	for i, entry := range t.Entries[:t.Earlier] {
		if goes(entry) {
			t.blank(i, "")
		} else if entry.Text != forgotten {
			kept = append(kept, entry)
		}
	}
	t.Entries = append(kept, t.Entries[t.Earlier:]...)
	t.Earlier = len(kept)
	return true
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
