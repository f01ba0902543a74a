package console

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/jobs"
	"flightroom/internal/jobs/campaign"
)

type campaignPage struct {
	inProject
	Campaign campaign.Overview
	Counts   campaign.Counts
	Groups   []campaign.Group
	Filter   campaign.Filter
	// Matching are all the targets that pass the filter, and Rows those of them on this page.
	Matching, Rows []change.CampaignTarget
	Next           string
	// Diff is that of the chosen group, as one of its targets has it.
	Diff *changes
}

func (v *visit) targetFilter() campaign.Filter {
	return campaign.Filter{
		State: v.Query("state"), ProposalState: v.Query("proposal_state"), CI: v.Query("ci"), Group: v.Query("group"), Name: v.Query("q"), Refused: v.Query("refused") != "",
	}
}

func (c *Console) campaignPage(v *visit) (err error) {
	page := campaignPage{Filter: v.targetFilter()}
	if page.Campaign, err = c.Campaigns.Get(v.ctx, v.Actor, v.param("id")); err != nil {
		return err
	}
	if page.inProject, err = v.enterProject(page.Campaign.Project, "Campaigns"); err != nil {
		return err
	}
	page.Counts = page.Campaign.Counts()
	page.Groups = page.Campaign.Groups()
	page.Matching = page.Campaign.Where(page.Filter)
	page.Rows, page.Next = page.Campaign.Page(page.Filter, jobs.Page{Cursor: v.Query("cursor"), Limit: 100})
	if page.Filter.Group != "" && len(page.Matching) > 0 {
		if err := page.compareGroup(); err != nil {
			return err
		}
	}
	return v.render("campaign", page)
}

// compareGroup shows the group's diff, unless the job that stands for it has moved on just now.
func (p *campaignPage) compareGroup() error {
	reading, err := p.console.Jobs.Read(p.ctx, p.Actor, p.Matching[0].Job)
	if err != nil || reading.Job.Progress().Group != p.Matching[0].Group {
		return err
	}
	if p.Diff, err = (review{onJob{p.inProject, reading.Job}, reading}).show(jobs.Whole); err != nil {
		return err
	}
	// The diff stands for many jobs, so nothing is offered that would act on just this one.
	for _, f := range p.Diff.files() {
		f.CommentPath = ""
		f.Mark = ""
		f.Viewed = false
	}
	return nil
}

// slice is the targets that share a badge.
type slice struct {
	badge
	Count int
	// Query chooses them. Offset and Breadth place them on the bar.
	Query           string
	Offset, Breadth string
}

// slicesOf divides a campaign's targets by where they stand, those that are furthest along first.
func slicesOf(o campaign.Overview) (all []slice) {
	for _, t := range o.Targets {
		one := slice{badge: targetBadge(t), Query: campaign.Filter{State: string(t.State)}.Values().Encode()}
		if t.State == change.Proposed || t.State == change.Closed {
			one.Query = campaign.Filter{State: string(t.State), ProposalState: string(t.ProposalState)}.Values().Encode()
		}
		i := slices.IndexFunc(all, func(s slice) bool { return s.Query == one.Query })
		if i < 0 {
			i = len(all)
			all = append(all, one)
		}
		all[i].Count++
	}
	tones := []string{"done", "good", "warn", "bad", "info", "quiet"}
	slices.SortFunc(all, func(a, b slice) int {
		return cmp.Or(slices.Index(tones, a.Tone)-slices.Index(tones, b.Tone), strings.Compare(a.Text, b.Text))
	})
	before := 0
	for i, s := range all {
		all[i].Offset = fmt.Sprintf("%.2f%%", 100*float64(before)/float64(len(o.Targets)))
		all[i].Breadth = fmt.Sprintf("%.2f%%", 100*float64(s.Count)/float64(len(o.Targets)))
		before += s.Count
	}
	return all
}

// history is a chart of landed proposals, with the open ones stacked on them, as the points of two SVG polygons.
type history struct {
	Landed, Proposed string
	Last             campaign.Moment
	Peak             int
}

// History draws the chart in a box of 100 by 100.
func (p campaignPage) History() history {
	const points = 100
	moments := p.Campaign.History(points, time.Now())
	h := history{Landed: "0,100", Proposed: "0,100", Last: moments[points-1], Peak: 1}
	for _, m := range moments {
		h.Peak = max(h.Peak, m.Open+m.Landed)
	}
	step := func(x, count int) string {
		return fmt.Sprintf(" %d,%.1f %d,%[2]f", x, 100-100*float64(count)/float64(h.Peak), x+1)
	}
	for x, m := range moments {
		h.Landed += step(x, m.Landed)
		h.Proposed += step(x, m.Landed+m.Open)
	}
	h.Landed += " 100,100"
	h.Proposed += " 100,100"
	return h
}

// Odd reports whether a group is small beside the largest, and so the more likely to hold a mistake.
func (p campaignPage) Odd(g campaign.Group) bool {
	return len(g.Targets) <= 2 && len(p.Groups[0].Targets) > 2*len(g.Targets)
}

// ListedGroups are the large groups and the odd ones. When there are very many, the table is the way to the rest.
func (p campaignPage) ListedGroups() []campaign.Group { return p.Groups[:min(len(p.Groups), 50)] }

// Examples are the repositories whose diff later jobs could be shown.
func (p campaignPage) Examples() (all []option) {
	for _, group := range p.ListedGroups() {
		name := group.Targets[0].Repository
		all = append(all, option{name, name})
	}
	return all
}

// bulkOffer is a bulk action, and how many of the targets that pass the filter it suits.
type bulkOffer struct {
	Action change.BulkAction
	Count  int
}

// Offers are the actions that make sense now. One that vouches for a diff is offered only below that diff.
func (p campaignPage) Offers() (offers []bulkOffer) {
	for _, action := range change.BulkActions() {
		offer := bulkOffer{Action: action}
		for _, t := range p.Matching {
			if t.Takes(action) {
				offer.Count++
			}
		}
		off := action == change.BulkApply && p.Policy.PullRequestOnly || action.Vouches() && p.Diff == nil
		if offer.Count > 0 && !off && p.Proposes() {
			offers = append(offers, offer)
		}
	}
	return offers
}

// Shown spells the targets that an action suits, with their fingerprints, for a form to send back.
func (p campaignPage) Shown(action change.BulkAction) string {
	var lines strings.Builder
	for _, t := range p.Matching {
		if t.Takes(action) {
			lines.WriteString(t.Fingerprint + " " + t.Repository + "\n")
		}
	}
	return lines.String()
}

// Concerns are those that a bulk Apply of the targets that pass the filter may meet.
func (p campaignPage) Concerns() (concerns []change.Concern) {
	for _, t := range p.Matching {
		concerns = append(concerns, t.Concerns...)
	}
	slices.Sort(concerns)
	return slices.Compact(concerns)
}

func (c *Console) campaignForms() forms {
	then := func(v *visit, notice string) func(campaign.Overview, error) error {
		return func(_ campaign.Overview, err error) error { return v.back(err, notice) }
	}
	return forms{
		"pause":  func(v *visit) error { return then(v, "")(c.Campaigns.Pause(v.ctx, v.Actor, v.param("id"))) },
		"cancel": func(v *visit) error { return then(v, "")(c.Campaigns.Cancel(v.ctx, v.Actor, v.param("id"))) },
		"continue": func(v *visit) error {
			n := numbers{visit: v}
			correction := campaign.Correction{Request: v.posted("request"), Example: v.posted("example"), MaxUSD: number[float64](&n, "max_usd", "the spending limit")}
			if n.err != nil {
				return n.err
			}
			return then(v, "")(c.Campaigns.Continue(v.ctx, v.Actor, v.param("id"), correction))
		},
		"act": func(v *visit) error {
			return then(v, "The action is under way. Any repository in which it fails says why.")(c.Campaigns.Act(v.ctx, v.Actor, v.param("id"), v.bulk()))
		},
	}
}

func (v *visit) bulk() campaign.Bulk {
	b := campaign.Bulk{Action: change.BulkAction(v.posted("action")), Request: v.posted("request")}
	for _, concern := range v.form["accept"] {
		b.Accept = append(b.Accept, change.Concern(concern))
	}
	for line := range strings.Lines(v.posted("targets")) {
		fingerprint, repository, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		b.Targets = append(b.Targets, campaign.Shown{Repository: repository, Fingerprint: fingerprint})
	}
	return b
}

func (c *Console) downloadTargets(v *visit) error {
	overview, err := c.Campaigns.Get(v.ctx, v.Actor, v.param("id"))
	if err != nil {
		return err
	}
	var table bytes.Buffer
	if err := campaign.WriteCSV(&table, overview.Where(v.targetFilter())); err != nil {
		return err
	}
	v.attach("campaign-" + overview.ID + ".csv")
	return send(v.echo, http.StatusOK, "text/csv; charset=utf-8", table.Bytes())
}
