package gate

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/secrets"
)

const maskWords = "[masked secret"

// masked is a file with a numbered placeholder for each secret.
type masked struct {
	path    string
	content []byte
	pieces  []piece
	// numbers holds each piece's number.
	numbers []int
	// prefix starts every placeholder, and occurs nowhere in the content.
	prefix string
}

// piece is the part of a secret on one line, so that masking keeps line numbers.
type piece struct {
	start, end int
	byPlace    bool
}

func pieces(path string, content []byte) []piece {
	var found []piece
	for _, span := range secrets.Find(path, content) {
		start := span.Start
		for line := range bytes.Lines(content[span.Start:span.End]) {
			if text := bytes.TrimRight(line, "\r\n"); len(text) > 0 {
				found = append(found, piece{start, start + len(text), span.ByPlace})
			}
			start += len(line)
		}
	}
	return found
}

func mask(path string, content []byte) masked {
	m := masked{path: path, content: content, pieces: pieces(path, content), prefix: maskWords + " "}
	for i := range m.pieces {
		m.numbers = append(m.numbers, i+1)
	}
	for len(m.pieces) > 0 && bytes.Contains(content, []byte(m.prefix)) {
		m.prefix += strings.Repeat("#", len(m.prefix)-len(maskWords))
	}
	return m
}

// mask masks the present content of a file in the work copy. Each secret keeps
// its number: were the rest to move up when one is removed, the model's next
// edit would hit the wrong one.
func (r *Repository) mask(path string, content []byte) masked {
	m := mask(path, content)
	if len(m.pieces) == 0 {
		return m
	}
	if numbers := r.gate.ledger.Numbers[r.key(path)]; len(numbers) == len(m.pieces) {
		m.numbers = numbers
	} else if f, changed := r.changeTo(path); changed {
		m = m.numberedAs(mask(cmp.Or(f.From, path), charset.Decode(f.Old.Content)))
	}
	return m
}

// numberedAs gives each secret the number that it has in the original. It is
// for versions that this run's model did not write, since it goes by value: a
// guess that the model wrote itself would show whether it was right.
func (m masked) numberedAs(original masked) masked {
	known := map[string][]int{}
	for i, number := range original.numbers {
		secret := string(original.secret(i))
		known[secret] = append(known[secret], number)
	}
	m.numbers = make([]int, len(m.pieces))
	for i := range m.numbers {
		m.numbers[i] = len(original.pieces) + i + 1
		if secret := string(m.secret(i)); len(known[secret]) > 0 {
			m.numbers[i] = known[secret][0]
			known[secret] = known[secret][1:]
		}
	}
	return m
}

func (m masked) secret(i int) []byte { return m.content[m.pieces[i].start:m.pieces[i].end] }

// render returns content[from:to] as the model may see it. No piece may straddle either end.
func (m masked) render(from, to int) string {
	var out strings.Builder
	for i := m.firstPieceAt(from); i < len(m.pieces) && m.pieces[i].start < to; i++ {
		out.Write(m.content[from:m.pieces[i].start])
		fmt.Fprintf(&out, "%s%d]", m.prefix, m.numbers[i])
		from = m.pieces[i].end
	}
	out.Write(m.content[from:to])
	return out.String()
}

func (m masked) firstPieceAt(offset int) int {
	i, _ := slices.BinarySearchFunc(m.pieces, offset, func(p piece, offset int) int { return p.start - offset })
	return i
}

func (m masked) text() string { return m.render(0, len(m.content)) }

// placeholder is nil if nothing is masked. Its group is the number.
func (m masked) placeholder() *regexp.Regexp {
	if len(m.pieces) == 0 {
		return nil
	}
	return regexp.MustCompile(regexp.QuoteMeta(m.prefix) + `(\d+)\]`)
}

// remnant matches what is left of a placeholder that was altered.
var remnant = regexp.MustCompile(`(?i)\[\s*masked|secret[\s_#]*\d+\s*\]`)

// restore puts the secrets back into an edited text. Each must still be found,
// or the next read would show it. Of new ones, only a secret that is known by
// its place is let through, as it may be an example or a test's.
func (m masked) restore(edited string) (masked, error) {
	content, restored, unused := m.fill(edited)
	altered := unused > 0 && len(remnant.FindAllIndex(content, -1)) > len(remnant.FindAllIndex(m.content, -1))
	if altered || bytes.Count(content, []byte(maskWords)) > bytes.Count(m.content, []byte(maskWords)) {
		return masked{}, guarded("a masked secret cannot be copied, altered or brought in from elsewhere; keep its placeholder exactly once, or remove it whole")
	}
	after := mask(m.path, content)
	highest := slices.Max(append([]int{0}, m.numbers...))
	for i, p := range after.pieces {
		number, isOld := restored[[2]int{p.start, p.end}]
		delete(restored, [2]int{p.start, p.end})
		if !isOld && !p.byPlace {
			return masked{}, guarded("the new text holds what looks like a secret, and a proposal never adds one; read it from configuration instead")
		}
		if !isOld {
			highest++
			number = highest
		}
		after.numbers[i] = number
	}
	if len(restored) > 0 {
		return masked{}, guarded("this edit would alter a masked secret or the text that marks it as one; leave that part as it is, or remove the secret whole")
	}
	return after, nil
}

// fill replaces the first use of each placeholder. It returns the number that
// went to each range of the content, and how many secrets were left out.
func (m masked) fill(edited string) (content []byte, restored map[[2]int]int, unused int) {
	placeholder := m.placeholder()
	if placeholder == nil {
		return []byte(edited), nil, 0
	}
	left := map[string]int{}
	for i, number := range m.numbers {
		left[strconv.Itoa(number)] = i
	}
	restored = map[[2]int]int{}
	from := 0
	for _, at := range placeholder.FindAllStringSubmatchIndex(edited, -1) {
		number := edited[at[2]:at[3]]
		i, ok := left[number]
		if !ok {
			continue
		}
		delete(left, number)
		content = append(content, edited[from:at[0]]...)
		restored[[2]int{len(content), len(content) + len(m.secret(i))}] = m.numbers[i]
		content = append(content, m.secret(i)...)
		from = at[1]
	}
	return append(content, edited[from:]...), restored, len(left)
}

// staysMaskedAs reports whether every secret would still be masked under another
// name. What is a password in settings.ini would be a variable in settings.py.
func (m masked) staysMaskedAs(path string) bool {
	moved := masked{pieces: pieces(path, m.content)}
	return !slices.ContainsFunc(m.pieces, func(p piece) bool {
		i := moved.firstPieceAt(p.start+1) - 1
		return i < 0 || moved.pieces[i].end < p.end
	})
}
