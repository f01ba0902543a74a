// Package safetext tidies text from outside, and keeps it from acting as anything but text.
package safetext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// emojiStyle follows many an ordinary emoji.
const emojiStyle = '\uFE0F'

// Hidden reports whether a character steers a terminal or the direction of
// text, or takes up no room. Tab and newline are not hidden.
func Hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r != '\t' && r != '\n' && unicode.IsControl(r)
	}
	const brailleBlank = '\u2800'
	return r == brailleBlank || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point) ||
		unicode.Is(unicode.Variation_Selector, r) && r != emojiStyle
}

// Visible spells out every hidden character, as in <U+001B>.
func Visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if Hidden(r) {
			fmt.Fprintf(&out, "<U+%04X>", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line returns text as one line of at most limit characters, with no control characters.
func Line(text string, limit int) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\uFEFF'
	})
	return Cut(strings.Join(words, " "), limit)
}

// Cut shortens text to at most limit characters, the last being an ellipsis.
func Cut(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}

// CutBytes shortens text to at most limit bytes without splitting a character.
func CutBytes(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit
	for end > 0 && end > limit-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}
