package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/change"
)

type usagePage struct {
	*visit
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
	Size, Rest, Offset, Breadth string
}

func tokensOf(u change.Usage) int64 { return u.Input + u.Output }

func percent(part, whole float64) string { return fmt.Sprintf("%.2f%%", 100*part/max(whole, 1)) }

func bars(totals []admin.UsageTotal) (all []bar, peak int64) {
	for _, t := range totals {
		peak = max(peak, tokensOf(t.Usage))
	}
	for i, t := range totals {
		size, top, n := float64(tokensOf(t.Usage)), float64(peak), float64(len(totals))
		all = append(all, bar{t, percent(size, top), percent(top-size, top), percent(float64(i)+0.15, n), percent(0.7, n)})
	}
	return all, peak
}

// everyDay fills in the days on which nothing was used.
func everyDay(totals []admin.UsageTotal, days int) []admin.UsageTotal {
	all := make([]admin.UsageTotal, days)
	for i := range all {
		all[i].Key = time.Now().UTC().AddDate(0, 0, i+1-days).Format(time.DateOnly)
		if at := slices.IndexFunc(totals, func(t admin.UsageTotal) bool { return t.Key == all[i].Key }); at >= 0 {
			all[i] = totals[at]
		}
	}
	return all
}

// LastDay is the label at the chart's right end.
func (p usagePage) LastDay() string { return p.Columns[len(p.Columns)-1].Key }

func (c *Console) usagePage(v *visit) error {
	page := usagePage{visit: v, Days: cmp.Or(map[string]int{"7": 7, "90": 90}[v.Query("days")], 30)}
	project, groupings := v.param("project"), []string{"project", "user", "ai", "day"}
	if project != "" {
		groupings = groupings[1:]
	}
	for _, by := range groupings {
		totals, err := c.Admin.Usage(v.ctx, v.Actor, project, by, page.Days)
		if err != nil {
			return err
		}
		if by == "day" {
			page.Columns, page.Peak = bars(everyDay(totals, page.Days))
			for _, t := range totals {
				page.Total.Add(t.Usage)
			}
			slices.Reverse(totals)
		} else {
			slices.SortStableFunc(totals, func(a, b admin.UsageTotal) int { return cmp.Compare(tokensOf(b.Usage), tokensOf(a.Usage)) })
		}
		rows, _ := bars(totals)
		page.Charts = append(page.Charts, chart{by, rows})
	}
	if project == "" {
		v.enterAdministration("Usage")
	} else if _, err := v.enterProject(project, "Usage"); err != nil {
		return err
	}
	return v.render("usage", page)
}
