package models_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/llm"
	"flightroom/internal/testkit/llmtest"
)

// The replies and refusals in this file are written from documentation and bug reports.

func completion(message, finish string) llmtest.Step {
	return llmtest.Raw(200, fmt.Sprintf(`{"choices":[{"message":%s,"finish_reason":%q}]}`, message, finish))
}

func TestLooselyFormedCallsAreTaken(t *testing.T) {
	for name, test := range map[string]struct{ call, arguments string }{
		"no id or type":       {`{"function":{"name":"read_file","arguments":"{\"a\":1}"}}`, `{"a":1}`},
		"empty id":            {`{"id":"","function":{"name":"read_file","arguments":"{}"}}`, `{}`},
		"numeric id":          {`{"id":7,"function":{"name":"read_file","arguments":"{}"}}`, `{}`},
		"arguments as object": {`{"id":"a","function":{"name":"read_file","arguments":{"a":1}}}`, `{"a":1}`},
		"empty arguments":     {`{"id":"a","function":{"name":"read_file","arguments":""}}`, `{}`},
		"null arguments":      {`{"id":"a","function":{"name":"read_file","arguments":null}}`, `{}`},
		"no arguments":        {`{"id":"a","function":{"name":"read_file"}}`, `{}`},
		"malformed arguments": {`{"id":"a","function":{"name":"read_file","arguments":"{'a':"}}`, `{'a':`},
	} {
		t.Run(name, func(t *testing.T) {
			// The finish reason says that there are no calls, as Gemini's can.
			server := llmtest.New(t, org.OpenAICompatible, completion(`{"tool_calls":[`+test.call+`]}`, "stop"))
			c := talk(t, server.Endpoint())
			reply := c.round()
			equal(t, reply.Message.Calls[0].Arguments, test.arguments)
			equal(t, reply.Usage.Known, false)
			c.round()
			equal(t, server.Refusals(), nil)
		})
	}
}

func TestAssistantMessagesGoBackAsTheyCame(t *testing.T) {
	const call = `{"id":"Ab3dE6gH9","type":"function","index":0,"function":{"name":"read_file","arguments":"{ \"path\": \"a\" }"}`
	for name, message := range map[string]string{
		"Gemini":     `{"role":"assistant","tool_calls":[` + call + `,"extra_content":{"google":{"thought_signature":"c2ln"}}}]}`,
		"DeepSeek":   `{"role":"assistant","content":"","reasoning_content":"","tool_calls":[` + call + `}]}`,
		"OpenRouter": `{"role":"assistant","content":null,"reasoning_details":[{"type":"reasoning.encrypted","data":"eA==","n":12345678901234567890}],"tool_calls":[` + call + `}]}`,
		"Ollama":     `{"role":"assistant","content":"","reasoning":"Hm.","tool_calls":[` + call + `}]}`,
		"Mistral":    `{"role":"assistant","prefix":false,"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]}],"tool_calls":[` + call + `}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			server := llmtest.New(t, org.OpenAICompatible, completion(message, "tool_calls"))
			c := talk(t, server.Endpoint())
			equal(t, c.round().Message.Text, "")
			c.round()
			sent := decode[struct{ Messages []any }](t, server.Last().Body)
			equal(t, sent.Messages[2], decode[any](t, []byte(message)))
		})
	}
}

func TestOtherFormsOfAChatReply(t *testing.T) {
	server := llmtest.New(t, org.OpenAICompatible,
		completion(`{"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"Hello"}],"tool_calls":[]}`, "model_length"),
		completion(`{"content":null,"refusal":"No."}`, "stop"),
		completion(`{"function_call":{"name":"read_file","arguments":"{}"}}`, "function_call"))
	c := talk(t, server.Endpoint())
	reply := c.round()
	equal(t, []any{reply.Message.Text, reply.CutOff}, []any{"Hello", true})
	c.say("Go on.")
	equal(t, c.round().Message.Text, "No.")
	c.say("Go on.")
	equal(t, len(c.round().Message.Calls), 1)
	c.round()
}

func TestChatUsage(t *testing.T) {
	for usage, want := range map[string]llm.Usage{
		`null`:  {},
		`"n/a"`: {},
		`{"prompt_tokens":10,"prompt_tokens_details":{"cached_tokens":2,"cache_write_tokens":7}}`: {Known: true, Input: 10, Cached: 2, Stored: 7},
		`{"prompt_tokens":0}`:   {},
		`{"prompt_tokens":-50}`: {},
		`{"prompt_tokens":10,"completion_tokens":5,"total_tokens":40}`:                {Known: true, Input: 10, Output: 30, Reasoning: 25},
		`{"prompt_tokens":10,"completion_tokens":5,"prompt_cache_hit_tokens":8}`:      {Known: true, Input: 10, Cached: 8, Output: 5},
		`{"prompt_tokens":10,"completion_tokens":5,"completion_tokens_details":null}`: {Known: true, Input: 10, Output: 5},
	} {
		server := llmtest.New(t, org.OpenAICompatible, llmtest.Raw(200, `{"choices":[{"message":{"content":"Hi."}}],"usage":`+usage+`}`))
		equal(t, talk(t, server.Endpoint()).round().Usage, want)
	}
}

func TestARefusalByNameIsGotPastAndRemembered(t *testing.T) {
	has := func(part string) func(string) bool {
		return func(body string) bool { return strings.Contains(body, part) }
	}
	lacks := func(part string) func(string) bool {
		return func(body string) bool { return !strings.Contains(body, part) }
	}
	const toolsWithEffort = `{"error":{"message":"Function tools with reasoning_effort are not supported for m in /v1/chat/completions.","param":"reasoning_effort","code":null}}`
	for name, test := range map[string]struct {
		provider org.AIProvider
		model    string
		refuses  func(body string) bool
		status   int
		says     string
		quirks   []string
		effort   policy.Effort
	}{
		"Ollama, effort": {org.OpenAICompatible, "m", has(`"reasoning_effort"`), 400,
			`{"error":{"message":"\"m\" does not support thinking"}}`, []string{"no_effort"}, ""},
		"Mistral, effort": {org.OpenAICompatible, "m", has(`"reasoning_effort"`), 422,
			`{"object":"error","message":{"detail":[{"type":"extra_forbidden","loc":["body","reasoning_effort"],"input":"medium"}]}}`, []string{"no_effort"}, ""},
		"Mistral, user after tool": {org.OpenAICompatible, "m", regexp.MustCompile(`"tool_call_id":"\w{9}"},{"content":"[^"]*","role":"user"`).MatchString, 400,
			`{"object":"error","message":"Unexpected role 'user' after role 'tool'"}`, []string{"reply_after_results"}, policy.EffortMedium},
		"DeepSeek": {org.OpenAICompatible, "m", lacks(`"reasoning_content":""`), 400,
			`{"error":{"message":"The reasoning_content in the thinking mode must be passed back to the API."}}`, []string{"reasoning_content"}, policy.EffortMedium},
		"Gemini": {org.OpenAICompatible, "m", lacks("skip_thought_signature_validator"), 400,
			`[{"error":{"code":400,"message":"Function call is missing a thought_signature","status":"INVALID_ARGUMENT"}}]`, []string{"thought_signature"}, policy.EffortMedium},
		"tools only with effort none": {org.OpenAICompatible, "gpt-6-sol", lacks(`"reasoning_effort":"none"`), 400,
			toolsWithEffort, []string{"effort_none"}, ""},
		"tools only with no effort": {org.OpenAICompatible, "gpt-5.4", has(`"reasoning_effort"`), 400,
			toolsWithEffort, []string{"effort_none", "no_effort"}, ""},
		"Claude through a gateway": {org.OpenAICompatible, "anthropic/claude", has(`"cache_control"`), 400,
			`{"error":{"message":"Unknown parameter: 'cache_control'."}}`, []string{"no_cache_control"}, policy.EffortMedium},
		"Mistral, usage of a stream": {org.OpenAICompatible, "m", has(`"stream_options"`), 422,
			`{"object":"error","message":{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"]}]}}`, []string{"no_stream_options"}, policy.EffortMedium},
		"llama.cpp, tools in a stream": {org.OpenAICompatible, "m", has(`"stream":true`), 500,
			`{"error":{"message":"Cannot use tools with stream"}}`, []string{"no_stream"}, policy.EffortMedium},
		"Responses, no right to stream": {org.OpenAI, "m", has(`"stream":true`), 400,
			`{"error":{"message":"Your organization must be verified to stream this model.","param":"stream"}}`, []string{"no_stream"}, policy.EffortMedium},
		"OpenRouter, credit for no longest reply": {org.OpenAICompatible, "m", lacks(`"max_tokens":20000`), 402,
			`{"error":{"code":402,"message":"This request requires more credits, or fewer max_tokens. You requested up to 128000 tokens, but can only afford 61000."}}`, []string{"max_tokens:20000"}, policy.EffortMedium},
		"Responses, no reasoning": {org.OpenAI, "m", has(`"effort"`), 400,
			`{"error":{"message":"Unsupported parameter: 'reasoning.effort' is not supported with this model.","code":"unsupported_parameter"}}`, []string{"no_effort"}, ""},
		"Responses, one effort": {org.OpenAI, "m", has(`"medium"`), 400,
			`{"error":{"message":"Unsupported value: 'medium' is not supported with this model.","param":"reasoning.effort"}}`, []string{"no_effort:medium"}, ""},
		"Responses, include": {org.OpenAI, "m", has(`"include"`), 400,
			`{"error":{"message":"Encrypted content is not supported with this model.","param":"include"}}`, []string{"no_encrypted_reasoning"}, policy.EffortMedium},
		"Messages, effort": {org.Anthropic, "m", has(`"output_config"`), 400,
			`{"type":"error","error":{"message":"This model does not support the effort parameter."}}`, []string{"no_effort"}, ""},
		"Messages, thinking": {org.Anthropic, "m", has(`"adaptive"`), 400,
			`{"type":"error","error":{"message":"adaptive thinking is not supported on this model"}}`, []string{"no_adaptive_thinking"}, policy.EffortMedium},
		"Messages, caching": {org.Anthropic, "m", has(`"cache_control"`), 400,
			`{"type":"error","error":{"message":"cache_control: Extra inputs are not permitted"}}`, []string{"no_cache_control"}, policy.EffortMedium},
		"Messages, output limit": {org.Anthropic, "m", lacks(`"max_tokens":8192`), 400,
			`{"type":"error","error":{"message":"max_tokens: 20000 > 8192, which is the maximum allowed"}}`, []string{"max_tokens:8192"}, policy.EffortMedium},
	} {
		t.Run(name, func(t *testing.T) {
			server := llmtest.New(t, test.provider)
			server.Otherwise(func(request llmtest.Request) llmtest.Answer {
				if test.refuses(string(request.Body)) {
					return llmtest.Answer{Status: test.status, Body: test.says}
				}
				return llmtest.Answer{Text: "Fine."}
			})
			endpoint := server.Endpoint()
			endpoint.Model = test.model
			c := talk(t, endpoint)
			c.Messages = append(c.Messages,
				llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "call_1", Name: "read_file", Arguments: "{}"}}},
				llm.Message{Role: llm.Result, CallID: "call_1", Text: "text"})
			c.say("One more thing.")
			reply := c.round()
			equal(t, []any{reply.Quirks, reply.Effort}, []any{test.quirks, test.effort})

			attempts := len(server.Requests())
			endpoint.Quirks = reply.Quirks
			for _, model := range []llm.Model{c.model, open(t, endpoint)} {
				c.model = model
				c.say("Go on.")
				equal(t, c.round().Quirks, test.quirks)
			}
			equal(t, len(server.Requests()), attempts+2)
		})
	}
}

func TestARemedyThatDoesNotHelpIsForgotten(t *testing.T) {
	refusal := llmtest.Raw(400, `{"error":{"message":"Function tools with reasoning_effort are not supported"}}`)
	c := talk(t, llmtest.New(t, org.OpenAICompatible, refusal, refusal, refusal).Endpoint())
	equal(t, c.failure().Class, llm.NoTools)
	reply := c.round()
	equal(t, []any{len(reply.Quirks), reply.Effort}, []any{0, policy.EffortMedium})
}

func TestAServerThatRefusesItsOwnFieldsGetsPlainMessages(t *testing.T) {
	server := llmtest.New(t, org.OpenAICompatible, read("a"), llmtest.Raw(400, `{"error":{"message":"'messages.2': property 'extra_content' is unsupported"}}`))
	c := talk(t, server.Endpoint())
	c.round()
	equal(t, c.round().Quirks, []string{"plain_messages"})
	equal(t, strings.Contains(server.Sent(), "extra_content"), true)
	equal(t, strings.Contains(string(server.Last().Body), "extra_content"), false)
}

func TestAnOpenAIGatewayWithoutResponsesGetsChatCompletions(t *testing.T) {
	endpoint := llmtest.New(t, org.OpenAICompatible, read("a")).Endpoint()
	endpoint.Provider = org.OpenAI
	c := talk(t, endpoint)
	equal(t, c.round().Quirks, []string{"no_responses"})
	equal(t, c.round().Message.Text, "Done.")
}

func TestFewParametersAreSent(t *testing.T) {
	for provider, want := range map[org.AIProvider][]string{
		org.OpenAICompatible: {`"model"`, `"messages"`, `"stream":true`, `"stream_options":{"include_usage":true}`},
		org.OpenAI:           {`"stream":true`, `"model"`, `"input"`, `"instructions"`, `"store":false`, `"include":["reasoning.encrypted_content"]`},
		org.Anthropic:        {`"stream":true`, `"model"`, `"messages"`, `"max_tokens"`, `"system"`, `"cache_control":{"type":"ephemeral"}`},
	} {
		server := llmtest.New(t, provider)
		c := talk(t, server.Endpoint())
		c.Tools, c.Effort = nil, ""
		equal(t, c.round().Effort, "")
		holds(t, server.Last().Body, want...)
		equal(t, len(decode[map[string]json.RawMessage](t, server.Last().Body)), len(want))
	}
}

func TestAnthropicTakesNothingFromTheEnvironment(t *testing.T) {
	elsewhere := llmtest.New(t, org.Anthropic)
	t.Setenv("ANTHROPIC_BASE_URL", elsewhere.URL)
	t.Setenv("ANTHROPIC_API_KEY", llmtest.Key)
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "another")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Leak: 1")
	t.Setenv("ANTHROPIC_CONFIG_DIR", t.TempDir())
	t.Setenv("ANTHROPIC_PROFILE", "missing")

	server := llmtest.New(t, org.Anthropic)
	talk(t, server.Endpoint()).round()
	equal(t, server.Last().Header.Get("X-Leak"), "")

	keyless := server.Endpoint()
	keyless.Key = ""
	equal(t, talk(t, keyless).failure().Class, llm.KeyRefused)
	equal(t, len(elsewhere.Requests()), 0)
}

func TestAnInterruptedReplyIsNotTakenForTheLastWord(t *testing.T) {
	for reason, want := range map[string]bool{"insufficient_system_resource": true, "MALFORMED_FUNCTION_CALL": true, "abort": true, "max_tokens": true, "eos": false, "": false} {
		server := llmtest.New(t, org.OpenAICompatible, completion(`{"content":"<think>Hm.</think>\nNow I will"}`, reason))
		reply := talk(t, server.Endpoint()).round()
		equal(t, []any{reason, reply.Message.Text, reply.CutOff}, []any{reason, "Now I will", want})
	}
}
