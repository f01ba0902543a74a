package gate

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/policy"
	"flightroom/internal/risk"
	"flightroom/internal/secrets"
)

// Push says where the drafts came from.
type Push struct {
	// Unasked marks drafts that passed no tool call, such as a revert's. What an
	// edit would have asked is then asked with the push.
	Unasked bool
	// Objection is the smart mode's reason to ask, if it has one.
	Objection string
}

// CheckPush judges all drafts again under the present terms, since a pushed
// branch runs CI before anyone has read it. It returns nil, a *change.Question
// for exactly these trees, or a fault.BlockedByPolicy.
func (g *Gate) CheckPush(push Push) error {
	var reasons, trees []string
	if g.Terms.Mode == policy.Plan {
		return fault.New(fault.BlockedByPolicy, "Nothing was pushed, because the job may only plan.")
	}
	if g.Terms.Mode.AtLeast(policy.AcceptEdits) {
		reason := fmt.Sprintf("In %s mode every push needs a yes.", g.Terms.Mode)
		if g.Terms.Unattended && g.Terms.Policy.AutomationProfile == policy.Careful {
			reason = "Under the automation_profile careful, every push of an automation needs a yes."
		}
		reasons = append(reasons, reason)
	}
	for _, r := range g.repositories {
		found, err := r.pushReasons(push)
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			return fault.New(fault.BlockedByPolicy, "Nothing was pushed to %s: %s.", r.Name(), strings.TrimSuffix(refusal.Reason, "."))
		} else if err != nil {
			return fmt.Errorf("check the push to %s: %w", r.Name(), err)
		}
		reasons, trees = append(reasons, found...), append(trees, r.Name(), describe(r.Whole()))
	}
	if push.Objection != "" {
		reasons = append(reasons, push.Objection)
	}
	if len(reasons) == 0 {
		return nil
	}
	q := &change.Question{Kind: change.AboutPush, Key: digest(trees...)}
	if g.Answers[q.Key] {
		return nil
	}
	q.Text = "The change is ready to push, which may start CI with its secrets. The host has nothing yet.\n- " + strings.Join(reasons, "\n- ")
	return q
}

func (r *Repository) pushReasons(push Push) (reasons []string, err error) {
	draft, rules := r.Draft(), r.gate.Terms.Policy
	for _, f := range draft {
		verdict, err := r.judge(policy.Edit, f.Path)
		switch {
		case err != nil:
			return nil, err
		case verdict.Action == policy.Deny:
			return nil, guarded("%s", verdict.Reason)
		case verdict.Action == policy.Ask && push.Unasked:
			reasons = append(reasons, fmt.Sprintf("It needs a yes because %s.", verdict.Reason))
		}
	}
	for _, f := range draft.Joined() {
		if err := refuseContent(rules, f); err != nil {
			return nil, err
		}
		if marker, ok := newMarker(rules, f); ok && push.Unasked {
			reasons = append(reasons, markerReason(marker))
		}
	}
	for _, f := range r.Whole().Joined() {
		if push.Unasked && addsSecret(f) {
			return nil, guarded("it would add a secret to %s, which a proposal never does", f.Path)
		}
	}
	risks, err := r.risks(draft)
	return append(reasons, risks...), err
}

func addsSecret(f change.File) bool {
	known := map[string]bool{}
	for _, span := range secrets.Find(f.Old.Content) {
		known[string(f.Old.Content[span.Start:span.End])] = true
	}
	return slices.ContainsFunc(secrets.Find(f.New.Content), func(span secrets.Span) bool {
		return !known[string(f.New.Content[span.Start:span.End])]
	})
}

// risks judges each drafted file by what this run did to it and by what all
// runs did, so that a risky change cannot arrive in harmless halves.
func (r *Repository) risks(draft change.Files) ([]string, error) {
	if len(draft) == 0 {
		return nil, nil
	}
	ci, err := r.ciFiles()
	if err != nil {
		return nil, err
	}
	sets := []change.Files{draft}
	if len(r.source.Pushed) > 0 {
		sets = append(sets, r.Whole())
	}
	// A file is as risky as any name that a link gives it.
	drafted := map[string]bool{}
	for _, f := range draft {
		names, err := r.aliases.Of(f.Path)
		if err != nil {
			return nil, err
		}
		for i, name := range names {
			if drafted[name] = true; i > 0 {
				sets = append(sets, change.Files{{Path: name, Old: f.Old, New: f.New}})
			}
		}
	}
	var reasons []string
	told := map[risk.Finding]bool{}
	for _, files := range sets {
		for _, finding := range risk.Assess(files, ci) {
			if key := (risk.Finding{Kind: finding.Kind, Path: finding.Path}); drafted[finding.Path] && !told[key] && r.holds(finding) {
				reasons, told[key] = append(reasons, r.Label(finding.Path)+": "+finding.Reason), true
			}
		}
	}
	return reasons, nil
}

func (r *Repository) holds(finding risk.Finding) bool {
	rules := r.gate.Terms.Policy
	ruling := rules.Rule(policy.Edit, finding.Path)
	lifted := !rules.HoldRiskyPushes || ruling.Action == policy.Allow && ruling.Level != policy.Member
	return finding.Kind == risk.Exposure || !lifted
}

func (r *Repository) ciFiles() ([]risk.CIFile, error) {
	var files []risk.CIFile
	total := 0
	for entry, err := range r.source.Base.Walk("") {
		if err != nil {
			return nil, err
		}
		if !entry.Mode.IsFile() || !risk.ReadsAsCI(entry.Path) {
			continue
		}
		if size, _ := r.source.Base.Size(entry.Path); size > limits.FileBytes && path.Ext(entry.Path) == ".sh" {
			continue // an installer with its payload
		}
		content, err := r.content(r.source.Base, entry.Path)
		if err != nil {
			return nil, err
		}
		if total += len(content); total > limits.TouchedBytes {
			return nil, guarded("its CI configuration is larger than %d MiB, too much to check", limits.TouchedBytes/limits.MiB)
		}
		files = append(files, risk.CIFile{Path: entry.Path, Content: content})
	}
	return files, nil
}
