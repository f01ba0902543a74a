package hostrepo

import (
	"context"
	"errors"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/workcopy"
)

// SeeLanding completes a sighting of a branch that is gone. Apply may have landed it though the job
// knows nothing of that, as when the database has been restored from a backup.
func (r *Remote) SeeLanding(ctx context.Context, jobID string, t change.Target, refs workcopy.Refs, s *change.Sighting) (err error) {
	merged := s.InBase || s.PullRequest != nil && s.PullRequest.State == change.PullRequestMerged
	if !merged && *s.Tip == "" {
		s.InBase, err = r.appliedUnrecorded(ctx, jobID, t, refs)
	}
	return err
}

// appliedUnrecorded reads the base's latest commits one by one, for one that Apply made for the job.
func (r *Remote) appliedUnrecorded(ctx context.Context, jobID string, t change.Target, refs workcopy.Refs) (bool, error) {
	p := t.Proposal
	_, tip := BaseIn(refs, t)
	if p.Earliest != "" {
		// An earlier revision that people merged names the job too, and is not all of it.
		if merged, err := r.Holds(ctx, tip, p.Earliest, p.BaseCommit); err != nil || merged {
			return false, err
		}
	}
	for commit, read := tip, 0; commit != "" && commit != p.BaseCommit && read < limits.CatchUpCommits; read++ {
		logged, err := r.log(ctx, commit)
		if errors.Is(err, workcopy.ErrCommitGone) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		if r.Made(logged) && namesJob(logged.Message, jobID) {
			return true, nil
		}
		commit = ""
		if len(logged.Parents) > 0 {
			commit = logged.Parents[0]
		}
	}
	return false, nil
}

func (r *Remote) log(ctx context.Context, commit string) (workcopy.Logged, error) {
	work, err := r.At(ctx, commit)
	if err != nil {
		return workcopy.Logged{}, err
	}
	defer work.Close()
	return work.Log()
}

// namesJob goes by the last trailer, as what stands above it may come from a model.
func namesJob(message, jobID string) bool {
	at := strings.LastIndex(message, "\nFlightroom-Job: ")
	if at < 0 {
		return false
	}
	trailer, _, _ := strings.Cut(message[at+1:], "\n")
	return strings.HasSuffix(trailer, "/"+jobID)
}
