package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"flightroom/internal/apply"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/frontend/api"
	"flightroom/internal/jobs"
)

// actions are the commands that take one of a job's actions.
func (p Process) actions() []*cobra.Command {
	return []*cobra.Command{
		p.apply(), p.pullRequest(), p.discard(), p.update(), p.adopt(),
		p.onJob("stop", "Stop a job", toAct, func(ctx context.Context, s *session, id string) error {
			return s.watching(ctx, true)(s.api.Press(ctx, id, change.DoStop))
		}),
		p.rerun("retry-push", change.DoRetryPush, "Push a refused change again"),
		p.rerun("fix-ci", change.DoFixCI, "Have the agent fix a job's failed checks"),
		p.rerun("revert", change.DoRevert, "Propose the inverse of an applied or merged job"),
	}
}

func (p Process) rerun(name string, action change.Action, short string) *cobra.Command {
	var detach bool
	cmd := p.onJob(name, short, toAct, func(ctx context.Context, s *session, id string) error {
		return s.watching(ctx, detach)(s.api.Press(ctx, id, action))
	})
	detachFlag(cmd, &detach)
	return cmd
}

func (p Process) update() *cobra.Command {
	var (
		u      jobs.Updating
		detach bool
	)
	cmd := p.onJob("update", "Merge the latest base into a job's branch", toAct, func(ctx context.Context, s *session, id string) error {
		return s.watching(ctx, detach)(s.api.Update(ctx, id, u))
	})
	repositoryFlag(cmd, &u.Repository)
	detachFlag(cmd, &detach)
	return cmd
}

func repositoryFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVarP(name, "repository", "r", "", "only this repository")
}

func decisionFlags(cmd *cobra.Command, d *apply.Decision) {
	repositoryFlag(cmd, &d.Repository)
	cmd.Flags().Func("fingerprint", "refuse unless the change is still the one that you reviewed", func(typed string) error {
		// An unset shell variable must not turn the check off.
		if safetext.Trim(typed) == "" {
			return errors.New("it is empty; give the one that show printed, or leave the option out")
		}
		d.Fingerprint = &typed
		return nil
	})
}

func (p Process) pullRequest() *cobra.Command {
	var d apply.Decision
	cmd := p.onJob("pr", "Open a pull request for a job", toAct, func(ctx context.Context, s *session, id string) error {
		return s.watching(ctx, true)(s.api.Decide(ctx, id, change.DoPullRequest, d))
	})
	decisionFlags(cmd, &d)
	cmd.Flags().BoolVar(&d.Confirm, "confirm", false, "go on although the AI reviewer has not agreed to this version")
	cmd.Flags().BoolVar(&d.Draft, "draft", false, "open it as a draft")
	return cmd
}

func (p Process) discard() *cobra.Command {
	var d apply.Decision
	cmd := p.onJob("discard", "Discard a job's change", toAct, func(ctx context.Context, s *session, id string) error {
		return s.watching(ctx, true)(s.api.Decide(ctx, id, change.DoDiscard, d))
	})
	decisionFlags(cmd, &d)
	return cmd
}

func (p Process) apply() *cobra.Command {
	var (
		d      apply.Decision
		accept []string
	)
	cmd := p.onJob("apply", "Show what a job would land on its base branch, and land it", toAct, func(ctx context.Context, s *session, id string) error {
		for _, reason := range accept {
			d.Accept = append(d.Accept, change.Concern(reason))
		}
		return s.watching(ctx, true)(s.apply(ctx, id, d))
	})
	decisionFlags(cmd, &d)
	cmd.Flags().StringSliceVar(&accept, "accept", nil, "go on despite these reasons, such as ci_failed")
	cmd.Flags().BoolVar(&d.Confirm, "confirm", false, "go on despite any reason that needs confirming")
	return cmd
}

func (s *session) apply(ctx context.Context, id string, d apply.Decision) (apitypes.Job, error) {
	if d.Fingerprint == nil && !s.json {
		if err := s.showLanding(ctx, id, &d); err != nil {
			return apitypes.Job{}, err
		}
	}
	job, err := s.api.Decide(ctx, id, change.DoApply, d)
	problem, refused := errors.AsType[*api.Problem](err)
	if !refused || problem.Code != fault.NeedsConfirmation || s.json {
		return job, err
	}
	if !s.interactive() {
		problem.Detail += " Pass --accept " + strings.Join(problem.Reasons, ",") + "."
		return job, problem
	}
	s.Say(s.Err, Yellow, "%s", problem.Detail)
	if !s.agrees("Apply it all the same?") {
		return job, ErrShown
	}
	for _, reason := range problem.Reasons {
		d.Accept = append(d.Accept, change.Concern(reason))
	}
	return s.api.Decide(ctx, id, change.DoApply, d)
}

// showLanding prints the diff that Apply would land. Only a person who agrees to it vouches for its fingerprint.
func (s *session) showLanding(ctx context.Context, id string, d *apply.Decision) error {
	job, err := s.api.Job(ctx, id)
	if err != nil || job.State != change.Proposed && job.State != change.Waiting {
		return err
	}
	if d.Repository != "" {
		job.Repositories = []string{d.Repository}
	}
	if err := s.printDiffs(ctx, job, jobs.Whole); err != nil {
		return err
	}
	s.printCautions(job)
	if job.Question != nil {
		s.Say(s.Out, Yellow, "%s", job.Question.Text)
	}
	if !s.interactive() {
		return nil
	}
	if !s.agrees("Apply this?") {
		return errors.New("nothing was applied")
	}
	d.Fingerprint = &job.Fingerprint
	return nil
}

func (p Process) adopt() *cobra.Command {
	var (
		a    apply.Adopting
		look bool
	)
	cmd := p.onJob("adopt", "Show other people's commits on a job's branch, and take them into the proposal", toAct, func(ctx context.Context, s *session, id string) error {
		found, err := s.api.Adoptable(ctx, id, a.Repository)
		if err != nil {
			return err
		}
		if s.json && look {
			return s.PrintJSON(found)
		}
		a.Tips = []string{}
		for _, one := range found.Items {
			a.Tips = append(a.Tips, one.Tip)
			s.printAdoptable(one)
		}
		if len(found.Items) == 0 && !s.json {
			s.Say(s.Err, Normal, "Nobody else has committed to the branch.")
			return nil
		}
		if look || s.interactive() && !s.agrees("Take these into the proposal?") {
			return nil
		}
		return s.watching(ctx, true)(s.api.Adopt(ctx, id, a))
	})
	repositoryFlag(cmd, &a.Repository)
	cmd.Flags().BoolVar(&look, "dry-run", false, "only show them")
	return cmd
}

func (s *session) printAdoptable(one apply.Adoptable) {
	if s.json {
		return
	}
	s.Say(s.Out, Bold, "In %s:", one.Repository)
	for _, commit := range one.Commits {
		s.Say(s.Out, Normal, "  %.10s %s (%s)", commit.ID, commit.Subject, commit.Author)
	}
	fmt.Fprintln(s.Out)
	s.printPatch(one.Diff)
	fmt.Fprintln(s.Out)
	if one.PullRequestOnly {
		s.Say(s.Out, Yellow, "The agent could not have written %s, so the proposal would land only by pull request.", strings.Join(one.Guarded, ", "))
	}
}

// interactive reports whether a person is there to read and to answer.
func (s *session) interactive() bool { return !s.json && IsTerminal(s.In) && IsTerminal(s.Out) }

func (s *session) agrees(question string) bool {
	fmt.Fprint(s.Err, question, " (yes/no) ")
	line, _ := bufio.NewReader(s.In).ReadString('\n') // no line is no answer
	return safetext.Word(line) == "yes" || safetext.Word(line) == "y"
}
