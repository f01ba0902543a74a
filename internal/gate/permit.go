package gate

import (
	"cmp"
	"fmt"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/policy"
	"flightroom/internal/gate/risk"
	"flightroom/internal/limits"
	"flightroom/internal/pathguard"
)

// permit is the last check on every edit: the limits, what the new text holds,
// and one question for all the reasons that there are to ask.
func (r *Repository) permit(label string, step change.Files, locations ...location) error {
	if err := r.withinLimits(step); err != nil {
		return err
	}
	rules := r.rules()
	marker := r.gate.marker
	for _, f := range step.Joined() {
		if err := refuseContent(rules, f); err != nil {
			return err
		}
		added, _ := newMarker(rules, f)
		marker = cmp.Or(marker, added)
	}
	var reasons []string
	terms := Terms{Policy: rules, Mode: r.gate.Terms.Mode}
	asksByMode := false
	for _, at := range locations {
		if at.verdict.Action == policy.Ask {
			reasons = append(reasons, fmt.Sprintf("It needs a yes because %s.", at.verdict.Reason))
		}
		asksByMode = asksByMode || terms.asksByMode(at.Path)
	}
	if asksByMode {
		reasons = append(reasons, "In manual mode every edit needs a yes.")
	}
	if marker != "" {
		reasons = append(reasons, markerReason(marker))
	}
	if len(reasons) == 0 {
		return nil
	}
	text := fmt.Sprintf("The agent wants to %s in %s. %s", label, r.Name(), strings.Join(reasons, " "))
	return r.gate.ask(&change.Question{Kind: change.AboutEdit, Text: text, Repository: r.Name(), Files: step})
}

func (r *Repository) withinLimits(step change.Files) error {
	before := r.Whole()
	whole := before.Then(step)
	// A proposal that is past the limit, because that was lowered, can still be worked on.
	if count := countOwn(whole); count > r.gate.Terms.Policy.MaxFiles && count > countOwn(before) {
		return r.tooManyFiles()
	}
	touched := size(whole)
	for _, other := range r.gate.repositories {
		if other != r {
			touched += size(other.Whole())
		}
	}
	if touched > limits.TouchedBytes {
		return tooManyBytes()
	}
	return nil
}

// countOwn counts a move once, and leaves out the files that people have worked on.
func countOwn(files change.Files) (count int) {
	for _, f := range files.Joined() {
		if !f.Share.Adopted() {
			count++
		}
	}
	return count
}

func (r *Repository) tooManyFiles() error {
	return PastLimit("a proposal changes at most %d files in a repository, and this would make more; finish, and say what is left", r.gate.Terms.Policy.MaxFiles)
}

func tooManyBytes() error {
	return PastLimit("the files that one job changes may hold %d MiB before and after together, and this would be more", limits.TouchedBytes/limits.MiB)
}

func size(files change.Files) (bytes int) {
	for _, f := range files {
		bytes += len(f.Old.Content) + len(f.New.Content)
	}
	return bytes
}

// refuseContent holds the refusals that depend on what a joined file says.
func refuseContent(rules policy.Effective, f change.File) error {
	f = charset.DecodeFile(f)
	if pathguard.IsLFSPointer(f.Old.Content) {
		return guarded("%s is stored in Git LFS, so it is never changed", cmp.Or(f.From, f.Path))
	}
	if marker, ok := newMarker(rules, f); ok && rules.ProductionAction == policy.Deny {
		return refuseMarker(marker)
	}
	if rules.ExposureAction == policy.Deny {
		if finding, exposes := risk.Exposes(f); exposes {
			return guarded("policy refuses a way in from the internet. %s", finding.Reason)
		}
	}
	return nil
}

// newMarker also finds a marker that was put together from several edits.
func newMarker(rules policy.Effective, f change.File) (string, bool) {
	if len(rules.ProductionMarkers) == 0 {
		return "", false
	}
	return rules.NewMarker(string(charset.Decode(f.Old.Content)), string(charset.Decode(f.New.Content)))
}
