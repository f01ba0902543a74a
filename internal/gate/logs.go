package gate

import (
	"regexp"
	"strings"

	"flightroom/internal/policy"
	"flightroom/internal/secrets"
)

var pathInLog = regexp.MustCompile(`[\pL\pN_.@+-]*[/.][\pL\pN_./@+-]+`)

// ScreenLog returns a CI log as a model may see it: secrets are masked, and a
// line that names a file which the rules keep from it is left out, as compilers
// and test runners quote a file beside its name.
func ScreenLog(rules policy.Effective, log string) string {
	var out strings.Builder
	for line := range strings.Lines(secrets.Mask(log)) {
		if namesWithheld(rules, line) {
			line = "(Policy withholds this line.)\n"
		}
		out.WriteString(line)
	}
	return out.String()
}

func namesWithheld(rules policy.Effective, line string) bool {
	for _, name := range pathInLog.FindAllString(line, 20) {
		// A runner puts its own folder in front.
		for more := true; more; _, name, more = strings.Cut(name, "/") {
			if name != "" && rules.Rule(policy.Read, strings.TrimRight(name, ".")).Action.Stricter(policy.Allow) {
				return true
			}
		}
	}
	return false
}
