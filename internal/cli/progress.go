package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"flightroom/internal/change"
	"flightroom/internal/view"
)

// progress is a bar on standard error. Off a terminal it is a line for each tenth.
type progress struct {
	Process
	tenths int
}

func (p *progress) show(done, total int, note string) {
	const width = 30
	total = max(total, 1)
	if isTerminal(p.Err) {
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
	if isTerminal(p.Err) {
		fmt.Fprint(p.Err, "\r\x1b[K")
	}
}

// followingCampaign takes the result of a call that answers with a campaign, and shows that, once it is at rest unless detached.
func (s *session) followingCampaign(ctx context.Context, detach bool) func(view.Campaign, error) error {
	return func(c view.Campaign, err error) error {
		if err == nil && !detach {
			c, err = s.awaitCampaign(ctx, c)
		}
		if err != nil {
			return err
		}
		return s.printCampaign(c)
	}
}

func (s *session) awaitCampaign(ctx context.Context, c view.Campaign) (_ view.Campaign, err error) {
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

func (s *session) printCampaign(c view.Campaign) error {
	if s.json {
		return s.printJSON(c)
	}
	s.say(s.Out, bold, "Campaign %s is %s. %s", c.ID, c.State, c.Reason)
	s.say(s.Out, normal, "Repositories: %s", tally(c.Counts))
	if len(c.Proposals) > 0 {
		s.say(s.Out, normal, "Proposals: %s", tally(c.Proposals))
	}
	if len(c.CI) > 0 {
		s.say(s.Out, normal, "CI: %s", tally(c.CI))
	}
	if c.Usage.Rounds > 0 && c.Usage.CostUSD != nil {
		s.say(s.Out, normal, "Spent so far: $%.2f", *c.Usage.CostUSD)
	}
	if pending := c.Counts[change.Pending]; pending > 0 && c.ExpectedUSD != nil && c.Replace == nil {
		s.say(s.Out, normal, "The other %d would cost about $%.2f.", pending, *c.ExpectedUSD)
	}
	for _, group := range c.Groups {
		s.say(s.Out, normal, "Group %s: %d, read with flightroom diff %s", group.Group, group.Targets, group.Job)
	}
	s.say(s.Out, faint, "%s", c.URL)
	if c.State == change.CampaignPaused {
		s.say(s.Out, faint, "Next: flightroom campaign continue %s", c.ID)
	}
	return nil
}
