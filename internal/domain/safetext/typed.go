package safetext

import (
	"slices"
	"strings"
	"unicode"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
)

// Trim removes the spaces and the byte order mark that come along with pasted text.
func Trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
}

// Word returns a typed keyword or address in its one spelling.
func Word[T ~string](text T) T { return T(strings.ToLower(Trim(string(text)))) }

// OneOf returns the choice that was typed, in whatever letter case.
func OneOf[T ~string](what string, typed T, choices ...T) (T, error) {
	if word := Word(typed); slices.Contains(choices, word) {
		return word, nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return "", fault.New(fault.Invalid, "The %s must be one of %s, not %q.", what, strings.Join(names, ", "), Line(string(typed), limits.NameCharacters))
}
