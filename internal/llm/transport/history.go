package transport

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flightroom/internal/llm"
)

// Nothing stands in for empty text, which most servers refuse.
const Nothing = "(empty)"

// native is the form of llm.Message.Native.
type native struct {
	Protocol string `json:"protocol"`
	// Calls are the ids in Body. If a message's own differ, it was edited, and Body is stale.
	Calls []string        `json:"calls,omitempty"`
	Body  json.RawMessage `json:"body"`
}

// Keep returns an assistant message that holds body, the protocol's own form of it.
// Reasoning stays in the body, and never in the text.
func Keep(protocol, text string, calls []llm.Call, body any) llm.Message {
	return llm.Message{Role: llm.Assistant, Text: llm.WithoutReasoning(text), Calls: calls, Native: JSON(native{protocol, idsOf(calls), JSON(body)})}
}

func idsOf(calls []llm.Call) []string {
	var ids []string
	for _, call := range calls {
		ids = append(ids, call.ID)
	}
	return ids
}

// History returns a conversation ready to be sent. Native is the body that Keep
// was given if protocol wrote it; otherwise it is nil, and the message's ids and
// arguments are such as any server takes. No message is without content. What it
// returns for a message never depends on later ones, so prompt caches hit.
func History(protocol string, messages []llm.Message, quirks Quirks) []llm.Message {
	history := slices.Clone(messages)
	renamed := map[string]string{}
	for i := range history {
		m := &history[i]
		if id, ok := renamed[m.CallID]; ok {
			m.CallID = id
		}
		if len(m.Calls) == 0 && strings.TrimSpace(m.Text) == "" {
			m.Text = Nothing
		}
		var kept native
		if !quirks.Has(ForeignHistory) && json.Unmarshal(m.Native, &kept) == nil &&
			kept.Protocol == protocol && slices.Equal(kept.Calls, idsOf(m.Calls)) && !IsEmpty(kept.Body) {
			m.Native = kept.Body
			continue
		}
		m.Native = nil
		m.Calls = slices.Clone(m.Calls)
		for j, call := range m.Calls {
			if !portableID.MatchString(call.ID) {
				renamed[call.ID] = newID(call.ID)
				m.Calls[j].ID = renamed[call.ID]
			}
			m.Calls[j].Name, m.Calls[j].Arguments = Replayable(call)
		}
	}
	return history
}

var (
	// Mistral's rule, which is the strictest.
	portableID = regexp.MustCompile(`^[A-Za-z0-9]{9}$`)
	toolName   = regexp.MustCompile(`^[\w-]{1,64}$`)
)

func newID(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return hex.EncodeToString(sum[:])[:9]
}

// Replayable returns a call's name and arguments as they can stand in history.
// Servers refuse malformed ones there, even those that they wrote themselves.
func Replayable(call llm.Call) (name, arguments string) {
	name = call.Name
	arguments = call.Arguments
	if !toolName.MatchString(name) {
		name = "unknown"
	}
	if !strings.HasPrefix(strings.TrimSpace(arguments), "{") || !json.Valid([]byte(arguments)) {
		arguments = "{}"
	}
	return name, arguments
}

// Calls collects the calls of one reply.
type Calls struct {
	List []llm.Call
	used map[string]bool
}

// NewCalls starts on the reply to a conversation.
func NewCalls(conversation []llm.Message) *Calls {
	calls := &Calls{used: map[string]bool{}}
	for _, message := range conversation {
		for _, call := range message.Calls {
			calls.used[call.ID] = true
		}
	}
	return calls
}

// Add supplies an id where it is missing or was used before, and takes
// arguments as a JSON string, as an object or as nothing.
func (c *Calls) Add(id, name string, arguments json.RawMessage) llm.Call {
	for id == "" || c.used[id] {
		id = newID(id + strconv.Itoa(len(c.used)))
	}
	c.used[id] = true

	var text string
	if len(arguments) > 0 && json.Unmarshal(arguments, &text) != nil {
		text = string(arguments)
	}
	if trimmed := strings.TrimSpace(text); trimmed == "" || trimmed == "null" {
		text = "{}"
	}
	c.List = append(c.List, llm.Call{ID: id, Name: name, Arguments: text})
	return c.List[len(c.List)-1]
}

// Usage returns a round's token counts. Some servers count reasoning only in
// the total, and some send zeros when they did not count at all.
func Usage(counted llm.Usage, total int64) llm.Usage {
	u := llm.Usage{Input: max(0, counted.Input), Output: max(0, counted.Output), Reasoning: max(0, counted.Reasoning)}
	if hidden := total - u.Input - u.Output; hidden > 0 && u.Input > 0 {
		u.Output += hidden
		u.Reasoning = max(u.Reasoning, hidden)
	}
	u.Cached = min(max(0, counted.Cached), u.Input)
	u.Reasoning = min(u.Reasoning, u.Output)
	u.Stored = min(max(0, counted.Stored), u.Input-u.Cached)
	u.Known = u.Input+u.Output > 0
	return u
}
