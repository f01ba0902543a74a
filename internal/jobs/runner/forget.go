package runner

import (
	"slices"
	"strings"

	"flightroom/internal/agent"
	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
)

// forget starts the conversations afresh if a rule has come that withholds a
// file they know. Blanking its tool results would not do: the model's own
// edits, replies and summaries may quote it anywhere.
func (r *run) forget() {
	r.sync()
	withheld := r.withheld()
	isNew := func(place change.Place) bool { return !slices.Contains(r.state.Forgotten, place) }
	// A CI log may quote any file, and was screened by the rules of its day.
	rules := r.terms.Policy.ReadRules()
	readLogs := slices.ContainsFunc(r.job.Turns, func(t change.Turn) bool { return t.Kind == change.FixCI })
	stale := slices.ContainsFunc(withheld, isNew) || readLogs && !slices.Equal(rules, r.state.ReadRules)
	if slices.ContainsFunc(withheld, isNew) || len(withheld) == 0 {
		r.state.Copies = r.copiesOf(withheld)
		r.gate.WithholdCopies(r.state.Copies)
	}
	r.state.Forgotten = withheld
	r.state.ReadRules = rules
	if !stale {
		return
	}
	r.state.Author = agent.Transcript{Outcome: r.state.Author.Outcome}
	if r.state.Author.Outcome == nil {
		r.tellAuthor(r.briefAgain())
	}
	if r.state.Reviewer != nil {
		*r.state.Reviewer = *r.newReview()
	}
	r.tell(change.EventNote, "A new rule may withhold a file that the agent has seen, so it goes on with no memory of its earlier steps.")
}

// copiesOf lists the changed files that may quote one of the originals, which a fresh transcript would otherwise read again.
func (r *run) copiesOf(originals []change.Place) (copies []change.Place) {
	if len(originals) == 0 {
		return nil
	}
	for _, o := range r.targets {
		for _, path := range slices.Concat(r.gate.Copying(originals, o.Whole()), r.gate.Copying(originals, o.Draft.Redo)) {
			copies = append(copies, change.Place{Repository: o.Repository, Path: path})
		}
	}
	return copies
}

// briefAgain is the brief for an agent that joins the turn midway.
func (r *run) briefAgain() agent.Brief {
	brief := r.brief()
	brief.OnDraft = r.job.HasDraft()
	brief.Changed = r.job.HasProposal()
	return brief
}

// withheld lists the files that the job has shown to a model or changed, and that the rules now keep from it.
func (r *run) withheld() (places []change.Place) {
	known := slices.Concat(r.sent, r.state.Written)
	for _, t := range r.job.Targets {
		for _, f := range t.Whole() {
			known = append(known, change.Place{Repository: t.Repository, Path: f.Path})
		}
	}
	for _, place := range known {
		if !slices.Contains(places, place) && r.gate.Withholds(change.Excerpt{Repository: place.Repository, Path: place.Path}) {
			places = append(places, place)
		}
	}
	return places
}

// noteSent adds the files of some excerpts to those that a model has seen.
func (r *run) noteSent(excerpts []change.Excerpt) {
	for _, e := range excerpts {
		if place := (change.Place{Repository: e.Repository, Path: e.Path}); !slices.Contains(r.sent, place) {
			r.sent = append(r.sent, place)
		}
	}
}

// quotesWithheld reports whether a reviewer's comment stands on a file that is kept from the model.
func (r *run) quotesWithheld(c change.Comment) bool {
	return c.Path != "" && slices.ContainsFunc(r.targets, func(o *openTarget) bool {
		path, named := strings.CutPrefix(c.Path, o.Repository+": ")
		isCopy := slices.Contains(o.PathsAmong(r.state.Copies), path)
		return (named || len(r.targets) == 1) && (isCopy || r.gate.Withholds(change.Excerpt{Repository: o.Repository, Path: path}))
	})
}

func (r *run) newReview() *agent.Transcript {
	var turns []change.Turn
	for _, turn := range r.job.Turns {
		if len(r.state.Forgotten) > 0 && (turn.Kind == change.Drop || turn.Kind == change.Revert) {
			continue // its request is made from a path, or from a model's title
		}
		turn.Comments = slices.DeleteFunc(slices.Clone(turn.Comments), r.quotesWithheld)
		turns = append(turns, turn)
	}
	return agent.NewReview(turns, r.gate.Diff(limits.ReviewedDiffBytes))
}
