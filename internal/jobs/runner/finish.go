package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/agent"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/limits"
)

// onlyAnswered reports that the turn began on unpushed work and neither added to
// it nor called it done, as when somebody asks why a run stopped.
func (r *run) onlyAnswered() bool {
	r.sync()
	idle := r.state.Author.Outcome.Replied && r.state.Reviews == 0 && r.seen() == r.state.Began
	hasWork := slices.ContainsFunc(r.targets, func(o *openTarget) bool { return o.HasDraft() || len(o.Draft.Redo) > 0 })
	return r.job.OnDraft() && hasWork && (r.state.Planned || idle && r.job.Turn().Kind != change.Update)
}

const notRedone = "the agent did not make the change again. Try the update once more"

// needRedone fails an update that would leave nothing of a change that no host has.
func (r *run) needRedone() error {
	for _, o := range r.targets {
		if r.job.Turn().Kind == change.Update && o.Proposal == nil && !o.HasDraft() && len(o.Draft.Redo) > 0 {
			return conflict(o.Name(), o.Draft.Redo.Paths(), notRedone)
		}
	}
	return nil
}

// finish takes the model's words into the job. They describe the job as a
// whole only until there is a proposal; later ones are added as they are pushed.
func (r *run) finish(ctx context.Context, outcome agent.Outcome) error {
	warnings, err := r.gate.Warnings(ctx)
	if err != nil {
		return err
	}
	r.sync()
	job, turn := r.job, r.job.Turn()
	title := cmp.Or(safetext.Line(secrets.Mask(outcome.Title), limits.TitleCharacters), safetext.Line(turn.Request, 72))
	paragraphs := []string{tidy(outcome.Summary)}
	for _, o := range r.targets {
		paragraphs = append(paragraphs, o.noteLeftOut(turn)...)
		if turn.Kind == change.Revert {
			paragraphs = append(paragraphs, r.noteLinesKept(ctx, o)...)
		}
	}
	answer := strings.TrimSpace(strings.Join(paragraphs, "\n\n"))
	if turn.Kind == change.Update && answer == "" && !job.HasDraft() && !slices.ContainsFunc(r.targets, func(o *openTarget) bool { return o.inBase }) {
		answer = "The base has not moved, so there was nothing to merge."
	}
	switch {
	case job.HasProposal() || r.describedAlready():
	case r.state.Modelless || turn.Kind == change.Update:
		job.Summary = strings.TrimSpace(job.Summary + "\n\n" + answer)
	default:
		job.Title = title
		job.Summary = answer
	}
	job.Finish(title, answer)
	for _, o := range r.targets {
		if !o.HasDraft() && len(o.Draft.Restated) > 0 && len(o.PathsAmong(turn.Drop)) > 0 {
			job.RecordUndoneByOthers(o.Target)
		}
	}
	job.Latest.Warnings = slices.Concat(warnings, r.stillOutrun(warnings))
	job.Latest.Group = r.group()
	if job.HasDraft() || !job.HasProposal() {
		return nil
	}
	// With nothing to push, what was found is about the proposal.
	if review := job.Latest.Review; review != nil && review.Fingerprint == job.Fingerprint() {
		job.Pushed.Review = review
	}
	job.Pushed.Warnings = job.Latest.Warnings
	job.Pushed.Group = job.Latest.Group
	return nil
}

// stillOutrun returns the earlier warnings of lockfiles that people brought up to date and a turn then left behind. Only that turn could tell.
func (r *run) stillOutrun(found []change.Warning) []change.Warning {
	return slices.DeleteFunc(slices.Clone(r.job.Pushed.Warnings), func(w change.Warning) bool {
		isUnmended := func(o *openTarget) bool {
			_, wasUpdated := o.Beneath().Find(w.Path)
			_, isUpdated := o.Draft.Files.Find(w.Path)
			return o.Repository == w.Repository && wasUpdated && !isUpdated
		}
		return w.Kind != change.WarnStaleLockfile || slices.Contains(found, w) || !slices.ContainsFunc(r.targets, isUnmended)
	})
}

// describedAlready reports whether the drafts are as an earlier turn finished and described them.
func (r *run) describedAlready() bool {
	described := func(o *openTarget) bool { return o.HasDraft() && r.job.Describing(o.Draft.Turns).Title != "" }
	return r.seen() == r.state.Began && slices.ContainsFunc(r.targets, described)
}

// noteLeftOut corrects the model's account where it did not make part of the change again.
func (o *openTarget) noteLeftOut(turn *change.Turn) (notes []string) {
	for _, f := range o.Draft.Redo.Joined() {
		if _, redone := o.Whole().Find(f.Path); !redone {
			turn.LeftOut = append(turn.LeftOut, change.Place{Repository: o.Repository, Path: f.Path})
			notes = append(notes, fmt.Sprintf("Note from Flightroom: on the newer commits, the change no longer touches %s in %s.", f.Path, o.Name()))
		}
	}
	return notes
}

// noteLinesKept says which of other people's lines a revert leaves in.
func (r *run) noteLinesKept(ctx context.Context, o *openTarget) (notes []string) {
	if len(o.linesKept) > 0 {
		notes = append(notes, fmt.Sprintf("Other people's lines stay in %s of %s.", listed(o.linesKept), o.Name()))
	}
	reverted, err := r.DB.Job(ctx, r.job.Reverts)
	if err != nil {
		return notes
	}
	i := slices.IndexFunc(reverted.Targets, func(t change.Target) bool { return t.RepositoryID == o.RepositoryID })
	if i < 0 || !reverted.Targets[i].Proposal.HidesWork() {
		return notes
	}
	t := reverted.Targets[i]
	// The host may have deleted the branch's commits since the merge; the note then names no file.
	paths, _ := o.remote.OthersPaths(ctx, t.Proposal)
	note := fmt.Sprintf("What other people committed to the branch %s of %s was not adopted, and stays", t.Proposal.Branch, o.Name())
	if len(paths) > 0 {
		note += ": " + listed(paths)
	}
	return append(notes, note+".")
}

func listed(paths []string) string {
	return safetext.Line(strings.Join(paths, ", "), limits.EventCharacters)
}

func tidy(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\x00", "").Replace(strings.ToValidUTF8(text, "\uFFFD"))
	return safetext.Cut(secrets.Mask(strings.TrimSpace(text)), limits.SummaryCharacters)
}
