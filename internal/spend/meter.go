package spend

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/llm"
	"flightroom/internal/store"
)

// Meter is an AI as a model that counts its rounds. It is not safe for concurrent use.
type Meter struct {
	Models  Models
	Log     *slog.Logger
	Spender store.Spender
	// AI may be replaced between rounds, as its settings change.
	AI     org.AI
	Effort policy.Effort
	// EffortUsed is what the latest round was really run with.
	EffortUsed policy.Effort

	unsaved change.Usage
	quirks  []string
}

// Complete plays one round. A failure is both an *llm.Error and a fault.AIError.
func (m *Meter) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	if m.quirks != nil {
		m.AI.Quirks = m.quirks
	}
	model, err := m.Models.Open(m.AI)
	if err != nil {
		return llm.Reply{}, err
	}
	if m.Effort != "" {
		request.Effort = m.Effort.Settle("", 1, m.AI.MaxEffort)
	}
	reply, err := model.Complete(ctx, request)
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Usage.Known {
		m.unsaved.Add(m.count(request, llm.Reply{Usage: failure.Usage}))
	}
	if err != nil {
		return llm.Reply{}, Explain(m.Log.With("job", m.Spender.Job), m.AI, err)
	}
	m.unsaved.Add(m.count(request, reply))
	m.EffortUsed = reply.Effort
	if !slices.Equal(reply.Quirks, m.AI.Quirks) {
		m.quirks = reply.Quirks
	}
	return reply, nil
}

func (m *Meter) count(request llm.Request, reply llm.Reply) change.Usage {
	u := reply.Usage
	round := change.Usage{Rounds: 1, Input: u.Input, Cached: u.Cached, Output: u.Output, Reasoning: u.Reasoning, USD: cost(m.AI, u)}
	if !m.AI.Priced() {
		round.Unpriced = 1
	}
	if !u.Known {
		guess := llm.Usage{Input: guessTokens(request.System, request.Messages...), Output: guessTokens("", reply.Message)}
		round.Unreported = 1
		round.GuessedTokens = guess.Input + guess.Output
		round.GuessedUSD = cost(m.AI, guess)
	}
	return round
}

// guessTokens errs on the high side, since it serves ceilings.
func guessTokens(system string, messages ...llm.Message) int64 {
	bytes := len(system)
	for _, message := range messages {
		bytes += len(message.Text)
		for _, call := range message.Calls {
			bytes += len(call.Arguments)
		}
	}
	return int64(bytes/3 + 1)
}

// Save records the rounds since the last save that committed, and returns them.
func (m *Meter) Save(ctx context.Context, tx *store.Tx) (change.Usage, error) {
	if m.unsaved.Rounds == 0 {
		return change.Usage{}, nil
	}
	if m.quirks != nil {
		if err := tx.SaveQuirks(ctx, m.AI, m.quirks); err != nil {
			return change.Usage{}, err
		}
	}
	tx.AfterCommit(func() { m.unsaved = change.Usage{} })
	return m.unsaved, tx.AddUsage(ctx, m.Spender, m.AI, m.unsaved)
}

// Explain logs a provider's own words, and adds to err the fault that people
// may see, which points to that line. Any other error is returned as it is.
func Explain(log *slog.Logger, ai org.AI, err error) error {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || fault.Is(err, fault.AIError) {
		return err
	}
	reference := fault.Reference()
	log.Warn("ai_error", "reference", reference, "ai", ai.Name, "class", failure.Class, "detail", failure.Detail)
	return errors.Join(fault.New(fault.AIError, "%v The server log has the details under reference %s.", failure, reference).Because(string(failure.Class)), failure)
}

// LogRuns returns the observer that writes ai_job_usage at the end of every run.
func LogRuns(log *slog.Logger) store.Observer {
	return func(_ context.Context, tx *store.Tx, j *change.Job, was change.State) error {
		if !was.Settled() && j.State.Settled() {
			tx.AfterCommit(func() { LogRun(log, j) })
		}
		return nil
	}
}

// LogRun writes ai_job_usage for a job's latest run.
func LogRun(log *slog.Logger, j *change.Job) {
	log.Info("ai_job_usage", append([]any{
		"job", j.ID, "user", j.Turn().By.Email, "project", j.Project, "state", j.State, "ai", j.AI, "effort", j.ShownEffort(),
	}, Attributes(j.RunUsage)...)...)
}

// Attributes returns usage for a log line. What was not reported is null, not zero.
func Attributes(u change.Usage) []any {
	if u.Unknown() {
		return []any{"rounds", u.Rounds, "input_tokens", nil, "output_tokens", nil}
	}
	attributes := []any{"rounds", u.Rounds, "input_tokens", u.Input, "output_tokens", u.Output, "cached_tokens", u.Cached, "reasoning_tokens", u.Reasoning}
	if u.Unpriced == 0 {
		attributes = append(attributes, "usd", u.USD)
	}
	return attributes
}
