package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/agent"
	"flightroom/internal/change"
	"flightroom/internal/limits"
	"flightroom/internal/plain"
	"flightroom/internal/secrets"
)

// onlyAnswered reports that the turn began on unpushed work and neither added to
// it nor called it done, as when somebody asks why a run stopped.
func (r *run) onlyAnswered() bool {
	r.sync()
	idle := r.state.Author.Outcome.Replied && r.state.Reviews == 0 && r.seen() == r.state.Began
	turn := r.job.Turn()
	return turn.OnDraft && (r.state.Planned || idle && turn.Kind != change.Update) &&
		slices.ContainsFunc(r.places, func(p *place) bool { return p.target.HasDraft() || len(p.target.Draft.Redo) > 0 })
}

// needRedone fails an update that would leave nothing of a change that no host has.
func (r *run) needRedone() error {
	for _, p := range r.places {
		if t := p.target; r.job.Turn().Kind == change.Update && t.Proposal == nil && !t.HasDraft() && len(t.Draft.Redo) > 0 {
			return conflict(t.Repository, t.Draft.Redo.Paths(), notRedone)
		}
	}
	return nil
}

// finish takes the model's words into the job. They describe the job as a
// whole only until there is a proposal; later ones are added as they are pushed.
func (r *run) finish(outcome agent.Outcome) {
	r.sync()
	job, turn := r.job, r.job.Turn()
	describedAlready := job.HasDraft() && job.Described().Title != "" && r.seen() == r.state.Began
	turn.Finished = true
	turn.Title = cmp.Or(plain.Line(secrets.Mask(outcome.Title), limits.TitleCharacters), plain.Line(turn.Request, 72))
	turn.Answer = tidy(outcome.Summary)
	for _, p := range r.places {
		p.finish(turn)
	}
	if !r.hasProposal() && !r.state.Modelless && turn.Kind != change.Update && !describedAlready {
		job.Title, job.Summary = turn.Title, turn.Answer
	}
	if job.Latest.Warnings = r.gate.SyntaxErrors(); r.hasWork() || !r.hasProposal() {
		return
	}
	// With nothing to push, what was found is about the proposal.
	if review := job.Latest.Review; review != nil && review.Fingerprint == job.Fingerprint() {
		job.Pushed.Review = review
	}
	job.Pushed.Warnings = job.Latest.Warnings
}

// finish closes the draft, and corrects the model's account where it left something out.
func (p *place) finish(turn *change.Turn) {
	t := p.target
	for _, f := range t.Draft.Redo.Joined() {
		if _, redone := t.Whole().Find(f.Path); !redone {
			turn.LeftOut = append(turn.LeftOut, change.Place{Repository: t.Repository, Path: f.Path})
			turn.Answer = strings.TrimSpace(fmt.Sprintf("%s\n\nNote from Flightroom: on the newer commits, the change no longer touches %s in %s.", turn.Answer, f.Path, t.Repository))
		}
	}
	t.Draft.Redo, t.Draft.Unfinished = nil, false
	if !t.HasDraft() && len(t.Draft.Restated) > 0 && len(t.PathsAmong(turn.Drop)) > 0 {
		// People had undone the dropped file themselves, so there is nothing to push.
		t.Proposal.Files, t.Proposal.Shared = t.Pushed(), true
	}
}

func tidy(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\x00", "").Replace(strings.ToValidUTF8(text, "\uFFFD"))
	return plain.Cut(secrets.Mask(strings.TrimSpace(text)), limits.SummaryCharacters)
}
