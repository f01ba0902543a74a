package chat

import (
	"bytes"
	"cmp"
	"encoding/json"

	"flightroom/internal/llm/transport"
)

// stream puts chunks together into a completion, with the message's unknown fields.
type stream struct {
	message transport.Growing
	// parts hold the content so far, once some of it has come as a list (Mistral).
	parts   []json.RawMessage
	content []byte
	// details are OpenRouter's reasoning_details.
	details []*transport.Growing
	calls   streamedCalls

	finishReason   string
	failure, usage json.RawMessage
	began, done    bool
	size           int
}

type chunk struct {
	Choices []struct {
		Delta        transport.Object `json:"delta"`
		Message      transport.Object `json:"message"`
		FinishReason string           `json:"finish_reason"`
		Error        json.RawMessage  `json:"error"`
	} `json:"choices"`
	Usage json.RawMessage  `json:"usage"`
	Groq  transport.Object `json:"x_groq"`
}

func (s *stream) Size() int { return s.size }

func (s *stream) Add(event []byte) (last bool, err error) {
	if string(event) == transport.Done {
		s.done = true
		return true, nil
	}
	var c chunk
	if err := json.Unmarshal(event, &c); err != nil {
		return false, err
	}
	for _, usage := range []json.RawMessage{c.Groq["usage"], c.Usage} {
		if !transport.IsEmpty(usage) {
			s.usage = usage
		}
	}
	if len(c.Choices) == 0 {
		return false, nil
	}
	choice := c.Choices[0]
	s.began = true
	s.finishReason = cmp.Or(choice.FinishReason, s.finishReason)
	if !transport.IsEmpty(choice.Error) {
		s.failure = choice.Error
		s.done = true
		return true, nil
	}
	if choice.Delta == nil && s.size == 0 {
		return false, s.addDelta(choice.Message) // a gateway that wraps a whole reply in one event
	}
	return false, s.addDelta(choice.Delta)
}

func (s *stream) addDelta(delta transport.Object) error {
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

func (s *stream) takeContent(delta transport.Object) {
	content := delta["content"]
	if transport.IsEmpty(content) {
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
	return append(s.parts, transport.JSON(transport.Object{"type": transport.JSON("text"), "text": transport.JSON(string(s.content))}))
}

// takeDetails joins the pieces of each text, since its signature covers all of it.
func (s *stream) takeDetails(delta transport.Object) {
	var pieces []transport.Object
	if json.Unmarshal(delta["reasoning_details"], &pieces) != nil {
		return
	}
	delete(delta, "reasoning_details")
	for _, piece := range pieces {
		if n := len(s.details); n == 0 || !continues(s.details[n-1], piece) {
			s.details = append(s.details, &transport.Growing{})
		}
		s.size += s.details[len(s.details)-1].Merge(piece, "text", "summary")
	}
}

func continues(detail *transport.Growing, piece transport.Object) bool {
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
		message["content"] = transport.JSON(s.partsSoFar())
	} else if len(s.content) > 0 {
		message["content"] = transport.JSON(string(s.content))
	}
	var details []transport.Object
	for _, detail := range s.details {
		details = append(details, detail.Object())
	}
	if details != nil {
		message["reasoning_details"] = transport.JSON(details)
	}
	message["tool_calls"] = transport.JSON(s.calls.objects())
	return transport.JSON(completion{Choices: []choice{{message, s.finishReason, s.failure}}, Usage: s.usage})
}
