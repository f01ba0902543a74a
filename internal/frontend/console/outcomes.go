package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
)

func (c *Console) reportRoutes() {
	for _, root := range []string{"/admin", "/projects/:project"} {
		c.page(root+"/usage", c.usagePage, nil)
		c.page(root+"/outcomes", c.outcomesPage, nil)
		c.page(root+"/outcomes.csv", c.exportOutcomes, nil)
	}
}

// report asks for the totals of the page's project and period.
func (v *visit) report(by string) admin.Report {
	return admin.Report{Project: v.param("project"), By: by, Since: v.Query("since"), Until: v.Query("until")}
}

// groupings leaves out the one by project on a project's own page.
func (v *visit) groupings(all ...string) []string {
	return slices.DeleteFunc(all, func(by string) bool { return by == "project" && v.param("project") != "" })
}

// renderReport shows a report in its frame. A mistyped period stays on the page, with the reason and no results.
func (v *visit) renderReport(tab, template string, page any, failure error) error {
	if fault.Is(failure, fault.Invalid) {
		v.refuse(failure)
	} else if failure != nil {
		return failure
	}
	if project := v.param("project"); project == "" {
		v.enterAdministration(tab)
	} else if _, err := v.enterProject(project, tab); err != nil {
		return err
	}
	return v.render(template, page)
}

type outcomesPage struct {
	*visit
	Total outcomeBar
	// Months are the columns of the chart, and Peak the most proposals in one.
	Months []outcomeBar
	Peak   int
	Tables []outcomeTable
}

type outcomeTable struct {
	By, Export string
	Bars       []outcomeBar
	// More counts the rows that only the export has.
	More int
}

// outcomeBar is one total, drawn as parts that lie end to end.
type outcomeBar struct {
	admin.OutcomeTotal
	column
	Parts []barPart
}

// barPart has percentages of the chart, for SVG's attributes. Rest is what lies beyond the part.
type barPart struct{ Class, Start, Size, Rest string }

// Wait words the median time to land.
func (b outcomeBar) Wait() string {
	switch wait := b.MedianWait(); {
	case wait < time.Minute:
		return fmt.Sprintf("%.0f s", max(wait.Seconds(), 1))
	case wait < time.Hour:
		return fmt.Sprintf("%.0f min", wait.Minutes())
	case wait < 48*time.Hour:
		return fmt.Sprintf("%.1f h", wait.Hours())
	default:
		return fmt.Sprintf("%.1f days", wait.Hours()/24)
	}
}

// LandedShare is the part of the proposals that landed.
func (b outcomeBar) LandedShare() string {
	return fmt.Sprintf("%.0f%%", 100*float64(b.Landed)/float64(max(b.Proposed(), 1)))
}

func outcomeBars(totals []admin.OutcomeTotal) (bars []outcomeBar, peak int) {
	for _, t := range totals {
		peak = max(peak, t.Proposed())
	}
	top := float64(peak)
	for i, t := range totals {
		bar := outcomeBar{OutcomeTotal: t, column: columnAt(i, len(totals))}
		start := 0.0
		add := func(class string, proposals int) {
			size := float64(proposals)
			bar.Parts = append(bar.Parts, barPart{class, percent(start, top), percent(size, top), percent(top-start-size, top)})
			start += size
		}
		add("landed", t.Landed)
		add("open", t.Open)
		add("discarded", t.Discarded)
		bars = append(bars, bar)
	}
	return bars, peak
}

// everyMonth fills in the months in which nothing happened, and goes back at least a year from the last.
func everyMonth(totals []admin.OutcomeTotal) []admin.OutcomeTotal {
	if len(totals) == 0 {
		return nil
	}
	var all []admin.OutcomeTotal
	month, _ := time.Parse(monthLayout, totals[len(totals)-1].Key) // The store spells them so.
	for ; month.Format(monthLayout) >= totals[0].Key || len(all) < 12; month = month.AddDate(0, -1, 0) {
		total := admin.OutcomeTotal{Key: month.Format(monthLayout)}
		if at := slices.IndexFunc(totals, func(t admin.OutcomeTotal) bool { return t.Key == total.Key }); at >= 0 {
			total = totals[at]
		}
		all = append(all, total)
	}
	slices.Reverse(all)
	return all
}

const monthLayout = "2006-01"

// LastMonth is the label at the chart's right end.
func (p outcomesPage) LastMonth() string { return p.Months[len(p.Months)-1].Key }

func (c *Console) outcomesPage(v *visit) error {
	page := &outcomesPage{visit: v}
	return v.renderReport("Outcomes", "outcomes", page, page.load())
}

func (p *outcomesPage) load() error {
	for _, by := range p.groupings("month", "project", "repository", "user", "ai") {
		report := p.report(by)
		totals, err := p.console.Admin.Outcomes(p.ctx, p.Actor, report)
		if err != nil {
			return err
		}
		if by == "month" {
			p.chart(totals)
			slices.Reverse(totals)
		} else {
			slices.SortStableFunc(totals, func(a, b admin.OutcomeTotal) int { return cmp.Compare(b.Proposed(), a.Proposed()) })
		}
		shown := totals[:min(len(totals), limits.PageSize)]
		bars, _ := outcomeBars(shown)
		export := p.Here() + ".csv?" + url.Values{"by": {by}, "since": {report.Since}, "until": {report.Until}}.Encode()
		p.Tables = append(p.Tables, outcomeTable{By: by, Export: export, Bars: bars, More: len(totals) - len(shown)})
	}
	return nil
}

func (p *outcomesPage) chart(months []admin.OutcomeTotal) {
	var total change.Results
	for _, month := range months {
		total.Add(month.Results)
	}
	p.Total.Results = total
	p.Months, p.Peak = outcomeBars(everyMonth(months))
}

func (c *Console) exportOutcomes(v *visit) error {
	table, err := c.Admin.ExportOutcomes(v.ctx, v.Actor, v.report(v.Query("by")))
	if err != nil {
		return err
	}
	v.attach("outcomes-by-" + cmp.Or(v.Query("by"), "month") + ".csv")
	return send(v.echo, http.StatusOK, "text/csv; charset=utf-8", table)
}
