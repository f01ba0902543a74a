package transport

import (
	"net/http"
	"slices"

	"flightroom/internal/llm"
)

// busyStatuses come from a server that is loading or overloaded (529 is Anthropic's), or from a proxy that misses it.
var busyStatuses = []int{http.StatusRequestTimeout, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout, 520, 521, 522, 523, 524, 529}

func (f *Failure) class() (llm.Class, prospect) {
	switch status := f.Status; {
	case f.Says("tool_use_failed", "output_parse_failed", "failed to call a function", "parsing tool call", "parse tool call", "tool call validation failed"):
		return llm.BadReply, spoiled // The server could not read what its own model wrote.
	case status == http.StatusPaymentRequired, f.Says("insufficient_quota", "credit_balance", "credit balance", "spend_limit_exceeded",
		"usage_limit_exceeded", "billing_error", "billing_hard_limit", "insufficient balance", "insufficient credits", "api usage limits"):
		return llm.OutOfCredit, hopeless
	case f.Says("request too large"):
		return llm.TooLong, hopeless // Larger than a whole minute's allowance.
	case status == http.StatusTooManyRequests, f.Says("rate_limit", "slow_down"):
		return llm.RateLimited, busy
	case status == http.StatusRequestEntityTooLarge, f.Says("context_length_exceeded", "maximum context length", "context window", "prompt is too long",
		"input token count", "exceed_context_size", "available context size", "exceed context limit", "maximum model length", "maximum prompt length", "input is too long",
		"greater than the context length", "exceeded model token limit", "reduce the length of the messages", "longer than the model's context",
		"maximum allowed input length", "exceeds the context length"):
		return llm.TooLong, hopeless
	case f.Says("content_filter", "responsibleaipolicyviolation", "content_policy_violation", "requires moderation"):
		return llm.Filtered, hopeless
	case status == http.StatusUnauthorized, status == http.StatusForbidden, f.Says("invalid_api_key", "api_key_invalid", "api key not valid", "valid api key"):
		return llm.KeyRefused, hopeless
	case f.Says("not support tools", "enable-auto-tool-choice", "--jinja", "support tool use", "function tools with", "tools is not supported",
		"tools are not supported", "function calling is not", "not support function calling", "tool calling is not", "parameter: 'tools'", "only supported in v1/responses"):
		return llm.NoTools, hopeless
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status/100 == 3,
		f.Says("model_not_found", "deploymentnotfound", "invalid_model", "model not exist", "not a valid model"):
		return llm.UnknownModel, hopeless
	case status >= 500 && f.Says("jinja", "chat template", "conversation roles must"):
		return llm.Refused, hopeless // A model's template fails the same way every time.
	case f.Says("tools with stream"):
		return llm.Refused, hopeless
	case status == http.StatusOK && f.Says("invalid_request", "invalid_prompt"):
		return llm.Refused, hopeless
	case slices.Contains(busyStatuses, status), (status >= 500 || status == http.StatusOK) && f.Says("overloaded", "loading", "busy", "unavailable"):
		return llm.Unreachable, busy
	case status >= 500, status == http.StatusOK, status == http.StatusConflict:
		return llm.Unreachable, faulty
	default:
		return llm.Refused, hopeless
	}
}
