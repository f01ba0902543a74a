package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/frontend/api"
	"flightroom/internal/jobs"
	"flightroom/internal/jobs/campaign"
)

func filterFlags(cmd *cobra.Command, f *campaign.Filter) {
	cmd.Flags().StringVar(&f.Group, "group", "", "only this group")
	cmd.Flags().StringVar(&f.State, "state", "", "only targets in this state")
	cmd.Flags().StringVar(&f.ProposalState, "proposal", "", "only proposals in this state")
	cmd.Flags().StringVar(&f.CI, "ci", "", "only proposals with this verdict")
	cmd.Flags().StringVar(&f.Name, "name", "", "only repositories with this in their name")
	cmd.Flags().BoolVar(&f.Refused, "refused", false, "only targets whose last action failed")
}

func (p Process) campaignTargets() *cobra.Command {
	var (
		filter campaign.Filter
		asCSV  bool
	)
	cmd := p.remote("targets CAMPAIGN", "List a campaign's repositories", cobra.ExactArgs(1), func(ctx context.Context, s *session, args []string) error {
		if asCSV {
			table, err := s.api.TargetsCSV(ctx, campaignID(args[0]), filter)
			if err == nil {
				_, err = s.Out.Write(table)
			}
			return err
		}
		targets, err := s.api.Targets(ctx, campaignID(args[0]), filter)
		if err != nil {
			return err
		}
		if s.json {
			return s.PrintJSON(api.List[apitypes.Target]{Items: targets})
		}
		return s.printTargets(targets)
	})
	filterFlags(cmd, &filter)
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	return cmd
}

func (s *session) printTargets(targets []apitypes.Target) error {
	table := tabwriter.NewWriter(s.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "REPOSITORY\tSTATE\tCI\tGROUP\tJOB\tNOTE")
	for _, t := range targets {
		var ci, note string
		if t.CI != nil {
			ci = string(t.CI.State)
		}
		switch {
		case t.LastAction != nil && t.LastAction.Error != nil:
			note = t.LastAction.Error.Message
		case t.Error != nil:
			note = t.Error.Message
		case t.PullRequest != nil:
			note = t.PullRequest.URL
		}
		state := string(t.State)
		if t.State.Settled() && t.ProposalState != "" {
			state = string(t.ProposalState)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", safetext.Visible(t.Repository), state, cmp.Or(ci, "-"), cmp.Or(t.Group, "-"), cmp.Or(t.Job, "-"), safetext.Visible(safetext.Line(note, 400)))
	}
	return table.Flush()
}

func (p Process) campaignAct() *cobra.Command {
	var (
		filter campaign.Filter
		bulk   campaign.Bulk
		accept []string
		detach bool
	)
	cmd := p.remote("act CAMPAIGN ACTION [REQUEST...]", "Take one action on many targets", cobra.MinimumNArgs(2), func(ctx context.Context, s *session, args []string) error {
		id := campaignID(args[0])
		bulk.Action = change.BulkAction(strings.ReplaceAll(safetext.Word(args[1]), "-", "_"))
		bulk.Request = strings.Join(args[2:], " ")
		for _, reason := range accept {
			bulk.Accept = append(bulk.Accept, change.Concern(reason))
		}
		targets, err := s.chooseTargets(ctx, id, bulk.Action, filter)
		if err != nil {
			return err
		}
		for _, t := range targets {
			bulk.Targets = append(bulk.Targets, campaign.Shown{Repository: t.Repository, Fingerprint: t.Fingerprint})
		}
		if err := s.followingCampaign(ctx, detach)(s.api.ActInBulk(ctx, id, bulk)); err != nil || detach {
			return err
		}
		return s.reportRefused(ctx, id, targets)
	})
	cmd.Long = "ACTION is allow_push, pull_request, apply, discard, update, fix_ci, follow_up or retry.\nIt goes to the targets that the filters let through and that it can mean something for."
	filterFlags(cmd, &filter)
	cmd.Flags().StringSliceVar(&accept, "accept", nil, "apply despite these reasons, such as ci_failed")
	detachFlag(cmd, &detach)
	return cmd
}

// chooseTargets finds those to act on. An action that vouches for a diff takes one group, and shows its diff.
func (s *session) chooseTargets(ctx context.Context, id string, action change.BulkAction, filter campaign.Filter) ([]apitypes.Target, error) {
	if action.Vouches() && filter.Group == "" {
		return nil, errors.New("name the group whose diff you have read, with --group; flightroom campaign show lists them")
	}
	targets, err := s.api.Targets(ctx, id, filter)
	if err != nil {
		return nil, err
	}
	targets = slices.DeleteFunc(targets, func(t apitypes.Target) bool { return !action.Suits(t.Progress()) })
	if len(targets) == 0 {
		return nil, fmt.Errorf("no target is in a state for %s", action)
	}
	if action.Vouches() && !s.json {
		patch, err := s.api.Diff(ctx, targets[0].Job, "", jobs.Whole)
		if err != nil {
			return nil, err
		}
		s.printPatch(patch)
		s.printDifferences(targets)
	}
	if s.interactive() && !s.agrees(fmt.Sprintf("Go on with %s in %d repositories?", action, len(targets))) {
		return nil, errors.New("nothing was done")
	}
	return targets, nil
}

// printDifferences says what the first target's diff does not: other paths, and why pushes are held.
func (s *session) printDifferences(targets []apitypes.Target) {
	s.Say(s.Out, Faint, "That is the diff of %s.", targets[0].Repository)
	told := map[string]bool{"": true}
	for _, t := range targets {
		if !slices.Equal(t.Paths, targets[0].Paths) {
			s.Say(s.Out, Yellow, "%s has these lines in other files: %s", t.Repository, strings.Join(t.Paths, ", "))
		}
		if !told[t.HeldBecause] {
			s.Say(s.Out, Yellow, "%s: %s", t.Repository, t.HeldBecause)
		}
		told[t.HeldBecause] = true
	}
}

func (s *session) reportRefused(ctx context.Context, id string, chosen []apitypes.Target) error {
	refused, err := s.api.Targets(ctx, id, campaign.Filter{Refused: true})
	if err != nil {
		return err
	}
	for _, t := range refused {
		if slices.ContainsFunc(chosen, func(other apitypes.Target) bool { return other.Repository == t.Repository }) {
			s.Say(s.Err, Red, "%s: %s", t.Repository, t.LastAction.Error.Message)
			err = ErrShown
		}
	}
	return err
}
