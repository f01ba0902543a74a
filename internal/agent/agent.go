// Package agent is the loop between a model and its tools. It reaches files
// only through the gate, and knows nothing of git, tokens, the database or the network.
package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
	"flightroom/internal/llm"
)

// Supervisor is whoever runs the agent.
type Supervisor interface {
	// Check comes before every round. It may change the gate's terms, or end the run.
	Check(ctx context.Context) error
	// Checkpoint saves the transcript, and records the excerpts that the next request sends for the first time.
	Checkpoint(ctx context.Context, sending []change.Excerpt) error
	// Wait is the llm.Request's. If it fails with ErrTermsChanged, the round begins anew.
	Wait(ctx context.Context, wait llm.Wait) error
	// Report tells of one step. A cause is a guardrail's refusal.
	Report(event change.Event, cause error)
}

// ErrTermsChanged says that a request which was waiting to be sent again may no longer be sent as it is.
var ErrTermsChanged = errors.New("the AI or the read rules have changed")

// Rounds counts the model rounds of one run, whichever agent spends them.
type Rounds struct {
	Used  int `json:"used"`
	Limit int `json:"limit"`
}

// Agent works on one transcript.
type Agent struct {
	Model      llm.Model
	Gate       *gate.Gate
	Supervisor Supervisor
	Transcript *Transcript
	Rounds     *Rounds
	// ContextTokens is zero when the model's context size is not known.
	ContextTokens int
	// Notes are the project's standing notes.
	Notes string
}

const lowRounds = 5

// Run goes on until the transcript has an outcome. After a *change.Question, or
// any other error, Run on the same transcript takes up where it left off.
func (a *Agent) Run(ctx context.Context) error {
	for {
		if err := a.act(ctx); err != nil {
			return err
		}
		if a.Transcript.Outcome != nil {
			return a.formatGo()
		}
		if err := a.think(ctx); err != nil {
			return err
		}
	}
}

// think plays one round.
func (a *Agent) think(ctx context.Context) error {
	t, left := a.Transcript, a.Rounds.Limit-a.Rounds.Used
	if left <= 0 {
		return fault.New(fault.RoundLimit, "The agent used all %d of its rounds without finishing. Nothing was pushed; a follow-up goes on from the draft.", a.Rounds.Limit)
	}
	if (left == lowRounds || left == 1) && t.WarnedAt != left {
		t.WarnedAt = left
		t.Tell(fmt.Sprintf("Rounds left: %d. Complete what matters most, then call finish; unfinished work is not pushed.", left))
	}
	reply, err := a.complete(ctx)
	if err != nil {
		return err
	}
	a.Rounds.Used++
	calls := len(reply.Message.Calls)
	if calls > limits.CallsPerReply {
		// None of them runs, so the first is enough for the model to be answered.
		reply.Message = llm.Message{Role: llm.Assistant, Text: reply.Message.Text, Calls: slices.Clone(reply.Message.Calls[:1])}
	}
	t.Entries = append(t.Entries, Entry{Message: reply.Message})
	wasLost := t.Lost
	t.Lost = !reply.CutOff && isLost(reply.Message)
	switch {
	case t.Lost:
		return a.sendBackLost(wasLost)
	case reply.CutOff:
		t.answerAll("error: your reply was cut off at its length limit, so none of its calls ran")
		t.Tell("Your reply was cut off at its length limit. Go on with smaller edits: fewer calls in a reply, and edit_file on short passages.")
		a.report(change.EventNote, "The model's reply was cut off. Asking for smaller edits.")
	case calls > limits.CallsPerReply:
		t.answerAll(fmt.Sprintf("error: a reply may hold %d calls, and yours had %d, so none of them ran", limits.CallsPerReply, calls))
		a.report(change.EventNote, fmt.Sprintf("The model's reply had %d calls, past the limit of %d, so none of them ran.", calls, limits.CallsPerReply))
	case calls == 0:
		t.end(Outcome{Summary: reply.Message.Text, Replied: true})
	case strings.TrimSpace(reply.Message.Text) != "":
		a.report(change.EventNote, reply.Message.Text)
	}
	return nil
}

// complete sends the transcript, shortening it for as long as that helps.
func (a *Agent) complete(ctx context.Context) (llm.Reply, error) {
	t := a.Transcript
	for {
		if err := a.Supervisor.Check(ctx); err != nil {
			return llm.Reply{}, err
		}
		if err := a.brief(); err != nil {
			return llm.Reply{}, err
		}
		if err := a.tellConventions(); err != nil {
			return llm.Reply{}, err
		}
		if err := a.fit(); err != nil {
			return llm.Reply{}, err
		}
		if err := a.Supervisor.Checkpoint(ctx, t.unsent()); err != nil {
			return llm.Reply{}, err
		}
		reply, err := a.Model.Complete(ctx, llm.Request{System: t.System, Tools: a.definitions(), Messages: t.messages(), Wait: a.Supervisor.Wait})
		if err == nil {
			t.calibrate(reply.Usage)
		}
		failure, failed := errors.AsType[*llm.Error](err)
		switch {
		case errors.Is(err, ErrTermsChanged):
		case failed && failure.Class == llm.TooLong && a.halve():
		default:
			return reply, err
		}
	}
}

// act runs the calls of the latest reply that have no result yet.
func (a *Agent) act(ctx context.Context) error {
	t := a.Transcript
	for _, call := range t.unanswered() {
		out, err := a.use(ctx, call)
		refusal, refused := errors.AsType[*gate.Refusal](err)
		_, asks := errors.AsType[*change.Question](err)
		switch {
		case err != nil && !asks && ctx.Err() != nil:
			return context.Cause(ctx)
		case refused:
			out.text = a.refuse(out.label, refusal)
		case err != nil:
			// A failure of our own is never the model's to work around. Like a question, it leaves the call open.
			return err
		}
		// The gate has masked the files' contents; a name can hold a secret too.
		t.answer(call, safetext.CutBytes(secrets.MaskForms(strings.ToValidUTF8(out.text, "\uFFFD")), limits.ToolResultBytes), out.excerpts)
	}
	a.settle()
	return nil
}

// refuse reports a refusal, and returns what the model is told.
func (a *Agent) refuse(label string, refusal *gate.Refusal) string {
	var cause error
	if refusal.Cause != gate.ByMistake {
		cause = refusal
	}
	// Lines after the first may quote the file.
	first, _, _ := strings.Cut(refusal.Reason, "\n")
	a.Supervisor.Report(a.event(change.EventRefused, fmt.Sprintf("Could not %s: %s", label, first)), cause)
	return "error: " + refusal.Reason
}

func (a *Agent) report(kind change.EventKind, text string) {
	a.Supervisor.Report(a.event(kind, text), nil)
}

func (a *Agent) event(kind change.EventKind, text string) change.Event {
	if a.Transcript.Reviewer {
		text = "Reviewer: " + text
	}
	return change.Event{Kind: kind, Text: safetext.Line(secrets.Mask(text), limits.EventCharacters)}
}
