package llm

// Class is a kind of failure that a person can act on.
type Class string

// The classes. They appear as the reason of a job's ai_error.
const (
	KeyRefused   Class = "key_refused"
	OutOfCredit  Class = "out_of_credit"
	RateLimited  Class = "rate_limited"
	TooLong      Class = "too_long"
	NoTools      Class = "no_tools"
	UnknownModel Class = "unknown_model"
	Filtered     Class = "filtered"
	Unreachable  Class = "unreachable"
	BadReply     Class = "bad_reply"
	Refused      Class = "refused"
)

// Classes lists every class.
func Classes() []Class {
	return []Class{KeyRefused, OutOfCredit, RateLimited, TooLong, NoTools, UnknownModel, Filtered, Unreachable, BadReply, Refused}
}

// Error is a failed round.
type Error struct {
	Class Class
	// Advice, if set, says more exactly than the class what happened and what to do, in our words.
	Advice string
	// Detail is the provider's own text with the key removed. It is for the
	// server log alone, which is why Error leaves it out.
	Detail string
	// Usage is what the provider charged all the same, as for a filtered reply.
	Usage Usage
}

// Error says what happened and what to do, in our words.
func (e *Error) Error() string {
	if e.Advice != "" {
		return e.Advice
	}
	switch e.Class {
	case KeyRefused:
		return "The AI provider refused the key. Check the AI's key and its rights, under Administration."
	case OutOfCredit:
		return "The AI provider's account is out of credit. Add credit or choose another AI."
	case RateLimited:
		return "The AI provider is limiting requests. Try again in a few minutes."
	case TooLong:
		return "The conversation no longer fits the model's context. Ask for a smaller change or choose an AI with a larger context."
	case NoTools:
		return "This model does not take tools at this endpoint. Choose another model, or turn on tool calling in its server."
	case UnknownModel:
		return "The AI provider does not know this model or address. Check the AI's model and base URL, under Administration."
	case Filtered:
		return "The AI provider's content filter stopped the request. Reword it or choose another AI."
	case Unreachable:
		return "The AI provider did not answer. Try again, or ask an administrator to check the AI's address."
	case BadReply:
		return "The AI provider sent a reply that could not be used. Try again, or ask an administrator to check the AI's address."
	default:
		return "The AI provider refused the request."
	}
}
