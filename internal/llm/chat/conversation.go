package chat

import (
	"encoding/json"

	"github.com/sashabaranov/go-openai"

	"flightroom/internal/llm"
	"flightroom/internal/llm/transport"
)

// conversation returns the messages of a request.
func conversation(request llm.Request, quirks transport.Quirks) []transport.Object {
	var messages []transport.Object
	if request.System != "" {
		messages = append(messages, said(openai.ChatMessageRoleSystem, request.System))
	}
	protocol := name
	if quirks.Has(plainMessages) {
		protocol = ""
	}
	history := transport.History(protocol, request.Messages, quirks)
	for i, m := range history {
		switch m.Role {
		case llm.Assistant:
			messages = append(messages, assistant(m, quirks))
		case llm.Result:
			result := said(openai.ChatMessageRoleTool, m.Text)
			result["tool_call_id"] = transport.JSON(m.CallID)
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

func said(role, text string) transport.Object {
	return transport.Object{"role": transport.JSON(role), "content": transport.JSON(text)}
}

func assistant(m llm.Message, quirks transport.Quirks) transport.Object {
	var message transport.Object
	if json.Unmarshal(m.Native, &message) != nil {
		message = said(openai.ChatMessageRoleAssistant, m.Text)
		var calls []transport.Object
		for _, call := range m.Calls {
			calls = append(calls, withCall(transport.Object{}, transport.Object{}, call))
		}
		if calls != nil {
			message["tool_calls"] = transport.JSON(calls)
		}
	}
	if quirks.Has(reasoningContent) && transport.IsEmpty(message["reasoning_content"]) {
		message["reasoning_content"] = transport.JSON("")
	}
	// Gemini signs the first call of a reply, and documents this value for calls that it did not write.
	var calls []transport.Object
	if quirks.Has(thoughtSignature) && json.Unmarshal(message["tool_calls"], &calls) == nil && len(calls) > 0 && transport.IsEmpty(calls[0]["extra_content"]) {
		calls[0]["extra_content"] = []byte(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
		message["tool_calls"] = transport.JSON(calls)
	}
	return message
}

// withCall writes a call into a tool call and its function, and leaves their other fields.
func withCall(toolCall, function transport.Object, call llm.Call) transport.Object {
	name, arguments := transport.Replayable(call)
	function["name"] = transport.JSON(name)
	function["arguments"] = transport.JSON(arguments)
	toolCall["id"] = transport.JSON(call.ID)
	toolCall["type"] = transport.JSON(openai.ToolTypeFunction)
	toolCall["function"] = transport.JSON(function)
	return toolCall
}
