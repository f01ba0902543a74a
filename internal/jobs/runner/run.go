package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"flightroom/internal/agent"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/gate"
	"flightroom/internal/memory"
	"flightroom/internal/spend"
	"flightroom/internal/store"
	"flightroom/internal/workcopy"
)

// run is one worker's time with one job.
type run struct {
	*Runner
	lease store.Lease
	log   *slog.Logger
	meter *spend.Meter
	claim *memory.Claim

	// job is our own copy, with contents. While we hold the lease, others change only StopRequested.
	job     *change.Job
	state   checkpoint
	targets []*openTarget
	terms   gate.Terms
	notes   string
	// gate is nil until every work copy is open.
	gate *gate.Gate
	// namedAt is the timestamp of the branches that this run creates.
	namedAt time.Time
	// sent are the files that any of the job's runs has shown to a model.
	sent []change.Place
	// example is the job whose change the turn is shown, or nil, and exampleSent what its own agent saw.
	example     *change.Job
	exampleSent []change.Excerpt
	// fetched are further work copies to close with the run.
	fetched []*workcopy.Copy

	// What the next save writes.
	events []change.Event
	audit  []org.AuditEntry
}

// checkpoint is what a job needs, beside its drafts, to go on after a question,
// a crash or a follow-up. Its JSON form is stored.
type checkpoint struct {
	// Turn is the number of the latest turn that has been started.
	Turn   int              `json:"turn"`
	AI     string           `json:"ai,omitempty"`
	Author agent.Transcript `json:"author"`
	Rounds agent.Rounds     `json:"rounds"`
	Ledger gate.Ledger      `json:"ledger"`
	// Modelless marks a turn whose draft was made without the agent.
	Modelless bool `json:"modelless,omitempty"`
	Planned   bool `json:"planned,omitempty"`
	// Seen names the files as the agent last saw them, and Began as the turn found them.
	Seen  string `json:"seen,omitempty"`
	Began string `json:"began,omitempty"`
	// Written are the files that the agent has changed at any time, and Forgotten
	// the withheld ones of which the present transcripts are known to hold nothing.
	Written   []change.Place `json:"written,omitempty"`
	Forgotten []change.Place `json:"forgotten,omitempty"`
	// Copies are the changed files that may quote one of those, and are withheld with them.
	Copies []change.Place `json:"copies,omitempty"`
	// ReadRules are the policy's lines about reading, as of the latest model call.
	ReadRules []string `json:"read_rules,omitempty"`

	Reviewer *agent.Transcript `json:"reviewer,omitempty"`
	Reviews  int               `json:"reviews,omitempty"`
	// Objection is what the smart mode's judge said about the fingerprint Judged.
	Judged    string `json:"judged,omitempty"`
	Objection string `json:"objection,omitempty"`
}

// work does the job's latest turn. Stop ends ctx, but not uninterrupted.
func (r *run) work(ctx, uninterrupted context.Context) error {
	if err := r.load(uninterrupted); err != nil {
		return err
	}
	if err := r.findPushes(uninterrupted); err != nil {
		return err
	}
	landed, err := r.findMerges(ctx)
	if err != nil {
		return err
	}
	if landed && !r.job.HasPending() {
		r.job.ComeTooLate()
		return nil
	}
	if r.job.Turn().Over() && !r.job.HasDraft() {
		return nil
	}
	if err := r.recheck(ctx); err != nil {
		return err
	}
	fresh := r.state.Turn < len(r.job.Turns) && !r.job.Turn().Over()
	if err := r.open(ctx, fresh); err != nil {
		return err
	}
	if fresh {
		if err := r.start(ctx); err != nil {
			return err
		}
	}
	if !r.job.Turn().Over() {
		if err := r.prepare(ctx); err != nil || r.job.Turn().Work == change.Answered {
			return err
		}
	}
	if slices.ContainsFunc(r.job.Targets, change.Target.Unfinished) {
		return nil
	}
	return r.deliver(ctx, uninterrupted)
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
	sent, err := r.DB.Sent(ctx, job.ID)
	if err != nil {
		return err
	}
	r.job = job
	r.noteSent(sent)
	return r.loadExample(ctx)
}
