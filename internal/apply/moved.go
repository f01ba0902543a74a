package apply

import (
	"context"
	"slices"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/hostrepo"
	"flightroom/internal/store"
)

// Drift is what has happened on one base since its proposal was made.
type Drift struct {
	Repository string `json:"repository"`
	// Conflicts are changed by the proposal too, so Apply would refuse.
	Conflicts []string `json:"conflicts"`
	// Read are files that the agent read and did not change. The change may rely on what they said.
	Read []string `json:"read"`
}

// Moved fetches the bases of the pending proposals and tells what else has changed on them.
func (s *Service) Moved(ctx context.Context, actor org.Actor, id string) ([]Drift, error) {
	job, err := access.Job(ctx, s.DB.Queries, actor, id, org.See)
	if err != nil {
		return nil, err
	}
	sent, err := s.DB.Sent(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	drifts := []Drift{}
	for _, t := range job.Targets {
		if !t.Proposal.Pending() {
			continue
		}
		drift, err := s.drift(ctx, t, sent)
		if err != nil {
			return nil, hostrepo.AsAnswer(err)
		}
		s.noteConflicts(ctx, job.ID, t, drift.Conflicts)
		drifts = append(drifts, drift)
	}
	return drifts, nil
}

// noteConflicts puts on record what Apply would meet, so that nobody is advised to press it. The answer does not depend on that.
func (s *Service) noteConflicts(ctx context.Context, id string, t change.Target, conflicts []string) {
	// Apply knows of more kinds of conflict, so finding none here clears nothing.
	if len(conflicts) == 0 || len(t.Proposal.Conflicts) > 0 || t.Landing() {
		return
	}
	_, err := s.DB.UpdateJob(ctx, id, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		if !j.State.Settled() || j.Leased(store.Now()) {
			return nil
		}
		return tx.Observe(ctx, j, t.Repository, change.Sighting{Commit: t.Proposal.Commit, Conflicts: &conflicts})
	})
	if err != nil {
		s.Log.Warn("conflicts_not_recorded", "job", id, "error", err)
	}
}

func (s *Service) drift(ctx context.Context, t change.Target, sent []change.Excerpt) (Drift, error) {
	drift := Drift{Repository: t.Name(), Conflicts: []string{}, Read: []string{}}
	repository, err := s.Remotes.Of(ctx, t)
	if err != nil {
		return drift, err
	}
	base, err := repository.FetchBase(ctx, t)
	if err != nil {
		return drift, err
	}
	defer base.Close()
	seen := map[string][]string{}
	for _, e := range sent {
		if _, changed := t.Proposal.Files.Find(e.Path); e.Repository == t.Repository && !changed && !slices.Contains(t.OwnVersions, e) {
			seen[e.Path] = append(seen[e.Path], e.Hash)
		}
	}
	for path, hashes := range seen {
		now, err := base.Stat(path)
		if err != nil {
			return drift, err
		}
		if !slices.Contains(hashes, now.Hash) {
			drift.Read = append(drift.Read, path)
		}
	}
	slices.Sort(drift.Read)
	if t.Proposal.Others == change.OthersUnseen {
		return drift, nil // its files build on other people's, so only the host can tell what conflicts
	}
	conflicts, err := base.Conflicts(t.Proposal.Files)
	drift.Conflicts = append(drift.Conflicts, conflicts...)
	return drift, err
}
