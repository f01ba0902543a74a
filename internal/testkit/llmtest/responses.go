package llmtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/llm"
)

type responsesRequest struct {
	Model, Instructions string
	Stream              bool
	Store               *bool
	Include             []string
	Reasoning           struct{ Effort string }
	Input               []responsesItem
	Tools               []struct {
		Type, Name, Description string
		Strict                  bool
		Parameters              json.RawMessage
	}
}

type responsesItem struct {
	Type, ID, Role, Status, Phase string
	Content, Summary              json.RawMessage
	Encrypted                     string `json:"encrypted_content"`
	CallID                        string `json:"call_id"`
	Name, Arguments, Output       string
}

func readResponses(request *Request) error {
	var body responsesRequest
	if err := strictly(request.Body, &body); err != nil {
		return err
	}
	if body.Store == nil || *body.Store {
		return errors.New("this fake keeps no conversation: store must be false")
	}
	request.Stream = body.Stream
	request.Model = body.Model
	request.System = body.Instructions
	request.Effort = body.Reasoning.Effort
	for _, tool := range body.Tools {
		if tool.Type != "function" || !isObject(string(tool.Parameters)) {
			return errors.New("a tool must be a function with a schema")
		}
		request.Tools = append(request.Tools, tool.Name)
	}
	for i, item := range body.Input {
		if err := checkItem(body, i); err != nil {
			return err
		}
		switch last := len(request.Messages) - 1; item.Type {
		case "message":
			request.Messages = append(request.Messages, llm.Message{Role: llm.Role(item.Role), Text: textOf(item.Content)})
		case "function_call_output":
			request.Messages = append(request.Messages, llm.Message{Role: llm.Result, CallID: item.CallID, Text: item.Output})
		case "function_call":
			if last < 0 || request.Messages[last].Role != llm.Assistant {
				request.Messages = append(request.Messages, llm.Message{Role: llm.Assistant})
				last++
			}
			request.Messages[last].Calls = append(request.Messages[last].Calls, llm.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
		}
	}
	return nil
}

// checkItem holds an item that the fake wrote to the reasoning that came with it.
func checkItem(body responsesRequest, i int) error {
	item := body.Input[i]
	switch item.Type {
	case "reasoning":
		if item.Encrypted == "" {
			return fmt.Errorf("item %q not found: items are not persisted when store is false", item.ID)
		}
		if item.Encrypted != sign(body.Model, item.ID) {
			return errors.New("invalid_encrypted_content: the reasoning could not be verified")
		}
		if i+1 == len(body.Input) || body.Input[i+1].ID == "" {
			return fmt.Errorf("item %q of type 'reasoning' was provided without its required following item", item.ID)
		}
	case "message", "function_call":
		_, round, ours := strings.Cut(item.ID, "_round")
		if ours && !slices.ContainsFunc(body.Input[:i], func(earlier responsesItem) bool { return earlier.ID == "rs_round"+round }) {
			return fmt.Errorf("item %q of type %q was provided without its required 'reasoning' item", item.ID, item.Type)
		}
	case "function_call_output":
	default:
		return fmt.Errorf("invalid item type %q", item.Type)
	}
	return nil
}

func writeResponses(request Request, answer Answer) object {
	round := fmt.Sprintf("_round%d", len(request.Messages))
	output := []object{{"type": "reasoning", "id": "rs" + round, "summary": []object{}, "encrypted_content": sign(request.Model, "rs"+round)}}
	if answer.Text != "" {
		output = append(output, object{
			"type": "message", "id": "msg" + round, "role": "assistant", "status": "completed", "phase": "commentary",
			"content": []object{{"type": "output_text", "text": answer.Text, "annotations": []object{}}},
		})
	}
	for _, call := range answer.Calls {
		output = append(output, object{
			"type": "function_call", "id": "fc_" + call.ID + round, "status": "completed",
			"call_id": call.ID, "name": call.Name, "arguments": call.Arguments,
		})
	}
	u := answer.Usage
	response := object{
		"id": "resp_scripted", "object": "response", "model": request.Model, "status": "completed",
		"error": nil, "incomplete_details": nil, "output": output,
		"usage": object{
			"input_tokens": u.Input, "output_tokens": u.Output, "total_tokens": u.Input + u.Output,
			"input_tokens_details": object{"cached_tokens": u.Cached, "cache_write_tokens": u.Stored}, "output_tokens_details": object{"reasoning_tokens": u.Reasoning},
		},
	}
	if answer.CutOff {
		response["status"] = "incomplete"
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	return response
}
