package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
)

// goal is what wait waits for.
type goal string

const (
	goalProposed goal = "proposed"
	goalCI       goal = "ci"
	goalLanded   goal = "landed"
)

var errNotYet = errors.New("not yet")

func (p Process) wait() *cobra.Command {
	var (
		want    goal
		timeout time.Duration
	)
	cmd := p.onJob("wait", "Wait until a job is proposed, has passed CI, or has landed", toRead, func(ctx context.Context, s *session, id string) error {
		if timeout < 0 {
			return exitWith(exitWrongFlag, "--timeout is below zero")
		}
		job, outcome := s.await(ctx, id, cmp.Or(want, goalProposed), timeout)
		if _, decided := errors.AsType[exitError](outcome); outcome != nil && !decided {
			return outcome
		}
		if err := s.printJob(ctx, job, false); err != nil {
			return err
		}
		return outcome
	})
	cmd.Long += "\n\nThe exit status is 0 once that holds, 3 once it no longer can, 4 on a question, and 5 at the timeout."
	choiceFlag(cmd, &want, "for", "proposed (the default), ci or landed", goalProposed, goalCI, goalLanded)
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up after this long, such as 30m; by default never")
	return cmd
}

// await returns the job as it last was, with nil if it has reached the goal, and an exitError if it has come to another end.
func (s *session) await(ctx context.Context, id string, want goal, timeout time.Duration) (apitypes.Job, error) {
	patience := ctx
	if timeout > 0 {
		bounded, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		patience = bounded
	}
	job, err := s.api.Job(ctx, id)
	if err != nil {
		return job, err
	}
	since := job.UpdatedAt
	seen := 0
	for errors.Is(want.judge(job), errNotYet) && patience.Err() == nil {
		if !job.State.Busy() {
			pause(patience, time.Second)
		}
		latest, err := s.api.Follow(patience, id, seen, func(event change.Event) {
			seen = event.Number
			if event.At.After(since) {
				s.printEvent(event)
			}
		})
		switch {
		case err == nil:
			job = latest
		case ctx.Err() != nil || patience.Err() == nil:
			return job, err
		}
	}
	if ctx.Err() != nil {
		return job, ctx.Err()
	}
	// A run that outlasted the timeout has moved on since the job was read.
	if job.State.Busy() {
		job, err = s.api.Job(ctx, id)
		if err != nil {
			return job, err
		}
	}
	outcome := want.judge(job)
	if errors.Is(outcome, errNotYet) {
		return job, exitWith(exitTimeout, "gave up waiting for %s after %s; the job is %s", want, timeout, job.State)
	}
	return job, outcome
}

// pause sleeps, unless the context ends first.
func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// judge returns nil if the job has reached the goal, errNotYet if it still may, and otherwise an exitError.
func (g goal) judge(job apitypes.Job) error {
	kept := slices.DeleteFunc(slices.Clone(job.Proposals), func(p apitypes.Proposal) bool { return p.State == change.Discarded })
	switch {
	case job.State.Busy():
		return errNotYet
	case job.State == change.Waiting:
		return exitWith(exitQuestion, "the job has a question for a person, at %s", job.URL)
	case job.State == change.NoChanges:
		return exitWith(exitImpossible, "the job changed nothing")
	case job.State != change.Proposed && job.State != change.Closed:
		return exitWith(exitImpossible, "the job has %s", job.State)
	case len(kept) == 0:
		return exitWith(exitImpossible, "the change was discarded")
	case g == goalCI:
		return judgeCI(job, kept)
	case g == goalLanded && len(kept) < len(job.Proposals):
		return exitWith(exitImpossible, "a part of the change was discarded")
	case g == goalLanded && job.State != change.Closed:
		return errNotYet
	}
	return nil
}

// judgeCI takes only a pass for a pass. CI that has not reported may not have started yet.
func judgeCI(job apitypes.Job, proposals []apitypes.Proposal) error {
	obstacle := job.Allowed[change.DoPullRequest].Obstacle
	if obstacle != nil && obstacle.Code == fault.PullRequestsUnsupported {
		return exitWith(exitImpossible, "the host is plain git, which reports no CI")
	}
	var outcome error
	for _, p := range proposals {
		switch {
		case p.CI.State == change.CIPassed:
		case p.CI.State == change.CIFailed:
			return exitWith(exitImpossible, "CI has failed in %s", p.Name())
		case p.State == change.Applied || p.State == change.Merged:
			return exitWith(exitImpossible, "the change to %s landed before CI had passed", p.Name())
		default:
			outcome = errNotYet
		}
	}
	return outcome
}
