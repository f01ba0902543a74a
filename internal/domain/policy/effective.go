package policy

import (
	"cmp"
	"fmt"
	"slices"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// Level names who set a policy.
type Level string

// The levels. The first two are the team.
const (
	Organization Level = "organization"
	Project      Level = "project"
	Member       Level = "member"
)

// Levels are the three policies that bear on one user in one project.
type Levels struct {
	Organization, Project, Member Policy
}

// Effective is the levels merged, with the defaults filled in. A nil ceiling is none.
type Effective struct {
	HoldRiskyPushes   bool
	UnreviewedApply   Unreviewed
	ModeFloor         Mode
	StartMode         Mode
	StartEffort       Effort
	StartReviewRounds int
	MinReviewRounds   int
	JudgeSentences    []string
	ProductionMarkers []string
	ProductionAction  Action
	ExposureAction    Action
	MaxFiles          int
	MaxRunningJobs    int
	MaxToolCalls      *int
	MaxJobUSD         *float64
	MaxJobTokens      *int64
	// MaxFailedFixes is zero for no limit.
	MaxFailedFixes int
	// MaxMonthUSD holds each level's ceiling, on that level's own spending.
	MaxMonthUSD        map[Level]float64
	AutomationProfile  Profile
	SecondPerson       bool
	RequireHostAccount bool
	PullRequestOnly    bool
	ApplyNeedsGreen    bool
	RequiredChecks     []string

	memberAllows bool
	rules        []levelRules
	// sections are the repositories that have lines of their own.
	sections []string
	// only is the repository that In chose, and renamed what Renamed said.
	only    *string
	renamed map[string]string
}

type levelRules struct {
	level Level
	rules []rule
}

const defaultFailedFixes = 3

// Merge combines the levels. It fails only on rules that do not parse.
func (l Levels) Merge() (Effective, error) {
	o, p, m := l.Organization, l.Project, l.Member
	e := Effective{
		// Only the organization turns the hold off, and only the team trusts a member's allows.
		HoldRiskyPushes:   !isFalse(o.HoldRiskyPushes) || anyTrue(p.HoldRiskyPushes, m.HoldRiskyPushes),
		memberAllows:      (isFalse(o.TeamAllowsOnly) || isFalse(p.TeamAllowsOnly)) && !anyTrue(o.TeamAllowsOnly, p.TeamAllowsOnly, m.TeamAllowsOnly),
		StartMode:         cmp.Or(m.StartMode, p.StartMode, o.StartMode, Auto),
		StartEffort:       cmp.Or(m.StartEffort, p.StartEffort, o.StartEffort, EffortAuto),
		StartReviewRounds: *cmp.Or(m.StartReviewRounds, p.StartReviewRounds, o.StartReviewRounds, new(0)),
		// Only the organization raises these two. Every level can lower them.
		MaxFiles:         *cmp.Or(o.MaxFiles, new(limits.FilesPerRepository)),
		MaxRunningJobs:   *cmp.Or(o.MaxRunningJobs, new(limits.RunningPerProject)),
		ModeFloor:        Auto,
		ProductionAction: Ask,
		ExposureAction:   Ask,
		MaxMonthUSD:      map[Level]float64{},
	}
	for i, level := range []Level{Organization, Project, Member} {
		if err := e.tighten(level, []Policy{o, p, m}[i]); err != nil {
			return Effective{}, fmt.Errorf("%s policy: %w", level, err)
		}
	}
	e.UnreviewedApply = cmp.Or(e.UnreviewedApply, UnreviewedAsk)
	if cmp.Or(o.MaxFailedFixes, p.MaxFailedFixes, m.MaxFailedFixes) == nil {
		e.MaxFailedFixes = defaultFailedFixes
	}
	e.StartMode = e.Tighten(e.StartMode, false)
	e.StartReviewRounds = max(e.StartReviewRounds, e.MinReviewRounds)
	return e, nil
}

func (e *Effective) tighten(level Level, p Policy) error {
	rules, err := parseRules(p.Rules)
	if err != nil {
		return err
	}
	e.rules = append(e.rules, levelRules{level, rules})
	for _, r := range rules {
		if r.repository != "" && !slices.Contains(e.sections, r.repository) {
			e.sections = append(e.sections, r.repository)
		}
	}
	raise(&e.UnreviewedApply, p.UnreviewedApply, UnreviewedOff, UnreviewedAsk, UnreviewedRefuse)
	raise(&e.ModeFloor, p.ModeFloor, Modes()...)
	raise(&e.ProductionAction, p.ProductionAction, actions...)
	raise(&e.ExposureAction, p.ExposureAction, actions...)
	raise(&e.AutomationProfile, p.AutomationProfile, Careful, Locked)
	e.MaxFiles = min(e.MaxFiles, *cmp.Or(p.MaxFiles, &e.MaxFiles))
	e.MaxRunningJobs = min(e.MaxRunningJobs, *cmp.Or(p.MaxRunningJobs, &e.MaxRunningJobs))
	lower(&e.MaxToolCalls, p.MaxToolCalls)
	lower(&e.MaxJobUSD, p.MaxJobUSD)
	lower(&e.MaxJobTokens, p.MaxJobTokens)
	if n := *cmp.Or(p.MaxFailedFixes, new(0)); n > 0 && (e.MaxFailedFixes == 0 || n < e.MaxFailedFixes) {
		e.MaxFailedFixes = n
	}
	if p.MaxMonthUSD != nil {
		e.MaxMonthUSD[level] = *p.MaxMonthUSD
	}
	e.MinReviewRounds = max(e.MinReviewRounds, *cmp.Or(p.MinReviewRounds, new(0)))
	e.JudgeSentences = append(e.JudgeSentences, p.JudgeSentences...)
	e.ProductionMarkers = append(e.ProductionMarkers, p.ProductionMarkers...)
	e.SecondPerson = e.SecondPerson || p.SecondPerson
	e.RequireHostAccount = e.RequireHostAccount || p.RequireHostAccount
	e.PullRequestOnly = e.PullRequestOnly || p.PullRequestOnly
	e.ApplyNeedsGreen = e.ApplyNeedsGreen || p.ApplyNeedsGreen
	e.RequiredChecks = append(e.RequiredChecks, p.RequiredChecks...)
	return nil
}

func isFalse(b *bool) bool { return b != nil && !*b }

func anyTrue(values ...*bool) bool {
	return slices.ContainsFunc(values, func(b *bool) bool { return b != nil && *b })
}

func raise[T comparable](current *T, to T, loosestFirst ...T) {
	if slices.Index(loosestFirst, to) > slices.Index(loosestFirst, *current) {
		*current = to
	}
}

func lower[T cmp.Ordered](current **T, to *T) {
	if to != nil && (*current == nil || *to < **current) {
		*current = to
	}
}

// Tighten raises a mode to the floor and, for an automation, to its profile.
func (e Effective) Tighten(mode Mode, automation bool) Mode {
	raise(&mode, e.ModeFloor, Modes()...)
	if automation {
		raise(&mode, map[Profile]Mode{Careful: AcceptEdits, Locked: Plan}[e.AutomationProfile], Modes()...)
	}
	return mode
}

// ChooseMode returns the mode that a user asked for, or their starting one.
func (e Effective) ChooseMode(asked Mode) (Mode, error) {
	if err := choose("mode", &asked, Modes()...); err != nil {
		return "", err
	}
	mode := cmp.Or(asked, e.StartMode)
	if !mode.AtLeast(e.ModeFloor) {
		return "", fault.New(fault.ModeNotAllowed, "Policy allows no mode looser than %s. Choose that or a stricter one.", safetext.Keyword(e.ModeFloor))
	}
	return mode, nil
}

// HasDollarCeiling reports whether an AI needs prices to be used.
func (e Effective) HasDollarCeiling() bool { return e.MaxJobUSD != nil || len(e.MaxMonthUSD) > 0 }

// Ruling is what the rules say about a path.
type Ruling struct {
	// Action is empty when no line that counts matches.
	Action Action `json:"action,omitempty"`
	Level  Level  `json:"level,omitempty"`
	Line   int    `json:"line,omitempty"`
	Rule   string `json:"rule,omitempty"`
	// Repository is the one in which alone the line holds, if it stands under a heading.
	Repository string `json:"repository,omitempty"`
}

// Rule returns the strictest of each level's last matching line. Among equals
// the highest level is named, so an allow from a member means that no team allows.
// Unless In has named the repository, every section's restrictions count, and none of its allows.
func (e Effective) Rule(access Access, path string) Ruling {
	folded := safetext.Fold(path)
	if e.only != nil {
		return e.ruleIn(*e.only, access, folded)
	}
	ruling := e.ruleIn("", access, folded)
	for _, repository := range e.sections {
		there := e.ruleIn(repository, access, folded)
		if there.Action != Allow && there.Action.Stricter(ruling.Action) {
			ruling = there
		}
	}
	return ruling
}

func (e Effective) ruleIn(repository string, access Access, folded string) Ruling {
	var ruling Ruling
	for _, l := range e.rules {
		r, ok := lastMatch(l.rules, access, repository, folded)
		if !ok || r.action == Allow && l.level == Member && !e.memberAllows {
			continue
		}
		if r.action.Stricter(ruling.Action) {
			ruling = Ruling{Action: r.action, Level: l.level, Line: r.line, Rule: r.text, Repository: r.repository}
		}
	}
	return ruling
}

func (r Ruling) String() string {
	return fmt.Sprintf("line %d of the %s's rules says %q", r.Line, r.Level, r.Rule)
}
