// Package linematch finds the lines that a regular expression matches. It gives
// the answers of package regexp, line by line, many times faster.
package linematch

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
)

// mostPasses is how many literals are looked for, one pass each, before a
// single pass of the automaton is the cheaper way.
const mostPasses = 6

// Pattern is a prepared expression. It is safe for concurrent use.
type Pattern struct {
	program *syntax.Prog
	needs   []choice
}

// Prepare analyzes an expression.
func Prepare(re *regexp.Regexp) (*Pattern, error) {
	parsed, err := syntax.Parse(re.String(), syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("parse pattern: %w", err)
	}
	needs := analyze(parsed).required()
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, fmt.Errorf("compile pattern: %w", err)
	}
	return &Pattern{program: program, needs: needs}, nil
}

// MayMatch is false only if no line of the summarized text matches.
func (p *Pattern) MayMatch(summary Summary) bool {
	for _, need := range p.needs {
		if !slices.ContainsFunc(need, summary.mayHold) {
			return false
		}
	}
	return true
}

// Matcher matches one pattern on one goroutine, and gets faster with use.
type Matcher struct {
	pattern   *Pattern
	automaton *automaton
	literals  []string
	found     []int
}

// Matcher returns a new matcher.
func (p *Pattern) Matcher() *Matcher {
	return &Matcher{pattern: p, automaton: newAutomaton(p.program)}
}

// Lines returns the offsets at which the first matching lines start, up to
// most. A line is matched without its \n or \r\n, and the first without a BOM.
// The summary is the text's own, or nil. Once ctx is done, lines may be missing.
func (m *Matcher) Lines(ctx context.Context, text []byte, summary Summary, most int) []int {
	body := bytes.TrimPrefix(text, []byte("\uFEFF"))
	bom := len(text) - len(body)
	skips := m.chooseLiterals(body, summary)
	var lines []int
	for from := 0; from < len(body) && len(lines) < most; {
		to := len(body)
		if skips {
			at := m.nextLiteral(body, from)
			if at == len(body) {
				break
			}
			from, to = lineAround(body, at)
		}
		if at := m.automaton.first(ctx, body[from:to]); at >= 0 {
			if from, to = lineAround(body, from+at); from > 0 {
				from += bom
			}
			lines = append(lines, from)
		}
		from = to
	}
	return lines
}

// chooseLiterals reports whether only lines that hold one of m.literals can match.
func (m *Matcher) chooseLiterals(text []byte, summary Summary) bool {
	if len(m.pattern.needs) == 0 || summary == nil && foldsToASCII(text) {
		return false
	}
	m.literals = m.literals[:0]
	m.found = m.found[:0]
	for _, literal := range m.pattern.needs[0] {
		if summary.mayHold(literal) {
			m.literals, m.found = append(m.literals, literal), append(m.found, -1)
		}
	}
	return len(m.literals) <= mostPasses
}

func (m *Matcher) nextLiteral(text []byte, from int) int {
	nearest := len(text)
	for i, literal := range m.literals {
		if m.found[i] < from {
			m.found[i] = find(text, from, literal)
		}
		nearest = min(nearest, m.found[i])
	}
	return nearest
}

// lineAround returns the bounds of the line that holds an offset, with its ending.
func lineAround(text []byte, at int) (start, end int) {
	start = bytes.LastIndexByte(text[:at], '\n') + 1
	end = len(text)
	if n := bytes.IndexByte(text[at:], '\n'); n >= 0 {
		end = at + n + 1
	}
	return start, end
}
