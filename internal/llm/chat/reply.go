package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/sashabaranov/go-openai"

	"flightroom/internal/llm"
	"flightroom/internal/llm/transport"
)

// completion is a reply, read more loosely than go-openai would.
type completion struct {
	Choices []choice        `json:"choices"`
	Usage   json.RawMessage `json:"usage"`
}

type choice struct {
	Message      transport.Object `json:"message"`
	FinishReason string           `json:"finish_reason"`
	Error        json.RawMessage  `json:"error"`
}

var (
	// Servers have their own words for a reply that the model did not end itself.
	cutOff   = regexp.MustCompile(`length|max_\w*tokens|abort|cancel|insufficient_system_resource|malformed_function_call`)
	filtered = regexp.MustCompile(`^(?:content_filter|safety|recitation|prohibited_content)`)
)

func (c completion) reply(conversation []llm.Message) (llm.Reply, error) {
	if len(c.Choices) == 0 {
		return llm.Reply{}, errors.New("the reply has no choices")
	}
	choice := c.Choices[0]
	message := choice.Message
	reason := strings.ToLower(choice.FinishReason)
	switch {
	case reason == "error" || !transport.IsEmpty(choice.Error):
		return llm.Reply{}, transport.Classify(http.StatusOK, nil, choice.Error)
	case filtered.MatchString(reason):
		return llm.Reply{}, transport.Filtered(choice.FinishReason, c.usage())
	case message == nil:
		return llm.Reply{}, errors.New("the reply has no message")
	}

	calls, err := takeCalls(message, conversation)
	if err != nil {
		return llm.Reply{}, err
	}
	text := cmp.Or(textOf(message), message.Text("refusal"))
	message["role"] = transport.JSON(openai.ChatMessageRoleAssistant)
	if len(calls) == 0 && (transport.IsEmpty(message["content"]) || strings.TrimSpace(text) == "") {
		message["content"] = transport.JSON(cmp.Or(strings.TrimSpace(text), transport.Nothing))
	}
	return llm.Reply{
		Message: transport.Keep(name, text, calls, message),
		CutOff:  cutOff.MatchString(reason),
		Usage:   c.usage(),
	}, nil
}

// takeCalls returns the message's calls, whatever the finish reason says, and
// mends in the message what a server would refuse to be sent back.
func takeCalls(message transport.Object, conversation []llm.Message) ([]llm.Call, error) {
	var toolCalls []transport.Object
	if !transport.IsEmpty(message["tool_calls"]) {
		if err := json.Unmarshal(message["tool_calls"], &toolCalls); err != nil {
			return nil, fmt.Errorf("decode the tool calls: %w", err)
		}
	} else if old := message["function_call"]; !transport.IsEmpty(old) {
		toolCalls = []transport.Object{{"function": old}}
		delete(message, "function_call")
	}
	calls := transport.NewCalls(conversation)
	for _, toolCall := range toolCalls {
		var function transport.Object
		if json.Unmarshal(toolCall["function"], &function) != nil || function == nil {
			return nil, errors.New("a tool call names no function")
		}
		withCall(toolCall, function, calls.Add(toolCall.Text("id"), function.Text("name"), function["arguments"]))
	}
	delete(message, "tool_calls") // An empty list is refused.
	if len(toolCalls) > 0 {
		message["tool_calls"] = transport.JSON(toolCalls)
	}
	return calls.List, nil
}

// textOf reads content that is a string, or a list of parts among which is reasoning.
func textOf(message transport.Object) string {
	var parts []transport.Object
	if json.Unmarshal(message["content"], &parts) != nil {
		return message.Text("content")
	}
	var text strings.Builder
	for _, part := range parts {
		if part.Text("type") == "text" {
			text.WriteString(part.Text("text"))
		}
	}
	return text.String()
}

func (c completion) usage() llm.Usage {
	var counted struct {
		openai.Usage
		CacheHits int64 `json:"prompt_cache_hit_tokens"`
		// Gateways to Claude pass on Anthropic's own name for what was written to the cache.
		CacheWrites int64 `json:"cache_creation_input_tokens"`
		Prompt      struct {
			Cached  int64 `json:"cached_tokens"`
			Written int64 `json:"cache_write_tokens"`
		} `json:"prompt_tokens_details"`
	}
	_ = json.Unmarshal(c.Usage, &counted) // Counts that cannot be read are unknown, and the reply is still good.
	usage := llm.Usage{Input: int64(counted.PromptTokens), Output: int64(counted.CompletionTokens)}
	usage.Cached = max(counted.CacheHits, counted.Prompt.Cached)
	usage.Stored = max(counted.CacheWrites, counted.Prompt.Written)
	if details := counted.CompletionTokensDetails; details != nil {
		usage.Reasoning = int64(details.ReasoningTokens)
	}
	return transport.Usage(usage, int64(counted.TotalTokens))
}
