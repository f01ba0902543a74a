package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/frontend/api"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
)

func (p Process) jobs() *cobra.Command {
	var (
		project, states, words, cursor string
		mine                           bool
		limit                          int
	)
	cmd := p.remote("jobs", "List a project's jobs, newest first", cobra.NoArgs, func(ctx context.Context, s *session, _ []string) error {
		project, err := s.project(ctx, project)
		if err != nil {
			return err
		}
		query := url.Values{"state": {states}, "q": {words}, "cursor": {cursor}, "mine": {strconv.FormatBool(mine)}, "limit": {strconv.Itoa(limit)}}
		list, err := s.api.Jobs(ctx, project, query)
		if err != nil {
			return err
		}
		if s.json {
			return s.PrintJSON(list)
		}
		return s.printJobs(list)
	})
	projectFlag(cmd, &project)
	cmd.Flags().StringVar(&states, "state", "", "only these states, separated by commas")
	cmd.Flags().StringVar(&words, "search", "", "only jobs with all of these words")
	cmd.Flags().BoolVar(&mine, "mine", false, "only jobs that you asked for")
	cmd.Flags().IntVar(&limit, "limit", limits.PageSize, "how many to list")
	cmd.Flags().StringVar(&cursor, "cursor", "", "where to go on")
	return cmd
}

func (s *session) printJobs(list api.List[apitypes.Job]) error {
	if len(list.Items) == 0 {
		fmt.Fprintln(s.Err, "No jobs.")
		return nil
	}
	table := tabwriter.NewWriter(s.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "JOB\tSTATE\tCI\tAGE\tBY\tTITLE")
	for _, job := range list.Items {
		var verdicts []string
		for _, proposal := range job.Proposals {
			verdicts = append(verdicts, string(proposal.CI.State))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", job.ID, job.State, cmp.Or(strings.Join(verdicts, ","), "-"),
			age(time.Since(job.CreatedAt)), safetext.Visible(job.User), safetext.Visible(safetext.Line(job.Title, 70)))
	}
	err := table.Flush()
	if list.Next != nil {
		fmt.Fprintln(s.Err, "There are more: --cursor", safetext.Visible(*list.Next))
	}
	return err
}

func age(d time.Duration) string {
	switch {
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	}
	return fmt.Sprintf("%dd", int(d.Hours()/24))
}

func (p Process) show() *cobra.Command {
	var follow bool
	cmd := p.onJob("show", "Show a job with its diff", toRead, func(ctx context.Context, s *session, id string) error {
		job, err := s.api.Job(ctx, id)
		if err != nil {
			return err
		}
		if follow && job.State.Busy() {
			return s.watch(ctx, job, false)
		}
		return s.printJob(ctx, job, true)
	})
	cmd.Flags().BoolVar(&follow, "follow", false, "follow the job while it is queued or running")
	return cmd
}

func (p Process) diff() *cobra.Command {
	var (
		repository string
		part       jobs.Part
	)
	cmd := p.onJob("diff", "Print a job's change as a patch that git apply takes", toRead, func(ctx context.Context, s *session, id string) error {
		patch, err := s.api.Diff(ctx, id, repository, part)
		if err != nil {
			return err
		}
		if s.json {
			return s.PrintJSON(struct {
				Job   string `json:"job"`
				Patch string `json:"patch"`
			}{id, patch})
		}
		if IsTerminal(s.Out) {
			s.printPatch(patch)
			return nil
		}
		_, err = fmt.Fprint(s.Out, patch)
		return err
	})
	cmd.Flags().StringVarP(&repository, "repository", "r", "", "needed when the change spans several")
	choiceFlag(cmd, &part, "part", "whole (the default), revision, draft or question", jobs.Whole, jobs.Revision, jobs.Draft, jobs.Asked)
	return cmd
}
