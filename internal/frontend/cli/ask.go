package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
)

// requestFlags are what ask and follow-up share.
type requestFlags struct {
	jobs.Choices
	file         string
	reviewRounds int
	detach       bool
}

func (f *requestFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.file, "file", "f", "", "read the request from a file; - is standard input")
	flags.StringVar(&f.AI, "ai", "", "the AI to use")
	flags.StringVar((*string)(&f.Effort), "effort", "", "auto, low, medium or high")
	flags.StringVar((*string)(&f.Mode), "mode", "", "auto, smart, accept_edits, manual or plan")
	flags.IntVar(&f.reviewRounds, "review-rounds", 0, "how often a second AI context may object, 0 to 5")
	detachFlag(cmd, &f.detach)
	cmd.PreRun = func(*cobra.Command, []string) {
		if flags.Changed("review-rounds") {
			f.ReviewRounds = &f.reviewRounds
		}
	}
}

func detachFlag(cmd *cobra.Command, detach *bool) {
	cmd.Flags().BoolVar(detach, "no-wait", false, "return at once, without following the job")
}

func (f *requestFlags) request(p Process, words []string) (string, error) {
	request := strings.Join(words, " ")
	switch {
	case f.file != "" && request != "":
		return "", errors.New("give the request in words or with --file, not both")
	case f.file != "":
		return p.readInput(f.file)
	case request == "-":
		return p.readInput(request)
	}
	return request, nil
}

func (p Process) ask() *cobra.Command {
	var (
		flags   requestFlags
		project string
		r       jobs.Request
	)
	cmd := p.remote("ask REQUEST...", "Ask for a change, and follow the job to its diff", cobra.ArbitraryArgs, func(ctx context.Context, s *session, args []string) (err error) {
		if r.Request, err = flags.request(p, args); err != nil {
			return err
		}
		project, err := s.project(ctx, project)
		if err != nil {
			return err
		}
		r.Choices = flags.Choices
		return s.watching(ctx, flags.detach)(s.api.Ask(ctx, project, r))
	})
	cmd.Example = `  flightroom ask --project shop --repository storefront "Rename the Buy button to Add to cart"`
	flags.add(cmd)
	projectFlag(cmd, &project)
	cmd.Flags().StringSliceVarP(&r.Repositories, "repository", "r", nil, "a repository to change, up to 10; by default the project's only one")
	cmd.Flags().StringVar(&r.BaseBranch, "base", "", "the base branch")
	return cmd
}

func (p Process) followUp() *cobra.Command {
	var (
		flags      requestFlags
		f          jobs.FollowUp
		drop       []string
		repository string
	)
	cmd := p.remote("follow-up JOB [REQUEST...]", "Ask for more in the same job", cobra.MinimumNArgs(1), func(ctx context.Context, s *session, args []string) (err error) {
		if f.Request, err = flags.request(p, args[1:]); err != nil {
			return err
		}
		for _, path := range drop {
			f.Drop = append(f.Drop, change.Place{Repository: repository, Path: path})
		}
		f.Choices = flags.Choices
		return s.watching(ctx, flags.detach)(s.api.FollowUp(ctx, jobID(args[0]), f))
	})
	flags.add(cmd)
	cmd.Flags().StringArrayVar(&drop, "drop", nil, "a file to take out of the proposal")
	cmd.Flags().StringVarP(&repository, "repository", "r", "", "the repository of the dropped files")
	cmd.Flags().BoolVar(&f.ReviewComments, "review-comments", false, "take in the pull request's unresolved comments")
	return cmd
}

func (p Process) answer() *cobra.Command {
	var (
		question string
		detach   bool
	)
	cmd := p.remote("answer JOB [yes|no]", "Show a job's question, and answer it", cobra.RangeArgs(1, 2), func(ctx context.Context, s *session, args []string) error {
		job, err := s.api.Job(ctx, jobID(args[0]))
		if err != nil {
			return err
		}
		if question == "" && job.Question != nil {
			question = job.Question.ID
			if !s.json {
				if err := s.printQuestion(ctx, job); err != nil {
					return err
				}
			}
		}
		word := strings.Join(args[1:], "")
		if word == "" && IsTerminal(p.In) && job.Question != nil {
			fmt.Fprint(p.Err, "Allow this? (yes/no) ")
			word, _ = bufio.NewReader(p.In).ReadString('\n') // no line is no answer
		}
		allow, known := map[string]bool{"yes": true, "y": true, "no": false, "n": false}[safetext.Word(word)]
		if !known {
			return errors.New("answer with yes or no")
		}
		return s.watching(ctx, detach)(s.api.Answer(ctx, job.ID, jobs.Answer{Question: question, Allow: allow}))
	})
	cmd.Flags().StringVar(&question, "question", "", "the id of the question that you read, so that no later one is answered")
	detachFlag(cmd, &detach)
	return cmd
}

// watching takes the result of a call that answers with a job, and shows or follows that job.
func (s *session) watching(ctx context.Context, detach bool) func(apitypes.Job, error) error {
	return func(job apitypes.Job, err error) error {
		if err != nil {
			return err
		}
		return s.watch(ctx, job, detach)
	}
}

func (s *session) watch(ctx context.Context, job apitypes.Job, detach bool) error {
	if detach || !job.State.Busy() {
		return s.printJob(ctx, job, false)
	}
	_, err := s.follow(ctx, job)
	return err
}

// follow shows a job's progress from now on, then its outcome. A run that fails or is stopped is an error.
func (s *session) follow(ctx context.Context, job apitypes.Job) (apitypes.Job, error) {
	since := job.UpdatedAt
	job, err := s.api.Follow(ctx, job.ID, 0, func(event change.Event) {
		if !s.json && !event.At.Before(since) {
			s.printEvent(event)
		}
	})
	if err != nil {
		return job, err
	}
	if !s.json {
		fmt.Fprintln(s.Err)
	}
	if err = s.printJob(ctx, job, true); err == nil && (job.Error != nil || wasStopped(job)) {
		err = ErrShown
	}
	return job, err
}

// wasStopped also holds for a follow-up, which leaves the job proposed.
func wasStopped(job apitypes.Job) bool {
	return job.State.Settled() && job.Turns[len(job.Turns)-1].Stopped
}
