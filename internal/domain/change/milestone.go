package change

// MilestoneKind is something that happens to a proposal, with or without a change of the job's state.
type MilestoneKind string

// The kinds of milestone.
const (
	WasApplied MilestoneKind = "applied"
	WasMerged  MilestoneKind = "merged"
	FailedCI   MilestoneKind = "ci_failed"
)

// Milestone is where one proposal stands.
type Milestone struct {
	Kind       MilestoneKind
	Repository string
	// Commit is the one that Apply landed, and otherwise the proposal's.
	Commit string
}

// Milestones lists those at which the job's proposals stand now. One that an earlier list lacks is news.
func (j *Job) Milestones() []Milestone {
	var reached []Milestone
	for _, t := range j.Targets {
		switch p := t.Proposal; {
		case p == nil:
		case p.State == Applied:
			reached = append(reached, Milestone{WasApplied, t.Name(), p.LandedAs})
		case p.State == Merged:
			reached = append(reached, Milestone{WasMerged, t.Name(), p.Commit})
		case p.Pending() && p.CI.State == CIFailed:
			reached = append(reached, Milestone{FailedCI, t.Name(), p.Commit})
		}
	}
	return reached
}
