package policy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// Action is what a rule does with a path.
type Action string

// The actions. Classify gives the model a file's size and shape, never its content.
const (
	Allow    Action = "allow"
	Ask      Action = "ask"
	Classify Action = "classify"
	Deny     Action = "deny"
)

var actions = []Action{Allow, Ask, Classify, Deny}

// Stricter reports whether a is stricter than other. No action is the loosest.
func (a Action) Stricter(other Action) bool {
	return slices.Index(actions, a) > slices.Index(actions, other)
}

// Access is what the agent wants to do with a path.
type Access string

// The kinds of access. Writing, moving and deleting are all edits.
const (
	Read Access = "read"
	Edit Access = "edit"
)

type rule struct {
	action  Action
	access  Access
	matcher *gitignore.Matcher
	line    int
	text    string
	// repository is the section's name, or empty for a line that holds in all.
	repository string
}

const quotes = "\"'`“”‘’"

var (
	lineBreak = regexp.MustCompile(`\r\n|\r|\n`)
	// Inside a quoted name, # starts no comment.
	trailingComment = regexp.MustCompile(`^([^#]*[\s\p{Zs}]["'\x60“‘].*?["'\x60”’])(?:[\s\p{Zs}]+#.*)?$|(?:^|[\s\p{Zs}])#.*$`)
	// Unquoted, as in "deny read Invoice #12.txt".
	commentOrName   = regexp.MustCompile(`^\w+\s+\w+\s+(?:[^#"'“‘]*/)?[^#"'“‘*./]*[\pL\pN] #\S*(?:/|\.\w+)$`)
	ruleParts       = regexp.MustCompile(`^(\S+?)[\s\p{Zs}]+(\S+?)[\s\p{Zs}]+(.+)$`)
	prefixedRule    = regexp.MustCompile(`(?i)^(?:\[([^\]]+)\]:?|([^\s:]+):)\s*((?:allow|ask|deny|classify)\s.+)$`)
	looksLikeAList  = regexp.MustCompile(`[,;]|(?:[/*]|\.\w+)\s|\s[/*.]`)
	quotedList      = regexp.MustCompile(`["'”’][\s,;]+["'“‘]`)
	folderBackslash = regexp.MustCompile(`\\([^ #!?\[\]]|$)`)
)

// eachLine visits the lines that say something, and gives an error the number of its line.
func eachLine(text string, visit func(number int, line string) error) error {
	lines := lineBreak.Split(strings.TrimRight(text, "\r\n"), limits.RuleLines+1)
	if len(lines) > limits.RuleLines {
		return fault.New(fault.Invalid, "The rules have more than %d lines.", limits.RuleLines)
	}
	for i, typed := range lines {
		line := withoutComment(typed)
		if line == "" {
			continue
		}
		if err := visit(i+1, line); err != nil {
			return fault.New(fault.Invalid, "The rules have a fault on line %d, %q: %v.", i+1, safetext.Line(line, 80), err)
		}
	}
	return nil
}

func withoutComment(line string) string {
	line = safetext.Trim(line)
	if commentOrName.MatchString(line) {
		return line // parseRule refuses it as ambiguous
	}
	return safetext.Trim(trailingComment.ReplaceAllString(line, "$1"))
}

func parseRules(text string) ([]rule, error) {
	var rules []rule
	repository := ""
	err := eachLine(text, func(number int, line string) error {
		if name, isHeading := sectionName(line); isHeading {
			if name == "" {
				return errors.New("a heading names a repository, as in [web], or is [*] for all of them")
			}
			repository = name
			if name == everyRepository {
				repository = ""
			}
			return nil
		}
		r, err := parseRule(line)
		if err != nil || r.matcher == nil {
			return err
		}
		r.line = number
		r.text = line
		r.repository = repository
		rules = append(rules, r)
		return nil
	})
	return rules, err
}

// parseRule returns a rule with no matcher for a line that loads and changes nothing.
func parseRule(line string) (rule, error) {
	if len(line) > limits.PolicyLineCharacters {
		return rule{}, fmt.Errorf("it is longer than %d bytes", limits.PolicyLineCharacters)
	}
	if guess := prefixedRule.FindStringSubmatch(line); guess != nil {
		return rule{}, misplacedName(guess[1]+guess[2], guess[3])
	}
	parts := ruleParts.FindStringSubmatch(line)
	if parts == nil {
		return rule{}, errors.New(`a rule has three parts, as in "deny edit docs/**"`)
	}
	r := rule{action: safetext.Word(Action(parts[1])), access: safetext.Word(Access(parts[2]))}
	switch {
	case !slices.Contains(actions, r.action):
		return rule{}, errors.New("it must start with allow, ask, deny or classify")
	case r.action == Classify && r.access != Read:
		return rule{}, errors.New("classify goes only with read")
	case r.access == "command" || r.access == "url":
		return rule{}, nil
	case r.access != Read && r.access != Edit:
		return rule{}, errors.New("its second word must be read or edit")
	case commentOrName.MatchString(line):
		return rule{}, errors.New("its # may start a comment or be part of the name; put quotes around the name")
	}
	var err error
	r.matcher, err = compile(parts[3])
	return r, err
}

// compile refuses patterns that would silently match nothing, since a rule that
// seems to deny and does not is worse than none.
func compile(pattern string) (*gitignore.Matcher, error) {
	bare := strings.Trim(pattern, quotes)
	several := bare == pattern && looksLikeAList.MatchString(bare) || quotedList.MatchString(bare)
	pattern = bare
	if strings.HasPrefix(pattern, "./") {
		pattern = pattern[1:]
	}
	switch {
	case strings.Trim(pattern, "/. ") == "":
		return nil, errors.New("its pattern names nothing; ** names every file")
	case strings.Contains(pattern, "//") || slices.ContainsFunc(strings.Split(pattern, "/"), func(name string) bool { return name == "." || name == ".." }):
		return nil, errors.New("no path in a repository holds //, . or .. as a name; write it from the repository's root")
	case strings.HasPrefix(pattern, "!"):
		return nil, errors.New("a pattern cannot start with !; put an allow line after it instead")
	case folderBackslash.MatchString(pattern):
		return nil, errors.New("folders are separated by /, not by a backslash")
	case strings.ContainsFunc(pattern, safetext.Hidden):
		return nil, errors.New("its pattern holds an invisible character")
	case strings.Contains(pattern, "{") && strings.Contains(pattern, ","):
		return nil, errors.New("patterns have no {a,b} lists; write a line for each")
	case several:
		return nil, errors.New("a line takes one pattern; write a line for each, or put quotes around a single name with spaces or commas")
	}
	if pattern[0] == '#' {
		pattern = `\` + pattern
	}
	matcher := gitignore.New("")
	matcher.AddPatterns([]byte(safetext.Fold(pattern)), "")
	if faults := matcher.Errors(); len(faults) > 0 {
		return nil, errors.New(faults[0].Message)
	}
	return matcher, nil
}

func lastMatch(rules []rule, access Access, repository, folded string) (rule, bool) {
	for _, r := range slices.Backward(rules) {
		holds := r.repository == "" || r.repository == repository
		if holds && r.access == access && r.matcher.MatchPath(folded, false) {
			return r, true
		}
	}
	return rule{}, false
}
