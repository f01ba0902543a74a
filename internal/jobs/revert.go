package jobs

import (
	"context"
	"fmt"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/store"
)

// Revert queues a new job that proposes the inverse of what this one landed,
// adopted work included. It calls no model, and asks the host only for files that are reduced to their patch.
// While an earlier revert has not been discarded, it returns that one.
func (s *Service) Revert(ctx context.Context, actor org.Actor, id string) (job *change.Job, err error) {
	landed, situation, err := access.JobFor(ctx, s.db.Queries, actor, id, change.DoRevert)
	if err != nil {
		return nil, err
	}
	if err := s.needWrite(ctx, situation, landed, hasLanded); err != nil {
		return nil, err
	}
	changes, err := s.landedChanges(ctx, landed.ID)
	if err != nil {
		return nil, err
	}
	err = s.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := s.admit(ctx, tx, actor, landed.ProjectID); err != nil {
			return err
		}
		_, err := tx.UpdateJob(ctx, landed.ID, func(j *change.Job) (err error) {
			if err := situation.Enforce(j, change.DoRevert, nil); err != nil {
				return err
			}
			job, err = revert(ctx, tx, actor, j, changes)
			return err
		})
		return err
	})
	return job, err
}

func revert(ctx context.Context, tx *store.Tx, actor org.Actor, landed *change.Job, changes map[string]landedChange) (*change.Job, error) {
	job := newJob(landed.ProjectID, landed.Project, newTurn(actor, change.Revert, fmt.Sprintf("Revert “%s”", landed.Title)))
	job.Reverts = landed.ID
	var earlier string
	var sentences []string
	for _, t := range landed.Targets {
		if !t.HasEffect() {
			continue
		}
		if !t.Revertible() {
			earlier = t.Proposal.RevertedBy
			continue
		}
		whole, loaded := changes[t.RepositoryID]
		if !loaded {
			return nil, fault.New(fault.WrongState, "The change to %s has landed just now. Look at the job, and revert it again.", t.Name())
		}
		if whole.err != nil {
			return nil, whole.err
		}
		t.Proposal.RevertedBy = job.ID
		job.Targets = append(job.Targets, undoing(t, whole.files))
		sentences = append(sentences, fmt.Sprintf("This reverts %s in %s, from the job %s.", landedAs(t.Proposal), t.Name(), landed.ID))
	}
	if len(job.Targets) == 0 {
		return tx.Job(ctx, earlier)
	}
	job.Summary = strings.Join(sentences, "\n")
	if err := choose(ctx, tx.Queries, job, Choices{}, false); err != nil {
		return nil, err
	}
	if err := tx.CreateJob(ctx, job); err != nil {
		return nil, err
	}
	return job, tx.Began(ctx, actor, job)
}

func undoing(t change.Target, landed change.Files) change.Target {
	inverse := landed.Inverse()
	guarded, ordinary := inverse.Split(inverse.Where(func(f change.File) bool { return f.Share == change.Guarded }).Paths())
	for i := range ordinary {
		ordinary[i].Share = "" // undoing them is our own work
	}
	for i := range guarded {
		guarded[i].Share = change.Guarded
	}
	draft := change.NewDraft(ordinary)
	draft.Turns = []int{1}
	draft.Unasked = true
	draft.Carried = guarded
	if len(guarded) > 0 {
		draft.HoldFor(fmt.Sprintf("It undoes adopted edits that the agent could not make: %s.", strings.Join(guarded.Paths(), ", ")))
	}
	return change.Target{RepositoryID: t.RepositoryID, Repository: t.Name(), Base: t.Base, DefaultBase: t.DefaultBase, Ticket: t.Ticket, Draft: draft}
}

func landedAs(p *change.Proposal) string {
	switch {
	case p.LandedAs != "":
		return "the commit " + p.LandedAs
	case p.PullRequest != nil:
		return "the pull request " + p.PullRequest.URL
	}
	return fmt.Sprintf("the branch %s, merged at %s", p.Branch, p.Commit)
}
