// Package responses speaks OpenAI's Responses API, without leaving the
// conversation stored at the provider.
package responses

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/sashabaranov/go-openai"

	"flightroom/internal/llm"
	"flightroom/internal/llm/transport"
)

const name = "responses"

// noEncryptedReasoning is the quirk of a model that does not reason, and refuses to be asked for it.
const noEncryptedReasoning = "no_encrypted_reasoning"

// Protocol is the Responses API at one endpoint.
type Protocol struct{ Endpoint llm.Endpoint }

// Send implements transport.Protocol.
func (p Protocol) Send(ctx context.Context, exchange *transport.Exchange, request llm.Request, quirks transport.Quirks) (llm.Reply, error) {
	params := openai.CreateResponseRequest{
		Model:        p.Endpoint.Model,
		Instructions: request.System,
		Input:        input(transport.History(name, request.Messages, quirks)),
		Store:        new(false),
	}
	if !quirks.Has(noEncryptedReasoning) {
		params.Include = []openai.ResponseInclude{"reasoning.encrypted_content"}
	}
	effort := quirks.Effort(request.Effort)
	if effort != "" {
		params.Reasoning = &openai.ResponseReasoning{Effort: string(effort)}
	}
	for _, tool := range request.Tools {
		function := openai.NewResponseFunctionTool(openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
		// Left unsaid, this API is strict, which makes the model fill in every optional argument.
		function.Parameters["strict"] = false
		params.Tools = append(params.Tools, function)
	}

	exchange.Stream = &stream{}
	config := openai.DefaultConfig(p.Endpoint.Key)
	config.BaseURL = p.Endpoint.BaseURL
	config.HTTPClient = exchange
	if _, err := openai.NewClientWithConfig(config).CreateResponse(ctx, params); err != nil {
		return llm.Reply{}, err
	}
	var answer response
	if err := exchange.Decode(&answer); err != nil {
		return llm.Reply{}, err
	}
	reply, err := answer.reply(request.Messages)
	reply.Effort = effort
	return reply, err
}

// Remedies implements transport.Protocol.
func (Protocol) Remedies(refusal *transport.Failure, request llm.Request) []string {
	switch {
	case refusal.Says("invalid_encrypted_content", "items are not persisted", "without its required"):
		return []string{transport.ForeignHistory}
	case refusal.Says("encrypted content is not supported", "reasoning.encrypted_content", "'include'"):
		return []string{noEncryptedReasoning}
	case refusal.Says("effort", "'reasoning'"):
		return transport.EffortRemedies(refusal, request.Effort)
	}
	return nil
}

// input returns the items of a conversation.
func input(history []llm.Message) []json.RawMessage {
	var items []json.RawMessage
	for _, m := range history {
		var kept []json.RawMessage
		switch {
		case m.Role == llm.Result:
			items = append(items, transport.JSON(openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: m.CallID, Output: m.Text}))
		case json.Unmarshal(m.Native, &kept) == nil:
			items = append(items, kept...)
		default:
			if strings.TrimSpace(m.Text) != "" {
				items = append(items, transport.JSON(openai.ResponseInputMessage{Type: "message", Role: string(m.Role), Content: m.Text}))
			}
			for _, call := range m.Calls {
				items = append(items, transport.JSON(openai.ResponseOutputItem{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: call.Arguments}))
			}
		}
	}
	return items
}
