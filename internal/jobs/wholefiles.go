package jobs

import (
	"context"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/hostrepo"
)

// landedChange is what a job landed in one repository, with whole contents, or why that cannot be had.
type landedChange struct {
	files change.Files
	err   error
}

// landedChanges returns them by repository id. It asks the hosts only for what the job keeps as a patch.
// A failure is left with its repository, where it matters only if that still has to be reverted.
func (s *Service) landedChanges(ctx context.Context, jobID string) (map[string]landedChange, error) {
	job, err := s.db.JobWithContents(ctx, jobID)
	if err != nil {
		return nil, err
	}
	changes := map[string]landedChange{}
	for _, t := range job.Targets {
		if t.Proposal.Landed() {
			files, err := s.wholeFiles(ctx, t)
			changes[t.RepositoryID] = landedChange{files, hostrepo.AsAnswer(err)}
		}
	}
	return changes, nil
}

func (s *Service) wholeFiles(ctx context.Context, t change.Target) (change.Files, error) {
	if !slices.ContainsFunc(t.Proposal.Files, change.File.Reduced) {
		return t.Proposal.Files, nil
	}
	remote, err := s.remotes.Of(ctx, t)
	if err != nil {
		return nil, err
	}
	return remote.WholeFiles(ctx, t)
}
