// Package messages speaks Anthropic's Messages API, with prompt caching and
// with thinking sent back as it came.
package messages

import (
	"context"
	"encoding/json"
	"math"
	"regexp"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"flightroom/internal/llm"
	"flightroom/internal/llm/transport"
)

const name = "messages"

// noAdaptiveThinking is the quirk of older models.
const noAdaptiveThinking = "no_adaptive_thinking"

// Protocol is the Messages API at one endpoint, whose base URL ends before /v1.
type Protocol struct{ Endpoint llm.Endpoint }

// Send implements transport.Protocol.
func (p Protocol) Send(ctx context.Context, exchange *transport.Exchange, request llm.Request, quirks transport.Quirks) (llm.Reply, error) {
	effort := quirks.Effort(request.Effort)
	limit, _ := quirks.OutputLimit()
	params := anthropic.MessageNewParams{
		Model:        p.Endpoint.Model,
		MaxTokens:    limit,
		Messages:     conversation(transport.History(name, request.Messages, quirks)),
		OutputConfig: anthropic.OutputConfigParam{Effort: anthropic.OutputConfigEffort(effort)},
	}
	if request.Effort != "" && !quirks.Has(noAdaptiveThinking) {
		params.Thinking.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{}
	}
	if !quirks.Has(transport.NoCacheControl) {
		// At the top level, the cached prefix grows with the conversation.
		params.CacheControl = anthropic.NewCacheControlEphemeralParam()
	}
	if request.System != "" {
		// A mark of its own lets the tools and the system prompt be shared between jobs.
		params.System = []anthropic.TextBlockParam{{Text: request.System, CacheControl: params.CacheControl}}
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name:        tool.Name,
			Description: anthropic.String(tool.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.Parameters),
		}})
	}

	// The service alone, because a whole client would look for credentials in the environment and in files.
	service := anthropic.NewMessageService(
		option.WithBaseURL(p.Endpoint.BaseURL),
		option.WithAPIKey(p.Endpoint.Key),
		option.WithHTTPClient(exchange),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(),
		option.WithRequestTimeout(math.MaxInt64), // the exchange times out on silence instead
	)
	exchange.Stream = &stream{}
	if _, err := service.New(ctx, params); err != nil {
		return llm.Reply{}, err
	}
	var answer message
	if err := exchange.Decode(&answer); err != nil {
		return llm.Reply{}, err
	}
	reply, err := answer.reply(request.Messages)
	reply.Effort = effort
	return reply, err
}

var tooManyTokens = regexp.MustCompile(`max_tokens: \d+ > (\d{3,6})\b`)

// Remedies implements transport.Protocol.
func (Protocol) Remedies(refusal *transport.Failure, request llm.Request) []string {
	if most := refusal.Find(tooManyTokens); most != nil {
		return []string{transport.MaxTokens + most[1]}
	}
	switch {
	case refusal.Says("signature", "cannot be modified"):
		return []string{transport.ForeignHistory}
	case refusal.Says("effort", "output_config"):
		return transport.EffortRemedies(refusal, request.Effort)
	case refusal.Says("adaptive", "thinking: extra inputs", "support thinking"):
		return []string{noAdaptiveThinking}
	case refusal.Says("cache_control"):
		return []string{transport.NoCacheControl}
	}
	return nil
}

// conversation joins neighbours of one role, since all results of a reply belong in one user message.
func conversation(history []llm.Message) []anthropic.MessageParam {
	var turns []anthropic.MessageParam
	var content []anthropic.ContentBlockParamUnion
	for i, m := range history {
		content = append(content, blocks(m)...)
		isReply := m.Role == llm.Assistant
		switch {
		case i+1 < len(history) && isReply == (history[i+1].Role == llm.Assistant):
			continue
		case isReply:
			turns = append(turns, anthropic.NewAssistantMessage(content...))
		default:
			turns = append(turns, anthropic.NewUserMessage(content...))
		}
		content = nil
	}
	return turns
}

func blocks(m llm.Message) []anthropic.ContentBlockParamUnion {
	var list []anthropic.ContentBlockParamUnion
	var kept []json.RawMessage
	switch {
	case m.Role == llm.Result:
		list = append(list, anthropic.NewToolResultBlock(m.CallID, m.Text, false))
	case json.Unmarshal(m.Native, &kept) == nil:
		for _, block := range kept {
			list = append(list, param.Override[anthropic.ContentBlockParamUnion](block))
		}
	default:
		if strings.TrimSpace(m.Text) != "" {
			list = append(list, anthropic.NewTextBlock(m.Text))
		}
		for _, call := range m.Calls {
			list = append(list, anthropic.NewToolUseBlock(call.ID, json.RawMessage(call.Arguments), call.Name))
		}
	}
	return list
}
