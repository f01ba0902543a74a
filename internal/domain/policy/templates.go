package policy

import (
	"path"
	"slices"
	"strings"

	"flightroom/internal/domain/safetext"
)

// OrganizationNames reports whether an allow edit line of the organization's
// matches a file and spells out its name, with no wildcard in that.
func (e Effective) OrganizationNames(file string) bool {
	folded := safetext.Fold(file)
	names := func(r rule) bool {
		if r.action != Allow || r.access != Edit || !r.matcher.MatchPath(folded, false) {
			return false
		}
		pattern := strings.Trim(ruleParts.FindStringSubmatch(r.text)[3], quotes)
		return path.Base(safetext.Fold(pattern)) == path.Base(folded)
	}
	return slices.ContainsFunc(e.rules, func(l levelRules) bool {
		return l.level == Organization && slices.ContainsFunc(l.rules, names)
	})
}
