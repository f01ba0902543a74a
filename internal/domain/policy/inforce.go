package policy

import (
	"reflect"
	"slices"
	"strings"
)

// Setting is what holds for one field of a policy.
type Setting struct {
	Field string `json:"field"`
	Value any    `json:"value" doc:"Null for no ceiling"`
	// SetBy has several levels only for a list, to which each adds its own.
	SetBy []Level `json:"set_by" nullable:"false" doc:"Empty for a default"`
}

// raisedBy names the field that can push a starting value above what any level chose.
var raisedBy = map[string]string{"start_mode": "mode_floor", "start_review_rounds": "min_review_rounds"}

// InForce returns every field but the rules, with the level that decided it.
// Each level's monthly ceiling is on its own spending, so that field comes once for each.
func (l Levels) InForce() ([]Setting, error) {
	e, err := l.Merge()
	if err != nil {
		return nil, err
	}
	own := map[Level]map[string]any{Organization: l.Organization.fields(), Project: l.Project.fields(), Member: l.Member.fields()}
	merged := e.asPolicy().fields()
	var settings []Setting
	for field := range reflect.TypeFor[Policy]().Fields() {
		name := jsonName(field)
		if name == "rules" {
			continue
		}
		if name == "max_month_usd" && len(e.MaxMonthUSD) > 0 {
			settings = append(settings, e.monthlyCeilings(name)...)
			continue
		}
		setting := Setting{Field: name, Value: merged[name], SetBy: setters(name, merged[name], own)}
		if floor, isRaised := raisedBy[name]; isRaised && len(setting.SetBy) == 0 && setting.Value == merged[floor] {
			setting.SetBy = setters(floor, merged[floor], own)
		}
		if setting.Value == nil && field.Type.Kind() == reflect.Bool {
			setting.Value = false
		}
		settings = append(settings, setting)
	}
	return settings, nil
}

// AllLevels lists the levels, the highest first.
func AllLevels() []Level { return []Level{Organization, Project, Member} }

func (e Effective) monthlyCeilings(field string) []Setting {
	var settings []Setting
	for _, level := range AllLevels() {
		if most, isSet := e.MaxMonthUSD[level]; isSet {
			settings = append(settings, Setting{Field: field, Value: most, SetBy: []Level{level}})
		}
	}
	return settings
}

// setters names the highest level that chose the value, but the lowest for a starting value, which the lowest decides.
func setters(field string, value any, own map[Level]map[string]any) []Level {
	_, isList := value.(Lines)
	levels := slices.DeleteFunc(AllLevels(), func(level Level) bool {
		chosen := own[level][field]
		return chosen == nil || !isList && chosen != value
	})
	switch {
	case isList || len(levels) == 0:
		return levels
	case strings.HasPrefix(field, "start_"):
		return levels[len(levels)-1:]
	}
	return levels[:1]
}

// fields returns those that say something, by their names in JSON.
func (p Policy) fields() map[string]any {
	said := map[string]any{}
	for field, value := range reflect.ValueOf(p).Fields() {
		if !value.IsZero() {
			said[jsonName(field)] = reflect.Indirect(value).Interface()
		}
	}
	return said
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// asPolicy spells the merged levels as one, less the rules and the monthly ceilings.
func (e Effective) asPolicy() Policy {
	return Policy{
		TeamAllowsOnly: new(!e.memberAllows), HoldRiskyPushes: &e.HoldRiskyPushes, UnreviewedApply: e.UnreviewedApply, ModeFloor: e.ModeFloor,
		StartMode: e.StartMode, StartEffort: e.StartEffort, StartReviewRounds: &e.StartReviewRounds, MinReviewRounds: &e.MinReviewRounds,
		JudgeSentences: e.JudgeSentences, ProductionMarkers: e.ProductionMarkers, ProductionAction: e.ProductionAction, ExposureAction: e.ExposureAction,
		MaxFiles: &e.MaxFiles, MaxRunningJobs: &e.MaxRunningJobs, MaxToolCalls: e.MaxToolCalls, MaxFailedFixes: &e.MaxFailedFixes,
		MaxJobUSD: e.MaxJobUSD, MaxJobTokens: e.MaxJobTokens, AutomationProfile: e.AutomationProfile,
		SecondPerson:       e.SecondPerson,
		PullRequestOnly:    e.PullRequestOnly,
		ApplyNeedsGreen:    e.ApplyNeedsGreen,
		RequiredChecks:     e.RequiredChecks,
		RequireHostAccount: e.RequireHostAccount,
	}
}
