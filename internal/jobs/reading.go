package jobs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/patch"
	"flightroom/internal/store"
)

// Since is what has changed since the version that the reader saw before this one. Only a Reading has it.
const Since Part = "since"

// Reading is one person's view of a job's change. It holds no file's contents, and loads those that are asked for.
type Reading struct {
	Job *change.Job

	db          *store.DB
	reader      string
	comparisons map[string]patch.Comparison
	viewed      map[string]bool
	visits      store.Visits
	// unrecorded reports that the latest of visits is this one, and has not been stored.
	unrecorded bool
}

// Read starts a reading of a job that the actor can see.
func (s *Service) Read(ctx context.Context, actor org.Actor, id string) (*Reading, error) {
	job, err := s.Get(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	r := &Reading{Job: job, db: s.db, reader: actor.ID, viewed: map[string]bool{}}
	if r.comparisons, err = s.db.Comparisons(ctx, job.ID); err != nil {
		return nil, err
	}
	marks, err := s.db.Viewed(ctx, job.ID, actor.ID)
	if err != nil {
		return nil, err
	}
	for _, mark := range marks {
		r.viewed[mark] = true
	}
	if job.State == change.Closed || job.State.Busy() {
		return r, nil
	}
	if r.visits, err = s.db.Visits(ctx, job.ID, actor.ID); err != nil {
		return nil, err
	}
	if fingerprint := job.Fingerprint(); fingerprint != "" && fingerprint != r.visits.Latest.Fingerprint {
		visit := store.Visit{Fingerprint: fingerprint, At: store.Now(), Files: map[string]change.Files{}}
		for _, t := range job.Targets {
			visit.Files[t.RepositoryID] = job.Shown(t)
		}
		r.visits = store.Visits{Latest: visit, Earlier: r.visits.Latest}
		r.unrecorded = true
	}
	return r, nil
}

// Record notes that the reader has had this version of the change on screen.
func (r *Reading) Record(ctx context.Context) error {
	if !r.unrecorded {
		return nil
	}
	return r.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.SaveVisits(ctx, r.Job.ID, r.reader, r.visits) })
}

// EarlierVisit is when the reader first saw the version that Since starts from. It is zero if they have seen no other.
func (r *Reading) EarlierVisit() time.Time { return r.visits.Earlier.At }

// Files returns a part of the change to one repository.
func (r *Reading) Files(part Part, t change.Target) change.Files {
	if part != Since {
		return part.Of(r.Job, t)
	}
	if r.EarlierVisit().IsZero() {
		return nil
	}
	return r.visits.Earlier.Files[t.RepositoryID].Inverse().Then(r.Job.Shown(t))
}

// Comparison returns what is known about a joined file without its contents, if anything is.
func (r *Reading) Comparison(f change.File) (patch.Comparison, bool) {
	c, known := r.comparisons[patch.Pair(f)]
	return c, known
}

// Load fills in the contents of some of the job's files. It fails with
// fault.NotWhatWasReviewed if the job has moved on and no longer holds them.
func (r *Reading) Load(ctx context.Context, files ...*change.File) error {
	return r.db.LoadFiles(ctx, r.Job.ID, files...)
}

// Mark names a joined file exactly as it is, so that a mark as viewed lapses when the file changes.
func Mark(t change.Target, f change.File) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %o %o %s", t.RepositoryID, f.Path, f.From, f.Old.Mode, f.New.Mode, patch.Pair(f)))
	return fmt.Sprintf("%.12x", sum)
}

// Viewed reports whether the reader has set a mark.
func (r *Reading) Viewed(mark string) bool { return r.viewed[mark] }

// SetViewed marks a file of a part as viewed by the reader, or takes that back. Nobody else sees it.
func (r *Reading) SetViewed(ctx context.Context, part Part, mark string, viewed bool) error {
	shows := func(t change.Target) bool {
		return slices.ContainsFunc(r.Files(part, t).Joined(), func(f change.File) bool { return Mark(t, f) == mark })
	}
	if !slices.ContainsFunc(r.Job.Targets, shows) {
		return fault.New(fault.NotWhatWasReviewed, "That file has changed since its page was loaded. Load the job again.")
	}
	return r.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		return tx.SetViewed(ctx, r.Job.ID, r.reader, mark, viewed)
	})
}
