package policy

import (
	"regexp"
	"strings"
)

var (
	characterClass = regexp.MustCompile(`\[([^!^\]])[^\]]*\]`)
	wildcards      = strings.NewReplacer("**/", "", "**", "example", "*", "example", "?", "x", `\`, "")
)

// Examples returns, for each line of the rules, the path of a file that it is likely to match.
func (e Effective) Examples() []string {
	var paths []string
	for _, level := range e.rules {
		for _, r := range level.rules {
			pattern := strings.Trim(ruleParts.FindStringSubmatch(r.text)[3], quotes)
			example := wildcards.Replace(characterClass.ReplaceAllString(pattern, "$1"))
			if strings.HasSuffix(example, "/") {
				example += "example"
			}
			paths = append(paths, example)
		}
	}
	return paths
}
