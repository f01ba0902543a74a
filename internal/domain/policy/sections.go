package policy

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/domain/safetext"
)

// A heading such as [web] starts a section, whose lines hold only in that
// repository. The heading [*] goes back to all of them.
var heading = regexp.MustCompile(`^\[(.*)\]:?$`)

const everyRepository = "*"

// sectionName returns the repository that a heading names, as it is compared.
func sectionName(line string) (name string, isHeading bool) {
	parts := heading.FindStringSubmatch(line)
	if parts == nil {
		return "", false
	}
	return strings.ToLower(safetext.Trim(strings.Trim(parts[1], quotes))), true
}

// In returns the policy as it holds in one repository, or with "" in one that no section names.
func (e Effective) In(repository string) Effective {
	name := strings.ToLower(repository)
	if present, isFormer := e.renamed[name]; isFormer {
		name = present
	}
	e.only = &name
	return e
}

// HasSections reports whether any line holds in one repository alone.
func (e Effective) HasSections() bool { return len(e.sections) > 0 }

// Renamed tells In the present names of repositories by their former ones, in lower
// case. A job goes on calling a repository what it was called when the job began.
func (e Effective) Renamed(presentByFormer map[string]string) Effective {
	all := map[string]string{}
	maps.Copy(all, e.renamed)
	maps.Copy(all, presentByFormer)
	e.renamed = all
	return e
}

// RenameSection returns the rules with a repository's headings under its new name.
func RenameSection(rules, from, to string) string {
	lines := lineBreak.Split(rules, -1)
	changed := false
	for i, line := range lines {
		if name, isHeading := sectionName(withoutComment(line)); isHeading && name == strings.ToLower(from) {
			_, rest, _ := strings.Cut(line, "]")
			lines[i] = "[" + to + "]" + rest
			changed = true
		}
	}
	if !changed {
		return rules
	}
	return strings.Join(lines, "\n")
}

var (
	// Ways in which people try to name a repository inside a pattern: web:docs/** and [web] docs/**.
	prefixedPattern = regexp.MustCompile(`^(?:\[([^\]]+)\][\s:]+|(?:[\pL\pN_.-]+/)?([\pL\pN_.-]+)\s*:+\s*)/?(.*)$`)
	// [web]docs/** is a guess only if web is a repository, as [Dd]ocs/** is a sound pattern.
	mayNamePattern = regexp.MustCompile(`^\[([^\]]+)\]/?(.*)$`)
)

// CheckRules refuses rules that load, but would not guard what their author meant:
// a section for a repository that is not among the project's, or at another level,
// and a pattern that starts with a repository's name. Rules that are stored already
// are not held to this, so that jobs go on after a repository is removed.
func CheckRules(rules string, level Level, repositories []string) error {
	isKnown := func(name string) bool {
		return slices.ContainsFunc(repositories, func(known string) bool { return strings.EqualFold(known, name) })
	}
	return eachLine(rules, func(_ int, line string) error {
		name, isHeading := sectionName(line)
		switch {
		case !isHeading:
			return checkPattern(line, isKnown)
		case level != Project:
			return errors.New("only a project's rules can name a repository")
		case name != everyRepository && !isKnown(name):
			return fmt.Errorf("the project has no such repository; it has: %s", safetext.Line(strings.Join(repositories, ", "), 200))
		}
		return nil
	})
}

func checkPattern(line string, isRepository func(string) bool) error {
	parts := ruleParts.FindStringSubmatch(line)
	if parts == nil || !slices.Contains([]Access{Read, Edit}, safetext.Word(Access(parts[2]))) {
		return nil
	}
	rule := parts[1] + " " + parts[2] + " "
	if guess := prefixedPattern.FindStringSubmatch(parts[3]); guess != nil {
		return misplacedName(guess[1]+guess[2], rule+guess[3])
	}
	if guess := mayNamePattern.FindStringSubmatch(parts[3]); guess != nil && isRepository(guess[1]) {
		return misplacedName(guess[1], rule+guess[2])
	}
	if first, rest, isTwo := strings.Cut(parts[3], " "); isTwo && isRepository(first) {
		return misplacedName(first, rule+strings.TrimSpace(rest))
	}
	return nil
}

func misplacedName(repository, rule string) error {
	return fmt.Errorf("a rule cannot name a repository. In the project's rules, write [%s] on a line of its own, and %q under it. If you mean a path, put quotes around it", repository, rule)
}
