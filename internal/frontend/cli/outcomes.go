package cli

import (
	"context"
	"fmt"
	"path"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/safetext"
)

func (p Process) outcomes() *cobra.Command {
	var report admin.Report
	var asCSV bool
	cmd := p.remote("outcomes", "Show what was proposed, what landed, how fast, and at what cost", cobra.NoArgs, func(ctx context.Context, s *session, _ []string) error {
		if asCSV {
			table, err := s.api.ExportOutcomes(ctx, report)
			if err != nil {
				return err
			}
			_, err = s.Out.Write(table)
			return err
		}
		outcomes, err := s.api.Outcomes(ctx, report)
		if err != nil {
			return err
		}
		if s.json {
			return s.PrintJSON(outcomes)
		}
		return s.printOutcomes(outcomes.Items)
	})
	cmd.Flags().StringVarP(&report.Project, "project", "p", p.Getenv("FLIGHTROOM_PROJECT"), "only this project; by default FLIGHTROOM_PROJECT, or else the organization")
	cmd.Flags().StringVar(&report.By, "by", "month", "month, project, repository, user or ai")
	cmd.Flags().StringVar(&report.Since, "since", "", "the first day or month, as 2030-01-31 or 2030-01")
	cmd.Flags().StringVar(&report.Until, "until", "", "the last day or month, which is included")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	return cmd
}

func (s *session) printOutcomes(outcomes []apitypes.OutcomeTotal) error {
	usd := func(amount *float64) string {
		if amount == nil {
			return "-"
		}
		return fmt.Sprintf("$%.4f", *amount)
	}
	table := tabwriter.NewWriter(s.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tPROPOSED\tLANDED\tDISCARDED\tOPEN\tTIME TO LAND\tCOST\tPER LANDED")
	for _, o := range outcomes {
		wait := "-"
		if o.MedianSeconds != nil {
			wait = (time.Duration(*o.MedianSeconds) * time.Second).String()
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%s\t%s\t%s\n",
			safetext.Visible(path.Join(o.Project, o.Key)), o.Proposed, o.Landed, o.Discarded, o.Open, wait, usd(o.CostUSD), usd(o.CostPerLandedUSD))
	}
	return table.Flush()
}
