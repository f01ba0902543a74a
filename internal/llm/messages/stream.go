package messages

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"strings"

	"flightroom/internal/llm/transport"
)

// stream puts events together into a message, with its blocks' unknown fields.
type stream struct {
	blocks  []*transport.Growing
	byIndex map[int]*transport.Growing
	usage   transport.Growing

	stopReason string
	stopped    bool
	size       int
}

// inputPiece is the field in which a call's input comes, as pieces of JSON text.
const inputPiece = "partial_json"

func (s *stream) Size() int { return s.size }

func (s *stream) Add(data []byte) (last bool, err error) {
	if string(data) == transport.Done {
		return true, nil
	}
	var event struct {
		Type         string
		Index        int
		Message      struct{ Usage transport.Object }
		Block        transport.Object `json:"content_block"`
		Delta, Usage transport.Object
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return false, err
	}
	switch event.Type {
	case "message_start":
		s.size += s.usage.Merge(event.Message.Usage)
	case "content_block_start":
		s.start(event.Index, event.Block)
	case "content_block_delta":
		block := s.byIndex[event.Index]
		if block == nil {
			return false, errors.New("a delta is for a block that has not started")
		}
		delete(event.Delta, "type")
		delete(event.Delta, "citation")
		s.size += block.Merge(event.Delta, "text", "thinking", "signature", inputPiece)
	case "message_delta":
		s.stopReason = cmp.Or(event.Delta.Text("stop_reason"), s.stopReason)
		// The counts are totals, and some gateways send a zero for those that they gave at the start.
		maps.DeleteFunc(event.Usage, func(_ string, count json.RawMessage) bool { return string(count) == "0" })
		s.size += s.usage.Merge(event.Usage)
	case "message_stop":
		s.stopped = true
	}
	return s.stopped, nil
}

func (s *stream) start(index int, fields transport.Object) {
	if s.byIndex == nil {
		s.byIndex = map[int]*transport.Growing{}
	}
	block := &transport.Growing{}
	s.byIndex[index] = block
	s.blocks = append(s.blocks, block)
	s.size += len("{},") + block.Merge(fields, "text", "thinking", "signature")
}

func (s *stream) Whole() json.RawMessage {
	if !s.stopped && s.stopReason == "" {
		return nil
	}
	content := []transport.Object{}
	for _, growing := range s.blocks {
		block := growing.Object()
		// As a string, input that was cut short stays as the model wrote it.
		if strings.TrimSpace(growing.Text(inputPiece)) != "" {
			block["input"] = block[inputPiece]
		}
		delete(block, inputPiece)
		content = append(content, block)
	}
	return transport.JSON(transport.Object{"content": transport.JSON(content), "stop_reason": transport.JSON(s.stopReason), "usage": transport.JSON(s.usage.Object())})
}
