package responses

import (
	"encoding/json"
	"strings"

	"flightroom/internal/llm/transport"
)

// stream waits for the last event, which carries the whole response. The pieces
// before it are only counted, so that an endless reply is stopped early.
type stream struct {
	response transport.Object
	// items stand in for the response's output, which some gateways leave empty.
	items                  []json.RawMessage
	pieceBytes, itemsBytes int
}

func (s *stream) Size() int { return max(s.pieceBytes, s.itemsBytes) }

func (s *stream) Add(data []byte) (last bool, err error) {
	if string(data) == transport.Done {
		return true, nil
	}
	var event struct {
		Type        string
		Delta, Item json.RawMessage
		Response    transport.Object
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return false, err
	}
	s.pieceBytes += max(len(event.Delta)-len(`""`), 0)
	switch event.Type {
	case "response.output_item.done":
		s.items = append(s.items, event.Item)
		s.itemsBytes += len(event.Item) + len(",")
	case "response.completed", "response.incomplete", "response.failed":
		s.response = event.Response
		if s.response != nil && s.response["status"] == nil {
			s.response["status"] = transport.JSON(strings.TrimPrefix(event.Type, "response."))
		}
		return true, nil
	}
	return false, nil
}

func (s *stream) Whole() json.RawMessage {
	if s.response == nil {
		return nil
	}
	if transport.IsEmpty(s.response["output"]) {
		s.response["output"] = transport.JSON(s.items)
	}
	return transport.JSON(s.response)
}
