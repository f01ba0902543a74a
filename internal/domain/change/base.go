package change

import "flightroom/internal/domain/fault"

// CanChangeBase reports whether nothing has been built on the job's base branches yet.
func (j *Job) CanChangeBase() bool { return !j.HasProposal() && !j.HasDraft() && !j.HasLooseEnds() }

// ChangeBase corrects the base branch of every repository. An empty name changes nothing.
func (j *Job) ChangeBase(branch string) error {
	for i := range j.Targets {
		t := &j.Targets[i]
		if branch == "" || branch == t.Base {
			continue
		}
		if !j.CanChangeBase() {
			return fault.New(fault.WrongState, "The job has work on %s of %s, so its base branch cannot change. Ask for a new change on %s.", t.Base, t.Name(), branch)
		}
		t.Base = branch
		t.DefaultBase = false
		t.Draft = nil // an empty one still names a commit of the old base
	}
	return nil
}
