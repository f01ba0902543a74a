package messages

import (
	"errors"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"flightroom/internal/llm"
	"flightroom/internal/llm/transport"
)

// message is a reply, with its blocks kept whole.
type message struct {
	Content    []transport.Object   `json:"content"`
	StopReason anthropic.StopReason `json:"stop_reason"`
	Usage      anthropic.Usage      `json:"usage"`
}

func (m message) reply(conversation []llm.Message) (llm.Reply, error) {
	if m.StopReason == anthropic.StopReasonRefusal {
		return llm.Reply{}, transport.Filtered(string(m.StopReason), m.usage())
	}
	if m.Content == nil && m.StopReason == "" {
		return llm.Reply{}, errors.New("the reply has no content")
	}

	var text strings.Builder
	var kept []transport.Object
	calls := transport.NewCalls(conversation)
	for _, block := range m.Content {
		switch block.Text("type") {
		case "text":
			text.WriteString(block.Text("text"))
			if strings.TrimSpace(block.Text("text")) == "" {
				continue // The API sends blank text, and refuses it.
			}
		case "tool_use":
			call := calls.Add(block.Text("id"), block.Text("name"), block["input"])
			name, arguments := transport.Replayable(call)
			block["id"] = transport.JSON(call.ID)
			block["name"] = transport.JSON(name)
			block["input"] = []byte(arguments)
		}
		kept = append(kept, block)
	}
	if len(calls.List) == 0 && strings.TrimSpace(text.String()) == "" {
		kept = nil // Thinking alone, perhaps cut off before its signature, cannot be sent back.
	}

	return llm.Reply{
		Message: transport.Keep(name, text.String(), calls.List, kept),
		CutOff:  m.StopReason == anthropic.StopReasonMaxTokens || m.StopReason == anthropic.StopReasonModelContextWindowExceeded,
		Usage:   m.usage(),
	}, nil
}

func (m message) usage() llm.Usage {
	// Here input_tokens leaves out what was read from or written to the cache.
	return transport.Usage(llm.Usage{
		Input:     m.Usage.InputTokens + m.Usage.CacheReadInputTokens + m.Usage.CacheCreationInputTokens,
		Cached:    m.Usage.CacheReadInputTokens,
		Stored:    m.Usage.CacheCreationInputTokens,
		Output:    m.Usage.OutputTokens,
		Reasoning: m.Usage.OutputTokensDetails.ThinkingTokens,
	}, 0)
}
