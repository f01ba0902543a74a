package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"flightroom/internal/apply"
	"flightroom/internal/plain"
)

// actions are the commands that post one of a job's actions.
func (p Process) actions() []*cobra.Command {
	return []*cobra.Command{
		p.decide("apply", "apply", "Land a job's change on its base branch"),
		p.decide("pr", "pull-request", "Open a pull request for a job"),
		p.decide("discard", "discard", "Discard a job's change"),
		p.remote("stop JOB", "Stop a job", cobra.ExactArgs(1), func(ctx context.Context, s *session, args []string) error {
			return s.start(ctx, "POST /jobs/"+jobID(args[0])+"/stop", nil, true)
		}),
		p.rerun("retry-push", "Push a refused change again"),
		p.rerun("update", "Carry a job's change onto the latest base"),
		p.rerun("fix-ci", "Have the agent fix a job's failed checks"),
		p.rerun("revert", "Propose the inverse of an applied or merged job"),
	}
}

func (p Process) decide(name, action, short string) *cobra.Command {
	var d apply.Decision
	cmd := p.remote(name+" JOB", short, cobra.ExactArgs(1), func(ctx context.Context, s *session, args []string) error {
		return s.start(ctx, "POST /jobs/"+jobID(args[0])+"/"+action, d, true)
	})
	cmd.PreRunE = func(*cobra.Command, []string) error {
		// An unset shell variable must not turn the check off.
		if cmd.Flags().Changed("fingerprint") && plain.Trim(d.Fingerprint) == "" {
			return errors.New("--fingerprint is empty; give the one that show printed, or leave the option out")
		}
		return nil
	}
	cmd.Flags().StringVarP(&d.Repository, "repository", "r", "", "only this repository")
	cmd.Flags().StringVar(&d.Fingerprint, "fingerprint", "", "refuse unless the change is still the one that you reviewed")
	if name != "discard" {
		cmd.Flags().BoolVar(&d.Confirm, "confirm", false, "go on although the AI reviewer has not agreed to this version")
	}
	if name == "pr" {
		cmd.Flags().BoolVar(&d.Draft, "draft", false, "open it as a draft")
	}
	return cmd
}

func (p Process) rerun(action, short string) *cobra.Command {
	var detach bool
	cmd := p.remote(action+" JOB", short, cobra.ExactArgs(1), func(ctx context.Context, s *session, args []string) error {
		return s.start(ctx, "POST /jobs/"+jobID(args[0])+"/"+action, nil, detach)
	})
	detachFlag(cmd, &detach)
	return cmd
}
