package console

import (
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
)

// turn is a request with the steps that answered it, and what happened afterwards.
type turn struct {
	change.Turn
	Steps, After []change.Event
	// Answers are the steps in which a person said yes or no, which stay in view when the others are folded.
	Answers []answer
	// Live marks the turn that is still going on.
	Live bool
	// Lost marks a turn that ended early, and added nothing to the proposal that it began on.
	Lost bool
}

// answer is a person's yes or no, and the question that it was to.
type answer struct {
	change.Event
	Question string
}

// Tally sums up the steps.
func (t turn) Tally() string {
	n := map[change.EventKind]int{}
	for _, e := range t.Steps {
		n[e.Kind]++
	}
	parts := []string{safetext.Count(n[change.EventRead], "read", "reads"), safetext.Count(n[change.EventEdit], "edit", "edits"), safetext.Count(n[change.EventRefused], "refused", "refused")}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part[0] == '0' }), ", ")
}

func turnsOf(j *change.Job, events []change.Event) []turn {
	turns := make([]turn, len(j.Turns))
	for i, t := range j.Turns {
		turns[i] = turn{Turn: t, Live: i == len(turns)-1 && j.State.Busy()}
		turns[i].Lost = t.End != "" && j.Offered > 0 && i >= j.Offered && !j.TurnPushed(i+1) && !turns[i].Live
	}
	var (
		at       int
		over     bool
		question string
	)
	for _, e := range events {
		t := &turns[at]
		if e.Kind == change.EventQuestion {
			question = e.Text
		}
		switch {
		case e.Kind == change.EventAnswer && !t.Live:
			t.Answers = append(t.Answers, answer{e, question})
		case e.Kind == change.EventRequest:
			at = min(at+1, len(turns)-1)
			over = false
		case e.Kind == change.EventState:
			over = e.State.Settled()
			if e.State == change.Failed || e.State == change.Stopped {
				t.Steps = append(t.Steps, e)
			}
		case over:
			t.After = append(t.After, e)
		default:
			t.Steps = append(t.Steps, e)
		}
	}
	return turns
}
