package agent

import (
	"cmp"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/llm"
)

// Transcript is a conversation with a model. Its JSON form is stored in
// checkpoints. It only grows, so that providers' prompt caches hit, except
// when results must be shortened.
type Transcript struct {
	// Reviewer marks a conversation that reads and judges, and changes nothing.
	Reviewer bool   `json:"reviewer,omitempty"`
	System   string `json:"system"`
	// Briefing is what System quotes from the repositories.
	Briefing Sources `json:"briefing"`
	Entries  []Entry `json:"entries"`
	// Earlier counts the entries that came before the present run.
	Earlier int `json:"earlier,omitempty"`
	// Readings says how much of each file the model has seen, by repository and path.
	Readings map[string]*Reading `json:"readings,omitempty"`
	// Visited are the folders whose conventions the model has had, and Reached those whose it is about to get.
	Visited []change.Place `json:"visited,omitempty"`
	Reached []change.Place `json:"reached,omitempty"`

	// Offered is the latest finish, which becomes the Outcome unless it is sent back.
	Offered *Outcome `json:"offered,omitempty"`
	Outcome *Outcome `json:"outcome,omitempty"`
	// SentBack reports that finish has been sent back, which happens once in a run.
	SentBack bool `json:"finish_sent_back,omitempty"`
	// Lost reports that the latest reply was empty, or a call written as text.
	Lost bool `json:"lost,omitempty"`
	// WarnedAt is how many rounds were left when the model was last told so.
	WarnedAt int `json:"warned_at,omitempty"`
	// TokensPerByte is the provider's latest count over our size of the request.
	TokensPerByte float64 `json:"tokens_per_byte,omitempty"`
}

// Sources are the parts of files that a text quotes.
type Sources struct {
	Excerpts []change.Excerpt `json:"excerpts,omitempty"`
	// Sent reports that the excerpts have their receipt.
	Sent bool `json:"sent,omitempty"`
}

// Entry is a message and what it quotes.
type Entry struct {
	llm.Message
	Sources
}

// Outcome is how a model ended its work.
type Outcome struct {
	Title   string `json:"title,omitempty"`
	Summary string `json:"summary,omitempty"`
	// Replied reports that it answered in plain words, without calling finish.
	Replied bool `json:"replied,omitempty"`
	// Agrees is a reviewer's verdict.
	Agrees bool `json:"agrees,omitempty"`
}

// Begin starts a run with a request. Calls that an earlier run left open are closed.
func (t *Transcript) Begin(request string) {
	t.answerAll("error: the run ended before this call was made")
	t.Offered = nil
	t.Outcome = nil
	t.SentBack = false
	t.Lost = false
	t.WarnedAt = 0
	t.Tell(request)
}

// Tell adds a user message, with its secrets masked, that quotes the given excerpts.
func (t *Transcript) Tell(text string, excerpts ...change.Excerpt) {
	t.Entries = append(t.Entries, Entry{llm.Message{Role: llm.User, Text: secrets.Mask(text)}, Sources{Excerpts: excerpts}})
}

func (t *Transcript) end(outcome Outcome) {
	// A model whose finish was sent back may well reply in plain words.
	t.Outcome = cmp.Or(t.Offered, &outcome)
}

// latest returns the calls of the last reply and the results that they have so far.
func (t *Transcript) latest() ([]llm.Call, []Entry) {
	for i, entry := range slices.Backward(t.Entries) {
		if entry.Role != llm.Result {
			return entry.Calls, t.Entries[i+1:]
		}
	}
	return nil, nil
}

func (t *Transcript) unanswered() []llm.Call {
	calls, results := t.latest()
	return calls[len(results):]
}

func (t *Transcript) answer(call llm.Call, text string, excerpts []change.Excerpt) {
	t.Entries = append(t.Entries, Entry{llm.Message{Role: llm.Result, CallID: call.ID, Text: text}, Sources{Excerpts: excerpts}})
}

func (t *Transcript) answerAll(text string) {
	for _, call := range t.unanswered() {
		t.answer(call, text, nil)
	}
}

func (t *Transcript) messages() []llm.Message {
	messages := make([]llm.Message, len(t.Entries))
	for i, entry := range t.Entries {
		messages[i] = entry.Message
	}
	return messages
}

// unsent returns the excerpts that have no receipt yet, and counts them as sent.
func (t *Transcript) unsent() []change.Excerpt {
	var excerpts []change.Excerpt
	take := func(s *Sources) {
		if !s.Sent && len(s.Excerpts) > 0 {
			excerpts = append(excerpts, s.Excerpts...)
			s.Sent = true
		}
	}
	take(&t.Briefing)
	for i := range t.Entries {
		take(&t.Entries[i].Sources)
	}
	return excerpts
}

// HandOver readies the transcript for another AI, which gets receipts of its
// own and none of the first one's private state.
func (t *Transcript) HandOver() {
	t.Briefing.Sent = false
	t.TokensPerByte = 0
	for i := range t.Entries {
		t.Entries[i].Sent = false
		t.Entries[i].Native = nil
	}
}

// blank replaces an entry's text. What it showed counts as unread from then on.
func (t *Transcript) blank(i int, text string) {
	for _, e := range t.Entries[i].Excerpts {
		delete(t.Readings, readingKey(e.Repository, e.Path))
	}
	t.Entries[i].Text = text
	t.Entries[i].Sources = Sources{}
}

func isRefusal(result Entry) bool { return strings.HasPrefix(result.Text, "error:") }
