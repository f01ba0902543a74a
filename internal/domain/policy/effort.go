package policy

import (
	"regexp"
	"slices"
	"unicode/utf8"
)

// Effort is how hard a model is asked to think.
type Effort string

// The efforts. EffortAuto is settled before a model is called.
const (
	EffortAuto   Effort = "auto"
	EffortLow    Effort = "low"
	EffortMedium Effort = "medium"
	EffortHigh   Effort = "high"
)

var (
	hardWork = regexp.MustCompile(`(?i)\b(refactor\w*|redesign|migrat\w+|architect\w+|race|deadlock|concurren\w+|vulnerab\w+|debug|root cause|investigate|optimi[sz]e|leak|flaky)\b`)
	easyWork = regexp.MustCompile(`(?i)\b(typos?|spelling|wording|reword|readme|comments?|label|title|copyright|colou?r|bump)\b`)
)

// Settle turns EffortAuto into an effort that suits the request, without a model
// call, and lowers any effort to the ceiling, which may be empty.
func (e Effort) Settle(request string, repositories int, ceiling Effort) Effort {
	if e == EffortAuto || e == "" {
		switch length := utf8.RuneCountInString(request); {
		case length > 1500 || repositories > 3 || hardWork.MatchString(request):
			e = EffortHigh
		case length < 200 && repositories == 1 && easyWork.MatchString(request):
			e = EffortLow
		default:
			e = EffortMedium
		}
	}
	order := []Effort{EffortLow, EffortMedium, EffortHigh}
	if ceiling != "" && slices.Index(order, ceiling) < slices.Index(order, e) {
		return ceiling
	}
	return e
}
