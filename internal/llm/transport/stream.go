package transport

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"

	"flightroom/internal/limits"
	"flightroom/internal/llm"
)

// Stream puts a protocol's events together into the reply that it would have sent whole.
type Stream interface {
	// Add takes the data of one event, and reports whether that was the last.
	Add(event []byte) (last bool, err error)
	// Size is how many bytes of reply have come so far.
	Size() int
	// Whole returns the reply, or nil if the provider has not said that it is complete.
	Whole() json.RawMessage
}

// isEvents goes by the first byte before the content type, which gateways get wrong both ways.
func isEvents(header http.Header, body *bufio.Reader) bool {
	start, _ := body.Peek(len("event:"))
	text := strings.TrimSpace(string(start))
	switch {
	case strings.HasPrefix(text, "{"), strings.HasPrefix(text, "["):
		return false
	case strings.HasPrefix(text, ":"), strings.HasPrefix(text, "data:"), text == "event:":
		return true
	}
	return strings.Contains(header.Get("Content-Type"), "event-stream")
}

// assemble reads events up to the last. Nothing of a stream that breaks off is used.
func assemble(body io.Reader, stream Stream) ([]byte, *Failure) {
	bounded := &io.LimitedReader{R: body, N: limits.ModelStreamBytes}
	var broke error
	for event, err := range events(bounded) {
		if err != nil {
			broke = err
			break
		}
		if bytes.Contains(event, []byte(`"error"`)) && holdsError(event) {
			return nil, Classify(http.StatusOK, nil, event)
		}
		last, err := stream.Add(event)
		if err != nil {
			return nil, &Failure{Class: llm.BadReply, text: "an event cannot be read: " + err.Error(), prospect: spoiled}
		}
		if stream.Size() > limits.ModelReplyBytes {
			return nil, oversized()
		}
		if last {
			break
		}
	}
	if errors.Is(broke, bufio.ErrTooLong) || bounded.N == 0 {
		return nil, oversized()
	}
	if whole := stream.Whole(); whole != nil {
		return whole, nil
	}
	return nil, brokenOff(cmp.Or(broke, io.ErrUnexpectedEOF))
}

var errStalled = errors.New("the provider sends only keep-alives")

// events yields the data of each server-sent event. The bytes are good until the next.
func events(body io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, limits.ModelReplyBytes)
		var data []byte
		progressed := time.Now()
		for lines.Scan() {
			if part, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
				data = append(data, bytes.TrimSpace(part)...)
			}
			switch {
			case len(data) > limits.ModelReplyBytes:
				yield(nil, bufio.ErrTooLong)
				return
			case time.Since(progressed) > limits.ModelStall:
				yield(nil, errStalled)
				return
			// An event may span lines, and some servers leave out the blank one that ends it.
			case len(data) == 0, len(lines.Bytes()) > 0 && !isWhole(data, len(lines.Bytes())):
				continue
			case !isPing(data):
				progressed = time.Now()
				if !yield(data, nil) {
					return
				}
			}
			data = data[:0]
		}
		if err := lines.Err(); err != nil {
			yield(nil, err)
		}
	}
}

// isWhole reports whether an event's first line holds all of it. Later lines are not tried, which would take quadratic time.
func isWhole(data []byte, lineBytes int) bool {
	return len(data) < lineBytes && (string(data) == Done || json.Valid(data))
}

// Done is the last event of Chat Completions. Gateways add it to the other protocols too.
const Done = "[DONE]"

func isPing(data []byte) bool { return len(data) < 32 && bytes.Contains(data, []byte(`"ping"`)) }
