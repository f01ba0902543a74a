package llmtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"flightroom/internal/llm"
)

type messagesRequest struct {
	Model     string
	Stream    bool
	MaxTokens int `json:"max_tokens"`
	System    []messagesBlock
	Cache     json.RawMessage         `json:"cache_control"`
	Output    struct{ Effort string } `json:"output_config"`
	Thinking  struct{ Type string }
	Messages  []struct {
		Role    string
		Content []messagesBlock
	}
	Tools []struct {
		Name, Description string
		Schema            json.RawMessage `json:"input_schema"`
	}
}

type messagesBlock struct {
	Type, Text, Thinking, Signature, Data, ID, Name string
	Input, Content                                  json.RawMessage
	ToolUseID                                       string          `json:"tool_use_id"`
	IsError                                         bool            `json:"is_error"`
	Cache                                           json.RawMessage `json:"cache_control"`
}

func readMessages(request *Request) error {
	var body messagesRequest
	if err := strictly(request.Body, &body); err != nil {
		return err
	}
	if body.MaxTokens < 1 || request.Header.Get("Anthropic-Version") == "" {
		return errors.New("max_tokens and the anthropic-version header are required")
	}
	request.Stream = body.Stream
	request.Model = body.Model
	request.Effort = body.Output.Effort
	for _, block := range body.System {
		request.System += block.Text
	}
	for _, tool := range body.Tools {
		if !isObject(string(tool.Schema)) {
			return errors.New("tools: input_schema is required")
		}
		request.Tools = append(request.Tools, tool.Name)
	}
	for i, turn := range body.Messages {
		if want := []string{"user", "assistant"}[i%2]; turn.Role != want || len(turn.Content) == 0 {
			return fmt.Errorf("messages.%d: expected a %s message with content", i, want)
		}
		messages, err := readTurn(body.Model, llm.Role(turn.Role), turn.Content)
		if err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
		request.Messages = append(request.Messages, messages...)
	}
	if len(body.Messages)%2 == 0 {
		return errors.New("the conversation must end with a user message")
	}
	return nil
}

// readTurn returns an assistant's turn as one message, and a user's as one for each block.
func readTurn(model string, role llm.Role, blocks []messagesBlock) ([]llm.Message, error) {
	var fromUser []llm.Message
	reply := llm.Message{Role: llm.Assistant}
	for _, block := range blocks {
		switch block.Type {
		case "text":
			if strings.TrimSpace(block.Text) == "" {
				return nil, errors.New("text content blocks must contain non-whitespace text")
			}
			reply.Text += block.Text
			fromUser = append(fromUser, llm.Message{Role: llm.User, Text: block.Text})
		case "tool_result":
			fromUser = append(fromUser, llm.Message{Role: llm.Result, CallID: block.ToolUseID, Text: textOf(block.Content)})
		case "tool_use":
			reply.Calls = append(reply.Calls, llm.Call{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		case "thinking":
			if block.Signature != sign(model, block.Thinking) {
				return nil, errors.New("invalid `signature` in `thinking` block")
			}
		case "redacted_thinking":
		default:
			return nil, fmt.Errorf("unknown block type %q", block.Type)
		}
	}
	if role == llm.User {
		return fromUser, nil
	}
	return []llm.Message{reply}, nil
}

func writeMessages(request Request, answer Answer) object {
	thinking := fmt.Sprintf("Scripted thinking after %d messages.", len(request.Messages))
	content, reason := []object{{"type": "thinking", "thinking": thinking, "signature": sign(request.Model, thinking)}}, "end_turn"
	if answer.Text != "" {
		content = append(content, object{"type": "text", "text": answer.Text})
	}
	for _, call := range answer.Calls {
		input := json.RawMessage("{}") // This service parses arguments itself, and sends none that are cut short.
		if isObject(call.Arguments) {
			input = json.RawMessage(call.Arguments)
		}
		content = append(content, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": input})
		reason = "tool_use"
	}
	if answer.CutOff {
		reason = "max_tokens"
	}
	u := answer.Usage
	return object{
		"id": "msg_scripted", "type": "message", "role": "assistant", "model": request.Model, "content": content, "stop_reason": reason,
		"usage": object{
			"input_tokens": u.Input - u.Cached - u.Stored, "cache_creation_input_tokens": u.Stored, "cache_read_input_tokens": u.Cached,
			"output_tokens": u.Output, "output_tokens_details": object{"thinking_tokens": u.Reasoning},
		},
	}
}

func anthropicError(code, message string) object {
	if code == "invalid_api_key" {
		code = "authentication_error"
	}
	return object{"type": "error", "error": object{"type": code, "message": message}}
}
