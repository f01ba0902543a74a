package campaign

import (
	"cmp"
	"encoding/csv"
	"encoding/hex"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// Overview is a campaign with its targets, by name.
type Overview struct {
	change.Campaign
	Targets []change.CampaignTarget
}

// Target finds a target by its repository's name.
func (o Overview) Target(repository string) (change.CampaignTarget, error) {
	name := safetext.Trim(repository)
	i := slices.IndexFunc(o.Targets, func(t change.CampaignTarget) bool { return strings.EqualFold(t.Repository, name) })
	if i < 0 {
		return change.CampaignTarget{}, fault.New(fault.Invalid, "The campaign has no repository %q.", safetext.Line(name, limits.NameCharacters))
	}
	return o.Targets[i], nil
}

// Usage adds up what the jobs have spent.
func (o Overview) Usage() (usage change.Usage) {
	for _, t := range o.Targets {
		usage.Add(t.Usage)
	}
	return usage
}

// Counts are a campaign's targets by state, and those with a proposal also by its state and by CI's verdict on one that is undecided.
type Counts struct {
	States    map[change.State]int
	Proposals map[change.ProposalState]int
	CI        map[change.CIState]int
	// Orders are the bulk actions still to be carried out, and Refused those that failed.
	Orders, Refused int
	// Opening are the pull requests that the campaign is still to open by itself.
	Opening int
}

// Counts counts the targets.
func (o Overview) Counts() Counts {
	c := Counts{States: map[change.State]int{}, Proposals: map[change.ProposalState]int{}, CI: map[change.CIState]int{}}
	for _, t := range o.Targets {
		c.States[t.State]++
		if t.ProposalState != "" {
			c.Proposals[t.ProposalState]++
		}
		if undecided(t) {
			c.CI[t.CI]++
		}
		if t.Order != nil {
			c.Orders++
		}
		if t.Opening {
			c.Opening++
		}
		if refused(t) {
			c.Refused++
		}
	}
	return c
}

func undecided(t change.CampaignTarget) bool {
	return t.ProposalState == change.Open || t.ProposalState == change.InReview
}

func refused(t change.CampaignTarget) bool { return t.Outcome != nil && t.Outcome.Error != nil }

// ExpectedUSD is what the jobs that are still to start would cost if each cost
// as much as those so far, and none were skipped. It is nil while there is nothing to go by.
func (o Overview) ExpectedUSD() *float64 {
	var pending, tried int
	for _, t := range o.Targets {
		switch {
		case t.State == change.Pending:
			pending++
		case t.Usage.Rounds > 0:
			tried++
		}
	}
	usage := o.Usage()
	if o.Replace != nil {
		return new(0.0)
	}
	if tried == 0 || usage.Unpriced > 0 {
		return nil
	}
	return new((usage.USD + usage.GuessedUSD) / float64(tried) * float64(pending))
}

// Group is the targets whose added and removed lines are the same.
type Group struct {
	Key     string
	Targets []change.CampaignTarget
}

// Groups returns the groups, the largest first.
func (o Overview) Groups() (groups []Group) {
	places := map[string]int{}
	for _, t := range o.Targets {
		if t.Group == "" {
			continue
		}
		if _, known := places[t.Group]; !known {
			places[t.Group] = len(groups)
			groups = append(groups, Group{Key: t.Group})
		}
		group := &groups[places[t.Group]]
		group.Targets = append(group.Targets, t)
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(len(b.Targets), len(a.Targets)) })
	return groups
}

// Filter narrows a campaign's targets. An empty field lets everything through.
type Filter struct {
	State         string `query:"state"`
	ProposalState string `query:"proposal_state"`
	CI            string `query:"ci" doc:"Of proposals that are undecided"`
	Group         string `query:"group"`
	Name          string `query:"q" doc:"Part of a repository's name"`
	Refused       bool   `query:"refused" doc:"Only those whose last action failed"`
}

// Values spells the filter as a query.
func (f Filter) Values() url.Values {
	values := url.Values{}
	for name, value := range map[string]string{"state": f.State, "proposal_state": f.ProposalState, "ci": f.CI, "group": f.Group, "q": f.Name} {
		if value != "" {
			values.Set(name, value)
		}
	}
	if f.Refused {
		values.Set("refused", "true")
	}
	return values
}

// Clean returns the filter in its proper spelling, and refuses a value that no target can have.
func (f Filter) Clean() (Filter, error) {
	proposalStates := []change.ProposalState{change.Open, change.InReview, change.Applied, change.Merged, change.Discarded}
	// Lists show a proposal's state in place of its job's, and so people filter by that.
	if f.ProposalState == "" && slices.Contains(proposalStates, change.ProposalState(keyword(f.State))) {
		f.State, f.ProposalState = "", f.State
	}
	return f, cmp.Or(
		among("state", f.State, append(change.States(), change.Pending, change.Skipped)...),
		among("proposal state", f.ProposalState, proposalStates...),
		among("CI verdict", f.CI, change.CINone, change.CIPending, change.CIPassed, change.CIFailed, change.CIUnknown),
	)
}

func keyword(typed string) string {
	return strings.NewReplacer(" ", "_", "-", "_").Replace(safetext.Word(typed))
}

func among[T ~string](what, typed string, choices ...T) error {
	if typed == "" {
		return nil
	}
	_, err := safetext.OneOf(what, T(keyword(typed)), choices...)
	return err
}

// Where returns the targets that pass a filter.
func (o Overview) Where(f Filter) []change.CampaignTarget {
	is := func(wanted, value string) bool { return wanted == "" || keyword(wanted) == value }
	name := strings.ToLower(safetext.Trim(f.Name))
	return slices.DeleteFunc(slices.Clone(o.Targets), func(t change.CampaignTarget) bool {
		passes := is(f.State, string(t.State)) && is(f.ProposalState, string(t.ProposalState)) && is(f.Group, t.Group) &&
			(f.CI == "" || undecided(t) && is(f.CI, string(t.CI))) && (!f.Refused || refused(t))
		return !passes || !strings.Contains(strings.ToLower(t.Repository), name)
	})
}

// Page returns part of the targets that pass a filter, and the cursor of the next part.
func (o Overview) Page(f Filter, page store.Page) (targets []change.CampaignTarget, next string) {
	key := func(t change.CampaignTarget) string { return hex.EncodeToString([]byte(strings.ToLower(t.Repository))) }
	targets = slices.DeleteFunc(o.Where(f), func(t change.CampaignTarget) bool { return key(t) <= page.Cursor })
	if size := page.Size(); len(targets) > size {
		return targets[:size], key(targets[size-1])
	}
	return targets, ""
}

// Moment is how many proposals were open, and how many had landed, at one time.
type Moment struct {
	At           time.Time
	Open, Landed int
}

// History returns evenly spaced moments, from the campaign's start until now or its last decision.
func (o Overview) History(points int, now time.Time) []Moment {
	end := o.CreatedAt
	for _, t := range o.Targets {
		switch {
		case undecided(t):
			end = now
		case t.DecidedAt.After(end):
			end = t.DecidedAt
		}
	}
	moments := make([]Moment, points)
	for i := range moments {
		m := Moment{At: end.Add(-end.Sub(o.CreatedAt) / time.Duration(points) * time.Duration(points-1-i))}
		for _, t := range o.Targets {
			switch decided := !t.DecidedAt.IsZero() && !t.DecidedAt.After(m.At); {
			case decided && t.ProposalState != change.Discarded:
				m.Landed++
			case !decided && !t.OfferedAt.IsZero() && !t.OfferedAt.After(m.At):
				m.Open++
			}
		}
		moments[i] = m
	}
	return moments
}

// WriteCSV writes targets as a table.
func WriteCSV(w io.Writer, targets []change.CampaignTarget) error {
	rows := [][]string{{"repository", "state", "job", "group", "proposal_state", "ci", "pull_request", "cost_usd", "last_action", "error"}}
	for _, t := range targets {
		var address, action, failure string
		if t.PullRequest != nil {
			address = t.PullRequest.URL
		}
		if t.Outcome != nil {
			action = string(t.Outcome.Action)
		}
		if problem := Problem(t); problem != nil {
			failure = problem.Message
		}
		rows = append(rows, []string{
			safetext.Cell(t.Repository), string(t.State), t.Job, t.Group, string(t.ProposalState), string(t.CI), safetext.Cell(address),
			strconv.FormatFloat(t.Usage.USD, 'f', 4, 64), action, safetext.Cell(failure),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// Problem returns why a target's last action failed or, if that did not, why its job did. It is nil if neither has.
func Problem(t change.CampaignTarget) *fault.Error {
	if refused(t) {
		return t.Outcome.Error
	}
	return t.Error
}
