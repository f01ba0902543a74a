// Package llm is the contract between Flightroom and a language model. Each
// package below it speaks one wire protocol.
package llm

import (
	"context"
	"encoding/json"
	"time"

	"flightroom/internal/domain/org"

	"flightroom/internal/domain/policy"
)

// Model answers one round of a conversation.
type Model interface {
	// Complete retries what is worth retrying. It fails with an *Error, or with
	// the context's error once that is done, or with that of the request's Wait.
	Complete(ctx context.Context, request Request) (Reply, error)
}

// Request is a whole conversation so far.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
	// Effort is Low, Medium or High, or empty to leave it to the model.
	Effort policy.Effort
	// Wait makes the round patient: it goes on for minutes while the provider is
	// busy. It is called between attempts, and must let the wait pass or fail.
	Wait func(context.Context, Wait) error
}

// Wait is a pause before another attempt.
type Wait struct {
	// Class is what the last attempt failed with.
	Class Class
	// InAll is For and all the round's earlier waits.
	For, InAll time.Duration
}

// Pass returns once the wait is over, or with the context's error.
func (w Wait) Pass(ctx context.Context) error {
	select {
	case <-time.After(w.For):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Tool describes a function that the model may call.
type Tool struct {
	Name        string
	Description string
	// Parameters is a JSON Schema object.
	Parameters json.RawMessage
}

// Role says who a message is from.
type Role string

// The roles. An assistant message with calls is followed by one result for
// each, in order, before any other role.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Result    Role = "result"
)

// Message is one step of a conversation. Its JSON form is stored in checkpoints.
type Message struct {
	Role  Role   `json:"role"`
	Text  string `json:"text,omitempty"`
	Calls []Call `json:"calls,omitempty"`
	// CallID names the call that a result answers.
	CallID string `json:"call_id,omitempty"`
	// Native is an assistant message as its protocol sent it, so that signatures
	// and reasoning go back untouched. A protocol that did not write it ignores it.
	Native json.RawMessage `json:"native,omitempty"`
}

// Call is the model's wish to use a tool.
type Call struct {
	// ID is never empty, and unique within the conversation.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is JSON text as the model wrote it, so it may be malformed. It
	// is "{}" when the model sent none.
	Arguments string `json:"arguments"`
}

// Reply is the model's answer to a request.
type Reply struct {
	Message Message
	// CutOff reports that the reply hit its length limit: none of its calls may run.
	CutOff bool
	Usage  Usage
	// Effort is what the model was really asked for; empty if it takes no such setting.
	Effort policy.Effort
	// Quirks is what the endpoint is now known to refuse; see Endpoint.Quirks.
	Quirks []string
}

// Usage counts the tokens of one round. Cached and Stored are parts of Input,
// and Reasoning is part of Output.
type Usage struct {
	// Known is false when the provider reported nothing.
	Known  bool
	Input  int64
	Cached int64
	// Stored was written to the provider's cache, which costs extra.
	Stored    int64
	Output    int64
	Reasoning int64
}

// Endpoint is where a model is reached.
type Endpoint struct {
	Provider org.AIProvider
	BaseURL  string
	Key      string
	Model    string
	// Quirks are parameters that this endpoint refused before, as a Reply
	// reported them. Passing them back spares the refused attempts.
	Quirks []string
}
