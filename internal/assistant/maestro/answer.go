package maestro

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/assistant/actions"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/limits"
	"flightroom/internal/llm"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// answer is one question on its way to being answered.
type answer struct {
	*Service
	actor    org.Actor
	role     org.ProjectRole
	rules    policy.Effective
	thread   Thread
	viewing  string
	exchange Exchange

	meter              spend.Meter
	usage              change.Usage
	calls, resultBytes int
	// forget leaves the earlier exchanges out, once the model has found them too long.
	forget bool
}

// recheck comes before every model call: the pause, the user's rights, policy
// and the project's AIs may all have changed since the last.
func (a *answer) recheck(ctx context.Context) error {
	q, projectID := a.DB.Queries, a.thread.ProjectID
	if err := spend.NotPaused(ctx, q); err != nil {
		return err
	}
	now, err := access.Standing(ctx, q, change.Person{ID: a.actor.ID, Email: a.actor.Email}, projectID, org.See)
	if err != nil {
		return err
	}
	a.actor.User = now.User
	if a.role, err = q.ProjectRole(ctx, projectID, a.actor.ID); err != nil {
		return err
	}
	levels, err := q.Policies(ctx, projectID, a.actor.ID)
	if err != nil {
		return err
	}
	if a.rules, err = levels.Merge(); err != nil {
		return err
	}
	ai, err := spend.Choose(ctx, q, projectID, a.meter.AI.ID, a.rules)
	if err != nil {
		return err
	}
	a.meter.AI = ai
	if terms := termsOf(ai, levels); terms != a.exchange.Transcript.Terms {
		a.exchange.Transcript = store.Transcript{Terms: terms}
	}
	return nil
}

// termsOf names who reads and under which rules. A model's own words may quote
// any result, so whatever passed under other terms is withheld as a whole.
func termsOf(ai org.AI, l policy.Levels) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{
		ai.ID, string(ai.Provider), ai.BaseURL, ai.Model, l.Organization.Rules, l.Project.Rules, l.Member.Rules,
	})))
}

func (a *answer) converse(ctx context.Context) error {
	for range limits.AnswerRounds {
		if err := a.recheck(ctx); err != nil {
			return err
		}
		if err := a.meter.WithinCeilings(ctx, a.DB.Queries, a.rules, a.usage); err != nil {
			return err
		}
		reply, err := a.meter.Complete(ctx, a.request())
		if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Class == llm.TooLong && !a.forget && len(a.thread.Exchanges) > 0 {
			a.forget = true
			continue
		}
		if err != nil {
			return err
		}
		if err := a.saveUsage(ctx); err != nil {
			return err
		}
		t := &a.exchange.Transcript
		t.Messages = append(t.Messages, reply.Message)
		if len(reply.Message.Calls) == 0 {
			return a.conclude(reply)
		}
		for _, call := range reply.Message.Calls {
			t.Messages = append(t.Messages, llm.Message{Role: llm.Result, CallID: call.ID, Text: a.use(ctx, call, reply.CutOff)})
		}
	}
	return fault.New(fault.RoundLimit, "Maestro found no answer within %d rounds. Ask a narrower question.", limits.AnswerRounds)
}

func (a *answer) conclude(reply llm.Reply) error {
	text := safetext.Cut(secrets.Mask(safetext.Trim(strings.ReplaceAll(reply.Message.Text, "\x00", ""))), limits.SummaryCharacters)
	if text == "" && len(a.exchange.Cards) == 0 {
		return fault.New(fault.AIError, "The AI gave an empty answer. Ask again.").Because(string(llm.BadReply))
	}
	a.exchange.Answer = text
	if reply.CutOff {
		a.exchange.Answer += "\n\n(The AI's length limit cut this answer off.)"
	}
	return nil
}

// saveUsage follows each round, so that others' ceilings see it at once.
func (a *answer) saveUsage(ctx context.Context) error {
	return a.DB.Write(context.WithoutCancel(ctx), func(ctx context.Context, tx *store.Tx) error {
		spent, err := a.meter.Save(ctx, tx)
		tx.AfterCommit(func() { a.usage.Add(spent) })
		return err
	})
}

// use returns what the model is told about one of its calls.
func (a *answer) use(ctx context.Context, call llm.Call, cutOff bool) string {
	action, err := actions.Find(actions.ForMaestro(), call.Name)
	if err != nil {
		return "error: " + err.Error()
	}
	caller := actions.Caller{Actor: a.actor, Reader: a.meter.AI, Within: a.thread.ProjectID}
	var text string
	refusal := a.admit(action, cutOff)
	switch {
	case refusal == nil && action.Writes():
		text, refusal = a.offer(ctx, caller, action, call)
	case refusal == nil:
		text, refusal = a.look(ctx, caller, action, call)
	case action.Writes():
		a.Actions.Record(ctx, a.actor, actions.Write{Action: action.Name, Project: a.thread.Project}, refusal)
	}
	if refusal != nil {
		return fmt.Sprintf("error: %s: %s", refusal.Code, refusal.Message)
	}
	return text
}

// admit counts a call against what one answer may do.
func (a *answer) admit(action actions.Action, cutOff bool) *fault.Error {
	most := min(limits.AnswerCalls, *cmp.Or(a.rules.MaxToolCalls, new(limits.AnswerCalls)))
	switch a.calls++; {
	case cutOff:
		return fault.New(fault.Invalid, "The reply was cut off, so its calls did not run. Make fewer or shorter ones.")
	case a.calls > most:
		return fault.New(fault.RoundLimit, "One answer may make %d calls. Answer with what you have.", most)
	case action.Writes() && len(a.exchange.Cards) == limits.AnswerCards:
		return fault.New(fault.RoundLimit, "One answer may show %d cards. Answer with what you have.", limits.AnswerCards)
	case !action.Writes() && a.resultBytes >= limits.AnswerResultBytes:
		return fault.New(fault.TooLarge, "This answer has read all that it may. Answer with what you have.")
	}
	return nil
}

func (a *answer) look(ctx context.Context, caller actions.Caller, action actions.Action, call llm.Call) (string, *fault.Error) {
	result, refusal := a.Actions.Run(ctx, caller, action, json.RawMessage(call.Arguments))
	if refusal != nil {
		return "", refusal
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		return "", fault.Public(a.Log, err)
	}
	text := out.String()
	if len(text) > limits.ToolResultBytes {
		const note = "\n(The rest did not fit. Ask for less at a time.)"
		text = safetext.CutBytes(text, limits.ToolResultBytes-len(note)) + note
	}
	a.resultBytes += len(text)
	if !slices.Contains(a.exchange.Looked, action.Title) {
		a.exchange.Looked = append(a.exchange.Looked, action.Title)
	}
	return text, nil
}

// offer turns a write into a card. The model learns neither the card's id nor its facts.
func (a *answer) offer(ctx context.Context, caller actions.Caller, action actions.Action, call llm.Call) (string, *fault.Error) {
	pending, refusal := a.Actions.Describe(ctx, caller, action, json.RawMessage(call.Arguments))
	if refusal != nil {
		return "", refusal
	}
	facts := make([]store.CardFact, len(pending.Facts))
	for i, fact := range pending.Facts {
		facts[i] = store.CardFact(fact)
	}
	same := func(c Card) bool { return c.Action == action.Name && slices.Equal(c.Arguments, pending.Arguments) }
	if !slices.ContainsFunc(a.exchange.Cards, same) {
		a.exchange.Cards = append(a.exchange.Cards, Card{
			ID: org.NewID(), State: Pending, Action: action.Name, Title: action.Title, Destructive: action.Destructive,
			Facts: facts, Arguments: pending.Arguments, Job: pending.Job,
		})
	}
	return "Nothing has happened yet. The user will see a card under your answer, and decides whether to confirm it. Say so, and do not call this again.", nil
}
