package responses

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"

	"flightroom/internal/llm"
	"flightroom/internal/llm/transport"
)

// response keeps its output items whole: go-openai's type for them lacks fields that must go back.
type response struct {
	Status     openai.ResponseStatus            `json:"status"`
	Incomplete openai.ResponseIncompleteDetails `json:"incomplete_details"`
	Output     []transport.Object               `json:"output"`
	Usage      openai.ResponseUsage             `json:"usage"`
}

func (r response) reply(conversation []llm.Message) (llm.Reply, error) {
	switch {
	case r.Incomplete.Reason == "content_filter":
		return llm.Reply{}, transport.Filtered(r.Incomplete.Reason, r.usage())
	case r.Status != "" && r.Status != openai.ResponseStatusCompleted && r.Status != openai.ResponseStatusIncomplete:
		return llm.Reply{}, transport.Classify(http.StatusOK, nil, []byte("the response is "+r.Status))
	case r.Status == "" && r.Output == nil:
		return llm.Reply{}, errors.New("the reply has no output")
	}

	var text strings.Builder
	calls := transport.NewCalls(conversation)
	replayed := 0 // Reasoning that nothing follows is refused when sent back.
	for i, item := range r.Output {
		switch item.Text("type") {
		case "reasoning", "":
			continue
		case "message":
			var parts []openai.ResponseOutputContent
			if json.Unmarshal(item["content"], &parts) != nil {
				text.WriteString(item.Text("content"))
			}
			for _, part := range parts {
				text.WriteString(part.Text + part.Refusal)
			}
		case "function_call":
			call := calls.Add(item.Text("call_id"), item.Text("name"), item["arguments"])
			name, arguments := transport.Replayable(call)
			item["call_id"] = transport.JSON(call.ID)
			item["name"] = transport.JSON(name)
			item["arguments"] = transport.JSON(arguments)
		}
		replayed = i + 1
	}
	if len(calls.List) == 0 && strings.TrimSpace(text.String()) == "" {
		replayed = 0
	}
	return llm.Reply{
		Message: transport.Keep(name, text.String(), calls.List, r.Output[:replayed]),
		CutOff:  r.Status == openai.ResponseStatusIncomplete,
		Usage:   r.usage(),
	}, nil
}

func (r response) usage() llm.Usage {
	usage := llm.Usage{Input: int64(r.Usage.InputTokens), Output: int64(r.Usage.OutputTokens)}
	if details := r.Usage.InputTokensDetails; details != nil {
		usage.Cached = int64(details.CachedTokens)
		usage.Stored = int64(details.CacheWriteTokens)
	}
	if details := r.Usage.OutputTokensDetails; details != nil {
		usage.Reasoning = int64(details.ReasoningTokens)
	}
	return transport.Usage(usage, int64(r.Usage.TotalTokens))
}
