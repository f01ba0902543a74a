package chat

import (
	"encoding/json"

	"github.com/sashabaranov/go-openai"

	"flightroom/internal/llm"
	"flightroom/internal/llm/wire"
)

// conversation returns the messages of a request.
func conversation(request llm.Request, quirks wire.Quirks) []wire.Object {
	var messages []wire.Object
	if request.System != "" {
		messages = append(messages, said(openai.ChatMessageRoleSystem, request.System))
	}
	protocol := name
	if quirks.Has(plainMessages) {
		protocol = ""
	}
	history := wire.History(protocol, request.Messages, quirks)
	for i, m := range history {
		switch m.Role {
		case llm.Assistant:
			messages = append(messages, assistant(m, quirks))
		case llm.Result:
			result := said(openai.ChatMessageRoleTool, m.Text)
			result["tool_call_id"] = wire.JSON(m.CallID)
			messages = append(messages, result)
		default:
			if i > 0 && history[i-1].Role == llm.Result && quirks.Has(replyAfterResults) {
				messages = append(messages, assistant(llm.Message{Text: "Noted."}, quirks))
			}
			messages = append(messages, said(openai.ChatMessageRoleUser, m.Text))
		}
	}
	return messages
}

func said(role, text string) wire.Object {
	return wire.Object{"role": wire.JSON(role), "content": wire.JSON(text)}
}

func assistant(m llm.Message, quirks wire.Quirks) wire.Object {
	var message wire.Object
	if json.Unmarshal(m.Native, &message) != nil {
		message = said(openai.ChatMessageRoleAssistant, m.Text)
		var calls []wire.Object
		for _, call := range m.Calls {
			calls = append(calls, withCall(wire.Object{}, wire.Object{}, call))
		}
		if calls != nil {
			message["tool_calls"] = wire.JSON(calls)
		}
	}
	if quirks.Has(reasoningContent) && wire.IsEmpty(message["reasoning_content"]) {
		message["reasoning_content"] = wire.JSON("")
	}
	// Gemini signs the first call of a reply, and documents this value for calls that it did not write.
	var calls []wire.Object
	if quirks.Has(thoughtSignature) && json.Unmarshal(message["tool_calls"], &calls) == nil && len(calls) > 0 && wire.IsEmpty(calls[0]["extra_content"]) {
		calls[0]["extra_content"] = []byte(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
		message["tool_calls"] = wire.JSON(calls)
	}
	return message
}

// withCall writes a call into a tool call and its function, and leaves their other fields.
func withCall(toolCall, function wire.Object, call llm.Call) wire.Object {
	name, arguments := wire.Replayable(call)
	function["name"], function["arguments"] = wire.JSON(name), wire.JSON(arguments)
	toolCall["id"], toolCall["type"], toolCall["function"] = wire.JSON(call.ID), wire.JSON(openai.ToolTypeFunction), wire.JSON(function)
	return toolCall
}
