package wire

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"flightroom/internal/limits"
	"flightroom/internal/llm"
)

// Failure is an attempt that gave no usable reply.
type Failure struct {
	Class llm.Class
	// Status is the HTTP status, or the one that an error inside a 200 names; 0 if there was none.
	Status int

	// text is the provider's own, and may quote the key.
	text string
	// passing says that the same request may well succeed later.
	passing    bool
	timedOut   bool
	retryAfter time.Duration
	usage      llm.Usage
}

func (f *Failure) Error() string { return string(f.Class) }

// Says reports whether the provider's text holds any of the lower-case phrases.
func (f *Failure) Says(phrases ...string) bool {
	text := strings.ToLower(f.text[:min(len(f.text), 4*limits.ModelDetailBytes)])
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// Find returns the groups of pattern's first match in the provider's text, or nil.
func (f *Failure) Find(pattern *regexp.Regexp) []string { return pattern.FindStringSubmatch(f.text) }

// Filtered is a reply that the provider's content filter ended, and charged for.
func Filtered(reason string, usage llm.Usage) *Failure {
	return &Failure{Class: llm.Filtered, text: "the reply was stopped: " + reason, usage: usage}
}

func unreachable(err error) *Failure {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return &Failure{Class: llm.Unreachable, text: err.Error(), passing: !untrusted}
}

// Classify reads an error reply of any provider. Words count before the status,
// since out of credit can be a 429, a bad key a 400, and no tools a 500.
func Classify(status int, header http.Header, body []byte) *Failure {
	f := &Failure{Status: status, text: string(body)}
	var parsed any
	if json.Unmarshal(body, &parsed) == nil {
		f.text = strings.Join(f.gather(nil, "", parsed), " ")
	}
	f.Class, f.passing = f.class()
	f.retryAfter = cmp.Or(retryAfter(header), f.retryAfter)
	if header.Get("X-Should-Retry") == "false" {
		f.passing = false
	}
	return f
}

// gather collects the strings of an error body, whose shape differs by provider.
func (f *Failure) gather(texts []string, name string, value any) []string {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			// These repeat the conversation, whose words must decide nothing and stay out of the log.
			if !slices.Contains([]string{"input", "instructions", "tools", "output", "choices", "failed_generation"}, name) {
				texts = f.gather(texts, name, value[name])
			}
			if name == "error" && f.Status == http.StatusOK && value["output"] != nil {
				return f.gather(nil, name, value[name]) // The rest of a failed response lists its settings.
			}
		}
	case []any:
		for _, item := range value {
			texts = f.gather(texts, name, item)
		}
	case float64:
		if name == "code" && f.Status == http.StatusOK && value >= 400 && value < 600 {
			f.Status = int(value)
		}
	case string:
		if name == "retryDelay" {
			f.retryAfter, _ = time.ParseDuration(value)
		}
		texts = append(texts, value)
	}
	return texts
}

func (f *Failure) class() (class llm.Class, passing bool) {
	switch status := f.Status; {
	case status == http.StatusPaymentRequired, f.Says("insufficient_quota", "credit_balance", "credit balance", "spend_limit_exceeded",
		"usage_limit_exceeded", "billing_error", "billing_hard_limit", "insufficient balance", "insufficient credits", "api usage limits"):
		return llm.OutOfCredit, false
	case status == http.StatusTooManyRequests && f.Says("request too large"):
		return llm.TooLong, false // Larger than a whole minute's allowance.
	case status == http.StatusTooManyRequests, f.Says("rate_limit", "slow_down"):
		return llm.RateLimited, true
	case status == http.StatusRequestEntityTooLarge, f.Says("context_length_exceeded", "maximum context length", "context window", "prompt is too long",
		"input token count", "exceed_context_size", "available context size", "exceed context limit", "maximum model length", "maximum prompt length", "input is too long"):
		return llm.TooLong, false
	case f.Says("content_filter", "responsibleaipolicyviolation", "content_policy_violation", "requires moderation"):
		return llm.Filtered, false
	case status == http.StatusUnauthorized, status == http.StatusForbidden, f.Says("invalid_api_key", "api_key_invalid", "api key not valid", "valid api key"):
		return llm.KeyRefused, false
	case f.Says("not support tools", "enable-auto-tool-choice", "--jinja", "support tool use", "function tools with", "tools is not supported",
		"tools are not supported", "function calling is not", "not support function calling", "tool calling is not", "parameter: 'tools'", "only supported in v1/responses"):
		return llm.NoTools, false
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status/100 == 3,
		f.Says("model_not_found", "deploymentnotfound", "invalid_model", "model not exist", "not a valid model"):
		return llm.UnknownModel, false
	case status >= 500 && f.Says("jinja", "chat template", "conversation roles must"):
		return llm.Refused, false // A model's template fails the same way every time.
	case status == http.StatusOK && f.Says("invalid_request", "invalid_prompt"):
		return llm.Refused, false
	case status >= 500, status == http.StatusOK, status == http.StatusRequestTimeout, status == http.StatusConflict:
		return llm.Unreachable, true
	default:
		return llm.Refused, false
	}
}

func retryAfter(header http.Header) time.Duration {
	const aDay = 24 * 60 * 60 * 1000 // Keeps an absurd number from overflowing.
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms > 0 {
		return time.Duration(min(ms, aDay) * float64(time.Millisecond))
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds*1000, aDay) * float64(time.Millisecond))
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}

// partOfKey matches the way providers quote a key: its ends, with stars between.
var partOfKey = regexp.MustCompile(`[\w-]*\*{3,}[\w-]*`)

// detail returns the provider's text, fit for the log.
func (f *Failure) detail(key string) string {
	text := f.text
	if key != "" {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	text = partOfKey.ReplaceAllString(text[:min(len(text), limits.ModelDetailBytes)], "[key]")
	if f.Status != 0 {
		text = fmt.Sprintf("HTTP %d: %s", f.Status, text)
	}
	return strings.ToValidUTF8(text, "")
}
