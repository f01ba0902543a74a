// Package llmtest serves scripted models over each of the three protocols. The
// fakes are written from the providers' documentation and reported errors, not
// from recordings, and refuse what those say the real services refuse.
package llmtest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"flightroom/internal/domain/org"
	"flightroom/internal/llm"
)

// The only key that a server takes, and the model that its Endpoint names.
const (
	Key   = "scripted-model-key"
	Model = "scripted"
)

// Providers has one provider for each protocol: Chat Completions, Responses and Messages.
var Providers = []org.AIProvider{org.OpenAICompatible, org.OpenAI, org.Anthropic}

// protocol is one fake's own part.
type protocol struct {
	// read fills in a request from its Body, or says what the service would refuse.
	read   func(*Request) error
	write  func(Request, Answer) object
	stream func(Request, object) (content, end []string)
	// fail returns the body of an error.
	fail func(code, message string) object
}

// Server is a scripted model. Each request that it accepts uses up one step, and
// once none is left it says "Done." Its methods are safe for concurrent use.
type Server struct {
	// URL is the base URL to give an AI.
	URL string

	provider org.AIProvider
	protocol protocol

	mu        sync.Mutex
	steps     []Step
	otherwise Step
	requests  []Request
	refusals  []string
	calls     int
}

// New starts a server that speaks the provider's protocol until the test ends.
func New(t testing.TB, provider org.AIProvider, steps ...Step) *Server {
	t.Helper()
	s := &Server{provider: provider, steps: steps, otherwise: Say("Done.")}
	base, call := "/v1", "/responses"
	switch provider {
	case org.OpenAICompatible:
		s.protocol = protocol{readChat, writeChat, streamChat, openAIError}
		call = "/chat/completions"
	case org.Anthropic:
		s.protocol = protocol{readMessages, writeMessages, streamMessages, anthropicError}
		base = ""
		call = "/v1/messages"
	case org.AzureOpenAI:
		base = "/openai/v1"
		fallthrough
	default:
		s.protocol = protocol{readResponses, writeResponses, streamResponses, openAIError}
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST "+base+call, s.serve)
	server := httptest.NewUnstartedServer(routes)
	server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	server.Start()
	t.Cleanup(server.Close)
	s.URL = server.URL + base
	return s
}

// Endpoint returns where the model is, with its key.
func (s *Server) Endpoint() llm.Endpoint {
	return llm.Endpoint{Provider: s.provider, BaseURL: s.URL, Key: Key, Model: Model}
}

// Then adds steps to the script.
func (s *Server) Then(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps = append(s.steps, steps...)
}

// Otherwise sets the step that answers whenever the script is used up.
func (s *Server) Otherwise(step Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.otherwise = step
}

// Requests returns those that reached a step, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest of Requests, or the zero Request.
func (s *Server) Last() Request {
	if requests := s.Requests(); len(requests) > 0 {
		return requests[len(requests)-1]
	}
	return Request{}
}

// Sent returns all the text of all Requests, with JSON's escapes undone: what the model has seen.
func (s *Server) Sent() string {
	var sent strings.Builder
	for _, request := range s.Requests() {
		for decoder := json.NewDecoder(bytes.NewReader(request.Body)); ; {
			token, err := decoder.Token()
			if err != nil {
				break
			}
			fmt.Fprintln(&sent, token)
		}
	}
	return sent.String()
}

// Refusals returns why requests were refused as malformed.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A body cut short is refused as malformed.
	answer := s.answer(Request{Context: r.Context(), Header: r.Header, Body: body})
	w.Header().Set("Content-Type", "application/json")
	maps.Copy(w.Header(), answer.Header)
	w.WriteHeader(answer.Status)
	_, _ = io.WriteString(w, answer.Body)
}

func (s *Server) answer(request Request) Answer {
	key := strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
	if s.provider == org.Anthropic {
		key += request.Header.Get("X-Api-Key")
	}
	if key != Key {
		return Answer{Status: http.StatusUnauthorized, Body: encode(s.protocol.fail("invalid_api_key", "Incorrect API key provided: "+key))}
	}
	err := s.protocol.read(&request)
	if err == nil {
		err = checkConversation(request)
	}
	step := s.next(request, err)
	if err != nil {
		return Answer{Status: http.StatusBadRequest, Body: encode(s.protocol.fail("invalid_request_error", err.Error()))}
	}
	answer := step(request)
	if answer.Status != 0 {
		return answer
	}
	if !answer.Usage.Known {
		answer.Usage = llm.Usage{Input: 100, Output: 10}
	}
	answer.Calls = s.withIDs(answer.Calls)
	whole := s.protocol.write(request, answer)
	if !request.Stream {
		return Answer{Status: http.StatusOK, Body: encode(whole)}
	}
	frames, end := s.protocol.stream(request, whole)
	if !answer.BreaksOff {
		frames = append(frames, end...)
	}
	return Answer{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: strings.Join(frames, "")}
}

// next records a request, or its refusal, and returns the step for it.
func (s *Server) next(request Request, refusal error) Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	if refusal != nil {
		s.refusals = append(s.refusals, refusal.Error())
		return nil
	}
	s.requests = append(s.requests, request)
	if len(s.steps) == 0 {
		return s.otherwise
	}
	step := s.steps[0]
	s.steps = s.steps[1:]
	return step
}

func (s *Server) withIDs(calls []llm.Call) []llm.Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls = slices.Clone(calls)
	for i := range calls {
		s.calls++
		if calls[i].ID == "" {
			calls[i].ID = fmt.Sprintf("call%05d", s.calls)
		}
	}
	return calls
}

var identifier = regexp.MustCompile(`^[\w-]{1,64}$`)

// checkConversation holds the rules that all three services share.
func checkConversation(request Request) error {
	if request.Model == "" || len(request.Messages) == 0 {
		return errors.New("a model and at least one message are required")
	}
	names := slices.Clone(request.Tools)
	owed, seen := map[string]bool{}, map[string]bool{}
	for _, m := range request.Messages {
		switch {
		case m.Role == llm.Result && !owed[m.CallID]:
			return fmt.Errorf("the tool result %q answers no call before it", m.CallID)
		case m.Role != llm.Result && len(owed) > 0:
			return errors.New("every tool call must be answered before any other message")
		case len(m.Calls) == 0 && strings.TrimSpace(m.Text) == "":
			return errors.New("every message must have content")
		}
		delete(owed, m.CallID)
		for _, call := range m.Calls {
			if seen[call.ID] {
				return fmt.Errorf("the call id %q is not unique", call.ID)
			}
			if !isObject(call.Arguments) {
				return errors.New("invalid tool call arguments")
			}
			owed[call.ID] = true
			seen[call.ID] = true
			names = append(names, call.ID, call.Name)
		}
	}
	if len(owed) > 0 {
		return errors.New("every tool call must be answered")
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !identifier.MatchString(name) }); i >= 0 {
		return fmt.Errorf("%q does not match %s", names[i], identifier)
	}
	return nil
}

func isObject(text string) bool {
	var fields map[string]json.RawMessage
	return json.Unmarshal([]byte(text), &fields) == nil && fields != nil
}

// strictly decodes JSON and refuses any field that v does not have.
func strictly(data []byte, v any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(v)
}

// sign stands for the opaque state that a service wants back, which only the same model can verify.
func sign(model, subject string) string {
	return fmt.Sprintf("<%.12x>", sha256.Sum256([]byte(model+"\x00"+subject)))
}

func openAIError(code, message string) object {
	return object{"error": object{"message": message, "type": "invalid_request_error", "param": nil, "code": code}}
}
