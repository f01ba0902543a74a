package console

import (
	"slices"
	"strings"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/spend"
)

var levelNames = map[policy.Level]string{policy.Organization: "the organization", policy.Project: "the project", policy.Member: "you"}

// InForce adds to a field of the policy's form what holds for the actor, and which level set that.
func (p policyPage) InForce(f field) field {
	var parts []string
	for _, setting := range p.Settings {
		if setting.Field == f.Name {
			parts = append(parts, valueInWords(f, setting.Value)+settersInWords(setting.SetBy))
		}
	}
	f.Note = "In force: " + strings.Join(parts, "; ") + "."
	return f
}

func valueInWords(f field, value any) string {
	switch v := value.(type) {
	case nil:
		return "none"
	case policy.Lines:
		return safetext.Line(strings.Join(v, " · "), 300)
	case float64:
		return safetext.Dollars(v)
	case int:
		return safetext.Number(v)
	case int64:
		return safetext.Number(v)
	}
	words := f.inWords(shown(value))
	if words == "false" { // only the organization's form has this option
		return "off"
	}
	// An option's label may go on to explain itself.
	words, _, _ = strings.Cut(words, ":")
	words, _, _ = strings.Cut(words, " (")
	return strings.ToLower(words)
}

func settersInWords(levels []policy.Level) string {
	if len(levels) == 0 {
		return ", by default"
	}
	names := make([]string, len(levels))
	for i, level := range levels {
		names[i] = levelNames[level]
	}
	return ", set by " + strings.Join(names, " and ")
}

// ceiling is a monthly ceiling on a page.
type ceiling struct{ admin.Ceiling }

// Whose starts a sentence about the ceiling.
func (c ceiling) Whose() string {
	if c.Level == policy.Member {
		return "Your own"
	}
	return "The " + string(c.Level) + "'s"
}

// Most is the amount as it was set.
func (c ceiling) Most() string { return safetext.Dollars(c.MaxUSD) }

// Ceilings lists those that bind the actor on this page's project, if it has one.
func (v *visit) Ceilings() ([]ceiling, error) {
	found, err := v.console.Admin.Ceilings(v.ctx, v.Actor, v.param("project"))
	ceilings := make([]ceiling, len(found))
	for i, c := range found {
		ceilings[i] = ceiling{c}
	}
	return ceilings, err
}

// NearCeilings are those of Ceilings that are near or used up.
func (v *visit) NearCeilings() ([]ceiling, error) {
	ceilings, err := v.Ceilings()
	return slices.DeleteFunc(ceilings, func(c ceiling) bool { return c.State == spend.Roomy }), err
}
