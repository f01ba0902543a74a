package policy

import (
	"net/netip"
	"regexp"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
)

var (
	markerComment = regexp.MustCompile(`(?m)(?:^|\s)# .*`)
	hostList      = regexp.MustCompile(`^\s*(?:\S+\.\S+\s*)+$`)
)

// splitMarkers takes lists apart, since "a, b" as one marker would never match.
func splitMarkers(markers *Lines) error {
	listed := markerComment.ReplaceAllString(strings.Join(*markers, "\n"), "")
	*markers = nil
	for marker := range strings.FieldsFuncSeq(listed, func(r rune) bool { return strings.ContainsRune(",;\r\n", r) }) {
		words := []string{marker}
		if hostList.MatchString(marker) {
			words = strings.Fields(marker)
		}
		for _, word := range words {
			*markers = append(*markers, strings.Trim(safetext.Trim(word), `"'`))
		}
	}
	for _, marker := range *markers {
		if text := markerText(marker); strings.Contains(text, "*") || text == "" && strings.Contains(marker, "*") {
			return fault.New(fault.Invalid, "The production marker %q would match nothing: a * can stand only at the start or end of some text.", safetext.Line(marker, 80))
		}
	}
	return nil
}

// markerText needs no wildcard at either end, as a marker matches inside longer words too.
func markerText(marker string) string { return safetext.Fold(strings.Trim(safetext.Trim(marker), "*")) }

// NewMarker returns a production marker that occurs more often in after than in before.
func (e Effective) NewMarker(before, after string) (string, bool) {
	if len(e.ProductionMarkers) == 0 {
		return "", false
	}
	before = safetext.Fold(before)
	after = safetext.Fold(after)
	for _, marker := range e.ProductionMarkers {
		if occurrences(marker, after) > occurrences(marker, before) {
			return marker, true
		}
	}
	return "", false
}

var addressLike = regexp.MustCompile(`\d{1,3}(?:\.\d{1,3}){3}|[0-9a-f]{1,4}(?::[0-9a-f]{0,4}){2,7}`)

// occurrences takes a range such as 10.1.0.0/16 for every address in it.
func occurrences(marker, folded string) int {
	network, err := netip.ParsePrefix(marker)
	if err != nil {
		return strings.Count(folded, markerText(marker))
	}
	count := 0
	for _, text := range addressLike.FindAllString(folded, -1) {
		if address, err := netip.ParseAddr(text); err == nil && network.Contains(address) {
			count++
		}
	}
	return count
}
