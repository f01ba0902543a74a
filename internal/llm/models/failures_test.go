package models_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/llm"
	"flightroom/internal/llm/models"
	"flightroom/internal/testkit/llmtest"
)

// failing is a provider in memory, so that waits pass on synctest's clock.
type failing struct {
	answer   func(*http.Request) (*http.Response, error)
	attempts int
}

func (f *failing) RoundTrip(request *http.Request) (*http.Response, error) {
	f.attempts++
	return f.answer(request)
}

func answering(status int, body string, header ...string) *failing {
	answer := llmtest.Raw(status, body, header...)(llmtest.Request{})
	return &failing{answer: func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: status, Header: answer.Header, Body: io.NopCloser(strings.NewReader(body))}, nil
	}}
}

func (f *failing) talk(t *testing.T, provider org.AIProvider) *conversation {
	t.Helper()
	endpoint := llm.Endpoint{Provider: provider, BaseURL: "http://model.test/v1", Key: llmtest.Key, Model: "m"}
	model, err := models.Open(endpoint, &http.Client{Transport: f})
	if err != nil {
		t.Fatal(err)
	}
	return &conversation{t, model, llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Hi."}}}}
}

const allAttempts = 1 + limits.ModelRetries

func TestFailuresAreClassedAndOnlyPassingOnesRetried(t *testing.T) {
	for name, test := range map[string]struct {
		status   int
		body     string
		class    llm.Class
		attempts int
	}{
		"OpenAI overflow":      {400, `{"error":{"message":"x","code":"context_length_exceeded"}}`, llm.TooLong, 1},
		"Responses overflow":   {400, `{"error":{"message":"Your input exceeds the context window of this model."}}`, llm.TooLong, 1},
		"Anthropic overflow":   {400, `{"type":"error","error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}`, llm.TooLong, 1},
		"Gemini overflow":      {400, `[{"error":{"code":400,"message":"The input token count (9) exceeds the maximum"}}]`, llm.TooLong, 1},
		"xAI overflow":         {400, `{"error":"This model's maximum prompt length is 8 but the request contains 9 tokens."}`, llm.TooLong, 1},
		"vLLM overflow":        {400, `{"object":"error","message":"This model's maximum context length is 8 tokens."}`, llm.TooLong, 1},
		"llama.cpp overflow":   {400, `{"error":{"type":"exceed_context_size_error"}}`, llm.TooLong, 1},
		"proxy's body limit":   {413, `<html>Too large</html>`, llm.TooLong, 1},
		"Groq, too large":      {413, `{"error":{"message":"Request too large for model m on tokens per minute (TPM)","code":"rate_limit_exceeded"}}`, llm.TooLong, 1},
		"Groq overflow":        {400, `{"error":{"message":"Please reduce the length of the messages or completion."}}`, llm.TooLong, 1},
		"LM Studio overflow":   {400, `{"error":"The number of tokens to keep from the initial prompt is greater than the context length"}`, llm.TooLong, 1},
		"Kimi overflow":        {400, `{"error":{"message":"Invalid request: Your request exceeded model token limit: 8"}}`, llm.TooLong, 1},
		"badly sampled call":   {400, `{"error":{"message":"x","code":"tool_use_failed","failed_generation":"maximum context length"}}`, llm.BadReply, allAttempts},
		"Gemini daily quota":   {429, `[{"error":{"details":[{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]},{"retryDelay":"7s"}]}}]`, llm.RateLimited, 1},
		"next to no credit":    {402, `{"error":{"message":"fewer max_tokens, but can only afford 12"}}`, llm.OutOfCredit, 1},
		"rate limit":           {429, `{"error":{"code":"rate_limit_exceeded"}}`, llm.RateLimited, allAttempts},
		"Gemini rate limit":    {429, `[{"error":{"message":"You exceeded your current quota, check your plan and billing details."}}]`, llm.RateLimited, allAttempts},
		"out of money":         {429, `{"error":{"type":"insufficient_quota","code":null}}`, llm.OutOfCredit, 1},
		"spend limit":          {429, `{"error":{"code":"project_spend_limit_exceeded"}}`, llm.OutOfCredit, 1},
		"Anthropic credit":     {400, `{"error":{"message":"Your credit balance is too low"}}`, llm.OutOfCredit, 1},
		"DeepSeek balance":     {402, `{}`, llm.OutOfCredit, 1},
		"credit inside a 200":  {200, `{"error":{"code":402,"message":"x"}}`, llm.OutOfCredit, 1},
		"limit inside a 200":   {200, `{"error":{"code":429,"message":"x"}}`, llm.RateLimited, allAttempts},
		"outage inside a 200":  {200, `{"error":"upstream failed"}`, llm.Unreachable, allAttempts},
		"failed response":      {200, `{"status":"failed","output":[],"error":{"code":"server_error"},"text":"rate_limit"}`, llm.Unreachable, allAttempts},
		"suspended":            {403, `{"error":{"message":"suspended"}}`, llm.KeyRefused, 1},
		"Gemini bad key":       {400, `[{"error":{"message":"API key not valid."}}]`, llm.KeyRefused, 1},
		"unknown model":        {404, `{"error":{"code":"model_not_found"}}`, llm.UnknownModel, 1},
		"unknown deployment":   {404, `{"error":{"code":"DeploymentNotFound"}}`, llm.UnknownModel, 1},
		"Azure filter":         {400, `{"error":{"type":null,"code":"content_filter","innererror":{"code":"ResponsibleAIPolicyViolation"}}}`, llm.Filtered, 1},
		"Ollama without tools": {400, `{"error":{"message":"m does not support tools"}}`, llm.NoTools, 1},
		"vLLM without flags":   {400, `{"message":"\"auto\" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set"}`, llm.NoTools, 1},
		"llama.cpp no jinja":   {500, `{"error":{"message":"tools param requires --jinja flag"}}`, llm.NoTools, 1},
		"llama.cpp template":   {500, `{"error":{"message":"Jinja Exception: no such filter"}}`, llm.Refused, 1},
		"overloaded":           {529, `{"error":{"type":"overloaded_error"}}`, llm.Unreachable, allAttempts},
		"echoed conversation":  {422, `{"detail":[{"msg":"bad","input":"maximum context length"}]}`, llm.Refused, 1},
		"a web page":           {200, `<html>Sign in</html>`, llm.BadReply, 1},
		"some other JSON":      {200, `{"hello":1}`, llm.BadReply, 1},
		"over the size limit":  {200, `{"choices":[{"message":{}}],"output":[],"content":[]}` + strings.Repeat(" ", limits.ModelReplyBytes), llm.BadReply, 1},
	} {
		for _, provider := range llmtest.Providers {
			t.Run(name+"/"+string(provider), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					server := answering(test.status, test.body)
					equal(t, []any{server.talk(t, provider).failure().Class, server.attempts}, []any{test.class, test.attempts})
				})
			})
		}
	}
}

func TestARepliesOwnReasonForStopping(t *testing.T) {
	for _, test := range []struct {
		provider org.AIProvider
		body     string
		class    llm.Class
	}{
		{org.OpenAICompatible, `{"choices":[{"message":{"content":"Half"},"finish_reason":"error"}]}`, llm.Unreachable},
		{org.OpenAICompatible, `{"choices":[{"error":{"code":402},"finish_reason":"error"}]}`, llm.OutOfCredit},
		{org.OpenAICompatible, `{"choices":[{"message":{},"finish_reason":"content_filter"}]}`, llm.Filtered},
		{org.OpenAICompatible, `{"choices":[{"message":{"tool_calls":[null]}}]}`, llm.BadReply},
		{org.OpenAI, `{"status":"incomplete","incomplete_details":{"reason":"content_filter"}}`, llm.Filtered},
		{org.Anthropic, `{"content":[],"stop_reason":"refusal"}`, llm.Filtered},
	} {
		synctest.Test(t, func(t *testing.T) {
			equal(t, answering(200, test.body).talk(t, test.provider).failure().Class, test.class)
		})
	}
}

func TestWaitsBetweenAttempts(t *testing.T) {
	const hiccup = limits.ModelBackoff * (1<<limits.ModelRetries - 1)
	for name, test := range map[string]struct {
		server   *failing
		attempts int
		waits    time.Duration
	}{
		"a persistent 500": {answering(500, ""), allAttempts, hiccup},
		"seconds":          {answering(429, "", "Retry-After", "20"), allAttempts, limits.ModelRetries * 20 * time.Second},
		"milliseconds":     {answering(503, "", "Retry-After-Ms", "5000"), allAttempts, limits.ModelRetries * 5 * time.Second},
		"a date":           {answering(503, "", "Retry-After", "Sat, 01 Jan 2000 00:00:30 GMT"), allAttempts, 30*time.Second + hiccup - limits.ModelBackoff},
		"in the body":      {answering(429, `[{"error":{"details":[{"retryDelay":"7s"}]}}]`), allAttempts, limits.ModelRetries * 7 * time.Second},
		"at the cap":       {answering(429, "", "Retry-After", "60"), allAttempts, limits.ModelRetries * time.Minute},
		"past the cap":     {answering(429, "", "Retry-After", "61"), 1, 0},
		"absurd":           {answering(429, "", "Retry-After", "1e300"), 1, 0},
		"told not to":      {answering(500, "", "X-Should-Retry", "false"), 1, 0},
		"no answer": {&failing{answer: func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		}}, 2, 2 * limits.ModelSilence},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				_ = test.server.talk(t, org.Anthropic).failure()
				equal(t, test.server.attempts, test.attempts)
				if waited := time.Since(start); waited < test.waits || waited > test.waits+hiccup/4 {
					t.Errorf("waited %s, want %s and some jitter", waited, test.waits)
				}
			})
		})
	}
}

func TestAWaitEndsWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := answering(429, "", "Retry-After", "50").talk(t, org.OpenAI)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		_, err := c.model.Complete(ctx, c.Request)
		equal(t, []any{errors.Is(err, context.DeadlineExceeded), time.Since(start)}, []any{true, time.Second})
	})
}

func TestAPassingFailureIsGotOver(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, server *llmtest.Server, c *conversation) {
		server.Then(llmtest.Raw(503, "busy"), llmtest.Say("Here."))
		equal(t, c.round().Message.Text, "Here.")
		equal(t, server.Requests()[0].Body, server.Requests()[1].Body)
	})
}

func TestDetailIsShortAndHoldsNoPartOfTheKey(t *testing.T) {
	body := `{"error":{"message":"key scripted\u002dmodel-key, or scrip*****-key ` + strings.Repeat("é", limits.ModelDetailBytes) + `"}}`
	failed := answering(401, body).talk(t, org.OpenAI).failure()
	holds(t, []byte(failed.Detail), "HTTP 401: key [key], or [key] é")
	equal(t, len(failed.Detail) < limits.ModelDetailBytes+20, true)
	equal(t, strings.Contains(failed.Error(), "é"), false)
}

func TestAnUntrustedCertificateFailsAtOnce(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	counted := &failing{answer: func(r *http.Request) (*http.Response, error) {
		r.URL.Scheme, r.URL.Host = "https", server.Listener.Addr().String()
		return new(http.Transport).RoundTrip(r)
	}}
	equal(t, []any{counted.talk(t, org.OpenAICompatible).failure().Class, counted.attempts}, []any{llm.Unreachable, 1})
}
