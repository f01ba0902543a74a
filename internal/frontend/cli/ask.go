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
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/frontend/api"
	"flightroom/internal/jobs"
)

const keyFlag = "idempotency-key"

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
	choiceFlag(cmd, &f.Effort, "effort", "auto, low, medium or high", policy.EffortAuto, policy.EffortLow, policy.EffortMedium, policy.EffortHigh)
	choiceFlag(cmd, &f.Mode, "mode", "auto, smart, accept_edits, manual or plan", policy.Modes()...)
	flags.String(keyFlag, "", "a name for this request; sending it again within a day starts nothing more")
	flags.IntVar(&f.reviewRounds, "review-rounds", 0, "how often a second AI context may object, 0 to 5")
	detachFlag(cmd, &f.detach)
	cmd.PreRun = func(*cobra.Command, []string) {
		if flags.Changed("review-rounds") {
			f.ReviewRounds = &f.reviewRounds
		}
	}
}

func ticketFlag(cmd *cobra.Command, ticket *string) {
	cmd.Flags().StringVar(ticket, "ticket", "", "for the project's conventions; by default the one that the request names")
}

func detachFlag(cmd *cobra.Command, detach *bool) {
	cmd.Flags().BoolVar(detach, "no-wait", false, "return at once, without following the job")
}

func (f *requestFlags) request(ctx context.Context, p Process, words []string) (string, error) {
	request := strings.Join(words, " ")
	switch {
	case f.file != "" && request != "":
		return "", exitWith(exitWrongFlag, "give the request in words or with --file, not both")
	case f.file != "":
		return p.readInput(ctx, f.file)
	case request == "-":
		return p.readInput(ctx, request)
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
		if r.Request, err = flags.request(ctx, p, args); err != nil {
			return err
		}
		project, err := s.aim(ctx, project, &r)
		if err != nil {
			return err
		}
		r.Choices = flags.Choices
		job, err := s.api.Ask(ctx, project, r)
		if err != nil {
			return err
		}
		s.opensPullRequest = r.PullRequest
		if flags.detach {
			return s.watch(ctx, job, true)
		}
		// A request that is sent again may find its job at an end already, and must end as the first did.
		_, err = s.follow(ctx, job)
		return err
	})
	cmd.Example = `  flightroom ask "Rename the Buy button to Add to cart"    # in a checkout, on its branch
  flightroom ask --project shop --repository storefront --base main --pr "Fix the typos"`
	flags.add(cmd)
	projectFlag(cmd, &project)
	cmd.Flags().StringSliceVarP(&r.Repositories, "repository", "r", nil, "a repository to change, up to 10; by default the checkout's, or the project's only one")
	cmd.Flags().StringVar(&r.BaseBranch, "base", "", "the base branch; by default the one that is checked out")
	cmd.Flags().StringVar(&r.Issue, "issue", "", "the address of an issue to resolve; the request may then be left out")
	ticketFlag(cmd, &r.Ticket)
	cmd.Flags().BoolVar(&r.PullRequest, "pr", false, "open a pull request as soon as the change is pushed")
	return cmd
}

func (p Process) followUp() *cobra.Command {
	var (
		flags      requestFlags
		f          jobs.FollowUp
		drop       []string
		repository string
	)
	cmd := p.remote("follow-up [JOB] [REQUEST...]", "Ask for more in the same job", cobra.ArbitraryArgs, func(ctx context.Context, s *session, args []string) (err error) {
		// A single word is always a job's name, so that a mistyped one is never sent to another job as a request.
		if len(args) == 0 || args[0] == "-" || len(strings.Fields(args[0])) > 1 {
			args = append([]string{thisCheckout}, args...)
		}
		id, err := s.findJob(ctx, args[0], toAct)
		if err != nil {
			return err
		}
		f.Request, err = flags.request(ctx, p, args[1:])
		if err != nil {
			return err
		}
		for _, path := range drop {
			f.Drop = append(f.Drop, change.Place{Repository: repository, Path: path})
		}
		f.Choices = flags.Choices
		return s.watching(ctx, flags.detach)(s.api.FollowUp(ctx, id, f))
	})
	flags.add(cmd)
	cmd.Flags().StringArrayVar(&drop, "drop", nil, "a file to take out of the proposal")
	cmd.Flags().StringVarP(&repository, "repository", "r", "", "the repository of the dropped files")
	cmd.Flags().BoolVar(&f.ReviewComments, "review-comments", false, "take in the pull request's unresolved comments")
	cmd.Example = `  flightroom follow-up "Make it blue"    # in a checkout; the request needs its quotes`
	return p.takingJob(cmd)
}

func (p Process) answer() *cobra.Command {
	var (
		question string
		detach   bool
	)
	cmd := p.remote("answer [JOB] [yes|no]", "Show a job's question, and answer it", cobra.MaximumNArgs(2), func(ctx context.Context, s *session, args []string) error {
		answers := map[string]bool{"yes": true, "y": true, "no": false, "n": false}
		if _, isAnswer := answers[safetext.Word(strings.Join(args, " "))]; isAnswer || len(args) == 0 {
			args = append([]string{thisCheckout}, args...)
		}
		id, err := s.findJob(ctx, args[0], toAct)
		if err != nil {
			return err
		}
		job, err := s.api.Job(ctx, id)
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
		if word == "" && IsTerminal(p.In) && !s.json && job.Question != nil {
			fmt.Fprint(p.Err, "Allow this? (yes/no) ")
			word, _ = bufio.NewReader(p.In).ReadString('\n') // no line is no answer
		}
		allow, known := answers[safetext.Word(word)]
		if !known {
			return errors.New("answer with yes or no")
		}
		return s.watching(ctx, detach)(s.api.Answer(ctx, job.ID, jobs.Answer{Question: question, Allow: allow}))
	})
	cmd.Flags().StringVar(&question, "question", "", "the id of the question that you read, so that no later one is answered")
	detachFlag(cmd, &detach)
	return p.takingJob(cmd)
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
	s.output.job = job.ID
	since := job.UpdatedAt
	job, err := s.api.Follow(ctx, job.ID, 0, func(event change.Event) {
		if !event.At.Before(since) {
			s.printEvent(event)
		}
	})
	if err == nil && s.opensPullRequest && job.State == change.Proposed {
		job, err = s.awaitPullRequest(ctx, job)
	}
	if err != nil {
		return job, err
	}
	fmt.Fprintln(s.Err)
	if err := s.printJob(ctx, job, true); err != nil {
		return job, err
	}
	switch {
	case job.Error == nil && !wasStopped(job) && !job.Turns[len(job.Turns)-1].Failed:
		return job, nil
	case !s.json:
		return job, ErrShown
	case job.Error != nil:
		return job, errors.New(describeRefusal(job.Error.Message, job.Error.Code, job.Error.URL))
	case wasStopped(job):
		return job, errors.New("the run was stopped")
	}
	return job, errors.New(job.Answer)
}

// awaitPullRequest asks for the pull request that the server is opening by itself, which
// is safe to repeat, and tells at once how that went. A refusal becomes the job's error.
func (s *session) awaitPullRequest(ctx context.Context, job apitypes.Job) (apitypes.Job, error) {
	opened, err := s.api.Decide(ctx, job.ID, change.DoPullRequest, apply.Decision{Fingerprint: &job.Fingerprint})
	if problem, refused := errors.AsType[*api.Problem](err); refused {
		job.Error = &fault.Error{Code: problem.Code, Reason: problem.Reason, Message: problem.Detail, URL: problem.URL}
		return job, nil
	}
	return opened, err
}

// wasStopped also holds for a follow-up, which leaves the job proposed.
func wasStopped(job apitypes.Job) bool {
	return job.State.Settled() && job.Turns[len(job.Turns)-1].Stopped
}
