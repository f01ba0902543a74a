package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/hostrepo"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// Settle ties up a job's loose ends as far as the hosts allow: it finds out what
// became of pushes whose answers were lost, completes an Apply that a person
// has just pressed, and deletes leftover branches. It decides nothing anew.
func (s *Service) Settle(ctx context.Context, job *change.Job) error {
	unleased := func(ctx context.Context, edit store.JobEdit) (*change.Job, error) {
		return s.DB.UpdateJob(ctx, job.ID, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
			if !j.State.Settled() || j.Leased(store.Now()) {
				return nil // whoever has the job settles it
			}
			return edit(ctx, tx, j)
		})
	}
	unsettled := s.settle(ctx, job, unleased)
	job, err := s.DB.Job(ctx, job.ID)
	if err != nil {
		return err
	}
	if unsettled == nil {
		unsettled = s.resend(ctx, job)
	}
	if !job.Leased(store.Now()) { // or whoever has the job tidies
		s.tidy(ctx, job)
	}
	return unsettled
}

// settle asks the hosts about every commit that may have left, and records what they say through update.
func (s *Service) settle(ctx context.Context, job *change.Job, update func(context.Context, store.JobEdit) (*change.Job, error)) error {
	if !job.State.Settled() {
		return nil // its next run does, as its drafts are still in the agent's hands
	}
	for _, t := range job.Targets {
		if !t.Landing() && len(t.Pushes) == 0 {
			continue
		}
		take, err := s.find(ctx, t)
		if err != nil {
			return err
		}
		if _, err := update(ctx, recording(t.Repository, take)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) find(ctx context.Context, t change.Target) (step, error) {
	repository, err := s.Remotes.Of(ctx, t)
	switch {
	case hostrepo.IsRemoved(err):
		return giveUp, nil
	case err != nil:
		return nil, err
	case t.Landing():
		return findLanding(ctx, repository, t)
	}
	news, err := repository.FindPushes(ctx, t, store.Now())
	return func(j *change.Job, t *change.Target) []entry {
		push := news.Record(j, t)
		if push == nil {
			return nil
		}
		text, detail := hostrepo.DescribePush(t.Name(), *push)
		by := j.Describing(push.Draft.Turns).By
		return []entry{{org.AuditEntry{Actor: by.Email, Via: org.ViaAgent, Action: "job.push", Project: j.Project, Subject: j.ID, Detail: detail}, text}}
	}, err
}

// giveUp is the step for a repository that has left the project, whose host can no longer be asked.
func giveUp(_ *change.Job, t *change.Target) []entry {
	if t.Landing() {
		t.ForgetLanding()
	}
	for _, push := range t.Pushes {
		t.ForgetPush(push.Commit.ID)
	}
	return []entry{{text: fmt.Sprintf("The repository %s has left the project, so it is not known whether the last push arrived.", t.Name())}}
}

// findLanding asks the host about an Apply on record, and returns the step that records its answer.
func findLanding(ctx context.Context, repository *hostrepo.Remote, t change.Target) (step, error) {
	asked := *t.Proposal.Landing
	refs, err := repository.Refs(ctx)
	if err != nil {
		return nil, err
	}
	_, tip := hostrepo.BaseIn(refs, t)
	fate, err := repository.FateOf(ctx, asked.Commit, asked.Commit.Parent, tip)
	return func(j *change.Job, t *change.Target) []entry {
		switch {
		case !t.Landing() || t.Proposal.Landing.Commit.ID != asked.Commit.ID:
			// Somebody else has settled it meanwhile.
		case fate == hostrepo.Arrived:
			return landed(j, t)
		case fate == hostrepo.Lost:
			t.ForgetLanding()
		case time.Since(t.Proposal.Landing.At) > limits.PushDoubt:
			t.ForgetLanding()
			return []entry{{text: fmt.Sprintf("The Apply to %s never arrived. Press it again to land the change.", t.Name())}}
		}
		return nil
	}, err
}

// resend settles the doubt about a recent Apply by sending its very bytes
// again, if the person who pressed it could still do so.
func (s *Service) resend(ctx context.Context, job *change.Job) error {
	recent := func(t change.Target) bool {
		return t.Landing() && time.Since(t.Proposal.Landing.At) < limits.LandingResend
	}
	i := slices.IndexFunc(job.Targets, recent)
	if i < 0 || job.Leased(store.Now()) {
		return nil
	}
	pressed := *job.Targets[i].Proposal.Landing
	actor, err := access.Standing(ctx, s.DB.Queries, pressed.By, job.ProjectID, org.Decide)
	if err != nil {
		return err
	}
	situation, err := access.Situate(ctx, s.DB.Queries, actor, job)
	if err != nil {
		return err
	}
	var failure error // kept from decide, as nobody was refused
	_, err = s.decide(ctx, situation, job.ID, Decision{Repository: job.Targets[i].Repository}, func(ctx context.Context, p *press) error {
		if recent(*p.targets[0]) {
			failure = p.resend(ctx)
		}
		return nil
	})
	return errors.Join(failure, err)
}

func (p *press) resend(ctx context.Context) error {
	if err := p.enforce(change.DoApply); err != nil {
		return err
	}
	l := &landing{press: p, target: p.targets[0]}
	if err := l.check(ctx); err != nil {
		return err
	}
	return l.send(ctx, true)
}

// tidy makes one try at a job's leftovers. A host's failure is only logged, as what stays is tried again in the background.
func (s *Service) tidy(ctx context.Context, job *change.Job) {
	for _, t := range job.Targets {
		for _, leftover := range t.Leftovers {
			err := s.remove(ctx, job.ID, t, leftover)
			if err != nil && !errors.Is(err, hostrepo.ErrMayAppear) && !errors.Is(ctx.Err(), context.Canceled) {
				s.Log.Warn("branch_not_removed", "job", job.ID, "branch", leftover.Branch, "error", err)
			}
		}
	}
}

func (s *Service) remove(ctx context.Context, id string, t change.Target, leftover change.Leftover) error {
	var removal hostrepo.Removal
	repository, err := s.Remotes.Of(ctx, t)
	if err == nil {
		removal, err = repository.Remove(ctx, leftover)
	}
	switch {
	case hostrepo.IsRemoved(err):
		removal.Kept = "the repository has left the project"
	case fault.Is(err, fault.PushRefused) || fault.Is(err, fault.ProtectedBranch):
		removal.Kept = "the host refuses to delete it"
	case err != nil:
		return err
	}
	_, err = s.DB.UpdateJob(ctx, id, recording(t.Repository, func(_ *change.Job, t *change.Target) []entry {
		if !t.RecordRemoval(leftover.Branch, removal.PullRequest) || removal.Kept == "" {
			return nil
		}
		return []entry{{text: fmt.Sprintf("The branch %s stays in %s, as %s.", leftover.Branch, t.Name(), removal.Kept)}}
	}))
	return err
}
