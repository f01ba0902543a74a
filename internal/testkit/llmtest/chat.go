package llmtest

import (
	"encoding/json"
	"errors"
	"fmt"

	"flightroom/internal/llm"
)

// chatRequest has only the parameters that every compatible server knows.
type chatRequest struct {
	Model     string
	Stream    bool
	Options   json.RawMessage `json:"stream_options"`
	MaxTokens int             `json:"max_tokens"`
	Effort    string          `json:"reasoning_effort"`
	Cache     json.RawMessage `json:"cache_control"`
	Messages  []json.RawMessage
	Tools     []struct {
		Type     string
		Function struct {
			Name, Description string
			Parameters        json.RawMessage
		}
	}
}

type chatMessage struct {
	Role       string
	Content    json.RawMessage
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

func readChat(request *Request) error {
	var body chatRequest
	if err := strictly(request.Body, &body); err != nil {
		return err
	}
	if body.Options != nil && !body.Stream {
		return errors.New("the 'stream_options' parameter is only allowed when 'stream' is enabled")
	}
	request.Stream = body.Stream
	request.Model = body.Model
	request.Effort = body.Effort
	for _, tool := range body.Tools {
		if tool.Type != "function" || !isObject(string(tool.Function.Parameters)) {
			return errors.New("a tool must be a function with a schema")
		}
		request.Tools = append(request.Tools, tool.Function.Name)
	}
	roles := map[string]llm.Role{"user": llm.User, "assistant": llm.Assistant, "tool": llm.Result}
	for i, raw := range body.Messages {
		var m chatMessage
		if err := json.Unmarshal(raw, &m); err != nil {
			return err
		}
		message := llm.Message{Role: roles[m.Role], Text: textOf(m.Content), CallID: m.ToolCallID}
		switch {
		case m.Role == "system" && i == 0:
			request.System = message.Text
			continue
		case message.Role == "":
			return fmt.Errorf("unexpected role %q", m.Role)
		case m.ToolCalls != nil && len(m.ToolCalls) == 0:
			return errors.New("invalid 'tool_calls': empty array")
		}
		for _, call := range m.ToolCalls {
			if call.Type != "function" {
				return errors.New("missing required parameter: 'type'")
			}
			message.Calls = append(message.Calls, llm.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		}
		request.Messages = append(request.Messages, message)
	}
	return nil
}

// textOf reads content that is a string or a list of parts.
func textOf(content json.RawMessage) string {
	var text string
	var parts []struct{ Text, Refusal string }
	if json.Unmarshal(content, &text) != nil && json.Unmarshal(content, &parts) == nil {
		for _, part := range parts {
			text += part.Text + part.Refusal
		}
	}
	return text
}

func writeChat(request Request, answer Answer) object {
	message, reason := object{"role": "assistant", "content": nil}, "stop"
	if answer.Text != "" {
		message["content"] = answer.Text
	}
	var calls []object
	for _, call := range answer.Calls {
		calls = append(calls, object{
			"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments},
			"extra_content": object{"google": object{"thought_signature": sign(request.Model, call.ID)}},
		})
		message["tool_calls"] = calls
		reason = "tool_calls"
	}
	if answer.CutOff {
		reason = "length"
	}
	u := answer.Usage
	return object{
		"id": "chatcmpl-scripted", "object": "chat.completion", "model": request.Model,
		"choices": []object{{"index": 0, "message": message, "finish_reason": reason}},
		"usage": object{
			"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Input + u.Output,
			"prompt_tokens_details": object{"cached_tokens": u.Cached, "cache_write_tokens": u.Stored}, "completion_tokens_details": object{"reasoning_tokens": u.Reasoning},
		},
	}
}
