package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/domain/change"
)

// This file alone knows how format 1 stored a job. Each type names the fields
// that have since changed, and takes the rest from today's, where they are the same.

type job1 struct {
	change.Job
	Turns    []turn1   `json:"turns"`
	Targets  []target1 `json:"targets"`
	Latest   findings1 `json:"latest"`
	Pushed   findings1 `json:"pushed"`
	PolledAt time.Time `json:"polled_at"`
}

type turn1 struct {
	change.Turn
	Revises    bool `json:"revises"`
	OnDraft    bool `json:"on_draft"`
	Finished   bool `json:"finished"`
	Pushed     bool `json:"pushed"`
	Stopped    bool `json:"stopped"`
	Failed     bool `json:"failed"`
	Unattended bool `json:"unattended"`
}

type target1 struct {
	change.Target
	Draft    *draft1    `json:"draft"`
	Proposal *proposal1 `json:"proposal"`
}

type draft1 struct {
	change.Draft
	Files      files1         `json:"files"`
	Redo       files1         `json:"redo"`
	Restated   files1         `json:"restated"`
	Unfinished bool           `json:"unfinished"`
	Replaces   bool           `json:"replaces"`
	Behind     bool           `json:"behind"`
	Branch     string         `json:"branch"`
	Commit     *change.Commit `json:"commit"`
}

type proposal1 struct {
	change.Proposal
	Files         files1 `json:"files"`
	Revision      files1 `json:"revision"`
	Shared        bool   `json:"shared"`
	Landing       string `json:"landing"`
	BranchRemoved bool   `json:"branch_removed"`
}

type files1 []struct {
	change.File
	Mixed bool `json:"mixed"`
}

type findings1 struct {
	Review   *change.Review `json:"review"`
	Warnings []string       `json:"warnings"`
}

func convertFormat1(ctx context.Context, tx *Tx) error {
	ids, err := all(ctx, tx.Queries, column[string], `SELECT id FROM jobs ORDER BY created_at, id`)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := convertJob1(ctx, tx, id); err != nil {
			return fmt.Errorf("job %s: %w", id, err)
		}
	}
	notices, err := all(ctx, tx.Queries, func(n *Notice) []any { return []any{&n.ProjectID, &n.Text} }, `SELECT project_id, text FROM notices ORDER BY due_at`)
	if err != nil {
		return err
	}
	for _, notice := range notices {
		if err := tx.Enqueue(ctx, notice); err != nil {
			return err
		}
	}
	return nil
}

func convertJob1(ctx context.Context, tx *Tx, id string) error {
	fields := func(j *job1) []any { return []any{&j.ID, &j.State, timeInto(&j.ActiveAt), jsonInto(j)} }
	old, err := one(ctx, tx.Queries, nil, fields, `SELECT id, state, active_at, document FROM jobs WHERE id = $1`, id)
	if err != nil {
		return err
	}
	j := old.convert()
	if j.HasPending() || j.HasLooseEnds() {
		j.LookSoon()
		if err := tx.Enqueue(ctx, Look{Job: id, Watch: j.Watch}); err != nil {
			return err
		}
	}
	if err := tx.exec(ctx, `UPDATE jobs SET document = $2 WHERE id = $1`, id, asJSON{j}); err != nil {
		return err
	}
	return linkRevert(ctx, tx, j)
}

// linkRevert tells the job that a revert undoes about it. That one is older, and so converted already.
func linkRevert(ctx context.Context, tx *Tx, revert *change.Job) error {
	document, err := value[[]byte](ctx, tx.Queries, `SELECT document FROM jobs WHERE id = $1`, revert.Reverts)
	if err != nil || document == nil {
		return err
	}
	var undone change.Job
	if err := json.Unmarshal(document, &undone); err != nil {
		return err
	}
	for _, t := range undone.Targets {
		if t.Proposal.Landed() {
			t.Proposal.RevertedBy = revert.ID
		}
	}
	return tx.exec(ctx, `UPDATE jobs SET document = $2 WHERE id = $1`, revert.Reverts, asJSON{undone})
}

func (old job1) convert() *change.Job {
	j := old.Job
	j.Latest = old.Latest.convert()
	j.Pushed = old.Pushed.convert()
	j.LookedAt = old.PolledAt
	var pushed []int
	for i, turn := range old.Turns {
		j.Turns = append(j.Turns, turn.convert())
		j.AddAuthors(turn.By)
		if turn.Pushed {
			pushed = append(pushed, i+1)
		}
		if turn.Revises && j.Offered == 0 {
			j.Offered = i
		}
	}
	if j.Offered == 0 && j.State == change.Proposed {
		j.Offered = len(j.Turns)
	}
	for _, t := range old.Targets {
		target := t.Target
		if t.Proposal != nil {
			t.Proposal.convertInto(&target, pushed)
		}
		if t.Draft != nil {
			t.Draft.convertInto(&target, old, j.Latest)
		}
		j.Targets = append(j.Targets, target)
	}
	return &j
}

func (old turn1) convert() change.Turn {
	turn := old.Turn
	turn.Origin = change.ByPerson
	if old.Unattended {
		turn.Origin = change.ByAutomation
	}
	switch {
	case old.Title != "":
		turn.Work = change.Finished
	case old.Finished || old.Answer != "":
		turn.Work = change.Answered
	default:
		turn.Work = change.Working
	}
	switch {
	case old.Stopped:
		turn.End = change.EndStopped
	case old.Failed:
		turn.End = change.EndFailed
	}
	return turn
}

func (old proposal1) convertInto(t *change.Target, turns []int) {
	p := old.Proposal
	p.Files = old.Files.convert()
	p.Revision = old.Revision.convert()
	p.Turns = turns
	if p.Parent != p.BaseCommit && !old.Shared {
		p.Earliest = p.Parent // the only earlier revision that format 1 knew
	}
	if old.Shared {
		p.Others = change.OthersUnseen
	}
	switch {
	case p.State == change.Applied:
		p.LandedAs = old.Landing
	case p.Pending() && old.Landing != "":
		// Format 1 kept neither its bytes nor its time, so the host is asked once and it is not sent again.
		p.Landing = &change.Landing{Commit: change.Commit{ID: old.Landing}}
	}
	if p.State == change.Applied && p.PullRequest == nil && !old.BranchRemoved && !old.Shared {
		t.Leftovers = []change.Leftover{{Branch: p.Branch, Commits: []string{p.Commit}}}
	}
	t.Proposal = &p
}

func (old draft1) convertInto(t *change.Target, j job1, findings change.Findings) {
	d := old.Draft
	d.Files = old.Files.convert()
	d.Redo = old.Redo.convert()
	d.Restated = old.Restated.convert()
	d.Turns = j.draftingTurns(old.Behind)
	if old.Replaces {
		d.Way = change.Replaces
	}
	d.State = change.Ready
	if old.Unfinished {
		d.State = change.Editing
	}
	// Format 1 did not record a no, so finished work that was stopped may have had one.
	asked := j.Question != nil && j.Question.Kind == change.AboutPush
	if asked || old.Commit == nil && slices.ContainsFunc(d.Turns, j.finishedAndStopped) {
		d.HoldFor("This work was held for a yes before, and has not had one.")
	}
	t.Draft = &d
	if old.Commit != nil {
		(&change.Job{Latest: findings}).BeginPush(t, old.Branch, *old.Commit, j.ActiveAt)
	}
}

// draftingTurns returns the numbers of the turns whose work a draft holds: the
// latest, and those that it built on. One that another repository got counts only for a draft that is behind.
func (old job1) draftingTurns(behind bool) (turns []int) {
	for i, turn := range slices.Backward(old.Turns) {
		if behind || !turn.Pushed {
			turns = slices.Insert(turns, 0, i+1)
		}
		if !turn.OnDraft {
			break
		}
	}
	return turns
}

func (old job1) finishedAndStopped(number int) bool {
	return old.Turns[number-1].Finished && old.Turns[number-1].Stopped
}

func (old files1) convert() (files change.Files) {
	for _, f := range old {
		if f.Mixed {
			f.Share = change.Mixed
		}
		files = append(files, f.File)
	}
	return files
}

func (old findings1) convert() change.Findings {
	findings := change.Findings{Review: old.Review}
	for _, text := range old.Warnings {
		findings.Warnings = append(findings.Warnings, change.Warning{Kind: change.WarnSyntaxError, Text: text})
	}
	return findings
}
