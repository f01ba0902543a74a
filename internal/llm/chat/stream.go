package chat

import (
	"bytes"
	"cmp"
	"encoding/json"

	"flightroom/internal/llm/wire"
)

// stream puts chunks together into a completion, with the message's unknown fields.
type stream struct {
	message wire.Growing
	// parts hold the content so far, once some of it has come as a list (Mistral).
	parts   []json.RawMessage
	content []byte
	// details are OpenRouter's reasoning_details.
	details []*wire.Growing
	calls   streamedCalls

	finishReason   string
	failure, usage json.RawMessage
	began, done    bool
	size           int
}

type chunk struct {
	Choices []struct {
		Delta        wire.Object     `json:"delta"`
		Message      wire.Object     `json:"message"`
		FinishReason string          `json:"finish_reason"`
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage json.RawMessage `json:"usage"`
	Groq  wire.Object     `json:"x_groq"`
}

func (s *stream) Size() int { return s.size }

func (s *stream) Add(event []byte) (last bool, err error) {
	if string(event) == wire.Done {
		s.done = true
		return true, nil
	}
	var c chunk
	if err := json.Unmarshal(event, &c); err != nil {
		return false, err
	}
	for _, usage := range []json.RawMessage{c.Groq["usage"], c.Usage} {
		if !wire.IsEmpty(usage) {
			s.usage = usage
		}
	}
	if len(c.Choices) == 0 {
		return false, nil
	}
	choice := c.Choices[0]
	s.began = true
	s.finishReason = cmp.Or(choice.FinishReason, s.finishReason)
	if !wire.IsEmpty(choice.Error) {
		s.failure = choice.Error
		s.done = true
		return true, nil
	}
	if choice.Delta == nil && s.size == 0 {
		return false, s.addDelta(choice.Message) // a gateway that wraps a whole reply in one event
	}
	return false, s.addDelta(choice.Delta)
}

func (s *stream) addDelta(delta wire.Object) error {
	grown, err := s.calls.add(delta["tool_calls"], delta["function_call"])
	if err != nil {
		return err
	}
	s.size += grown
	delete(delta, "tool_calls")
	delete(delta, "function_call")
	s.takeContent(delta)
	s.takeDetails(delta)
	s.size += s.message.Merge(delta, "reasoning_content", "reasoning", "reasoning_text", "refusal")
	return nil
}

func (s *stream) takeContent(delta wire.Object) {
	content := delta["content"]
	if wire.IsEmpty(content) {
		return
	}
	var parts []json.RawMessage
	if bytes.HasPrefix(content, []byte("[")) && json.Unmarshal(content, &parts) == nil {
		s.parts = append(s.partsSoFar(), parts...)
		s.content = nil
	} else {
		s.content = append(s.content, delta.Text("content")...)
	}
	s.size += len(content) - len(`""`)
	delete(delta, "content")
}

func (s *stream) partsSoFar() []json.RawMessage {
	if len(s.content) == 0 {
		return s.parts
	}
	return append(s.parts, wire.JSON(wire.Object{"type": wire.JSON("text"), "text": wire.JSON(string(s.content))}))
}

// takeDetails joins the pieces of each text, since its signature covers all of it.
func (s *stream) takeDetails(delta wire.Object) {
	var pieces []wire.Object
	if json.Unmarshal(delta["reasoning_details"], &pieces) != nil {
		return
	}
	delete(delta, "reasoning_details")
	for _, piece := range pieces {
		if n := len(s.details); n == 0 || !continues(s.details[n-1], piece) {
			s.details = append(s.details, &wire.Growing{})
		}
		s.size += s.details[len(s.details)-1].Merge(piece, "text", "summary")
	}
}

func continues(detail *wire.Growing, piece wire.Object) bool {
	return piece["data"] == nil && detail.Text("type") == piece.Text("type") && detail.Text("signature") == ""
}

func (s *stream) Whole() json.RawMessage {
	if s.finishReason == "" && !s.done {
		return nil
	}
	if !s.began {
		return []byte(`{}`)
	}
	message := s.message.Object()
	if s.parts != nil {
		message["content"] = wire.JSON(s.partsSoFar())
	} else if len(s.content) > 0 {
		message["content"] = wire.JSON(string(s.content))
	}
	var details []wire.Object
	for _, detail := range s.details {
		details = append(details, detail.Object())
	}
	if details != nil {
		message["reasoning_details"] = wire.JSON(details)
	}
	message["tool_calls"] = wire.JSON(s.calls.objects())
	return wire.JSON(completion{Choices: []choice{{message, s.finishReason, s.failure}}, Usage: s.usage})
}
