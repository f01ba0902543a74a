package models_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/llm"
	"flightroom/internal/llm/models"
	"flightroom/internal/testkit/llmtest"
)

// conversation drives a model as the agent does, through a checkpoint after every round.
type conversation struct {
	t     *testing.T
	model llm.Model
	llm.Request
}

func open(t *testing.T, endpoint llm.Endpoint) llm.Model {
	t.Helper()
	model, err := models.Open(endpoint, &http.Client{})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func talk(t *testing.T, endpoint llm.Endpoint) *conversation {
	t.Helper()
	return &conversation{t, open(t, endpoint), llm.Request{
		System:   "You change files.",
		Tools:    []llm.Tool{{Name: "read_file", Description: "Reads a file.", Parameters: []byte(`{"type":"object","properties":{"path":{"type":"string"}}}`)}},
		Messages: []llm.Message{{Role: llm.User, Text: "Fix <b> & ü\u2028"}},
		Effort:   policy.EffortMedium,
	}}
}

func (c *conversation) round() llm.Reply {
	c.t.Helper()
	reply, err := c.model.Complete(c.t.Context(), c.Request)
	if failed, ok := errors.AsType[*llm.Error](err); ok {
		c.t.Fatalf("%s: %s", failed.Class, failed.Detail)
	} else if err != nil {
		c.t.Fatal(err)
	}
	c.Messages = append(c.Messages, reply.Message)
	for _, call := range reply.Message.Calls {
		c.Messages = append(c.Messages, llm.Message{Role: llm.Result, CallID: call.ID, Text: "result of " + call.Arguments})
	}
	saved, err := json.Marshal(c.Messages)
	if err != nil {
		c.t.Fatal(err)
	}
	c.Messages = decode[[]llm.Message](c.t, saved)
	return reply
}

func (c *conversation) say(text string) {
	c.Messages = append(c.Messages, llm.Message{Role: llm.User, Text: text})
}

func (c *conversation) failure() *llm.Error {
	c.t.Helper()
	_, err := c.model.Complete(c.t.Context(), c.Request)
	failed, ok := errors.AsType[*llm.Error](err)
	if !ok {
		c.t.Fatalf("got %v, want an *llm.Error", err)
	}
	return failed
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func holds(t *testing.T, body []byte, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(string(body), part) {
			t.Errorf("%s is missing from %s", part, body)
		}
	}
}

// onEveryProtocol also fails the test if the fake had to refuse anything.
func onEveryProtocol(t *testing.T, test func(*testing.T, *llmtest.Server, *conversation)) {
	for _, provider := range append(slices.Clone(llmtest.Providers), org.AzureOpenAI) {
		t.Run(string(provider), func(t *testing.T) {
			server := llmtest.New(t, provider)
			test(t, server, talk(t, server.Endpoint()))
			equal(t, server.Refusals(), nil)
		})
	}
}

func read(path string) llmtest.Step { return llmtest.Call("read_file", llmtest.Args{"path": path}) }

func calling(calls ...llm.Call) llmtest.Step {
	return func(llmtest.Request) llmtest.Answer { return llmtest.Answer{Calls: calls} }
}

func TestAToolLoopRunsToItsEnd(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, server *llmtest.Server, c *conversation) {
		server.Then(read("a"), llmtest.Together(llmtest.Say("Two more."), read("b"), read("c")), llmtest.Say("Finished."))
		equal(t, c.round().Message.Calls, []llm.Call{{ID: "call00001", Name: "read_file", Arguments: `{"path":"a"}`}})
		equal(t, c.round().Message.Text, "Two more.")
		last := c.round()
		equal(t, []any{last.Message.Role, last.Message.Text, last.CutOff, last.Effort}, []any{llm.Assistant, "Finished.", false, policy.EffortMedium})

		sent := server.Last()
		equal(t, []any{sent.Model, sent.System, sent.Effort, sent.Tools}, []any{llmtest.Model, c.System, "medium", []string{"read_file"}})
		want := slices.Clone(c.Messages[:len(c.Messages)-1])
		for i := range want {
			want[i].Native = nil
		}
		equal(t, sent.Messages, want)
	})
}

func TestEachRequestIsAPrefixOfTheNextWithOpaqueStateInIt(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, server *llmtest.Server, c *conversation) {
		server.Then(read("<a>"), llmtest.Together(read("b"), read("c")), llmtest.Say("x < y"), read("d"))
		for range 5 {
			if len(c.round().Message.Calls) == 0 {
				c.say("Go on.")
			}
		}
		var before map[string]json.RawMessage
		for _, request := range server.Requests() {
			now := decode[map[string]json.RawMessage](t, request.Body)
			for name, was := range before {
				if name == "messages" || name == "input" {
					was = was[:len(was)-len("]")]
				}
				if !strings.HasPrefix(string(now[name]), string(was)) {
					t.Errorf("%s was\n%s\nand became\n%s", name, was, now[name])
				}
			}
			before = now
		}
		// One for each of four calls on Chat Completions, and for each of four replies elsewhere.
		sent := string(server.Last().Body)
		equal(t, strings.Count(sent, `signature":`)+strings.Count(sent, `"encrypted_content":`), 4)
	})
}

func TestUsageHasTheSameMeaningOnEveryProtocol(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, server *llmtest.Server, c *conversation) {
		usage := llm.Usage{Known: true, Input: 1000, Cached: 600, Output: 50, Reasoning: 30}
		if strings.HasSuffix(t.Name(), string(org.Anthropic)) {
			usage.Stored = 200
		}
		server.Then(func(llmtest.Request) llmtest.Answer { return llmtest.Answer{Text: "Hi.", Usage: usage} })
		equal(t, c.round().Usage, usage)
	})
}

func TestACutOffCallIsReportedAndTheConversationGoesOn(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, server *llmtest.Server, c *conversation) {
		server.Then(llmtest.CutOff(calling(llm.Call{Name: "read_file", Arguments: `{"path":"a`})), llmtest.CutOff(llmtest.Say("")))
		for range 2 {
			equal(t, c.round().CutOff, true)
			c.say("Make smaller edits.")
		}
		equal(t, c.round().Message.Text, "Done.")
	})
}

func TestEmptyMessagesAreNeverSent(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, server *llmtest.Server, c *conversation) {
		server.Then(llmtest.Say(""), llmtest.Say(" \n"), llmtest.Together(llmtest.Say("\n"), read("a")))
		for range 2 {
			equal(t, strings.TrimSpace(c.round().Message.Text), "")
			c.say("Go on.")
		}
		c.round()
		c.Messages[len(c.Messages)-1].Text = ""
		c.round()
	})
}

func TestRepeatedCallIDsAndOddNamesAreMended(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, server *llmtest.Server, c *conversation) {
		call := llm.Call{ID: "call_0", Name: "read_file", Arguments: "{}"}
		server.Then(calling(call, call), calling(call, llm.Call{Name: "functions.read file"}))
		ids := map[string]bool{}
		for range 3 {
			for _, call := range c.round().Message.Calls {
				ids[call.ID] = true
				equal(t, call.Arguments, "{}")
			}
		}
		equal(t, len(ids), 4)
	})
}

func TestHistoryMayBeBuiltShortenedOrEdited(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, server *llmtest.Server, c *conversation) {
		c.Messages = append(c.Messages,
			llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "my.own:1", Name: "read_file", Arguments: `{"cut`}}},
			llm.Message{Role: llm.Result, CallID: "my.own:1", Text: "first"})
		server.Then(llmtest.Together(read("a"), read("b")))
		c.round()
		c.Messages[3].Calls, c.Messages = c.Messages[3].Calls[:1], c.Messages[:5]
		c.Messages[4].Text = "(shortened)"
		before := slices.Clone(c.Messages)
		c.round()
		equal(t, server.Last().Results(), []string{"first", "(shortened)"})
		equal(t, c.Messages[:5], before)
	})
}

func TestAConversationSurvivesAChangeOfProtocolOrModel(t *testing.T) {
	for _, from := range llmtest.Providers {
		for _, to := range llmtest.Providers {
			t.Run(fmt.Sprint(from, " to ", to), func(t *testing.T) {
				c := talk(t, llmtest.New(t, from, llmtest.Together(llmtest.Say("Looking."), read("a"))).Endpoint())
				c.round()
				next := llmtest.New(t, to)
				endpoint := next.Endpoint()
				endpoint.Model = "another"
				c.model = open(t, endpoint)
				equal(t, len(c.round().Quirks), 0)
				equal(t, next.Last().Results(), []string{`result of {"path":"a"}`})
			})
		}
	}
}

func TestTheFakesRefuseAnUnansweredCall(t *testing.T) {
	for _, provider := range llmtest.Providers {
		server := llmtest.New(t, provider, read("a"))
		c := talk(t, server.Endpoint())
		c.round()
		c.Messages[2] = llm.Message{Role: llm.User, Text: "Never mind."}
		equal(t, c.failure().Class, llm.Refused)
		equal(t, len(server.Refusals()), 1)
	}
}

func TestARoundStopsWithItsContext(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, server *llmtest.Server, c *conversation) {
		gate := llmtest.Hold(llmtest.Say("Too late."))
		server.Then(gate.Step)
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-gate.Reached; cancel() }()
		if _, err := c.model.Complete(ctx, c.Request); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAWrongKeyIsRefusedAndKeptOutOfTheLog(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, server *llmtest.Server, _ *conversation) {
		endpoint := server.Endpoint()
		endpoint.Key = "wrong/key-1234"
		failed := talk(t, endpoint).failure()
		equal(t, failed.Class, llm.KeyRefused)
		holds(t, []byte(failed.Detail), "provided: [key]")
	})
}

func TestProbeNeedsACallThereAndBack(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, server *llmtest.Server, c *conversation) {
		ping := llmtest.Call("ping", llmtest.Args{"word": "hello"})
		server.Then(ping, llmtest.Say("pong"))
		equal(t, models.Probe(t.Context(), c.model), nil)
		equal(t, server.Last().Results(), []string{"pong"})

		server.Then(llmtest.Say("I have no tools."), ping, llmtest.Raw(400, "{}"))
		for _, want := range []llm.Class{llm.NoTools, llm.Refused} {
			if failed, ok := errors.AsType[*llm.Error](models.Probe(t.Context(), c.model)); !ok || failed.Class != want {
				t.Errorf("got %v, want %s", failed, want)
			}
		}
	})
}
