package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/jobs/campaign"
)

// progress is a bar on standard error. Off a terminal it is a line for each tenth.
type progress struct {
	Process
	tenths int
}

func (p *progress) show(done, total int, note string) {
	const width = 30
	total = max(total, 1)
	if IsTerminal(p.Err) {
		filled := width * done / total
		fmt.Fprintf(p.Err, "\r\x1b[K%s%s %d/%d  %s", strings.Repeat("█", filled), strings.Repeat("░", width-filled), done, total, note)
		return
	}
	if tenths := 10 * done / total; tenths > p.tenths {
		p.tenths = tenths
		fmt.Fprintf(p.Err, "%d of %d: %s\n", done, total, note)
	}
}

func (p *progress) clear() {
	if IsTerminal(p.Err) {
		fmt.Fprint(p.Err, "\r\x1b[K")
	}
}

// followingCampaign takes the result of a call that answers with a campaign, and shows that, once it is at rest unless detached.
func (s *session) followingCampaign(ctx context.Context, detach bool) func(apitypes.Campaign, error) error {
	return func(c apitypes.Campaign, err error) error {
		if err == nil && !detach {
			c, err = s.awaitCampaign(ctx, c)
		}
		if err != nil {
			return err
		}
		if err := s.printCampaign(c); err != nil {
			return err
		}
		return s.printTroubles(ctx, c)
	}
}

// printTroubles gives the first few reasons why jobs failed, or have no pull request.
func (s *session) printTroubles(ctx context.Context, c apitypes.Campaign) error {
	const most = 5
	if s.json || c.Counts[change.Failed] == 0 && (!c.PullRequest || c.Proposals[change.Open] == 0) {
		return nil
	}
	targets, err := s.api.Targets(ctx, c.ID, campaign.Filter{})
	targets = slices.DeleteFunc(targets, func(t apitypes.Target) bool { return t.Error == nil })
	for _, t := range targets[:min(most, len(targets))] {
		s.Say(s.Err, Red, "%s", inRepository(t.Repository, t.Error.Message))
	}
	if len(targets) > most {
		s.Say(s.Err, Faint, "For %d more: flightroom campaign targets %s", len(targets)-most, c.ID)
	}
	return err
}

// inRepository puts a repository's name before a message, unless it stands there already.
func inRepository(name, message string) string {
	return name + ": " + strings.TrimPrefix(message, name+": ")
}

func (s *session) awaitCampaign(ctx context.Context, c apitypes.Campaign) (_ apitypes.Campaign, err error) {
	bar := progress{Process: s.Process}
	defer bar.clear()
	for orders := c.PendingActions; ; {
		atWork := c.Counts[change.Queued] + c.Counts[change.Running]
		switch {
		case c.PendingActions > 0:
			orders = max(orders, c.PendingActions)
			bar.show(orders-c.PendingActions, orders, "actions")
		case c.State == change.CampaignRunning || atWork > 0:
			bar.show(c.Targets-c.Counts[change.Pending]-atWork, c.Targets, tally(c.Counts))
		case c.PendingPullRequests > 0:
			bar.show(c.Targets-c.PendingPullRequests, c.Targets, "opening pull requests")
		default:
			return c, nil
		}
		select {
		case <-ctx.Done():
			return c, fmt.Errorf("stopped watching; the campaign %s goes on", c.ID)
		case <-time.After(500 * time.Millisecond):
		}
		if c, err = s.api.Campaign(ctx, c.ID); err != nil {
			return c, err
		}
	}
}

func tally[K ~string](counts map[K]int) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[key], strings.ReplaceAll(string(key), "_", " ")))
	}
	return strings.Join(parts, ", ")
}

func (s *session) printCampaign(c apitypes.Campaign) error {
	if s.json {
		return s.PrintJSON(c)
	}
	s.Say(s.Out, Bold, "Campaign %s is %s. %s", c.ID, c.State, c.Reason)
	s.Say(s.Out, Normal, "Repositories: %s", tally(c.Counts))
	if len(c.Proposals) > 0 {
		s.Say(s.Out, Normal, "Proposals: %s", tally(c.Proposals))
	}
	if len(c.CI) > 0 {
		s.Say(s.Out, Normal, "CI: %s", tally(c.CI))
	}
	if waiting := c.PendingActions + c.PendingPullRequests; waiting > 0 {
		s.Say(s.Out, Yellow, "Still to be carried out: %d", waiting)
	}
	if c.Usage.Rounds > 0 && c.Usage.CostUSD != nil {
		s.Say(s.Out, Normal, "Spent so far: $%.2f", *c.Usage.CostUSD)
	}
	if pending := c.Counts[change.Pending]; pending > 0 && c.ExpectedUSD != nil && c.Replace == nil {
		s.Say(s.Out, Normal, "The other %d would cost about $%.2f.", pending, *c.ExpectedUSD)
	}
	for _, group := range c.Groups {
		s.Say(s.Out, Normal, "Group %s: %d, read with flightroom diff %s", group.Group, group.Targets, group.Job)
	}
	s.Say(s.Out, Faint, "%s", c.URL)
	switch {
	case c.State != change.CampaignPaused:
	case c.Counts[change.Failed] > 0 && len(c.Groups) == 0:
		s.Say(s.Out, Faint, "No job has made a change yet. If the request was at fault: flightroom campaign cancel %s", c.ID)
	case c.MaxUSD != nil && c.Usage.CostUSD != nil && *c.Usage.CostUSD >= *c.MaxUSD:
		s.Say(s.Out, Faint, "Next: flightroom campaign continue %s --max-usd AMOUNT", c.ID)
	default:
		s.Say(s.Out, Faint, "Next: flightroom campaign continue %s", c.ID)
	}
	return nil
}
