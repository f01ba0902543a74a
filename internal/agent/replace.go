package agent

import (
	"context"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"flightroom/internal/domain/change"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
)

// substitution is what one call of replace_in_files does to each file.
type substitution struct {
	pattern *regexp.Regexp
	// template is the replacement as Expand takes it, and supplied the length of what the model wrote.
	template string
	supplied int
	// finder matches a line of every file that pattern matches.
	finder *regexp.Regexp
	// byLine is set unless the pattern has a line break in it.
	byLine bool
	// needed is in every line that pattern matches.
	needed string
}

// noMatch is the refusal of a replacement that has found nothing to replace.
type noMatch struct{ error }

func (n noMatch) Unwrap() error { return n.error }

func (a *Agent) replaceInFiles(ctx context.Context, r *gate.Repository, args arguments) (result, error) {
	s, err := newSubstitution(args)
	if err != nil {
		return result{}, err
	}
	s.needed = requiredText(s.pattern)
	folder, keep, err := scope(r, args)
	if err != nil {
		return result{}, err
	}
	limited, cancel := context.WithTimeout(ctx, limits.SearchTime)
	defer cancel()
	counts, known := map[string]int{}, map[string]bool{}
	label := "replace " + args.subject()
	changed, err := folder.ReplaceAll(limited, label, s.finder, keep, func(file gate.File) (gate.Rewrite, error) {
		text, count, err := s.apply(file)
		if err != nil {
			return gate.Rewrite{}, err
		}
		counts[file.Path] = count
		known[file.Path] = a.Transcript.knows(r.Name(), file.Entry)
		return gate.Rewrite{Text: text, Supplied: count * s.supplied}, checkEdit(file, text, args.Replacement)
	})
	if err != nil {
		return result{}, tooSlow(err)
	}
	skipped, err := skippedNote(folder)
	if err != nil {
		return result{}, err
	}
	if len(changed) == 0 {
		return result{}, noMatch{gate.Mistake("nothing matches, so nothing was changed. The pattern is taken literally unless regex is set, and masked text never matches.%s", skipped)}
	}
	var list strings.Builder
	total := 0
	for _, entry := range changed {
		a.Transcript.setKnown(r.Name(), entry, known[entry.Path])
		a.Transcript.touch(r, entry)
		total += counts[entry.Path]
		if list.Len() < a.resultBytes()-limits.PathBytes {
			fmt.Fprintf(&list, "%s: %d\n", entry.Path, counts[entry.Path])
		}
	}
	done := fmt.Sprintf("%s in %s", counted(total, "time"), counted(len(changed), "file"))
	a.report(change.EventEdit, fmt.Sprintf("Replaced %s %s", r.Label(args.subject()), done))
	return result{text: fmt.Sprintf("Replaced it %s:\n%s%s", done, list.String(), skipped)}, nil
}

func newSubstitution(args arguments) (s substitution, err error) {
	source, replacement := toLF(args.Pattern), toLF(args.Replacement)
	s = substitution{supplied: len(args.Replacement), byLine: !strings.Contains(source, "\n")}
	if args.Regex {
		s.byLine = !spansLines(strings.ReplaceAll(source, `\\`, ""))
		if s.pattern, err = compile("(?m)"+source, args); err != nil {
			return s, err
		}
		s.finder = s.pattern
		if !s.byLine {
			s.finder = regexp.MustCompile("")
		}
		s.template, err = templateOf(s.pattern, replacement)
		return s, err
	}
	if s.pattern, err = compile(regexp.QuoteMeta(source), args); err != nil {
		return s, err
	}
	longest := slices.MaxFunc(strings.Split(source, "\n"), func(a, b string) int { return len(a) - len(b) })
	s.template = strings.ReplaceAll(replacement, "$", "$$")
	s.finder, err = compile(regexp.QuoteMeta(longest), args)
	return s, err
}

var reference = regexp.MustCompile(`\$(?:\$|\d+|\{\w+\}|\w+)|\\[\\1-9]`)

// templateOf checks a replacement's references, each of which Expand would
// silently drop if it named no group. $1_new is group 1 and then text.
func templateOf(pattern *regexp.Regexp, replacement string) (template string, err error) {
	template = reference.ReplaceAllStringFunc(replacement, func(text string) string {
		name := strings.Trim(text[1:], "{}")
		number, notNumber := strconv.Atoi(name)
		isGroup := notNumber == nil && number <= pattern.NumSubexp() || pattern.SubexpIndex(name) > 0
		switch {
		case text[0] == '\\' && isGroup:
			err = gate.Mistake("write $%s for a group, not %s", name, text)
		case text[0] == '\\' || name == "$":
			return text
		case !isGroup:
			err = gate.Mistake("the pattern has no group %s; write $$ for a dollar sign", text)
		}
		return "${" + name + "}"
	})
	return template, err
}

// apply returns a file's new text and the number of replacements, or gate.ErrNoMatch.
func (s substitution) apply(file gate.File) (string, int, error) {
	text := newEditable(file)
	var splices []splice
	size := len(file.Text)
	for _, groups := range s.find(text.view) {
		start, end := groups[0], groups[1]
		if text.touchesSecret(start, end) {
			continue
		}
		replacement := string(s.pattern.ExpandString(nil, s.template, text.view, groups))
		if replacement == text.view[start:end] {
			continue
		}
		if err := text.checkCuts(groups...); err != nil {
			return "", 0, err
		}
		splices = append(splices, splice{start, end, replacement})
		size += len(replacement) - (end - start)
		if size > limits.FileBytes || len(splices)*s.supplied > limits.ContentPerRepo {
			return "", 0, gate.PastLimit("that would write more than the limit of %d KiB in a repository", limits.ContentPerRepo/limits.KiB)
		}
	}
	if len(splices) == 0 {
		return "", 0, gate.ErrNoMatch
	}
	return text.with(splices), len(splices), nil
}

// find returns the matches with their groups. Like a search, it goes line by line where it can.
func (s substitution) find(view string) [][]int {
	if !s.byLine {
		return s.pattern.FindAllStringSubmatchIndex(view, -1)
	}
	var matches [][]int
	for start := 0; start < len(view); {
		skip := strings.Index(view[start:], s.needed)
		if skip < 0 {
			break
		}
		start += strings.LastIndexByte(view[start:start+skip], '\n') + 1
		line, _, _ := strings.Cut(view[start:], "\n")
		for _, groups := range s.pattern.FindAllStringSubmatchIndex(line, -1) {
			for i := range groups {
				if groups[i] >= 0 {
					groups[i] += start
				}
			}
			matches = append(matches, groups)
		}
		start += len(line) + 1
	}
	return matches
}

// requiredText returns a text that every match holds, or "". Finding that is a hundred times quicker than the pattern.
func requiredText(pattern *regexp.Regexp) string {
	var longest func(re *syntax.Regexp) string
	longest = func(re *syntax.Regexp) (text string) {
		if re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0 && !slices.Contains(re.Rune, utf8.RuneError) {
			return string(re.Rune)
		}
		if re.Op != syntax.OpConcat && re.Op != syntax.OpCapture {
			return ""
		}
		for _, part := range re.Sub {
			if found := longest(part); len(found) > len(text) {
				text = found
			}
		}
		return text
	}
	parsed, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		return ""
	}
	return longest(parsed)
}
