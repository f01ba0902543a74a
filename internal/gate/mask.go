package gate

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flightroom/internal/change"
	"flightroom/internal/secrets"
)

const maskWords = "[masked secret"

// masked is a file with a numbered placeholder for each secret.
type masked struct {
	content []byte
	pieces  []piece
	// numbers holds each piece's number.
	numbers []int
	// prefix starts every placeholder, and occurs nowhere in the content.
	prefix string
}

// piece is the part of a secret on one line, so that masking keeps line numbers.
type piece struct{ start, end int }

func pieces(content []byte) []piece {
	var found []piece
	for _, span := range secrets.Find(content) {
		start := span.Start
		for line := range bytes.Lines(content[span.Start:span.End]) {
			if text := bytes.TrimRight(line, "\r\n"); len(text) > 0 {
				found = append(found, piece{start, start + len(text)})
			}
			start += len(line)
		}
	}
	return found
}

func mask(content []byte) masked {
	m := masked{content: content, pieces: pieces(content), prefix: maskWords + " "}
	for i := range m.pieces {
		m.numbers = append(m.numbers, i+1)
	}
	for len(m.pieces) > 0 && bytes.Contains(content, []byte(m.prefix)) {
		m.prefix += strings.Repeat("#", len(m.prefix)-len(maskWords))
	}
	return m
}

// mask masks the present content of a file in the work copy.
func (r *Repository) mask(path string, content []byte) masked {
	m := mask(content)
	if len(m.pieces) == 0 {
		return m
	}
	if f, changed := change.Files(r.Whole().Joined()).Find(path); changed {
		return m.numberedAs(mask(f.Old.Content))
	}
	return m
}

// numberedAs gives each secret the number that it has in the original. Were the
// rest to move up when one is removed, the model's next edit would hit the wrong one.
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
			m.numbers[i], known[secret] = known[secret][0], known[secret][1:]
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

// restore puts the secrets back into an edited text. The secrets in the result
// must be exactly those put back: one more was written by the model, and one
// fewer would show in the next read.
func (m masked) restore(edited string) ([]byte, error) {
	var (
		content  = make([]byte, 0, len(edited))
		restored []piece
		unused   = map[string][]byte{}
		from     int
	)
	for i, number := range m.numbers {
		unused[strconv.Itoa(number)] = m.secret(i)
	}
	if placeholder := m.placeholder(); placeholder != nil {
		for _, at := range placeholder.FindAllStringSubmatchIndex(edited, -1) {
			number := edited[at[2]:at[3]]
			secret, ok := unused[number]
			if !ok {
				continue
			}
			delete(unused, number)
			content = append(content, edited[from:at[0]]...)
			restored = append(restored, piece{len(content), len(content) + len(secret)})
			content, from = append(content, secret...), at[1]
		}
	}
	content = append(content, edited[from:]...)
	altered := len(unused) > 0 && len(remnant.FindAllIndex(content, -1)) > len(remnant.FindAllIndex(m.content, -1))
	if altered || bytes.Count(content, []byte(maskWords)) > bytes.Count(m.content, []byte(maskWords)) {
		return nil, guarded("a masked secret cannot be copied, altered or brought in from elsewhere; keep its placeholder exactly once, or remove it whole")
	}
	switch found := pieces(content); {
	case slices.Equal(found, restored):
		return content, nil
	case len(found) > len(restored):
		return nil, guarded("the new text holds what looks like a secret, and a proposal never adds one; read it from configuration instead")
	default:
		return nil, guarded("this edit would alter a masked secret or the text that marks it as one; leave that part as it is, or remove the secret whole")
	}
}
