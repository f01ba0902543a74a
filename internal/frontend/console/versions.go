package console

import (
	"slices"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
)

// The form of a stored setting carries the version that it was made from, and
// beside each field the value that it began with. When a save turns out to be
// stale, those values tell somebody else's changes from the person's own.

const (
	versionField = "version"
	wasPrefix    = "was."

	staleMessage = "Somebody changed this after you opened the page, so nothing was saved. " +
		"Their changes are marked below, except to secrets, and what you typed is kept. Look it over, and save again."
)

// setting is anything that has a version.
type setting interface{ VersionTag() string }

// Edit starts the form of a stored setting. It must include the template "version".
func (v *visit) Edit(do string, s setting) form {
	return form{visit: v, Do: do, version: s.VersionTag()}
}

// seen returns the version that the posted form was made from.
func (v *visit) seen() org.Seen { return v.form[versionField] }

// Stale reports whether the page is showing the refusal of a stale save.
func (v *visit) Stale() bool { return v.Problem != nil && v.Problem.Code == fault.Stale }

// Version is what the form sends back. A form that was refused for another
// reason keeps its old version, as its fields do not show what has changed since.
func (f form) Version() string {
	if f.refused() && !f.visit.Stale() && f.visit.form.Has(versionField) {
		return f.visit.posted(versionField)
	}
	return f.version
}

// reconcile fills a field of a refused form, whose Value is still the stored one.
func (f form) reconcile(made *field, typed string) {
	stored := made.Value
	made.Value = typed
	if !f.visit.form.Has(wasPrefix + made.Name) {
		return
	}
	was := f.visit.posted(wasPrefix + made.Name)
	switch {
	case !f.visit.Stale():
		made.Was = &was
	case was != stored:
		made.changedFrom = &was
		if typed == was {
			made.Value = stored
		}
	}
}

// fieldChange is what somebody else has done to a field.
type fieldChange struct {
	// From and To are for a single value, and the lists for one of several lines.
	From, To       string
	Added, Removed []string
	// Contested means that the person changed the field too, so it holds their value.
	Contested bool
}

// Change returns nil unless somebody else has changed the field.
func (f field) Change() *fieldChange {
	if f.changedFrom == nil {
		return nil
	}
	from, to := *f.changedFrom, *f.Was
	c := &fieldChange{Contested: f.Value != to}
	if slices.Contains([]string{"textarea", "code", "boxes"}, f.Kind) {
		c.Added = linesNotIn(to, from)
		c.Removed = linesNotIn(from, to)
	}
	if c.Added == nil && c.Removed == nil {
		c.From = f.inWords(from)
		c.To = f.inWords(to)
	}
	return c
}

func linesNotIn(text, other string) (lines []string) {
	there := map[string]bool{"": true}
	for line := range strings.SplitSeq(other, "\n") {
		there[line] = true
	}
	for line := range strings.SplitSeq(text, "\n") {
		if !there[line] {
			lines = append(lines, line)
		}
	}
	return lines
}

func (f field) inWords(value string) string {
	if i := slices.IndexFunc(f.Options, func(o option) bool { return o.Value == value }); i >= 0 {
		return f.Options[i].Label
	}
	switch {
	case f.Kind == "checkbox" && value == "true":
		return "on"
	case f.Kind == "checkbox":
		return "off"
	case value == "":
		return "empty"
	}
	return value
}
