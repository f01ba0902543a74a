package change

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Shown returns the change that a reviewer sees for a target: the pushed
// proposal while there is one to act on, otherwise the work so far.
func (j *Job) Shown(t Target) Files {
	if j.State == Proposed {
		t.Draft = nil
	}
	return t.Whole()
}

// LastRevision returns what the latest request to reach a host did to a target: nothing, if it left that one alone.
func (j *Job) LastRevision(t Target) Files {
	if t.Proposal == nil {
		return nil
	}
	last := len(j.Turns)
	for last > 0 && !j.TurnPushed(last) {
		last--
	}
	if last > 0 && !slices.Contains(t.Proposal.Turns, last) {
		return nil
	}
	return t.Proposal.Revision
}

// Fingerprint names exactly the change that is shown, and is empty if there is
// none. Work that waits for a yes has the fingerprint that it will have once pushed.
func (j *Job) Fingerprint() string {
	sum := sha256.New()
	fmt.Fprintln(sum, j.ID)
	empty := !j.HasProposal()
	for _, t := range j.Targets {
		generation := t.Generation
		if t.Draft != nil && t.Draft.Way != Adds && j.State != Proposed {
			generation++
		}
		fmt.Fprintln(sum, generation)
		for _, f := range j.Shown(t) {
			fmt.Fprintf(sum, "%q %q %o %s %o %s\n", t.Repository, f.Path, f.Old.Mode, f.Old.Hash, f.New.Mode, f.New.Hash)
			empty = false
		}
	}
	if empty {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))[:32]
}
