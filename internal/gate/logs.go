package gate

import (
	"bytes"
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/limits"
	"flightroom/internal/pathguard"
)

// WithheldLog stands for a CI log that could not be compared with the withheld files.
const WithheldLog = "(This log is withheld, because it could not be checked for files that policy keeps from the AI.)"

// ScreenLogs changes the logs of checks, by repository, to what a model may see.
func (g *Gate) ScreenLogs(byRepository map[string][]change.Check) {
	for name, checks := range byRepository {
		r, err := g.Repository(name)
		for i := range checks {
			if err != nil {
				checks[i].Log = WithheldLog
				continue
			}
			checks[i].Log = r.ScreenLog(checks[i].Log)
		}
	}
}

// ScreenLog returns a CI log with its secrets masked, and without the lines that
// name or quote a file which the model may not read freely.
func (r *Repository) ScreenLog(log string) string {
	lines := slices.Collect(strings.Lines(secrets.Mask(log)))
	quoting, err := quotingAny(lines, r.withheldContents())
	if err != nil {
		return WithheldLog
	}
	for i, line := range lines {
		if quoting[i] || namesWithheld(r.rules(), line) {
			lines[i] = "(Policy withholds this line.)\n"
		}
	}
	return strings.Join(lines, "")
}

// quotingAny finds the lines that share a phrase with one of the files. A
// test seldom prints a line just as it is stored, so punctuation does not count.
func quotingAny(lines []string, files iter.Seq2[[]byte, error]) (map[int]bool, error) {
	linesWith := map[string][]int{}
	for i, line := range lines {
		var before []byte
		for _, word := range wordsIn(colour.ReplaceAll([]byte(line), nil)) {
			pair := string(before) + " " + string(word)
			linesWith[string(word)] = append(linesWith[string(word)], i)
			linesWith[pair] = append(linesWith[pair], i)
			before = word
		}
	}
	quoting := map[int]bool{}
	for content, err := range files {
		if err != nil {
			return nil, err
		}
		for phrase := range phrases(content) {
			for _, i := range linesWith[string(phrase)] {
				quoting[i] = true
			}
			delete(linesWith, string(phrase))
		}
	}
	return quoting, nil
}

// withheldContents yields each withheld file as CI saw it, and as it was before the job.
func (r *Repository) withheldContents() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, f := range r.source.Pushed.Joined() {
			isWithheld := slices.ContainsFunc(f.Names(), func(name string) bool { return !r.allows(policy.Allow, name) })
			if isWithheld && !yield(f.Old.Content, nil) {
				return
			}
		}
		total := 0
		for entry, err := range r.source.Base.Walk("") {
			if err == nil && (!entry.Mode.IsFile() || r.allows(policy.Allow, entry.Path)) {
				continue
			}
			var content []byte
			if err == nil {
				content, err = r.content(r.source.Base, entry.Path)
			}
			total += len(content)
			if total > limits.TouchedBytes {
				err = errors.New("the withheld files are too large to compare")
			}
			if !yield(content, err) {
				return
			}
		}
	}
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

func wordsIn(text []byte) [][]byte {
	return bytes.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// phrases yields what would give a file away: two words in a row, a word that
// is a field by itself, and one that is long or has a digit.
func phrases(content []byte) iter.Seq[[]byte] {
	const shortestWord, shortestPair, longWord = 4, 7, 12
	isTelling := func(word []byte) bool {
		return len(word) >= longWord || len(word) >= shortestWord && bytes.ContainsAny(word, "0123456789")
	}
	return func(yield func([]byte) bool) {
		var pair []byte
		for line := range bytes.Lines(charset.Decode(content)) {
			var before []byte
			for field := range bytes.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(",;\t|=:\"<>", r) }) {
				words := wordsIn(field)
				for _, word := range words {
					if (isTelling(word) || len(words) == 1 && len(word) >= shortestWord) && !yield(word) {
						return
					}
					pair = append(append(append(pair[:0], before...), ' '), word...)
					if before != nil && len(pair) >= shortestPair && !yield(pair) {
						return
					}
					before = word
				}
			}
		}
	}
}

// A word is taken for a file if it has a dot or slash, or a line number after it.
var wordInLog = regexp.MustCompile(`([\pL\pN_./@+-]{1,400})(:\d)?`)

// namesWithheld holds for a line with a withheld file's name, beside which compilers and test runners quote it.
func namesWithheld(rules policy.Effective, line string) bool {
	for _, word := range wordInLog.FindAllStringSubmatch(line, -1) {
		name := strings.TrimRight(word[1], ".")
		located := word[2] != ""
		// Without a line number, item.key is more likely code than a key file.
		if located && pathguard.IsSealed(name) {
			return true
		}
		// A runner puts its own folder in front.
		for more := located || strings.ContainsAny(name, "./"); more; _, name, more = strings.Cut(name, "/") {
			if name != "" && rules.Rule(policy.Read, name).Action.Stricter(policy.Allow) {
				return true
			}
		}
	}
	return false
}
