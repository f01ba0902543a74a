package console

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/frontend/console/markdown"
	"flightroom/internal/jobs/campaign"
	"flightroom/internal/limits"
)

var functions = template.FuncMap{
	"projectAddress": projectAddress, "settingsAddress": settingsAddress,
	"userAddress": userAddress, "aiAddress": aiAddress, "connectionAddress": connectionAddress, "repositoryAddress": repositoryAddress,
	"addRepositoriesAddress": addRepositoriesAddress, "automationAddress": automationAddress, "newAutomationAddress": newAutomationAddress,
	"asset": asset, "address": address, "icon": icon, "initial": initial,
	"markdown": markdown.Render, "prose": markdown.Prose, "path": visiblePath, "host": hostOf,
	"label": label, "when": when, "count": safetext.Count, "digits": safetext.Number[int64], "tokens": tokens, "cost": cost, "join": strings.Join,
	"jobBadge": jobBadge, "proposalBadge": proposalBadge, "ciBadge": ciBadge, "jobCI": jobCI,
	"hint": hint, "placeholder": placeholder, "complete": complete, "required": required, "requiredIf": requiredIf, "focused": focused,
	"stored": stored, "among": among, "unset": unset, "options": options, "named": named, "confirm": confirm,
	"campaignBadge": campaignBadge, "targetBadge": targetBadge, "slices": slicesOf, "bulkLabel": bulkLabel, "problem": campaign.Problem,
	"dollars": dollars, "filtered": filtered, "state": func(name change.State) change.State { return name },
	"efforts": efforts, "modes": modes, "rounds": rounds,
	"requestLimit":  func() int { return limits.RequestCharacters },
	"leastPassword": func() int { return limits.LeastPasswordCharacters },
}

func icon(name any) template.HTML {
	return template.HTML(`<svg class="icon" aria-hidden="true"><use href="#i-` + template.HTMLEscapeString(fmt.Sprint(name)) + `"/></svg>`) //nolint:gosec // Escaped.
}

func initial(name string) string {
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return string(unicode.ToUpper(r))
		}
	}
	return "?"
}

// visiblePath spells out whatever could make one path look like another.
func visiblePath(path string) string {
	return strings.NewReplacer("\n", "<U+000A>", "\t", "<U+0009>").Replace(safetext.Visible(path))
}

func hostOf(address string) string {
	if u, err := url.Parse(address); err == nil {
		return u.Host
	}
	return address
}

var labels = map[string]string{
	"github": "GitHub", "gitlab": "GitLab", "azure_devops": "Azure DevOps", "git": "Plain git",
	"openai": "OpenAI", "azure_openai": "Azure OpenAI", "openai_compatible": "OpenAI-compatible",
	"api": "API", "mcp": "MCP", "ai": "AI", "fix_ci": "Fix CI",
}

// label spells one of the product's keywords for people.
func label(keyword any) string {
	word := fmt.Sprint(keyword)
	if word == "" {
		return ""
	}
	return cmp.Or(labels[word], strings.ToUpper(word[:1])+strings.ReplaceAll(word[1:], "_", " "))
}

func when(t time.Time) template.HTML {
	var text string
	switch age := time.Since(t); {
	case age < -time.Minute || age >= 30*24*time.Hour:
		text = t.UTC().Format("2 Jan 2006")
	case age < time.Minute:
		text = "just now"
	case age < time.Hour:
		text = safetext.Count(int(age.Minutes()), "minute", "minutes") + " ago"
	case age < 24*time.Hour:
		text = safetext.Count(int(age.Hours()), "hour", "hours") + " ago"
	default:
		text = safetext.Count(int(age.Hours()/24), "day", "days") + " ago"
	}
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s">%s</time>`, t.Format(time.RFC3339), t.UTC().Format("2 Jan 2006, 15:04 UTC"), text)) //nolint:gosec // Only dates.
}

// tokens spells one of usage's counts. What a provider did not report is unknown, not zero.
func tokens(u change.Usage, n int64) string {
	switch {
	case u.Unknown():
		return "unknown"
	case u.Unreported > 0:
		return "at least " + safetext.Number(n)
	}
	return safetext.Number(n)
}

func dollars(usd float64) string {
	if usd > 0 && usd < 0.1 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}

func cost(u change.Usage) string {
	usd := dollars(u.USD)
	switch partly := u.Unpriced > 0 || u.Unreported > 0; {
	case partly && u.USD == 0:
		return "unknown"
	case partly:
		return "at least " + usd
	}
	return usd
}

// badge is a state in words, in colour and as an icon, so that none of them is needed alone.
type badge struct{ Text, Tone, Icon string }

func proposalBadge(state change.ProposalState) badge {
	return map[change.ProposalState]badge{
		change.Open: {"Ready for review", "good", "branch"}, change.InReview: {"In review", "good", "pull"},
		change.Applied: {"Applied", "done", "check"}, change.Merged: {"Merged", "done", "check"}, change.Discarded: {"Discarded", "quiet", "cross"},
	}[state]
}

// jobBadge names a proposed or closed job after the proposal that matters most.
func jobBadge(j *change.Job) badge {
	if j.Reverted() {
		return badge{"Reverted", "quiet", "cross"}
	}
	if j.State == change.Proposed || j.State == change.Closed {
		for _, state := range []change.ProposalState{change.Open, change.InReview, change.Applied, change.Merged} {
			for _, t := range j.Targets {
				if t.Proposal != nil && t.Proposal.State == state {
					return proposalBadge(state)
				}
			}
		}
		return proposalBadge(change.Discarded)
	}
	if hasPlan(j) {
		return badge{"Plan ready", "info", "list"}
	}
	return stateBadges[j.State]
}

var stateBadges = map[change.State]badge{
	change.Queued: {"Queued", "quiet", "clock"}, change.Running: {"Running", "info", "busy"}, change.Waiting: {"Needs an answer", "warn", "question"},
	change.NoChanges: {"No changes", "quiet", "note"}, change.Failed: {"Failed", "bad", "alert"}, change.Stopped: {"Stopped", "quiet", "stop"},
}

func hasPlan(j *change.Job) bool {
	return j.Mode == policy.Plan && j.State.Settled() && j.State != change.Closed && j.Turn().Answer != ""
}

func ciBadge(state change.CIState) badge {
	return map[change.CIState]badge{
		change.CIPassed: {"CI passed", "good", "check"}, change.CIFailed: {"CI failed", "bad", "cross"},
		change.CIPending: {"CI is running", "warn", "clock"}, change.CINone: {"No CI has reported", "quiet", "dash"},
		change.CIUnknown: {"CI cannot be read", "warn", "question"},
	}[cmp.Or(state, change.CINone)]
}

// jobCI sums up the pending proposals' verdicts. It is empty unless there is something to say of them all.
func jobCI(j *change.Job) change.CIState {
	var (
		verdicts []change.Check
		silent   bool
	)
	for _, t := range j.Targets {
		if t.Proposal.Pending() {
			verdicts = append(verdicts, change.Check{State: t.Proposal.CI.State})
			silent = silent || cmp.Or(t.Proposal.CI.State, change.CINone) == change.CINone
		}
	}
	state := change.Verdict(verdicts).State
	if state == change.CINone || state == change.CIPassed && silent {
		return ""
	}
	return state
}

func efforts() []option {
	return options("auto", "Auto", "low", "Low", "medium", "Medium", "high", "High")
}

// modes lists the modes that are at least as strict as floor.
func modes(floor policy.Mode) (all []option) {
	meanings := map[policy.Mode]string{
		policy.Auto: "asks only when risky", policy.Smart: "a judge may ask", policy.AcceptEdits: "asks before a push",
		policy.Manual: "asks before each edit", policy.Plan: "changes nothing",
	}
	for _, mode := range policy.Modes() {
		if mode.AtLeast(floor) {
			all = append(all, option{string(mode), label(mode) + ": " + meanings[mode]})
		}
	}
	return all
}

func rounds(least int) (all []option) {
	for n := least; n <= limits.ReviewRounds; n++ {
		all = append(all, option{strconv.Itoa(n), strconv.Itoa(n)})
	}
	return all
}
