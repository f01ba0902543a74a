package change

// Findings are what the checks said about one version of a change.
type Findings struct {
	Review *Review `json:"review,omitempty"`
	// Warnings are syntax errors that the change brought in and left.
	Warnings []string `json:"warnings,omitempty"`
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
