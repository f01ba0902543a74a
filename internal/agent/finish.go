package agent

import (
	"slices"
	"strings"

	"flightroom/internal/gate"
	"flightroom/internal/llm"
)

// finish offers an outcome. It passes no ceiling, and is sent back at most once
// for each reason, and never in the last round.
func (a *Agent) finish(call llm.Call) (result, error) {
	t, out := a.Transcript, result{label: "finish yet"}
	// A missing title is no reason to throw work away.
	args, err := decode(call.Arguments, nil)
	if err != nil {
		return out, err
	}
	t.Offered = &Outcome{Title: args.Title, Summary: args.Summary, Agrees: bool(args.Agree)}
	if !t.Reviewer {
		if a.editRefused() && a.sendBack("refused") {
			return out, gate.Mistake("an edit in this same reply was refused. Put that right or say so in the summary, then call finish again")
		}
		if broken := a.Gate.SyntaxErrors(); len(broken) > 0 && a.sendBack("syntax") {
			return out, gate.Mistake("%s. Put that right, or call finish again if it is meant", strings.Join(broken, "; "))
		}
	}
	out.text = "Finished."
	return out, nil
}

func (a *Agent) sendBack(reason string) bool {
	t := a.Transcript
	if slices.Contains(t.SentBack, reason) || a.Rounds.Used >= a.Rounds.Limit {
		return false
	}
	t.SentBack = append(t.SentBack, reason)
	return true
}

// editRefused reports that the model is finishing without having seen a refusal.
func (a *Agent) editRefused() bool {
	calls, results := a.Transcript.latest()
	for i, result := range results {
		if isRefusal(result) && slices.Contains([]string{"edit_file", "write_file", "move_file", "delete_file"}, calls[i].Name) {
			return true
		}
	}
	return false
}

// settle ends the work if the latest reply held a finish that was accepted.
func (a *Agent) settle() {
	t := a.Transcript
	calls, results := t.latest()
	for i, result := range results {
		if ends(calls[i]) && !isRefusal(result) {
			t.Outcome = t.Offered
		}
	}
}

func ends(call llm.Call) bool { return call.Name == finishTool || call.Name == verdictTool }
