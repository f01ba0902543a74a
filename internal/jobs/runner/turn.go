package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/agent"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/policy"
	"flightroom/internal/limits"
)

// start begins a turn: with fresh rounds for the agent, or with no agent at all.
func (r *run) start(ctx context.Context) error {
	needless, err := r.lacksMatch(ctx)
	if err != nil {
		return err
	}
	if needless {
		r.job.Skip()
		return nil
	}
	turn, earlier := r.job.Turn(), r.state
	r.state = checkpoint{
		Turn: len(r.job.Turns), AI: earlier.AI, Author: earlier.Author, Planned: earlier.Planned, Seen: earlier.Seen, Began: r.seen(),
		Written: earlier.Written, Forgotten: earlier.Forgotten, Copies: earlier.Copies, ReadRules: earlier.ReadRules,
		Rounds: agent.Rounds{Limit: limits.Rounds(len(r.targets))}, Ledger: earlier.Ledger.NextTurn(),
	}
	if turn.Replace != nil {
		r.state.Modelless = true
		return nil
	}
	brief := r.brief()
	if turn.Kind == change.Revert || turn.Kind == change.Drop || turn.Kind == change.Update && brief.Redo.Text == "" {
		r.state.Modelless = true
		return r.finish(ctx, agent.Outcome{})
	}
	if r.state.AI != r.job.AIID {
		r.state.Author.HandOver()
	}
	brief.AfterPlan = earlier.Planned
	brief.Changed = earlier.Seen != "" && (earlier.Seen != r.seen() || r.othersCommitted())
	r.state.AI = r.job.AIID
	r.state.Planned = brief.Plan
	r.tellAuthor(brief)
	return nil
}

// brief is what the latest turn asks of the agent, as far as the rules in force let it know.
func (r *run) brief() agent.Brief {
	brief := agent.Brief{Turn: *r.job.Turn(), OnDraft: r.job.OnDraft(), Example: r.exampleDiff(), Plan: r.terms.Mode == policy.Plan}
	brief.Turn.Comments = slices.DeleteFunc(slices.Clone(brief.Turn.Comments), r.quotesWithheld)
	for _, o := range r.targets {
		brief.Redo.Add(r.terms.Policy, o.Repository, o.Draft.Redo, o.PathsAmong(r.state.Copies), limits.ReviewedDiffBytes)
	}
	if brief.Turn.Kind == change.FixCI {
		brief.Failures = r.job.FailedChecks()
		r.gate.ScreenLogs(brief.Failures)
	}
	return brief
}

// tellAuthor gives the agent a brief. One with no transcript yet first hears what people asked before.
func (r *run) tellAuthor(brief agent.Brief) {
	author := &r.state.Author
	if len(author.Entries) == 0 {
		for _, unheard := range r.job.Turns[:len(r.job.Turns)-1] {
			if unheard.Issue != nil {
				author.Tell(agent.DescribeIssue(*unheard.Issue))
			}
			// The other kinds' requests are made from paths, or from a model's title.
			if unheard.Kind == change.Ask || unheard.Kind == change.FollowUp {
				author.Tell("An earlier request of this job:\n" + unheard.Request)
			}
		}
	}
	author.Start(brief)
}

// prepare lets the author work, and a reviewer object, until the turn is over.
func (r *run) prepare(ctx context.Context) error {
	if err := r.needPush(ctx); err != nil {
		return err
	}
	if r.job.Turn().Replace != nil {
		return r.replace(ctx)
	}
	for {
		if err := r.agent(&r.state.Author).Run(ctx); err != nil {
			return err
		}
		if err := r.needIntact(); err != nil {
			return err
		}
		outcome := *r.state.Author.Outcome
		if r.onlyAnswered() {
			r.job.Reply(tidy(outcome.Summary))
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
			return r.finish(ctx, outcome)
		}
	}
}

func (r *run) agent(t *agent.Transcript) *agent.Agent {
	return &agent.Agent{
		Model: r.meter, Gate: r.gate, Supervisor: r, Transcript: t, Rounds: &r.state.Rounds,
		ContextTokens: r.meter.AI.ContextTokens, Notes: r.notes,
	}
}

// sync copies the work copies' edits, and what the gate has used up, into the job.
func (r *run) sync() {
	r.job.Answers = r.gate.Answers
	if r.job.Turn().Over() {
		return // the drafts are final
	}
	for i, repository := range r.gate.Repositories() {
		o := r.targets[i]
		o.Draft.Edit(repository.Draft(), len(r.job.Turns))
		for _, f := range o.Draft.Files {
			if place := (change.Place{Repository: o.Repository, Path: f.Path}); !slices.Contains(r.state.Written, place) {
				r.state.Written = append(r.state.Written, place)
			}
		}
	}
	if !r.state.Modelless {
		r.state.Seen = r.seen()
	}
}

// seen names the change as it stands, pushed or not.
func (r *run) seen() string {
	var out strings.Builder
	for _, t := range r.job.Targets {
		fmt.Fprintf(&out, "%d", t.Generation)
		for _, f := range t.Whole() {
			fmt.Fprintf(&out, " %q %.8s", f.Path, f.New.Hash)
		}
		out.WriteString(";")
	}
	return out.String()
}

func (r *run) othersCommitted() bool {
	return slices.ContainsFunc(r.targets, func(o *openTarget) bool { return o.OnBranch() && o.work.Head() != o.Proposal.Commit })
}

// noteOwn remembers which of the versions that are being sent are the job's own work.
func (o *openTarget) noteOwn(sending []change.Excerpt) {
	proposed := o.Beneath()
	for _, excerpt := range sending {
		version := excerpt.Version()
		if version.Repository != o.Repository || slices.Contains(o.OwnVersions, version) {
			continue
		}
		committed, err := o.before.Stat(version.Path)
		pushed, _ := proposed.Find(version.Path)
		if err == nil && (committed.Hash != version.Hash || pushed.New.Hash == version.Hash) {
			o.OwnVersions = append(o.OwnVersions, version)
		}
	}
}
