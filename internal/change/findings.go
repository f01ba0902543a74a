package change

// Findings are what the checks said about one version of a change.
type Findings struct {
	Review   *Review   `json:"review,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
}

// WarningKind says which check found something.
type WarningKind string

// The kinds of warning that make Apply ask for a confirmation.
const (
	WarnSyntaxError = WarningKind(ConcernSyntaxError)
	WarnIncomplete  = WarningKind(ConcernIncomplete)
)

// Warning is a flaw that the change brought in and left. Code writes it, never a model.
type Warning struct {
	Kind WarningKind `json:"kind"`
	Text string      `json:"text"`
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
