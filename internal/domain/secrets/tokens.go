package secrets

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// value is the text of a literal, without its quotes.
type value struct {
	stretch
	// after is where the text goes on behind it.
	after int
	// rest finds the end of a value that is longer than the scanner's reach. It is
	// called only once the value's start has shown it to be a secret.
	rest func(from int) int
}

// until returns the text from start to the first offset at which ends holds.
func (s *scanner) until(start int, ends func(i int) bool) value {
	find := func(from, limit int) int {
		for from < limit && !ends(from) {
			from++
		}
		return from
	}
	limit := s.reach(start)
	end := find(start, limit)
	v := value{stretch: stretch{start, end}, after: end}
	if end == limit && limit < len(s.text) {
		v.rest = func(from int) int { return find(from, len(s.text)) }
	}
	return v
}

// asides are the ways to open and close a comment in the midst of a statement.
var asides = [][2]string{{"/*", "*/"}, {"<!--", "-->"}}

// afterGap skips what may stand between any two tokens: blanks, such a comment, and a line's end that is escaped.
func (s *scanner) afterGap(at int) int {
	for limit := s.reach(at); ; {
		at = s.skip(at, isBlank)
		next := at
		if end := s.skip(at+1, func(b byte) bool { return isBlank(b) || b == '\r' }); s.at(at) == '\\' && end < len(s.text) && s.text[end] == '\n' {
			next = end + 1
		}
		for _, aside := range asides {
			if !s.has(at, aside[0]) {
				continue
			}
			if i := bytes.Index(s.text[at:s.reach(at)], []byte(aside[1])); i > 0 {
				next = at + i + len(aside[1])
			}
		}
		if next == at || next > limit {
			return at
		}
		at = next
	}
}

// afterRemark skips a comment that runs from an offset to its line's end.
func (s *scanner) afterRemark(at int) int {
	if isBlank(s.at(at-1)) && (s.has(at, "# ") || s.has(at, "// ")) {
		return s.skip(at, withinLine)
	}
	return at
}

// curlyQuotes are what word processors and phones make of quotes.
var curlyQuotes = [][2]string{{"“", "”"}, {"‘", "’"}, {"„", "“"}, {"«", "»"}}

func (s *scanner) curlyQuoted(at int) (value, bool) {
	for _, pair := range curlyQuotes {
		if s.has(at, pair[0]) {
			v := s.until(at+len(pair[0]), func(i int) bool { return s.text[i] == '\n' || s.has(i, pair[1]) })
			if s.has(v.end, pair[1]) {
				v.after += len(pair[1])
			}
			return v, true
		}
	}
	return value{}, false
}

// stringPrefixes stand before an opening quote in one language or another.
var stringPrefixes = setOf(`b r u f l n e br rb u8 @ $ $@ @$ r# << ~s`)

// quoted reads the string literal at an offset, if there is one. Its quotes may
// be tripled, or escaped as they are in JSON inside another string.
func (s *scanner) quoted(at int) (value, bool) {
	if s.at(at) >= utf8.RuneSelf {
		return s.curlyQuoted(at)
	}
	open := at
	for open < at+2 && !isQuote(s.at(open)) && s.at(open) != '\\' && open < len(s.text) {
		open++
	}
	first := s.skip(open, func(b byte) bool { return b == '\\' })
	quote := s.at(first)
	if !isQuote(quote) || open > at && !stringPrefixes[strings.ToLower(string(s.text[at:open]))] {
		return value{}, false
	}
	start := first + 1
	spansLines := quote == '`' && s.dialect == code
	if s.at(start) == quote && s.at(start+1) == quote {
		start += 2
		spansLines = true
	}
	closing := s.text[open:start]
	if spansLines {
		start = s.skip(start, isSpace)
	}
	v := s.until(start, func(i int) bool {
		if s.text[i] != closing[0] {
			return s.text[i] == '\n' && !spansLines
		}
		escaped := (i-s.skipBack(i, func(b byte) bool { return b == '\\' }))%2 == 1
		doubled := len(closing) == 1 && i > start && (s.at(i+1) == quote || s.at(i-1) == quote) && quote == '\''
		return bytes.HasPrefix(s.text[i:], closing) && !escaped && !doubled
	})
	if v.rest == nil && s.at(v.end) != '\n' {
		v.after += len(closing)
	}
	return v, true
}

// word reads a value without quotes in the midst of a line: in a command, a
// query, a connection string or a sentence.
func (s *scanner) word(start int, enclosing byte) value {
	inQuery := isOneOf(s.at(s.skipBack(start-1, isNameByte)-1), "?&")
	v := s.until(start, func(i int) bool {
		switch b := s.text[i]; b {
		case ';', '&', ',':
			if b == '&' && inQuery {
				return true
			}
			field := s.skip(i+1, func(b byte) bool { return isNameByte(b) || b == ' ' && s.text[i] == ';' })
			return field == i+1 && !isOneOf(s.at(field), "!#$%*+?@^") || isOneOf(s.at(field), "=:") || s.has(i, "&amp;")
		case '\\':
			return isQuote(s.at(i+1)) || enclosing != 0 && isOneOf(s.at(i+1), "nr")
		case '<':
			return s.at(i+1) == '/'
		default:
			return isSpace(b) || b == enclosing || isQuote(b) && !isAlnum(s.at(i+1))
		}
	})
	for v.rest == nil && v.end > v.start && s.isTrailing(v) {
		v.end--
	}
	return v
}

// isTrailing reports whether a value's last byte belongs to what surrounds it.
func (s *scanner) isTrailing(v value) bool {
	last := s.text[v.end-1]
	if i := strings.IndexByte(")]}>", last); i >= 0 {
		return bytes.IndexByte(s.text[v.start:v.end], "([{<"[i]) < 0
	}
	return last == '.' && s.dialect == prose && s.at(v.end-2) != '.'
}

// restOfLine reads a value without quotes up to the line's end or its comment.
func (s *scanner) restOfLine(start int) value {
	v := s.until(start, func(i int) bool {
		return s.text[i] == '\n' || isBlank(s.text[i]) && isOneOf(s.at(i+1), "#;") && (s.at(i+1) == '#' || isBlank(s.at(i+2)))
	})
	if v.rest == nil {
		v.end = max(start, s.skipBack(v.end, isSpace))
	}
	return v
}

// endsLine reports whether only punctuation or a comment follows an offset on its line.
func (s *scanner) endsLine(at int) bool {
	at = s.skip(at, func(b byte) bool { return isOneOf(b, " \t\r;,\\") })
	return isOneOf(s.at(at), "\n#")
}

var (
	schemes = []string{"bearer ", "basic ", "token ", "apikey ", "api-key ", "key ", "bot ", "oauth ", "ssws ", "splunk ", "negotiate ", "ntlm "}
	// fallback matches a reference up to its default value: ${DB_PASSWORD:-, ${db.password:.
	fallback = regexp.MustCompile(`^\$\{[\w.-]+:[-=]?([^?+$][^}]*)\}$`)
)

// withoutWrapping narrows a value to the part that may be secret.
func (s *scanner) withoutWrapping(v value, n name) value {
	if s.at(v.start) == '$' {
		if at := fallback.FindSubmatchIndex(s.text[v.start:v.end]); at != nil && !s.has(v.start, "${env:") {
			return value{stretch: stretch{v.start + at[2], v.start + at[3]}, after: v.after}
		}
	}
	if after := s.afterScheme(v.start, n); after < v.end {
		v.start = after
	}
	return v
}

// afterScheme skips the first word of an authorization header.
func (s *scanner) afterScheme(at int, n name) int {
	i := slices.IndexFunc(schemes, func(scheme string) bool { return s.has(at, scheme) })
	if i < 0 || i > 0 && !slices.Contains(n.words, "authorization") {
		return at
	}
	return s.skip(at+len(schemes[i]), isBlank)
}

// operators join a name to its value. Longer ones come first.
var operators = []string{"===", "!==", "||=", "??=", "::=", ":=", "=>", "<-", "?=", "+=", "==", "!=", "=", ":"}

// operatorAt returns the operator at an offset, or "".
func (s *scanner) operatorAt(at int) string {
	if !isOneOf(s.at(at), "=!|?:<+") || s.has(at, "://") || s.has(at, "::") && s.at(at+2) != '=' {
		return ""
	}
	for _, operator := range operators {
		if s.has(at, operator) {
			return operator
		}
	}
	return ""
}

// isKey reports whether a string names a value of its own.
func (s *scanner) isKey(v value) bool {
	operator := s.operatorAt(s.skip(v.after, isBlank))
	if isChoice := s.at(s.skipBack(v.start-1, isSpace)-1) == '?'; isChoice {
		return false
	}
	return operator == ":" || operator == "=>" || operator == "="
}
