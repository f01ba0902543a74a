package gate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
)

// Push says where the drafts came from, and where they go.
type Push struct {
	// To has an entry, by name, for each repository that gets a commit. A draft without one is held.
	To map[string]Destination
	// Unasked marks drafts that passed no tool call, such as a revert's. What an
	// edit would have asked is then asked with the push.
	Unasked bool
	// Objection is the smart mode's reason to ask, if it has one.
	Objection string
	// Holds are the reasons of earlier questions about this work, none of which has had a yes.
	Holds []string
}

// CheckPush judges all drafts again under the present terms, since a pushed
// branch runs CI before anyone has read it. It returns nil, a *change.Question
// for exactly these trees, or a fault.BlockedByPolicy.
func (g *Gate) CheckPush(push Push) error {
	var reasons []string
	if g.Terms.Mode == policy.Plan {
		return fault.New(fault.BlockedByPolicy, "Nothing was pushed, because the job may only plan.")
	}
	if g.Terms.Mode.AtLeast(policy.AcceptEdits) {
		reason := fmt.Sprintf("In %s mode every push needs a yes.", safetext.Keyword(g.Terms.Mode))
		if g.Terms.Unattended && g.Terms.Policy.AutomationProfile == policy.Careful {
			reason = "Under the automation_profile careful, every push of an automation needs a yes."
		}
		reasons = append(reasons, reason)
	}
	for _, r := range g.repositories {
		found, err := r.pushReasons(push)
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			return fault.New(fault.BlockedByPolicy, "Nothing was pushed to %s: %s.", r.Name(), strings.TrimSuffix(refusal.Reason, "."))
		}
		if err != nil {
			return fmt.Errorf("check the push to %s: %w", r.Name(), err)
		}
		reasons = append(reasons, found...)
	}
	if push.Objection != "" {
		reasons = append(reasons, push.Objection)
	}
	if len(reasons) == 0 {
		reasons = push.Holds
	}
	if len(reasons) == 0 {
		return nil
	}
	q := &change.Question{Kind: change.AboutPush, Key: g.pushKey()}
	if g.Answers[q.Key] {
		return nil
	}
	q.Text = "The change is ready to push, which starts any CI that the repository has. The host does not have this version yet.\n- " + strings.Join(reasons, "\n- ")
	return q
}

func (g *Gate) pushKey() string {
	var trees []string
	for _, r := range g.repositories {
		trees = append(trees, r.Name(), describe(r.Whole()))
	}
	return digest(trees...)
}

// PushAllowed reports whether a person has said yes to exactly these trees.
func (g *Gate) PushAllowed() bool { return g.Answers[g.pushKey()] }

func (r *Repository) pushReasons(push Push) (reasons []string, err error) {
	draft := r.Draft()
	rules := r.gate.Terms.Policy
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
	risks, err := r.risks(push)
	return append(reasons, risks...), err
}

func addsSecret(f change.File) bool {
	f = charset.DecodeFile(f)
	known := map[string]bool{}
	for _, span := range secrets.FindForms(f.Old.Content) {
		known[string(f.Old.Content[span.Start:span.End])] = true
	}
	return slices.ContainsFunc(secrets.FindForms(f.New.Content), func(span secrets.Span) bool {
		return !known[string(f.New.Content[span.Start:span.End])]
	})
}
