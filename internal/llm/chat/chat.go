// Package chat speaks Chat Completions, to the many servers that are more or
// less compatible with it.
package chat

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/sashabaranov/go-openai"

	"flightroom/internal/limits"
	"flightroom/internal/llm"
	"flightroom/internal/llm/transport"
)

const name = "chat"

// What some servers need, learned from their refusals.
const (
	// effortNone: tools work only with reasoning turned off by name (OpenAI).
	effortNone = "effort_none"
	// replyAfterResults: a user message may not follow a tool's result (Mistral).
	replyAfterResults = "reply_after_results"
	// reasoningContent: every assistant message needs that field (DeepSeek).
	reasoningContent = "reasoning_content"
	// thoughtSignature: calls need a signature, even those it did not write (Gemini).
	thoughtSignature = "thought_signature"
	// noStreamOptions: it cannot be asked for a stream's usage, which it may send anyway (Mistral).
	noStreamOptions = "no_stream_options"
	// plainMessages: the server refuses fields that it sent itself.
	plainMessages = "plain_messages"
)

// Protocol is Chat Completions at one endpoint.
type Protocol struct{ Endpoint llm.Endpoint }

// Send implements transport.Protocol. It sets no output limit until one is demanded, since no field for one works everywhere.
func (p Protocol) Send(ctx context.Context, exchange *transport.Exchange, request llm.Request, quirks transport.Quirks) (llm.Reply, error) {
	effort := quirks.Effort(request.Effort)
	params := openai.ChatCompletionRequest{ReasoningEffort: string(effort)}
	if quirks.Has(effortNone) && !quirks.Has(transport.NoEffort) {
		effort = ""
		params.ReasoningEffort = openai.ReasoningEffortNone
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, openai.Tool{
			Type:     openai.ToolTypeFunction,
			Function: &openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters},
		})
	}
	// go-openai's messages have no room for unknown fields, and it refuses some
	// models by name, although a gateway may serve them.
	exchange.Fields = transport.Object{"model": transport.JSON(p.Endpoint.Model), "messages": transport.JSON(conversation(request, quirks))}
	if p.asksToCache() && !quirks.Has(transport.NoCacheControl) {
		exchange.Fields["cache_control"] = []byte(`{"type":"ephemeral"}`)
	}
	if !quirks.Has(transport.NoStream) && !quirks.Has(noStreamOptions) {
		exchange.Fields["stream_options"] = []byte(`{"include_usage":true}`)
	}
	if limit, demanded := quirks.OutputLimit(); demanded {
		exchange.Fields["max_tokens"] = transport.JSON(limit)
	}
	exchange.Stream = &stream{}

	config := openai.DefaultConfig(p.Endpoint.Key)
	config.BaseURL = p.Endpoint.BaseURL
	config.HTTPClient = exchange
	if _, err := openai.NewClientWithConfig(config).CreateChatCompletion(ctx, params); err != nil {
		return llm.Reply{}, err
	}
	var answer completion
	if err := exchange.Decode(&answer); err != nil {
		return llm.Reply{}, err
	}
	reply, err := answer.reply(request.Messages)
	reply.Effort = effort
	return reply, err
}

// asksToCache reports whether this is Claude through a gateway such as OpenRouter, which caches only when asked.
func (p Protocol) asksToCache() bool { return strings.HasPrefix(p.Endpoint.Model, "anthropic/") }

// Remedies implements transport.Protocol.
func (p Protocol) Remedies(refusal *transport.Failure, request llm.Request) []string {
	switch {
	case refusal.Class == llm.OutOfCredit:
		return affordableLimit(refusal)
	case refusal.Says("stream_options", "include_usage"):
		return []string{noStreamOptions}
	case refusal.Says("thought_signature", "thought signature"):
		return []string{thoughtSignature, transport.ForeignHistory}
	case refusal.Says("reasoning_content") && refusal.Says("passed back", "missing"):
		return []string{reasoningContent}
	case refusal.Says("role 'user' after role 'tool'", "conversation roles must"):
		return []string{replyAfterResults}
	case refusal.Says("function tools with reasoning_effort"):
		return []string{effortNone, transport.NoEffort}
	case refusal.Says("effort", "support thinking", "think value", "thinking level", "thinking is not"):
		return transport.EffortRemedies(refusal, request.Effort)
	case refusal.Says("cache_control") && p.asksToCache():
		return []string{transport.NoCacheControl}
	case refusal.Says("messages") && refusal.Says("extra_forbidden", "extra inputs", "is unsupported", "unknown parameter", "unknown field"):
		return []string{plainMessages}
	}
	return nil
}

var canAfford = regexp.MustCompile(`can only afford (\d{1,9})`)

// affordableLimit answers OpenRouter, which without an output limit holds the credit against the most that a model could write.
func affordableLimit(refusal *transport.Failure) []string {
	found := refusal.Find(canAfford)
	if found == nil {
		return nil
	}
	switch most, _ := strconv.Atoi(found[1]); {
	case most >= limits.ModelOutputTokens:
		return []string{transport.MaxTokens + strconv.Itoa(limits.ModelOutputTokens)}
	case most >= limits.LeastOutputTokens:
		return []string{transport.Affordable + found[1]}
	}
	return nil
}
