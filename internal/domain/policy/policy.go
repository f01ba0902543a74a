// Package policy merges what the organization, a project and a member each
// require into one answer, in which the strictest wins. It does no I/O.
package policy

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// Mode says how much a job does before it asks.
type Mode string

// The modes.
const (
	Auto        Mode = "auto"
	Smart       Mode = "smart"
	AcceptEdits Mode = "accept_edits"
	Manual      Mode = "manual"
	Plan        Mode = "plan"
)

// Modes lists the modes, loosest first.
func Modes() []Mode { return []Mode{Auto, Smart, AcceptEdits, Manual, Plan} }

// AtLeast reports whether m is as strict as other, or stricter.
func (m Mode) AtLeast(other Mode) bool {
	return slices.Index(Modes(), m) >= slices.Index(Modes(), other)
}

// Unreviewed says what happens when reviewers agreed to an earlier fingerprint.
type Unreviewed string

// The choices, loosest first.
const (
	UnreviewedOff    Unreviewed = "off"
	UnreviewedAsk    Unreviewed = "ask"
	UnreviewedRefuse Unreviewed = "refuse"
)

// Profile tightens the runs of automations.
type Profile string

// The profiles, loosest first.
const (
	Careful Profile = "careful"
	Locked  Profile = "locked"
)

// Policy is what one level requires. An empty field says nothing.
type Policy struct {
	Rules              string     `json:"rules,omitempty"`
	TeamAllowsOnly     *bool      `json:"team_allows_only,omitempty"`
	HoldRiskyPushes    *bool      `json:"hold_risky_pushes,omitempty"`
	UnreviewedApply    Unreviewed `json:"unreviewed_apply,omitempty"`
	ModeFloor          Mode       `json:"mode_floor,omitempty"`
	StartMode          Mode       `json:"start_mode,omitempty"`
	StartEffort        Effort     `json:"start_effort,omitempty"`
	StartReviewRounds  *int       `json:"start_review_rounds,omitempty"`
	MinReviewRounds    *int       `json:"min_review_rounds,omitempty"`
	JudgeSentences     Lines      `json:"judge_sentences,omitempty"`
	ProductionMarkers  Lines      `json:"production_markers,omitempty"`
	ProductionAction   Action     `json:"production_action,omitempty"`
	ExposureAction     Action     `json:"exposure_action,omitempty"`
	MaxFiles           *int       `json:"max_files,omitempty"`
	MaxRunningJobs     *int       `json:"max_running_jobs,omitempty"`
	MaxToolCalls       *int       `json:"max_tool_calls,omitempty"`
	MaxFailedFixes     *int       `json:"max_failed_fixes,omitempty"`
	MaxJobUSD          *float64   `json:"max_job_usd,omitempty"`
	MaxJobTokens       *int64     `json:"max_job_tokens,omitempty"`
	MaxMonthUSD        *float64   `json:"max_month_usd,omitempty"`
	AutomationProfile  Profile    `json:"automation_profile,omitempty"`
	SecondPerson       bool       `json:"second_person,omitempty"`
	RequireHostAccount bool       `json:"require_host_account,omitempty"`
	PullRequestOnly    bool       `json:"pull_request_only,omitempty"`
	ApplyNeedsGreen    bool       `json:"apply_needs_green,omitempty"`
	RequiredChecks     Lines      `json:"required_checks,omitempty"`
}

// Clean returns the policy in one spelling, or a fault that names the bad field or line.
func (p Policy) Clean() (Policy, error) {
	_, rulesErr := parseRules(p.Rules)
	err := cmp.Or(
		rulesErr,
		choose("unreviewed_apply", &p.UnreviewedApply, UnreviewedOff, UnreviewedAsk, UnreviewedRefuse),
		choose("mode_floor", &p.ModeFloor, Modes()...),
		choose("start_mode", &p.StartMode, Modes()...),
		choose("start_effort", &p.StartEffort, EffortAuto, EffortLow, EffortMedium, EffortHigh),
		choose("production_action", &p.ProductionAction, Ask, Deny),
		choose("exposure_action", &p.ExposureAction, Ask, Deny),
		choose("automation_profile", &p.AutomationProfile, Careful, Locked),
		within("start_review_rounds", p.StartReviewRounds, limits.ReviewRounds),
		within("min_review_rounds", p.MinReviewRounds, limits.ReviewRounds),
		fromOne("max_files", p.MaxFiles, limits.MostFiles),
		fromOne("max_running_jobs", p.MaxRunningJobs, limits.MostRunning),
		within("max_tool_calls", p.MaxToolCalls, 1e9),
		within("max_failed_fixes", p.MaxFailedFixes, 1e9),
		within("max_job_usd", p.MaxJobUSD, 1e9),
		within("max_job_tokens", p.MaxJobTokens, 1e15),
		within("max_month_usd", p.MaxMonthUSD, 1e9),
		tidy("judge_sentences", &p.JudgeSentences),
		tidy("required_checks", &p.RequiredChecks),
		splitMarkers(&p.ProductionMarkers),
		tidy("production_markers", &p.ProductionMarkers),
	)
	return p, err
}

func choose[T ~string](field string, value *T, choices ...T) error {
	*value = safetext.Word(*value)
	if *value == "" {
		return nil
	}
	_, err := safetext.OneOf(settingCalled(field), *value, choices...)
	if refusal, refused := fault.As(err); refused {
		refusal.Field = field
	}
	return err
}

func within[T int | int64 | float64](field string, value *T, most T) error {
	if value == nil || 0 <= *value && *value <= most {
		return nil
	}
	return invalid(field, "must be between 0 and %s.", safetext.Number(most))
}

func fromOne(field string, value *int, most int) error {
	if value == nil || 1 <= *value && *value <= most {
		return nil
	}
	return invalid(field, "must be between 1 and %s.", safetext.Number(most))
}

func tidy(field string, lines *Lines) error {
	var kept Lines
	for _, line := range *lines {
		if utf8.RuneCountInString(line) > limits.PolicyLineCharacters || len(kept) == limits.PolicyListItems {
			return invalid(field, "takes at most %d entries of %d characters.", limits.PolicyListItems, limits.PolicyLineCharacters)
		}
		line = safetext.Line(line, limits.PolicyLineCharacters)
		if line != "" {
			kept = append(kept, line)
		}
	}
	*lines = kept
	return nil
}
