package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"flightroom/internal/agent"
	"flightroom/internal/change"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/policy"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// run is one worker's time with one job.
type run struct {
	*Runner
	lease store.Lease
	log   *slog.Logger
	meter *spend.Meter

	// job is our own copy, with contents. While we hold the lease, others change only StopRequested.
	job    *change.Job
	state  checkpoint
	places []*place
	terms  gate.Terms
	notes  string
	branch string
	// gate is nil until every work copy is open.
	gate *gate.Gate

	// What the next save writes.
	events []change.Event
	audit  []org.AuditEntry
}

// checkpoint is what a job needs, beside its drafts, to go on after a question,
// a crash or a follow-up. Its JSON form is stored.
type checkpoint struct {
	// Turn counts the turns that have been started.
	Turn   int              `json:"turn"`
	AI     string           `json:"ai,omitempty"`
	Author agent.Transcript `json:"author"`
	Rounds agent.Rounds     `json:"rounds"`
	Ledger gate.Ledger      `json:"ledger"`
	// Modelless marks a turn whose draft was made without the agent.
	Modelless bool `json:"modelless,omitempty"`
	Planned   bool `json:"planned,omitempty"`
	// Seen names the files as the agent last saw them.
	Seen string `json:"seen,omitempty"`
	// Began names the files as the turn found them.
	Began string `json:"began,omitempty"`

	Reviewer *agent.Transcript `json:"reviewer,omitempty"`
	Reviews  int               `json:"reviews,omitempty"`
	// Objection is what the smart mode's judge said about the fingerprint Judged.
	Judged    string `json:"judged,omitempty"`
	Objection string `json:"objection,omitempty"`
}

// work does the job's latest turn. The push runs under uninterrupted, because
// once it has begun only its outcome tells what the host has. So does finding
// out about one that an earlier attempt began.
func (r *run) work(ctx, uninterrupted context.Context) error {
	if err := r.load(uninterrupted); err != nil {
		return err
	}
	fresh := r.state.Turn < len(r.job.Turns)
	if err := r.findPushed(uninterrupted, fresh); err != nil {
		return err
	}
	if !fresh && r.job.Turn().Finished && !r.hasWork() {
		return nil
	}
	if err := r.recheck(ctx); err != nil {
		return err
	}
	if err := r.open(ctx, fresh); err != nil {
		return err
	}
	if fresh {
		r.start()
	}
	if !r.job.Turn().Finished {
		if err := r.prepare(ctx); err != nil {
			return err
		}
	}
	if !r.job.Turn().Finished || !r.hasWork() {
		return nil
	}
	if err := r.clearPush(ctx); err != nil {
		return err
	}
	return r.push(uninterrupted)
}

func (r *run) load(ctx context.Context) error {
	job, err := r.DB.JobWithContents(ctx, r.job.ID)
	if err != nil {
		return err
	}
	stored, err := r.DB.Checkpoint(ctx, job.ID)
	if err != nil {
		return err
	}
	if stored != nil {
		if err := json.Unmarshal(stored, &r.state); err != nil {
			return fmt.Errorf("read the checkpoint: %w", err)
		}
	}
	r.job = job
	return nil
}

// start begins a turn: with fresh rounds for the agent, or with no agent at all.
func (r *run) start() {
	turn, earlier := r.job.Turn(), r.state
	brief := agent.Brief{Turn: *turn, Plan: r.terms.Mode == policy.Plan, AfterPlan: earlier.Planned}
	r.state = checkpoint{
		Turn: len(r.job.Turns), AI: earlier.AI, Author: earlier.Author, Planned: earlier.Planned, Seen: earlier.Seen,
		Rounds: agent.Rounds{Limit: limits.Rounds(len(r.places))}, Ledger: gate.Ledger{Written: earlier.Ledger.Written}, Began: r.seen(),
	}
	for _, p := range r.places {
		brief.Redo.Add(r.terms.Policy, p.target.Repository, p.target.Draft.Redo, limits.ReviewedDiffBytes)
	}
	if turn.Finished {
		return // only its push is being tried again
	}
	if turn.Kind == change.Revert || turn.Kind == change.Drop || turn.Kind == change.Update && brief.Redo.Text == "" {
		r.state.Modelless = true
		r.finish(agent.Outcome{})
		return
	}
	author := &r.state.Author
	if len(author.Entries) == 0 {
		for _, unheard := range r.job.Turns[:len(r.job.Turns)-1] {
			author.Tell("An earlier request of this job:\n" + unheard.Request)
		}
	}
	if r.state.AI != r.job.AIID {
		author.HandOver()
	}
	if turn.Kind == change.FixCI {
		brief.Failures = r.job.FailedChecks()
		r.gate.ScreenLogs(brief.Failures)
	}
	brief.Changed = earlier.Seen != "" && (earlier.Seen != r.seen() || r.othersCommitted())
	r.state.AI, r.state.Planned = r.job.AIID, brief.Plan
	author.Start(brief)
}

// prepare lets the author work, and a reviewer object, until the turn is finished.
func (r *run) prepare(ctx context.Context) error {
	for {
		if err := r.agent(&r.state.Author).Run(ctx); err != nil {
			return err
		}
		if r.onlyAnswered() {
			r.job.Turn().Answer = tidy(r.state.Author.Outcome.Summary)
			r.tell(change.EventNote, "Nothing was pushed. The earlier edits stay in the draft, until a follow-up has them finished.")
			return nil
		}
		if err := r.needRedone(); err != nil {
			return err
		}
		objected, err := r.review(ctx)
		if err != nil {
			return err
		}
		if !objected {
			r.finish(*r.state.Author.Outcome)
			return nil
		}
	}
}

func (r *run) agent(t *agent.Transcript) *agent.Agent {
	return &agent.Agent{
		Model: r.meter, Gate: r.gate, Supervisor: r, Transcript: t, Rounds: &r.state.Rounds,
		ContextTokens: r.meter.AI.ContextTokens, Notes: r.notes,
	}
}
