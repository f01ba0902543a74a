package llmtest

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// pieces cuts text up as a model writes it: a short one every few characters, and a long one into 50.
func pieces(text string) (all []string) {
	runes := []rune(text)
	for piece := range slices.Chunk(runes, max(5, len(runes)/50)) {
		all = append(all, string(piece))
	}
	return all
}

// frame spells events as a stream. Those that have a type are also named by it.
func frame(events []object) (frames []string) {
	for _, event := range events {
		name := ""
		if kind, ok := event["type"].(string); ok {
			name = "event: " + kind + "\n"
		}
		frames = append(frames, name+"data: "+encode(event)+"\n\n")
	}
	return frames
}

// with returns a copy of an object with a field replaced.
func with(o object, name string, value any) object {
	changed := maps.Clone(o)
	changed[name] = value
	return changed
}

// Each of these turns a whole reply into its content, and the frames that end it.

func streamChat(request Request, whole object) (content, end []string) {
	choice := whole["choices"].([]object)[0]
	message := choice["message"].(object)
	var events []object
	add := func(delta object) {
		events = append(events, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": nil}}, "usage": nil})
	}
	add(object{"role": "assistant", "content": nil})
	text, _ := message["content"].(string)
	for _, piece := range pieces(text) {
		add(object{"content": piece})
	}
	calls, _ := message["tool_calls"].([]object)
	for i, call := range calls {
		function := call["function"].(object)
		add(object{"tool_calls": []object{with(with(call, "index", i), "function", with(function, "arguments", ""))}})
		for _, piece := range pieces(function["arguments"].(string)) {
			add(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	last := []object{{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": choice["finish_reason"]}}}}
	if strings.Contains(string(request.Body), `"include_usage":true`) {
		last = append(last, object{"choices": []object{}, "usage": whole["usage"]})
	}
	return frame(events), append(frame(last), "data: [DONE]\n\n")
}

func streamMessages(_ Request, whole object) (content, end []string) {
	usage := whole["usage"].(object)
	start := with(with(with(whole, "content", []object{}), "stop_reason", nil), "usage", with(usage, "output_tokens", 1))
	events := []object{{"type": "message_start", "message": start}, {"type": "ping"}}
	for i, block := range whole["content"].([]object) {
		add := func(kind, field string, texts ...string) {
			for _, text := range texts {
				events = append(events, object{"type": "content_block_delta", "index": i, "delta": object{"type": kind, field: text}})
			}
		}
		open := func(empty object) {
			events = append(events, object{"type": "content_block_start", "index": i, "content_block": empty})
		}
		switch block["type"] {
		case "thinking":
			open(with(with(block, "thinking", ""), "signature", ""))
			add("thinking_delta", "thinking", pieces(block["thinking"].(string))...)
			add("signature_delta", "signature", block["signature"].(string))
		case "text":
			open(with(block, "text", ""))
			add("text_delta", "text", pieces(block["text"].(string))...)
		default:
			open(with(block, "input", object{}))
			add("input_json_delta", "partial_json", pieces(string(block["input"].(json.RawMessage)))...)
		}
		events = append(events, object{"type": "content_block_stop", "index": i})
	}
	return frame(events), frame([]object{
		{"type": "message_delta", "delta": object{"stop_reason": whole["stop_reason"]}, "usage": object{"output_tokens": usage["output_tokens"]}},
		{"type": "message_stop"},
	})
}

func streamResponses(_ Request, whole object) (content, end []string) {
	events := []object{{"type": "response.created", "response": with(with(with(whole, "status", "in_progress"), "output", []object{}), "usage", nil)}}
	for i, item := range whole["output"].([]object) {
		events = append(events, object{"type": "response.output_item.added", "output_index": i, "item": object{"type": item["type"], "id": item["id"]}})
		arguments, _ := item["arguments"].(string)
		for _, piece := range pieces(arguments) {
			events = append(events, object{"type": "response.function_call_arguments.delta", "output_index": i, "delta": piece})
		}
		events = append(events, object{"type": "response.output_item.done", "output_index": i, "item": item})
	}
	return frame(events), frame([]object{{"type": "response." + whole["status"].(string), "response": whole}})
}
