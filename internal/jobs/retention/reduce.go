package retention

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/patch"
	"flightroom/internal/gate"
	"flightroom/internal/store"
)

// ReduceJobs replaces whole files by their patches in closed jobs: at once in what
// was discarded, and after WholeFilesDays in what landed. A job that fails holds up no other.
func (k Keeper) ReduceJobs(ctx context.Context, now time.Time) (failures error) {
	due := now.AddDate(0, 0, -k.WholeFilesDays)
	for after := ""; ; {
		ids, err := k.DB.JobsToReduce(ctx, due, after)
		if err != nil || len(ids) == 0 {
			return errors.Join(failures, err)
		}
		for _, id := range ids {
			err := k.reduce(ctx, id, due)
			if err != nil && !fault.Is(err, fault.NotFound) {
				failures = fmt.Errorf("reduce the job %s: %w", id, err)
			}
			after = id
		}
	}
}

// pair names a joined file by all that its patch depends on.
type pair struct{ from, path, oldHash, newHash string }

func pairOf(f change.File) pair { return pair{f.From, f.Path, f.Old.Hash, f.New.Hash} }

func (k Keeper) reduce(ctx context.Context, id string, due time.Time) error {
	job, err := k.DB.Job(ctx, id)
	if err != nil {
		return err
	}
	landedToo := !job.ActiveAt.After(due)
	// Comparing takes time, so it is done before the transaction.
	patches, err := k.makePatches(ctx, job, landedToo)
	if err != nil {
		return err
	}
	_, err = k.DB.UpdateJob(ctx, id, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		for _, files := range reducible(j, landedToo) {
			for _, f := range files.Joined() {
				if made, ok := patches[pairOf(f)]; ok {
					files.Reduce(f.Path, made)
				}
			}
		}
		if !landedToo && slices.ContainsFunc(j.Targets, func(t change.Target) bool { return t.Proposal.Landed() }) {
			return tx.ReduceLater(ctx, j)
		}
		return tx.MarkReduced(ctx, j)
	})
	return err
}

func (k Keeper) makePatches(ctx context.Context, job *change.Job, landedToo bool) (map[pair]change.Patch, error) {
	patches := map[pair]change.Patch{}
	if len(reducible(job, landedToo)) == 0 {
		return patches, nil
	}
	ctx, end := k.Memory.Open(ctx)
	defer end()
	job, err := k.DB.JobWithContents(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	for _, files := range reducible(job, landedToo) {
		for _, f := range files.Joined() {
			if _, made := patches[pairOf(f)]; !made && patch.Reducible(f) {
				patches[pairOf(f)] = gate.PatchOf(f)
			}
		}
	}
	return patches, nil
}

// reducible returns the sets of files that a closed job need not keep whole.
func reducible(j *change.Job, landedToo bool) (sets []change.Files) {
	for _, t := range j.Targets {
		if t.Decided() && (landedToo || !t.Proposal.Landed()) {
			sets = append(sets, t.Proposal.Files, t.Proposal.Revision)
		}
	}
	return sets
}
