package api

import (
	"context"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/org"
)

// ReportScope says whose totals are wanted, and of which days.
type ReportScope struct {
	Project string `query:"project" doc:"By default the whole organization"`
	Since   string `query:"since" doc:"The first day, in UTC, as 2030-01-31. A month or an RFC 3339 time will do too."`
	Until   string `query:"until" doc:"The last day, which is included"`
}

func (s ReportScope) by(grouping string) admin.Report {
	return admin.Report{Project: s.Project, By: grouping, Since: s.Since, Until: s.Until}
}

// OutcomesQuery asks for outcomes.
type OutcomesQuery struct {
	ReportScope
	By string `query:"by" doc:"month (the default), project, repository, user or ai"`
}

// UsageTotal is the usage of one day, month, project, user or AI.
type UsageTotal struct {
	Key string `json:"key"`
	apitypes.Usage
}

func (a *API) reportRoutes() {
	handle(a, does("GET /usage", "Add up tokens and cost"), func(ctx context.Context, actor org.Actor, in *struct {
		ReportScope
		By   string `query:"by" doc:"day (the default), month, project, user or ai"`
		Days int    `query:"days" doc:"In place of since; 30 by default"`
	}) (List[UsageTotal], error) {
		totals, err := a.Admin.Usage(ctx, actor, in.by(in.By), in.Days)
		views := make([]UsageTotal, len(totals))
		for i, total := range totals {
			views[i] = UsageTotal{total.Key, apitypes.NewUsage(total.Usage)}
		}
		return whole(views, err)
	})
	handle(a, does("GET /outcomes", "Add up what was proposed, what landed, and its cost"), func(ctx context.Context, actor org.Actor, in *OutcomesQuery) (List[apitypes.OutcomeTotal], error) {
		totals, err := a.Admin.Outcomes(ctx, actor, in.by(in.By))
		views := make([]apitypes.OutcomeTotal, len(totals))
		for i, total := range totals {
			views[i] = apitypes.NewOutcomeTotal(total.Key, total.Project, total.Results)
		}
		return whole(views, err)
	})
	register(a, does("GET /outcomes.csv", "Export the outcomes"), func(ctx context.Context, actor org.Actor, in *OutcomesQuery) (*text, error) {
		table, err := a.Admin.ExportOutcomes(ctx, actor, in.by(in.By))
		return &text{"text/csv; charset=utf-8", table}, err
	})
}
