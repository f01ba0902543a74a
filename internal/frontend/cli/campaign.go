package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/frontend/client"
	"flightroom/internal/jobs/campaign"
)

func (p Process) campaign() *cobra.Command {
	cmd := &cobra.Command{Use: "campaign", Short: "Make one change in many repositories", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() } // without it, cobra takes any mistyped command
	cmd.Example = `  flightroom campaign search '/v1/charges'
  flightroom campaign start --replace /v1/charges --with /v2/payments "Move to the payments API"
  flightroom campaign continue CAMPAIGN
  flightroom campaign act CAMPAIGN pull_request --group GROUP`
	cmd.AddCommand(
		p.campaignImport(), p.campaignSearch(), p.campaignStart(), p.campaignList(), p.campaignShow(), p.campaignTargets(), p.campaignContinue(), p.campaignAct(),
		p.campaignPress("pause", "Start no more of a campaign's jobs for now", (*client.Client).PauseCampaign),
		p.campaignPress("cancel", "Stop a campaign's jobs and skip the rest", (*client.Client).CancelCampaign),
	)
	return cmd
}

// campaignID takes an id, or the address of a campaign's page.
func campaignID(pasted string) string {
	if _, rest, ok := strings.Cut(pasted, "/campaigns/"); ok {
		pasted = rest
	}
	pasted, _, _ = strings.Cut(pasted, "?")
	return safetext.Word(pasted)
}

func dollarsFlag(cmd *cobra.Command, usd **float64) {
	cmd.Flags().Func("max-usd", "pause once this much is spent", func(typed string) error {
		amount, err := strconv.ParseFloat(strings.TrimPrefix(safetext.Trim(typed), "$"), 64)
		if err != nil {
			return errors.New("give an amount such as 25 or 2.50")
		}
		*usd = &amount
		return nil
	})
}

func (p Process) campaignImport() *cobra.Command {
	var project string
	cmd := p.remote("import CONNECTION [OWNER]", "Add all of an organization's repositories that the project lacks", cobra.RangeArgs(1, 2), func(ctx context.Context, s *session, args []string) error {
		project, err := s.project(ctx, project)
		if err != nil {
			return err
		}
		imported, err := s.api.ImportRepositories(ctx, project, admin.Import{Connection: args[0], Owner: strings.Join(args[1:], "")})
		if err != nil {
			return err
		}
		for _, reason := range imported.Refused {
			s.Say(s.Err, Yellow, "%s", reason)
		}
		if s.json {
			return s.PrintJSON(imported)
		}
		s.Say(s.Out, Normal, "Added %d. The project had %d already.", len(imported.Added), imported.Present)
		return nil
	})
	projectFlag(cmd, &project)
	return cmd
}

func (p Process) campaignSearch() *cobra.Command {
	var project string
	q := campaign.Query{Limit: 20}
	cmd := p.remote("search PATTERN", "Find the repositories that contain something", cobra.ExactArgs(1), func(ctx context.Context, s *session, args []string) error {
		project, err := s.project(ctx, project)
		if err != nil {
			return err
		}
		q.Pattern = args[0]
		findings, err := s.search(ctx, project, q)
		if err != nil {
			return err
		}
		if err := s.printFindings(findings); err != nil || len(findings.Failures) == 0 {
			return err
		}
		return fmt.Errorf("%d of %d repositories could not be searched", len(findings.Failures), findings.Total)
	})
	projectFlag(cmd, &project)
	cmd.Flags().StringVar(&q.Glob, "glob", "", "only these files")
	cmd.Flags().StringSliceVarP(&q.Repositories, "repository", "r", nil, "names or globs; by default all")
	return cmd
}

func (s *session) printFindings(findings campaign.Findings) error {
	if s.json {
		return s.PrintJSON(findings)
	}
	for _, found := range findings.Items {
		s.Say(s.Out, Bold, "%s: %d", found.Repository, found.Matches)
		for _, line := range found.Lines {
			s.Say(s.Out, Normal, "  %s:%d: %s", line.Path, line.Number, line.Text)
		}
	}
	for _, failure := range findings.Failures {
		s.Say(s.Err, Yellow, "%s", inRepository(failure.Repository, failure.Error.Message))
	}
	s.Say(s.Err, Faint, "%d of %d repositories match.", len(findings.Items), findings.Total)
	return nil
}

func (s *session) search(ctx context.Context, project string, q campaign.Query) (campaign.Findings, error) {
	bar := progress{Process: s.Process}
	defer bar.clear()
	all := campaign.Findings{Items: []campaign.Found{}}
	for {
		page, err := s.api.Search(ctx, project, q)
		page.Items = append(all.Items, page.Items...)
		page.Failures = append(all.Failures, page.Failures...)
		all = page
		if err != nil || page.Next == nil {
			return all, err
		}
		bar.show(page.Searched, page.Total, fmt.Sprintf("%d match", len(all.Items)))
		q.Cursor = *page.Next
	}
}

func (p Process) campaignStart() *cobra.Command {
	var (
		flags   requestFlags
		project string
		r       campaign.Request
		replace change.Replacement
		canary  int
		cmd     *cobra.Command
	)
	cmd = p.remote("start REQUEST...", "Start a campaign, and follow it to its first pause", cobra.ArbitraryArgs, func(ctx context.Context, s *session, args []string) (err error) {
		if !cmd.Flags().Changed("replace") && (replace.Glob != "" || replace.Regex) {
			return exitWith(exitWrongFlag, "--glob and --regex belong to --replace; to a model, name the files in the request")
		}
		if r.Request, err = flags.request(ctx, p, args); err != nil {
			return err
		}
		project, err := s.project(ctx, project)
		if err != nil {
			return err
		}
		r.Choices = flags.Choices
		r.Canary = &canary
		if cmd.Flags().Changed("replace") {
			r.Replace = &replace
		}
		return s.followingCampaign(ctx, flags.detach)(s.api.StartCampaign(ctx, project, r))
	})
	flags.add(cmd)
	projectFlag(cmd, &project)
	dollarsFlag(cmd, &r.MaxUSD)
	ticketFlag(cmd, &r.Ticket)
	cmd.Flags().StringSliceVarP(&r.Repositories, "repository", "r", nil, "names or globs; by default all")
	cmd.Flags().StringVar(&r.Containing, "containing", "", "skip repositories in which this pattern has no match")
	cmd.Flags().IntVar(&canary, "canary", 3, "how many jobs to try before pausing; 0 for no pause")
	cmd.Flags().BoolVar(&r.PullRequest, "pr", false, "open a pull request for each proposal")
	cmd.Flags().StringVar(&r.BaseBranch, "base", "", "the base branch")
	cmd.Flags().StringVar(&replace.Pattern, "replace", "", "replace this text, with no model")
	cmd.Flags().StringVar(&replace.Replacement, "with", "", "what to put in its place")
	cmd.Flags().BoolVar(&replace.Regex, "regex", false, "--replace is RE2, and --with may use $1")
	cmd.Flags().StringVar(&replace.Glob, "glob", "", "replace only in these files")
	cmd.MarkFlagsRequiredTogether("replace", "with")
	return cmd
}

func (p Process) campaignContinue() *cobra.Command {
	var (
		correction campaign.Correction
		detach     bool
	)
	cmd := p.remote("continue CAMPAIGN [REQUEST...]", "Let a paused campaign go on, perhaps with a corrected request", cobra.MinimumNArgs(1), func(ctx context.Context, s *session, args []string) error {
		correction.Request = strings.Join(args[1:], " ")
		c, err := s.api.ContinueCampaign(ctx, campaignID(args[0]), correction)
		if err == nil && c.Replace != nil && correction.Request != "" {
			s.Say(s.Err, Yellow, "That changes only the titles. It still replaces %q with %q; for another replacement, cancel it and start a new one.", c.Replace.Pattern, c.Replace.Replacement)
		}
		return s.followingCampaign(ctx, detach)(c, err)
	})
	dollarsFlag(cmd, &correction.MaxUSD)
	cmd.Flags().StringVar(&correction.Example, "example", "", "a repository whose diff later jobs are shown")
	detachFlag(cmd, &detach)
	return cmd
}

func (p Process) campaignPress(name, short string, press func(*client.Client, context.Context, string) (apitypes.Campaign, error)) *cobra.Command {
	return p.remote(name+" CAMPAIGN", short, cobra.ExactArgs(1), func(ctx context.Context, s *session, args []string) error {
		return s.followingCampaign(ctx, true)(press(s.api, ctx, campaignID(args[0])))
	})
}

func (p Process) campaignShow() *cobra.Command {
	var follow bool
	cmd := p.remote("show CAMPAIGN", "Show a campaign's counts and groups", cobra.ExactArgs(1), func(ctx context.Context, s *session, args []string) error {
		return s.followingCampaign(ctx, !follow)(s.api.Campaign(ctx, campaignID(args[0])))
	})
	cmd.Flags().BoolVar(&follow, "follow", false, "follow it while it is at work")
	return cmd
}

func (p Process) campaignList() *cobra.Command {
	var project string
	cmd := p.remote("list", "List a project's campaigns, newest first", cobra.NoArgs, func(ctx context.Context, s *session, _ []string) error {
		project, err := s.project(ctx, project)
		if err != nil {
			return err
		}
		list, err := s.api.Campaigns(ctx, project)
		if err != nil {
			return err
		}
		if s.json {
			return s.PrintJSON(list)
		}
		for _, c := range list.Items {
			s.Say(s.Out, Normal, "%s  %-9s  %4d repositories  %s", c.ID, c.State, c.Targets, safetext.Line(c.Request, 60))
		}
		return nil
	})
	projectFlag(cmd, &project)
	return cmd
}
