package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
)

type usagePage struct {
	*visit
	// Days is the length of the period, unless the address gives its start.
	Days  int
	Total change.Usage
	// Columns has one bar for every day, and Charts one for each way to group.
	Columns []bar
	Peak    int64
	Charts  []chart
}

type chart struct {
	By   string
	Bars []bar
}

// bar is one total. Its measures are percentages of the chart, for SVG's attributes.
type bar struct {
	admin.UsageTotal
	column
	Size, Rest string
}

// column is a bar's place in a row of upright ones.
type column struct{ Offset, Breadth string }

func columnAt(i, of int) column {
	return column{percent(float64(i)+0.15, float64(of)), percent(0.7, float64(of))}
}

func tokensOf(u change.Usage) int64 { return u.Input + u.Output }

func percent(part, whole float64) string { return fmt.Sprintf("%.2f%%", 100*part/max(whole, 1)) }

func bars(totals []admin.UsageTotal) (all []bar, peak int64) {
	for _, t := range totals {
		peak = max(peak, tokensOf(t.Usage))
	}
	top := float64(peak)
	for i, t := range totals {
		size := float64(tokensOf(t.Usage))
		all = append(all, bar{t, columnAt(i, len(totals)), percent(size, top), percent(top-size, top)})
	}
	return all, peak
}

// everyDay fills in the days on which nothing was used. Of a long period it takes the last year.
func (p *usagePage) everyDay(totals []admin.UsageTotal) []admin.UsageTotal {
	period, _ := org.ParsePeriod(p.Query("since"), p.Query("until")) // The totals are proof that it parses.
	last := org.Day(time.Now())
	if !period.Last.IsZero() && period.Last.Before(last) {
		last = period.Last
	}
	days := cmp.Or(p.Days, int(last.Sub(period.First).Hours()/24)+1)
	all := make([]admin.UsageTotal, min(max(days, 1), limits.UsageDays))
	for i := range all {
		all[i].Key = last.AddDate(0, 0, i+1-len(all)).Format(time.DateOnly)
		if at := slices.IndexFunc(totals, func(t admin.UsageTotal) bool { return t.Key == all[i].Key }); at >= 0 {
			all[i] = totals[at]
		}
	}
	return all
}

// LastDay is the label at the chart's right end.
func (p usagePage) LastDay() string { return p.Columns[len(p.Columns)-1].Key }

func (c *Console) usagePage(v *visit) error {
	page := &usagePage{visit: v}
	if v.Query("since") == "" {
		page.Days = cmp.Or(map[string]int{"7": 7, "90": 90}[v.Query("days")], limits.UsualUsageDays)
	}
	return v.renderReport("Usage", "usage", page, page.load())
}

func (p *usagePage) load() error {
	for _, by := range p.groupings("project", "user", "ai", "day") {
		totals, err := p.console.Admin.Usage(p.ctx, p.Actor, p.report(by), p.Days)
		if err != nil {
			return err
		}
		if by == "day" {
			p.Columns, p.Peak = bars(p.everyDay(totals))
			for _, t := range totals {
				p.Total.Add(t.Usage)
			}
			slices.Reverse(totals)
		} else {
			slices.SortStableFunc(totals, func(a, b admin.UsageTotal) int { return cmp.Compare(tokensOf(b.Usage), tokensOf(a.Usage)) })
		}
		rows, _ := bars(totals)
		p.Charts = append(p.Charts, chart{by, rows})
	}
	return nil
}
