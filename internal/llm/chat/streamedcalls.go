package chat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"flightroom/internal/llm/transport"
)

// streamedCalls are the tool calls of a stream. Servers number them by index,
// give them all the same index, or give none.
type streamedCalls struct {
	list []*streamedCall
	// latest is the last call that each index has begun.
	latest map[string]*streamedCall
}

type streamedCall struct{ call, function transport.Growing }

// add takes a delta's tool_calls, and its function_call of the older form. It returns how many bytes they add.
func (s *streamedCalls) add(toolCalls, functionCall json.RawMessage) (grown int, err error) {
	var pieces []transport.Object
	if !transport.IsEmpty(toolCalls) {
		err = json.Unmarshal(toolCalls, &pieces)
	} else if !transport.IsEmpty(functionCall) {
		pieces = []transport.Object{{"function": functionCall}}
	}
	if err != nil {
		return 0, fmt.Errorf("decode the tool calls: %w", err)
	}
	for _, piece := range pieces {
		var function transport.Object
		if !transport.IsEmpty(piece["function"]) && json.Unmarshal(piece["function"], &function) != nil {
			return 0, fmt.Errorf("a tool call's function is %.20s", piece["function"])
		}
		if arguments := function["arguments"]; bytes.HasPrefix(arguments, []byte("{")) {
			function["arguments"] = transport.JSON(string(arguments))
		}
		c := s.callFor(piece, function)
		if function.Text("name") == c.function.Text("name") {
			delete(function, "name") // some servers repeat it with every piece
		}
		delete(piece, "function")
		delete(piece, "index")
		grown += 1 + c.call.Merge(piece) + c.function.Merge(function, "name", "arguments")
	}
	return grown, nil
}

// callFor returns the call that a piece continues, or else a new one.
func (s *streamedCalls) callFor(piece, function transport.Object) *streamedCall {
	index := string(piece["index"])
	if c := s.latest[index]; c != nil && !c.endsBefore(piece.Text("id"), function) {
		return c
	}
	if s.latest == nil {
		s.latest = map[string]*streamedCall{}
	}
	s.latest[index] = &streamedCall{}
	s.list = append(s.list, s.latest[index])
	return s.latest[index]
}

// endsBefore reports whether a piece with the same index begins another call.
func (c *streamedCall) endsBefore(id string, function transport.Object) bool {
	if function.Text("name") == "" || c.function.Text("name") == "" {
		return false
	}
	if known := c.call.Text("id"); id != "" && known != "" && id != known {
		return true
	}
	arguments := strings.TrimSpace(c.function.Text("arguments"))
	goesOn := function.Text("arguments") != "" || function.Text("name") != c.function.Text("name")
	return goesOn && strings.HasSuffix(arguments, "}") && json.Valid([]byte(arguments))
}

func (s *streamedCalls) objects() (calls []transport.Object) {
	for _, c := range s.list {
		call := c.call.Object()
		call["function"] = transport.JSON(c.function.Object())
		calls = append(calls, call)
	}
	return calls
}
