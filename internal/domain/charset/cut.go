package charset

import (
	"sort"
	"strings"
	"unicode/utf8"
)

// Cuts knows where a text may be cut without parting the bytes of a character.
type Cuts struct {
	text        string
	valid, utf8 bool
	// escapes are where ISO-2022 text, which is all ASCII bytes, changes its character set.
	escapes []int
}

// CutsOf studies a text once, in linear time.
func CutsOf(text string) Cuts {
	c := Cuts{text: text, valid: utf8.ValidString(text)}
	c.utf8 = c.valid || MostlyUTF8(text)
	if strings.Contains(text, "\x1b$") {
		for i := range len(text) {
			if text[i] == 0x1b {
				c.escapes = append(c.escapes, i)
			}
		}
	}
	return c
}

// MaySplit reports whether an offset lies inside a character in any common
// encoding that the text could have. In Shift-JIS, Big5 and GBK a character's
// second byte can be a letter or a sign such as \, and in GB18030 a digit.
func (c Cuts) MaySplit(at int) bool {
	if at <= 0 || at >= len(c.text) {
		return false
	}
	if i := sort.SearchInts(c.escapes, at) - 1; i >= 0 {
		escape := c.escapes[i]
		if at < escape+len("\x1b(B") || c.text[escape+1] == '$' {
			return true
		}
	}
	if _, size := utf8.DecodeLastRuneInString(c.text[:at]); c.valid || c.utf8 && size > 1 {
		return false
	}
	for start := max(at-3, 0); start < at; start++ {
		if four := c.text[start:min(start+4, len(c.text))]; len(four) == 4 && isPair(four[:2]) && isPair(four[2:]) {
			return true
		}
	}
	return c.text[at-1] >= utf8.RuneSelf && c.text[at] >= '@'
}

// isPair holds for half a character of four bytes in GB18030.
func isPair(two string) bool { return two[0] >= utf8.RuneSelf && '0' <= two[1] && two[1] <= '9' }
