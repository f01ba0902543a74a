package syntax

import (
	"bytes"
	"regexp"
	"strings"
)

// pyLine is a logical line of Python: brackets and backslashes join physical ones.
type pyLine struct {
	indent int
	tokens []pyToken
}

type pyToken struct {
	// text is a keyword or an operator as it is written, or else pyName, pyNumber or pyString.
	text string
	// word is a name's own text.
	word   string
	offset int
	// inside is the innermost open bracket, or zero.
	inside byte
}

const (
	pyName   = "name"
	pyNumber = "number"
	pyString = "string"
)

var (
	pyNumeral   = regexp.MustCompile(`^(?:0[xX][\da-fA-F_]+|0[oObB][\d_]+|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][+-]?[\d_]+)?[jJ]?)`)
	pyOperators = strings.Fields(`**= //= >>= <<= ... -> := ** // >> << <= >= == != += -= *= /= %= &= |= ^= @= + - * / % & | ^ ~ @ < > = . , : ; ( ) [ ] { }`)
	pyKeywords  = setOf(`and as assert async await break class continue def del elif else except finally for from global if import
		in is lambda nonlocal not or pass raise return try while with yield`)
	pyPrefixes = setOf(`r u b f t br rb fr rf tr rt`)
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// pyLines splits Python into lines of tokens.
func pyLines(text []byte) ([]pyLine, *pyFault) {
	var (
		lines []pyLine
		line  pyLine
		open  []int
	)
	for at := 0; at < len(text); {
		b := text[at]
		switch {
		case b == ' ' || b == '\t' || b == '\f' || b == '\r':
			at++
		case b == '#':
			at += len(bytes.SplitN(text[at:], []byte("\n"), 2)[0])
		case b == '\\' && bytes.HasPrefix(text[at:], []byte("\\\n")):
			at += 2
		case b == '\n':
			if len(open) == 0 && len(line.tokens) > 0 {
				lines = append(lines, line)
				line = pyLine{}
			}
			at++
		default:
			token, end := pyTokenAt(text, at)
			if end < 0 {
				return nil, &pyFault{at, "a string is not closed, or a character is out of place"}
			}
			if len(line.tokens) == 0 {
				line.indent = pyIndent(text[bytes.LastIndexByte(text[:at], '\n')+1 : at])
			}
			if closes := strings.IndexByte(")]}", b); closes >= 0 {
				if len(open) == 0 || text[open[len(open)-1]] != "([{"[closes] {
					return nil, &pyFault{at, "the brackets do not match"}
				}
				open = open[:len(open)-1]
			}
			if len(open) > 0 {
				token.inside = text[open[len(open)-1]]
			}
			if strings.IndexByte("([{", b) >= 0 {
				open = append(open, at)
			}
			line.tokens = append(line.tokens, token)
			at = end
		}
	}
	if len(open) > 0 {
		return nil, &pyFault{open[len(open)-1], "a bracket is never closed"}
	}
	if len(line.tokens) > 0 {
		lines = append(lines, line)
	}
	return lines, nil
}

func pyIndent(margin []byte) (columns int) {
	const tab = 8
	for _, b := range margin {
		switch b {
		case '\t':
			columns += tab - columns%tab
		case ' ':
			columns++
		}
	}
	return columns
}

func isNameByte(b byte) bool {
	return b == '_' || b >= 0x80 || 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9'
}

// pyTokenAt returns a token and its end, which is negative if there is none.
func pyTokenAt(text []byte, at int) (pyToken, int) {
	if b := text[at]; b == '.' || '0' <= b && b <= '9' {
		if numeral := pyNumeral.Find(text[at:]); numeral != nil {
			return pyToken{text: pyNumber, offset: at}, at + len(numeral)
		}
	}
	end := at
	for end < len(text) && isNameByte(text[end]) {
		end++
	}
	word := string(text[at:end])
	prefix := strings.ToLower(word)
	switch {
	case end < len(text) && (text[end] == '"' || text[end] == '\'') && (word == "" || pyPrefixes[prefix]):
		return pyToken{text: pyString, offset: at}, pyStringEnd(text, end, strings.ContainsAny(prefix, "ft"))
	case pyKeywords[word]:
		return pyToken{text: word, offset: at}, end
	case word != "":
		return pyToken{text: pyName, word: word, offset: at}, end
	}
	for _, operator := range pyOperators {
		if bytes.HasPrefix(text[at:], []byte(operator)) {
			return pyToken{text: operator, offset: at}, at + len(operator)
		}
	}
	return pyToken{}, -1
}

// pyStringEnd returns where the string that opens at an offset ends, or -1. In
// the fields of a formatted one, any quote opens another string.
func pyStringEnd(text []byte, at int, formatted bool) int {
	quote := text[at : at+1]
	if triple := bytes.Repeat(quote, 3); bytes.HasPrefix(text[at:], triple) {
		quote = triple
	}
	fields, inFormat := 0, false
	for i := at + len(quote); i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\' && (!formatted || i+1 == len(text) || text[i+1] != '{' && text[i+1] != '}'):
			i++
		case fields > 0 && !inFormat && (b == '"' || b == '\''):
			end := pyStringEnd(text, i, false)
			if end < 0 {
				return -1
			}
			i = end - 1
		case bytes.HasPrefix(text[i:], quote):
			return i + len(quote)
		case b == '\n' && len(quote) == 1 && fields == 0:
			return -1
		case !formatted:
		case fields == 0 && bytes.HasPrefix(text[i:], []byte("{{")):
			i++
		case b == '{' || fields > 0 && !inFormat && (b == '(' || b == '['):
			fields++
			inFormat = false
		case fields > 0 && (b == '}' || !inFormat && (b == ')' || b == ']')):
			fields--
			inFormat = false
		case fields == 1 && b == ':':
			inFormat = true
		}
	}
	return -1
}
