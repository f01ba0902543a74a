package agent

import (
	"context"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/policy"
	"flightroom/internal/gate"
	"flightroom/internal/llm"
)

// finish offers an outcome. It passes no ceiling, and is sent back at most once
// in a run, and never in the last round.
func (a *Agent) finish(ctx context.Context, call llm.Call) (result, error) {
	t, out := a.Transcript, result{label: "finish yet"}
	// A missing title is no reason to throw work away.
	args, err := decode(call.Arguments, nil)
	if err != nil {
		return out, err
	}
	t.Offered = &Outcome{Title: llm.WithoutReasoning(args.Title), Summary: llm.WithoutReasoning(args.Summary), Agrees: bool(args.Agree)}
	if !t.Reviewer && !t.SentBack && a.Rounds.Used < a.Rounds.Limit && a.Gate.Terms.Mode != policy.Plan {
		objections, err := a.objections(ctx)
		if err != nil {
			return out, err
		}
		if len(objections) > 0 {
			t.SentBack = true
			return out, gate.Mistake("%s\nPut right what you can, say in the summary what is left, and call finish again.", strings.Join(objections, "\n"))
		}
	}
	out.text = "Finished."
	return out, nil
}

// objections lists what the model should know before it finishes.
func (a *Agent) objections(ctx context.Context) ([]string, error) {
	warnings, err := a.Gate.Warnings(ctx)
	if err != nil {
		return nil, err
	}
	unheard, err := a.unheardConventions()
	if err != nil {
		return nil, err
	}
	var objections []string
	if a.editRefused() {
		objections = append(objections, "An edit in this same reply was refused.")
	}
	if len(unheard) > 0 {
		objections = append(objections, "A folder that you have touched has conventions of its own, which follow.")
	}
	for _, w := range warnings {
		if w.Kind == change.WarnStaleLockfile {
			w.Text += " Never edit a lockfile by hand."
		}
		objections = append(objections, w.Text)
	}
	return objections, nil
}

// editRefused reports that the model is finishing without having seen a refusal.
func (a *Agent) editRefused() bool {
	calls, results := a.Transcript.latest()
	for i, result := range results {
		isEdit := slices.ContainsFunc(a.tools(), func(t tool) bool { return t.name == calls[i].Name && t.access == policy.Edit })
		if isEdit && isRefusal(result) {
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

// formatGo leaves Go as gofmt would, since the model cannot run it.
func (a *Agent) formatGo() error {
	t := a.Transcript
	if t.Reviewer || a.Gate.Terms.Mode == policy.Plan {
		return nil
	}
	for _, r := range a.Gate.Repositories() {
		formatted, err := r.FormatGo()
		if err != nil {
			return err
		}
		for _, f := range formatted {
			t.setKnown(r.Name(), f.After, t.knows(r.Name(), f.Before))
			a.report(change.EventEdit, "Formatted "+r.Label(f.After.Path))
		}
	}
	return nil
}
