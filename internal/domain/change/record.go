package change

import "time"

// Usage adds up model rounds.
type Usage struct {
	Rounds    int   `json:"rounds,omitempty"`
	Input     int64 `json:"input,omitempty"`
	Cached    int64 `json:"cached,omitempty"`
	Output    int64 `json:"output,omitempty"`
	Reasoning int64 `json:"reasoning,omitempty"`
	// Unreported counts the rounds for which the provider gave no numbers, and
	// Unpriced those on an AI with no prices.
	Unreported int     `json:"unreported,omitempty"`
	Unpriced   int     `json:"unpriced,omitempty"`
	USD        float64 `json:"usd,omitempty"`
	// GuessedTokens and GuessedUSD stand in for unreported rounds, so that
	// ceilings still hold. They are never shown as usage.
	GuessedTokens int64   `json:"guessed_tokens,omitempty"`
	GuessedUSD    float64 `json:"guessed_usd,omitempty"`
}

// Add counts more into u.
func (u *Usage) Add(more Usage) {
	u.Rounds += more.Rounds
	u.Input += more.Input
	u.Cached += more.Cached
	u.Output += more.Output
	u.Reasoning += more.Reasoning
	u.Unreported += more.Unreported
	u.Unpriced += more.Unpriced
	u.USD += more.USD
	u.GuessedTokens += more.GuessedTokens
	u.GuessedUSD += more.GuessedUSD
}

// Unknown reports that there were rounds and none of them was counted.
func (u Usage) Unknown() bool { return u.Rounds > 0 && u.Unreported == u.Rounds }

// EventKind sorts the steps of a job's timeline.
type EventKind string

// The kinds of event.
const (
	EventState    EventKind = "state"
	EventRequest  EventKind = "request"
	EventList     EventKind = "list"
	EventSearch   EventKind = "search"
	EventRead     EventKind = "read"
	EventEdit     EventKind = "edit"
	EventRefused  EventKind = "refused"
	EventNote     EventKind = "note"
	EventQuestion EventKind = "question"
	EventAnswer   EventKind = "answer"
	EventReview   EventKind = "review"
	EventHost     EventKind = "host"
)

// Event is one step of a job's timeline. Its text may come from a model.
type Event struct {
	// Number counts from 1 within a job.
	Number int       `json:"number"`
	At     time.Time `json:"at"`
	Kind   EventKind `json:"kind"`
	Text   string    `json:"text"`
	// State is set on an event of kind state.
	State State `json:"state,omitempty"`
}

// Excerpt is a range of lines of one version of a file.
type Excerpt struct {
	Repository string `json:"repository"`
	Path       string `json:"path"`
	Hash       string `json:"hash"`
	FirstLine  int    `json:"first_line"`
	LastLine   int    `json:"last_line"`
}

// Version returns the excerpt without its line numbers.
func (e Excerpt) Version() Excerpt {
	return Excerpt{Repository: e.Repository, Path: e.Path, Hash: e.Hash}
}

// Receipt records that an excerpt was sent to an AI. It outlives its job.
type Receipt struct {
	Excerpt
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Job     string    `json:"job"`
	Project string    `json:"project"`
	AI      string    `json:"ai"`
	// Endpoint and Model are the AI's as they were then. An MCP client's are not known.
	Endpoint string `json:"endpoint,omitempty"`
	Model    string `json:"model,omitempty"`
}

// Move records that a job gave a file another path.
type Move struct {
	Repository string `json:"repository"`
	From       string `json:"from"`
	To         string `json:"to"`
}
