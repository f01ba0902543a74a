package symbols

import "bytes"

// Code returns text with its comments, and what its strings hold, turned into
// spaces. Every other byte stays at its offset.
func (l *Language) Code(text []byte) []byte {
	code := bytes.Clone(text)
	blank := func(from, to int) {
		for i := from; i < to; i++ {
			if code[i] != '\n' {
				code[i] = ' '
			}
		}
	}
	if bytes.HasPrefix(code, []byte("\uFEFF")) {
		// Spaces would indent the first line.
		copy(code, "\r\r\r")
	}
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '/', '#':
			if end := l.commentEnd(text, at); end > at {
				blank(at, end)
				at = end - 1
			}
		case '"', '\'', '`':
			if quote, end := l.stringEnd(text, at); end > at {
				blank(at+1, end-1)
				if bytes.IndexByte(text[at:end], '\n') >= 0 {
					blank(end-quote, end) // Or its last line would pass for a statement.
				}
				at = end - 1
			}
		}
	}
	return code
}

func (l *Language) commentEnd(text []byte, at int) int {
	for _, opening := range l.comments {
		if !bytes.HasPrefix(text[at:], []byte(opening)) {
			continue
		}
		closing := "\n"
		if opening == "/*" {
			closing = "*/"
		}
		n := bytes.Index(text[at+len(opening):], []byte(closing))
		if n < 0 {
			return len(text)
		}
		return at + len(opening) + n + len(closing)
	}
	return at
}

// stringEnd returns the length of a string's quote and where it ends. A quote
// that is not closed, such as an apostrophe in markup, starts no string.
func (l *Language) stringEnd(text []byte, at int) (width, end int) {
	quote, isLong := text[at:at+1], false
	for _, long := range l.longQuotes {
		if bytes.HasPrefix(text[at:], []byte(long)) {
			quote = []byte(long)
			isLong = true
		}
	}
	limit := len(text)
	if quote[0] == '\'' && l.charQuote {
		limit = min(limit, at+len(`'\''`))
	}
	isRaw := l == golang && quote[0] == '`'
	for i := at + len(quote); i < limit; i++ {
		switch {
		case text[i] == '\\' && !isRaw:
			i++
		case text[i] == quote[0] && bytes.HasPrefix(text[i:], quote):
			return len(quote), i + len(quote)
		case text[i] == '\n' && !isLong:
			return 0, at
		}
	}
	return 0, at
}

// IsNameByte reports whether a byte can be part of a name.
func IsNameByte(b byte) bool {
	return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b == '_' || b == '$' || b >= 0x80
}

// firstWord splits off the name that text starts with, and the blanks after it.
func firstWord(text []byte) (word, rest []byte) {
	end := 0
	for end < len(text) && (IsNameByte(text[end]) || end == 0 && text[0] == '#') {
		end++
	}
	return text[:end], bytes.TrimLeft(text[end:], " \t")
}

// lastWord splits off the name that text ends with.
func lastWord(text []byte) (rest, word []byte) {
	text = bytes.TrimRight(text, " \t?!")
	start := len(text)
	for start > 0 && IsNameByte(text[start-1]) {
		start--
	}
	return bytes.TrimRight(text[:start], " \t"), text[start:]
}

// afterGroup skips the brackets that text starts with, if it does, and the blanks after them.
func afterGroup(text []byte, opening, closing byte) []byte {
	if len(text) == 0 || text[0] != opening {
		return text
	}
	depth := 0
	for i, b := range text {
		if b == opening {
			depth++
		}
		if b == closing {
			depth--
		}
		if depth == 0 {
			return bytes.TrimLeft(text[i+1:], " \t")
		}
	}
	return nil
}
