package models_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/llm"
	"flightroom/internal/testkit/llmtest"
)

// The streams in this file are written from documentation and bug reports.

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func delta(fields string) string { return `{"choices":[{"delta":` + fields + `}]}` }

const stop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

func streaming(body func(*http.Request) io.Reader) *failing {
	return &failing{answer: func(r *http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(body(r))}, nil
	}}
}

func sending(text string) *failing {
	return streaming(func(*http.Request) io.Reader { return iotest.OneByteReader(strings.NewReader(text)) })
}

func TestAStreamGivesWhatAWholeReplyWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		parts := []string{"a", " ", "\n\n", "data: [DONE]", `"error"`, `\`, "李", "😀", `{"type":"ping"}`}
		made := "x"
		for range random.IntN(40) {
			made += parts[random.IntN(len(parts))]
		}
		return made
	}
	for _, provider := range llmtest.Providers {
		streamed, whole := llmtest.New(t, provider), llmtest.New(t, provider)
		endpoint := whole.Endpoint()
		endpoint.Quirks = []string{"no_stream"}
		a, b := talk(t, streamed.Endpoint()), talk(t, endpoint)
		for range 20 {
			step := llmtest.Together(llmtest.Say(text()), read(text()), read(text()))
			counted := func(r llmtest.Request) llmtest.Answer {
				answer := step(r)
				answer.Usage = llm.Usage{Known: true, Input: 90, Cached: 30, Stored: 40, Output: 7}
				return answer
			}
			streamed.Then(counted)
			whole.Then(counted)
			got, want := a.round(), b.round()
			equal(t, []any{got.Message.Text, got.Message.Calls, got.Usage}, []any{want.Message.Text, want.Message.Calls, want.Usage})
			equal(t, decode[any](t, got.Message.Native), decode[any](t, want.Message.Native))
			equal(t, got.Usage.Stored, 40)
		}
		equal(t, []bool{streamed.Last().Stream, whole.Last().Stream}, []bool{true, false})
	}
}

func TestAStreamThatBreaksOffGivesNoCall(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, server *llmtest.Server, c *conversation) {
		server.Then(llmtest.BreakOff(read("lost")), read("kept"))
		calls := c.round().Message.Calls
		equal(t, []any{len(calls), calls[0].Arguments}, []any{1, `{"path":"kept"}`})
	})
	synctest.Test(t, func(t *testing.T) {
		server := sending(events(delta(`{"tool_calls":[{"function":{"name":"read_file","arguments":"{}"}}]}`)))
		holds(t, []byte(server.talk(t, org.OpenAICompatible).failure().Error()), "broke off")
		equal(t, server.attempts, allAttempts)
	})
}

func TestAnErrorInMidStream(t *testing.T) {
	for _, test := range []struct {
		provider org.AIProvider
		event    string
		class    llm.Class
	}{
		{org.OpenAICompatible, `{"error":{"code":402,"message":"x"},"choices":[{"delta":{},"finish_reason":"error"}]}`, llm.OutOfCredit},
		{org.OpenAICompatible, `{"choices":[{"error":{"message":"maximum context length"}}]}`, llm.TooLong},
		{org.Anthropic, `{"type":"error","error":{"type":"overloaded_error"}}`, llm.Unreachable},
		{org.OpenAI, `{"type":"error","code":"context_length_exceeded","message":"x"}`, llm.TooLong},
		{org.OpenAI, `{"type":"response.failed","response":{"status":"failed","output":[],"error":{"code":"insufficient_quota"}}}`, llm.OutOfCredit},
	} {
		synctest.Test(t, func(t *testing.T) {
			equal(t, sending(events(test.event)).talk(t, test.provider).failure().Class, test.class)
		})
	}
}

func TestHowCompatibleServersStreamCalls(t *testing.T) {
	call := func(fields string) string { return delta(`{"tool_calls":[` + fields + `]}`) }
	const a, b = `"function":{"name":"read_file","arguments":"{\"a\":1}"}`, `"function":{"name":"read_file","arguments":"{\"b\":2}"}`
	interleaved := events(
		call(`{"index":0,"id":"x","function":{"name":"read_file"}}`), call(`{"index":1,"id":"y","function":{"name":"read_file","arguments":"{\"b\""}}`),
		call(`{"index":0,"id":"","function":{"name":null,"arguments":"{\"a\":1}"}}`), call(`{"index":1,"function":{"arguments":":2}"}}`), stop)
	for name, stream := range map[string]string{
		"interleaved":            interleaved,
		"with CRLF and comments": ": OPENROUTER PROCESSING\r\n\r\n" + strings.ReplaceAll(interleaved, "\n", "\r\n"),
		"with no blank lines":    strings.ReplaceAll(strings.ReplaceAll(interleaved, "\n\n", "\n"), "data: ", "data:"),
		"an event on two lines":  "\uFEFF" + strings.ReplaceAll(interleaved, `"delta":`, "\"delta\":\ndata: "),
		"no index and no id":     events(call(`{`+a+`}`), call(`{`+b+`}`), stop),
		"one index for all":      events(call(`{"index":0,"id":"x",`+a+`},{"index":0,"id":"y",`+b+`}`), "[DONE]"),
		"arguments as an object": events(call(`{"function":{"name":"read_file","arguments":{"a":1}}}`), call(`{"index":1,`+b+`}`), stop),
		"the name in each piece": events(call(`{"id":"x","function":{"name":"read_file","arguments":"{\"a\""}}`),
			call(`{"id":"x","function":{"name":"read_file","arguments":":1}"}}`), call(`{"id":"y",`+b+`}`), stop),
		"not a stream after all": `{"choices":[{"message":{"tool_calls":[{` + a + `},{` + b + `}]}}]}`,
	} {
		var got []string
		for _, c := range sending(stream).talk(t, org.OpenAICompatible).round().Message.Calls {
			got = append(got, c.Name+c.Arguments)
		}
		equal(t, append(got, name), []string{`read_file{"a":1}`, `read_file{"b":2}`, name})
	}
}

func TestStreamedReasoningGoesBackWhole(t *testing.T) {
	reply := sending(events(
		delta(`{"role":"assistant","content":null,"reasoning_content":"Hm"}`), delta(`{"reasoning_content":", so."}`),
		delta(`{"reasoning_details":[{"type":"reasoning.text","text":"One, "}]}`), delta(`{"reasoning_details":[{"type":"reasoning.text","text":"two","signature":"c2ln"}]}`),
		delta(`{"reasoning_details":[{"type":"reasoning.encrypted","data":"eA=="}]}`),
		delta(`{"content":[{"type":"thinking","thinking":[]}]}`), delta(`{"content":"Hel","reasoning_content":null}`), delta(`{"content":"lo"}`), stop,
	)).talk(t, org.OpenAICompatible).round()
	equal(t, reply.Message.Text, "Hello")
	holds(t, reply.Message.Native, `"reasoning_content":"Hm, so."`, `"content":[{"type":"thinking","thinking":[]},{"text":"Hello","type":"text"}]`,
		`[{"signature":"c2ln","text":"One, two","type":"reasoning.text"},{"data":"eA==","type":"reasoning.encrypted"}]`)
}

func TestReasoningStaysOutOfTheText(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, server *llmtest.Server, c *conversation) {
		for said, want := range map[string]string{
			"Hm.\n</think>\n\nDone.":                     "Done.",
			"Hm.</think>Or?</think>Done.":                "Done.",
			"<THINK>Hm.</THINK> Done.":                   "Done.",
			"Done<thinking>Hm.</thinking>.<think>And so": "Done.",
			"[THINK]Hm.[/THINK]Done.":                    "Done.",
			"<think>Hm, and never an end":                "",
			"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Done.": "Done.",
			"It now strips `</think>` and `<think>`.":                                                    "It now strips `</think>` and `<think>`.",
		} {
			server.Then(llmtest.Say(said))
			equal(t, c.round().Message.Text, want)
			c.say("Go on.")
		}
	})
}

// dripping sends a text again and again with a pause before each, and then the end. A negative count never ends.
func dripping(text string, pause time.Duration, count int, end string) *failing {
	return streaming(func(r *http.Request) io.Reader {
		reader, writer := io.Pipe()
		context.AfterFunc(r.Context(), func() { _ = writer.CloseWithError(r.Context().Err()) })
		go func() {
			for i := 0; i != count && (llm.Wait{For: pause}).Pass(r.Context()) == nil; i++ {
				_, _ = io.WriteString(writer, text)
			}
			_, _ = io.WriteString(writer, end)
		}()
		return reader
	})
}

func TestOnlySilenceTimesOut(t *testing.T) {
	word := events(delta(`{"content":"a"}`))
	synctest.Test(t, func(t *testing.T) {
		reply := dripping(word, limits.ModelSilence-time.Second, 20, events(stop, "[DONE]")).talk(t, org.OpenAICompatible).round()
		equal(t, len(reply.Message.Text), 20)
		for _, server := range []*failing{dripping(word, limits.ModelSilence+time.Second, -1, ""), dripping(": still here\n\n", time.Minute, -1, "")} {
			equal(t, []any{server.talk(t, org.OpenAICompatible).failure().Class, server.attempts}, []any{llm.Unreachable, 2})
		}
	})
}

func TestCancellingEndsAStreamAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := dripping(events(delta(`{"content":"a"}`)), time.Second, -1, "").talk(t, org.OpenAICompatible)
		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()
		start := time.Now()
		_, err := c.model.Complete(ctx, c.Request)
		equal(t, []any{errors.Is(err, context.DeadlineExceeded), time.Since(start)}, []any{true, 2500 * time.Millisecond})
	})
}

func TestAnEndlessReplyIsStoppedAtTheLimit(t *testing.T) {
	piece := strings.Repeat("a", 64*limits.KiB)
	for provider, frames := range map[org.AIProvider]string{
		org.OpenAICompatible: events(delta(fmt.Sprintf(`{"tool_calls":[{"index":0,"function":{"arguments":%q}}]}`, piece))),
		org.OpenAI:           events(fmt.Sprintf(`{"type":"response.output_text.delta","delta":%q}`, piece)),
		org.Anthropic:        events(`{"type":"content_block_start"}`, fmt.Sprintf(`{"type":"content_block_delta","delta":{"text":%q}}`, piece)),
		org.AzureOpenAI:      "data: " + piece,
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			failed := dripping(frames, time.Second, -1, "").talk(t, provider).failure()
			holds(t, []byte(failed.Error()), "larger than the limit of 3 MiB")
			equal(t, time.Since(start) <= (limits.ModelReplyBytes/(64*limits.KiB)+1)*time.Second, true)
		})
	}
}

func TestHowLongAPatientRoundGoesOn(t *testing.T) {
	gateway := answering(504, "")
	slow := &failing{answer: func(r *http.Request) (*http.Response, error) {
		time.Sleep(time.Minute)
		return gateway.answer(r)
	}}
	for name, test := range map[string]struct {
		server *failing
		lasts  time.Duration
	}{
		"loading":            {answering(503, `{"error":{"message":"Loading model"}}`), limits.ModelPatience},
		"rate limit":         {answering(429, ""), limits.ModelPatience},
		"restarting":         {&failing{answer: func(*http.Request) (*http.Response, error) { return nil, syscall.ECONNREFUSED }}, limits.ModelPatience},
		"asked for 2 min":    {answering(429, "", "Retry-After", "120"), 4 * time.Minute},
		"asked for an hour":  {answering(429, "", "Retry-After", "3600"), 0},
		"a bare 500":         {answering(500, ""), limits.ModelFaultPatience},
		"a bad key":          {answering(401, ""), 0},
		"a gateway's cutoff": {slow, 2 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := test.server.talk(t, org.OpenAICompatible)
			c.Wait = func(ctx context.Context, w llm.Wait) error { return w.Pass(ctx) }
			start := time.Now()
			_ = c.failure()
			if lasted := time.Since(start); (lasted - test.lasts).Abs() > test.lasts/3 {
				t.Errorf("%s: went on for %s, want about %s", name, lasted, test.lasts)
			}
		})
	}
}

func TestALimitThatTheCreditSetsIsNotRemembered(t *testing.T) {
	server := llmtest.New(t, org.OpenAICompatible, llmtest.Raw(402, `{"error":{"message":"fewer max_tokens, but can only afford 4000"}}`))
	equal(t, len(talk(t, server.Endpoint()).round().Quirks), 0)
	holds(t, server.Last().Body, `"max_tokens":4000`)
}
