package llmtest

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"flightroom/internal/llm"
)

// Step answers one request. It may block until the request's Context is done.
type Step func(Request) Answer

// Request is what a server was sent, in the same form for every protocol.
type Request struct {
	// Context is done once the client has gone or the test has ended.
	Context context.Context
	Header  http.Header
	Body    []byte

	Model, System, Effort string
	Stream                bool
	// Tools are the names of the tools on offer.
	Tools []string
	// Messages have no Native.
	Messages []llm.Message
}

// Results returns the text of each tool result, in order.
func (r Request) Results() []string {
	var results []string
	for _, m := range r.Messages {
		if m.Role == llm.Result {
			results = append(results, m.Text)
		}
	}
	return results
}

// Answer is what a step makes the model say.
type Answer struct {
	Text string
	// Calls without an ID are given one.
	Calls  []llm.Call
	CutOff bool
	// BreaksOff ends a stream after its content, with nothing to say that it is complete.
	BreaksOff bool
	// Usage is 100 input and 10 output tokens, unless it is Known.
	Usage llm.Usage

	// With a Status, the answer is exactly that, Header and Body.
	Status int
	Header http.Header
	Body   string
}

// Args are a call's arguments.
type Args = map[string]any

// Say answers with text and no call.
func Say(text string) Step { return func(Request) Answer { return Answer{Text: text} } }

// Call answers with one tool call.
func Call(name string, args Args) Step {
	arguments := "{}"
	if args != nil {
		arguments = encode(args)
	}
	return func(Request) Answer { return Answer{Calls: []llm.Call{{Name: name, Arguments: arguments}}} }
}

// Together answers with the text and calls of all steps in one reply.
func Together(steps ...Step) Step {
	return func(request Request) Answer {
		var whole Answer
		for _, step := range steps {
			part := step(request)
			whole.Text, whole.Calls = whole.Text+part.Text, append(whole.Calls, part.Calls...)
		}
		return whole
	}
}

// CutOff answers as step does, but says that the length limit was hit.
func CutOff(step Step) Step {
	return func(request Request) Answer {
		answer := step(request)
		answer.CutOff = true
		return answer
	}
}

// BreakOff answers as step does, in a stream that ends early.
func BreakOff(step Step) Step {
	return func(request Request) Answer {
		answer := step(request)
		answer.BreaksOff = true
		return answer
	}
}

// Raw answers with a status and a body. header holds names and values in turn.
func Raw(status int, body string, header ...string) Step {
	return func(Request) Answer {
		answer := Answer{Status: status, Body: body, Header: http.Header{}}
		for i := 0; i+1 < len(header); i += 2 {
			answer.Header.Set(header[i], header[i+1])
		}
		return answer
	}
}

// Gate holds a step back, so that a test can act while the model is thinking.
type Gate struct {
	// Reached is closed once a request is waiting.
	Reached <-chan struct{}
	// Open lets the step answer. It may be called more than once.
	Open func()
	// Step goes into the script.
	Step Step
}

// Hold returns a closed gate before step.
func Hold(step Step) Gate {
	reached, opened := make(chan struct{}), make(chan struct{})
	reach := sync.OnceFunc(func() { close(reached) })
	return Gate{
		Reached: reached,
		Open:    sync.OnceFunc(func() { close(opened) }),
		Step: func(request Request) Answer {
			reach()
			select {
			case <-opened:
			case <-request.Context.Done():
			}
			return step(request)
		},
	}
}

// object is JSON that a fake writes.
type object = map[string]any

func encode(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic("llmtest: " + err.Error())
	}
	return string(encoded)
}
