package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/frontend/api"
	"flightroom/internal/jobs"
)

// thisCheckout names the job of the branch that is checked out, as leaving the name out does.
const thisCheckout = "."

const jobHelp = "\n\nJOB is an id or its start, the job's page, its branch, or its pull request's address.\n" +
	"Without it, or as \".\", it is the job whose branch is checked out, or else your latest one that starts from that branch."

// purpose says how sure a command must be of its job.
type purpose int

const (
	// toRead takes the latest of several.
	toRead purpose = iota
	// toAct refuses to choose between several that are still open.
	toAct
)

// onJob makes a command whose one argument, if it is given, names a job.
func (p Process) onJob(name, short string, why purpose, run func(ctx context.Context, s *session, id string) error) *cobra.Command {
	return p.takingJob(p.remote(name+" [JOB]", short, cobra.MaximumNArgs(1), func(ctx context.Context, s *session, args []string) error {
		named := thisCheckout
		if len(args) > 0 {
			named = args[0]
		}
		id, err := s.findJob(ctx, named, why)
		if err != nil {
			return err
		}
		return run(ctx, s, id)
	}))
}

func (p Process) takingJob(cmd *cobra.Command) *cobra.Command {
	cmd.Long = cmd.Short + "." + jobHelp
	cmd.ValidArgsFunction = p.completing(completeJob)
	return cmd
}

var (
	wholeID = regexp.MustCompile(`^(?:\S*/jobs/)?([a-z2-7]{16})(?:[/?#]\S*)?$`)
	// Every job's branch has one.
	timestamp = regexp.MustCompile(`\d{14}`)
)

// findJob returns the id of the job that somebody has named.
func (s *session) findJob(ctx context.Context, named string, why purpose) (id string, err error) {
	named = safetext.Trim(named)
	whole := wholeID.FindStringSubmatch(strings.ToLower(named))
	switch {
	case named == "":
		// An unset shell variable must not stand for whatever job the checkout has.
		return "", errors.New("the job's name is empty; give one, or leave the argument out")
	case named == thisCheckout:
		id, err = s.jobOfCheckout(ctx, why)
	case whole != nil && !timestamp.MatchString(named):
		id = whole[1]
	default:
		id, err = s.jobCalled(ctx, strings.TrimPrefix(named, "origin/"))
	}
	s.output.job = id
	return id, err
}

func (s *session) jobCalled(ctx context.Context, name string) (string, error) {
	found, err := s.api.FindJobs(ctx, jobs.Clue{Name: name})
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", notFound("There is no job whose id starts with %q, or whose branch or pull request that is.", name)
	case len(found) == 1:
		return found[0].ID, nil
	}
	// A campaign's jobs can share a branch's name.
	if h, _ := s.here(ctx); len(h.locations) > 0 && timestamp.MatchString(name) {
		ours, err := s.api.FindJobs(ctx, jobs.Clue{Name: name, Remote: h.remote.URL})
		if err == nil && len(ours) == 1 {
			return ours[0].ID, nil
		}
	}
	return "", several(found)
}

func (s *session) jobOfCheckout(ctx context.Context, why purpose) (string, error) {
	h, err := s.here(ctx)
	if err != nil {
		return "", err
	}
	if len(h.locations) == 0 || h.Branch == "" {
		return "", errors.New("name a job, or run this on a branch in a checkout of one of your repositories")
	}
	branch := cmp.Or(h.remote.Branch, h.Branch)
	clues := []jobs.Clue{{Base: branch, Remote: h.remote.URL}}
	if timestamp.MatchString(branch) {
		clues = slices.Insert(clues, 0, jobs.Clue{Name: branch, Remote: h.remote.URL})
	}
	for _, clue := range clues {
		found, err := s.api.FindJobs(ctx, clue)
		if err != nil {
			return "", err
		}
		if len(found) == 0 {
			continue
		}
		latest := found[0]
		rivals := slices.DeleteFunc(found[1:], func(j apitypes.Job) bool { return j.State.Settled() && j.State != change.Proposed })
		if why == toAct && len(rivals) > 0 {
			return "", several(append([]apitypes.Job{latest}, rivals...))
		}
		s.Say(s.Err, Faint, "From this checkout: job %s, %s", latest.ID, safetext.Line(latest.Title, 60))
		return latest.ID, nil
	}
	return "", notFound("The branch %s is no job's, and none of yours starts from it. Name a job; flightroom jobs lists them.", branch)
}

// notFound reads as the API's own refusal does, so that a script has one code to look for.
func notFound(format string, args ...any) error {
	return &api.Problem{Title: "Not Found", Status: fault.NotFound.Status(), Code: fault.NotFound, Detail: fmt.Sprintf(format, args...)}
}

func several(found []apitypes.Job) error {
	text := "several jobs fit; name one:"
	for _, job := range found {
		text += fmt.Sprintf("\n  %s  %s  %s: %s", job.ID, job.State, strings.Join(job.Repositories, ", "), safetext.Line(job.Title, 60))
	}
	return errors.New(text)
}
