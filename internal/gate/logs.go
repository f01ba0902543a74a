package gate

import (
	"regexp"
	"strings"

	"flightroom/internal/pathguard"
	"flightroom/internal/policy"
	"flightroom/internal/secrets"
)

// A word is taken for a file if it has a dot or slash, or a line number after it.
var wordInLog = regexp.MustCompile(`([\pL\pN_./@+-]{1,400})(:\d)?`)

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
	for _, word := range wordInLog.FindAllStringSubmatch(line, -1) {
		name, located := strings.TrimRight(word[1], "."), word[2] != ""
		// Without a line number, item.key is more likely code than a key file.
		if located && pathguard.IsSealed(name) {
			return true
		}
		// A runner puts its own folder in front.
		for more := located || strings.ContainsAny(name, "./"); more; _, name, more = strings.Cut(name, "/") {
			if name != "" && rules.Rule(policy.Read, name).Action.Stricter(policy.Allow) {
				return true
			}
		}
	}
	return false
}
