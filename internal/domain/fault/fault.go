// Package fault holds the errors that people see: a stable code and a sentence
// that says what to do. Any other error is internal and reaches only the log.
package fault

import (
	"errors"
	"fmt"
	"time"
)

// Code names a kind of refusal. Codes are part of the API.
type Code string

// Codes that answer a request.
const (
	Unauthenticated         Code = "unauthenticated"
	Forbidden               Code = "forbidden"
	AINotAllowed            Code = "ai_not_allowed"
	ModeNotAllowed          Code = "mode_not_allowed"
	NotFound                Code = "not_found"
	Conflict                Code = "conflict"
	ProtectedBranch         Code = "protected_branch"
	PushRefused             Code = "push_refused"
	BranchChanged           Code = "branch_changed"
	NotWhatWasReviewed      Code = "not_what_was_reviewed"
	WrongState              Code = "wrong_state"
	Paused                  Code = "paused"
	BlockedByPolicy         Code = "blocked_by_policy"
	PullRequestsUnsupported Code = "pull_requests_unsupported"
	NeedsConfirmation       Code = "needs_confirmation"
	HostAccountNeeded       Code = "host_account_needed"
	Stale                   Code = "stale"
	TooLarge                Code = "too_large"
	Invalid                 Code = "invalid"
	RateLimited             Code = "rate_limited"
	HostUnreachable         Code = "host_unreachable"
	Internal                Code = "internal"
)

// Codes that explain a failed job.
const (
	AIError               Code = "ai_error"
	RoundLimit            Code = "round_limit"
	SpendLimit            Code = "spend_limit"
	RepositoryTooLarge    Code = "repository_too_large"
	RepositoryEmpty       Code = "repository_empty"
	RepositoryUnreachable Code = "repository_unreachable"
)

// Reasons that narrow HostAccountNeeded.
const (
	// ReasonOpenOnHost sends the asker to the host's own form for a pull request.
	ReasonOpenOnHost = "open_on_host"
	// ReasonAskerOpens has the same form, for somebody else to pass on to the asker.
	ReasonAskerOpens = "asker_opens"
	ReasonNotLinked  = "not_linked"
	ReasonLinkLapsed = "link_lapsed"
)

// Error is a refusal that is safe to show. It never holds a credential or an
// AI provider's own words.
type Error struct {
	Code Code `json:"code"`
	// Reason narrows the code, such as "bad_token" or "out_of_credit".
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message"`
	// Field is the API's name for the value at fault, which the message calls by its label.
	Field string `json:"field,omitempty"`
	// Reasons are all of them where there can be several, as for NeedsConfirmation.
	Reasons []string `json:"reasons,omitempty"`
	// Files are the paths of a conflict.
	Files []string `json:"files,omitempty"`
	// URL is where a person can do what a HostAccountNeeded asks for.
	URL        string        `json:"url,omitempty"`
	RetryAfter time.Duration `json:"-"`
}

// New returns a refusal whose message is formatted as by fmt.Sprintf.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Because returns a copy of e with its reason set.
func (e *Error) Because(reason string) *Error {
	narrowed := *e
	narrowed.Reason = reason
	return &narrowed
}

func (e *Error) Error() string { return e.Message }

// As finds the refusal in err's chain.
func As(err error) (*Error, bool) { return errors.AsType[*Error](err) }

// Is reports whether err is a refusal with the given code.
func Is(err error, code Code) bool {
	e, ok := As(err)
	return ok && e.Code == code
}
