package change

import "slices"

// Findings are what the checks said about one version of a change.
type Findings struct {
	Review   *Review   `json:"review,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
	Group    Group     `json:"group,omitzero"`
}

// Group is what a campaign sorts one fingerprint by. Changes with the same added and removed lines have the same key.
type Group struct {
	Key         string `json:"key"`
	Fingerprint string `json:"fingerprint"`
}

// WarningKind says which check found something.
type WarningKind string

// The kinds of warning that make Apply ask for a confirmation.
const (
	WarnSyntaxError = WarningKind(ConcernSyntaxError)
	WarnIncomplete  = WarningKind(ConcernIncomplete)
)

// The kinds of warning that only inform.
const (
	// WarnDangling is a name or a file that is gone and still used.
	WarnDangling      WarningKind = "dangling"
	WarnStaleLockfile WarningKind = "stale_lockfile"
	// WarnTriage is a label or a reviewer that the host refused.
	WarnTriage WarningKind = "triage"
)

// Warning is a flaw that the change brought in and left. Code writes it, never a model.
type Warning struct {
	Kind WarningKind `json:"kind"`
	Text string      `json:"text"`
	// Repository is empty in the warnings of the first release.
	Repository string `json:"repository,omitempty"`
	// Path is the file that a person could change to settle it, where there is just one.
	Path string `json:"path,omitempty"`
}

// settle drops the warnings about files that people have since changed, such as a lockfile.
func (f *Findings) settle(repository string, changed Files) {
	f.Warnings = slices.DeleteFunc(slices.Clone(f.Warnings), func(w Warning) bool {
		_, isChanged := changed.Find(w.Path)
		return isChanged && w.Repository == repository
	})
}

// Concerns reports whether the warning is about a repository.
func (w Warning) Concerns(repository string) bool {
	return w.Repository == "" || w.Repository == repository
}

// Review is what the reviewing model said about one fingerprint.
type Review struct {
	Agreed      bool   `json:"agreed"`
	Fingerprint string `json:"fingerprint"`
	Objections  string `json:"objections,omitempty"`
}

// Findings returns those about the change that is shown.
func (j *Job) Findings() Findings {
	if j.State == Proposed || j.State == Closed {
		return j.Pushed
	}
	return j.Latest
}

// Reviewed reports whether the reviewing model has agreed to the change as it stands.
func (j *Job) Reviewed() bool {
	review := j.Findings().Review
	return review != nil && review.Agreed && review.Fingerprint == j.Fingerprint()
}
