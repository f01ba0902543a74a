package admin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"strconv"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

type (
	// UsageTotal is the usage of one day, month, project, user or AI.
	UsageTotal = store.UsageTotal
	// OutcomeTotal is the outcome of one month, project, repository, user or AI.
	OutcomeTotal = store.OutcomeTotal
)

// Report asks for totals.
type Report struct {
	// Project is empty for the whole organization.
	Project string
	By      string
	// Since and Until are as org.ParsePeriod reads them.
	Since, Until string
}

// noKey stands for the repository of an assistant's answer, and for the AI of a job that called none. No name can be spelled so.
const noKey = "(none)"

// reportFilter checks a report. The first of the groupings is the default.
func (s *Service) reportFilter(ctx context.Context, actor org.Actor, r Report, groupings ...string) (f store.ReportFilter, err error) {
	var project org.Project
	if r.Project == "" {
		err = actor.May(org.Inspect, "")
	} else {
		project, err = s.Project(ctx, actor, r.Project)
	}
	if err != nil {
		return f, err
	}
	f.ProjectID = project.ID
	if f.By, err = safetext.OneOf("grouping", cmp.Or(r.By, groupings[0]), groupings...); err != nil {
		return f, err
	}
	f.Period, err = org.ParsePeriod(r.Since, r.Until)
	return f, err
}

// Usage adds up tokens and cost by "day", "month", "project", "user" or "ai". With
// no Since, it covers the given days, or 30, up to Until or today.
func (s *Service) Usage(ctx context.Context, actor org.Actor, r Report, days int) ([]UsageTotal, error) {
	f, err := s.reportFilter(ctx, actor, r, "day", "month", "project", "user", "ai")
	switch {
	case err != nil:
		return nil, err
	case days < 0 || days > limits.UsageDays:
		return nil, fault.New(fault.Invalid, "Usage covers 1 to %d days. For a longer period, give since.", limits.UsageDays)
	case days > 0 && !f.First.IsZero():
		return nil, fault.New(fault.Invalid, "Both days and since say where the period starts. Give one of them.")
	case f.First.IsZero():
		f.First = cmp.Or(f.Last, store.Now()).AddDate(0, 0, 1-cmp.Or(days, limits.UsualUsageDays))
	}
	return s.DB.UsageTotals(ctx, f)
}

// Outcomes adds up proposals and their cost by "month", "project", "repository", "user" or "ai". With no period, it covers all time.
func (s *Service) Outcomes(ctx context.Context, actor org.Actor, r Report) ([]OutcomeTotal, error) {
	f, err := s.reportFilter(ctx, actor, r, "month", "project", "repository", "user", "ai")
	if err != nil {
		return nil, err
	}
	totals, err := s.DB.OutcomeTotals(ctx, f)
	for i := range totals {
		totals[i].Key = cmp.Or(totals[i].Key, noKey)
	}
	return totals, err
}

// ExportOutcomes is Outcomes as CSV, with the API's names for the columns. What is not known is left empty.
func (s *Service) ExportOutcomes(ctx context.Context, actor org.Actor, r Report) ([]byte, error) {
	totals, err := s.Outcomes(ctx, actor, r)
	if err != nil {
		return nil, err
	}
	rows := [][]string{{"key", "project", "proposed", "landed", "discarded", "expired", "open", "median_seconds_to_land", "cost_usd", "cost_per_landed_usd"}}
	for _, total := range totals {
		o := apitypes.NewOutcomeTotal(total.Key, total.Project, total.Results)
		rows = append(rows, []string{
			safetext.Cell(o.Key), safetext.Cell(o.Project),
			strconv.Itoa(o.Proposed), strconv.Itoa(o.Landed), strconv.Itoa(o.Discarded), strconv.Itoa(o.Expired), strconv.Itoa(o.Open),
			decimal(o.MedianSeconds, 1), decimal(o.CostUSD, 6), decimal(o.CostPerLandedUSD, 6),
		})
	}
	var out bytes.Buffer
	err = csv.NewWriter(&out).WriteAll(rows)
	return out.Bytes(), err
}

func decimal(number *float64, places int) string {
	if number == nil {
		return ""
	}
	return strconv.FormatFloat(*number, 'f', places, 64)
}
