package admin

import (
	"context"
	"fmt"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// DeleteProject removes a project with its jobs and clones. One that has jobs
// needs confirming; its running jobs are then stopped and its open proposals
// discarded first. If a host does not answer, the project stays, since only its
// jobs know which branches are ours. It is safe to repeat.
func (s *Service) DeleteProject(ctx context.Context, actor org.Actor, name string, confirmed bool, seen org.Seen) error {
	project, err := access.Project(ctx, s.DB.Queries, actor, name, org.Administer)
	if err != nil {
		return err
	}
	if err := seen.Check(project.Version); err != nil {
		return err
	}
	if confirmed {
		if err := s.withdrawJobs(ctx, actor, project); err != nil {
			return err
		}
	}
	return s.DB.Audited(ctx, actor.Did("project.delete", project.Name, project.Name, ""), func(ctx context.Context, tx *store.Tx) error {
		if err := mayGo(ctx, tx, project.ID, confirmed, seen); err != nil {
			return err
		}
		repositories, err := tx.Repositories(ctx, project.ID)
		if err != nil {
			return err
		}
		for _, r := range repositories {
			tx.AfterCommit(func() { s.Remotes.Forget(r.ID) })
		}
		return tx.DeleteProject(ctx, project.ID)
	})
}

// mayGo locks the project against new jobs, and fails unless it can be deleted as it stands.
func mayGo(ctx context.Context, tx *store.Tx, projectID string, confirmed bool, seen org.Seen) error {
	if err := tx.LockProjectForDeletion(ctx, projectID); err != nil {
		return err
	}
	project, err := tx.Project(ctx, projectID)
	if err != nil {
		return err
	}
	if err := seen.Check(project.Version); err != nil {
		return err
	}
	total, open, err := countJobs(ctx, tx.Queries, projectID)
	switch {
	case err != nil:
		return err
	case total > 0 && !confirmed:
		return fault.New(fault.NeedsConfirmation, "Deleting %s also deletes its jobs (%d), and discards those that are still open (%d) with their branches and pull requests. "+
			"To go on, repeat the call with ?confirm=true.", project.Name, total, len(open)).Because("has_jobs")
	case len(open) > 0:
		return fault.New(fault.WrongState, "The job %s is still at work or has a branch on its host, so the project stays. Delete it again in a moment. "+
			"If the host is gone for good, remove the repository from the project first.", open[0])
	}
	return nil
}

// countJobs returns how many jobs a project has, and the ids of those that are at work or may have something on a host.
func countJobs(ctx context.Context, q store.Queries, projectID string) (total int, open []string, err error) {
	page := store.Page{Limit: limits.LargestPage}
	for {
		jobs, next, err := q.Jobs(ctx, projectID, store.JobFilter{}, page)
		if err != nil {
			return 0, nil, err
		}
		total += len(jobs)
		for i := range jobs {
			if isOpen(&jobs[i]) {
				open = append(open, jobs[i].ID)
			}
		}
		if next == "" {
			return total, open, nil
		}
		page.Cursor = next
	}
}

func isOpen(j *change.Job) bool {
	return !j.State.Settled() || j.HasPending() || j.HasDraft() || j.HasLooseEnds()
}

// withdrawJobs goes newest first, so that no queued job starts in the slot of one that it has just stopped.
func (s *Service) withdrawJobs(ctx context.Context, actor org.Actor, project org.Project) error {
	_, open, err := countJobs(ctx, s.DB.Queries, project.ID)
	if err != nil {
		return err
	}
	for _, id := range open {
		err := s.withdraw(ctx, actor, id)
		if refusal, ok := fault.As(err); ok {
			told := *refusal
			told.Message = fmt.Sprintf("The project stays, because the job %s could not be discarded. %s "+
				"If its host is gone for good, remove the repository from the project first.", id, refusal.Message)
			return &told
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) withdraw(ctx context.Context, actor org.Actor, id string) error {
	job, err := s.Jobs.Stop(ctx, actor, id)
	if err != nil {
		return err
	}
	if job.HasPending() || job.HasDraft() {
		_, err = s.Apply.WindDown(ctx, actor, id)
	} else if job.HasLooseEnds() {
		err = s.Apply.Settle(ctx, job)
	}
	if fault.Is(err, fault.WrongState) {
		return nil // it has been merged, or is still stopping; mayGo tells which
	}
	return err
}
