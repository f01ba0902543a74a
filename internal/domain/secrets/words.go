package secrets

import (
	"bytes"
	"iter"
	"strings"
)

func isLower(b byte) bool  { return 'a' <= b && b <= 'z' || b >= 0x80 }
func isUpper(b byte) bool  { return 'A' <= b && b <= 'Z' }
func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return isLower(b) || isUpper(b) }
func isAlnum(b byte) bool  { return isLetter(b) || isDigit(b) }
func isBlank(b byte) bool  { return b == ' ' || b == '\t' }
func isSpace(b byte) bool  { return isBlank(b) || b == '\n' || b == '\r' }
func isQuote(b byte) bool  { return b == '"' || b == '\'' || b == '`' }

func isOneOf(b byte, set string) bool { return strings.IndexByte(set, b) >= 0 }

// wordSet is a vocabulary, in lower case.
type wordSet map[string]bool

func setOf(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// chunks yields the words and numbers of a name in any style: dbPassword2,
// DB_PASSWORD_2 and db.password-2 all have three.
func chunks(text []byte) iter.Seq[stretch] {
	return func(yield func(stretch) bool) {
		for start := 0; start < len(text); {
			if !isAlnum(text[start]) {
				start++
				continue
			}
			end := start + 1
			for end < len(text) && continuesChunk(text, end) {
				end++
			}
			if !yield(stretch{start, end}) {
				return
			}
			start = end
		}
	}
}

func continuesChunk(text []byte, at int) bool {
	before, b := text[at-1], text[at]
	switch {
	case isDigit(b):
		return isDigit(before)
	case isUpper(b): // The K of APIKey starts a word.
		return isUpper(before) && (at+1 == len(text) || !isLower(text[at+1]))
	}
	return isLower(b) && isLetter(before)
}

// wordsOf returns the words of a name in lower case, without its numbers.
func wordsOf(text []byte) []string {
	words := make([]string, 0, 4)
	for c := range chunks(text) {
		if !isDigit(text[c.start]) {
			words = append(words, strings.ToLower(string(text[c.start:c.end])))
		}
	}
	return words
}

// followers lists, from a to z, the letters that often follow each in the words
// that programmers write.
var followers = [26]string{
	"bcdfgiklmnprstuvwxyz", "aeijloprsuy", "acehiklorstuy", "abdegilmorsuvy", "abcdefgiklmnopqrstuvwxy", "aefilortuy",
	"aeghilmnorsu", "aeimortuy", "abcdefgklmnoprstvxz", "aeosu", "aeinsu", "adefilopstuvy", "abeilmopsuy",
	"acdefgiklmnopstuvy", "abcdefgiklmnoprstuvwxy", "adehiloprstuy", "lu", "abcdefgiklmnoprstuvwy", "acehiklmnopqstuwy",
	"acehilmoprstuwy", "abcdefgilmnprst", "aeio", "aehinors", "aceipt", "elmnopst", "aeio",
}

// readsAsWord allows a long word one odd pair of letters, where two words were run together.
func readsAsWord(word []byte) bool {
	const shortest, lettersPerOddPair = 3, 7
	if len(word) < shortest || isDigit(word[0]) {
		return false
	}
	odd := 0
	for i := 1; i < len(word); i++ {
		first, second := word[i-1]|0x20, word[i]|0x20
		if first <= 'z' && second <= 'z' && !isOneOf(second, followers[first-'a']) {
			odd++
		}
	}
	return odd <= len(word)/lettersPerOddPair
}

// noise counts the letters and digits of a value, and those among them that are in no word.
func noise(value []byte) (noisy, all int) {
	const abbreviation, separators = 4, "_-./:;, "
	mixedCase := bytes.ContainsFunc(value, func(r rune) bool { return 'a' <= r && r <= 'z' })
	for c := range chunks(value) {
		chunk := value[c.start:c.end]
		all += len(chunk)
		apart := (c.start == 0 || isOneOf(value[c.start-1], separators)) && (c.end == len(value) || isOneOf(value[c.end], separators))
		// Capitals in the midst of small letters spell a word only by chance.
		byChance := mixedCase && !apart && isUpper(chunk[len(chunk)-1])
		if isWord := readsAsWord(chunk) && !byChance; !isWord && (!apart || len(chunk) > abbreviation) {
			noisy += len(chunk)
		}
	}
	return noisy, all
}
