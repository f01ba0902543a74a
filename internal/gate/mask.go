package gate

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flightroom/internal/secrets"
)

const maskWords = "[masked secret"

// masked is a file with a numbered placeholder for each secret.
type masked struct {
	content []byte
	pieces  []piece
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
	for len(m.pieces) > 0 && bytes.Contains(content, []byte(m.prefix)) {
		m.prefix += strings.Repeat("#", len(m.prefix)-len(maskWords))
	}
	return m
}

// render returns content[from:to] as the model may see it. No piece may straddle either end.
func (m masked) render(from, to int) string {
	var out strings.Builder
	for i := m.firstPieceAt(from); i < len(m.pieces) && m.pieces[i].start < to; i++ {
		out.Write(m.content[from:m.pieces[i].start])
		fmt.Fprintf(&out, "%s%d]", m.prefix, i+1)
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

// restore puts the secrets back into an edited text. The secrets in the result
// must be exactly those put back: one more was written by the model, and one
// fewer would show in the next read.
func (m masked) restore(edited string) ([]byte, error) {
	var (
		content  = make([]byte, 0, len(edited))
		restored []piece
		used     = map[int]bool{}
		from     int
	)
	if len(m.pieces) > 0 {
		for _, at := range regexp.MustCompile(regexp.QuoteMeta(m.prefix)+`(\d{1,9})\]`).FindAllStringSubmatchIndex(edited, -1) {
			n, _ := strconv.Atoi(edited[at[2]:at[3]]) // at most nine digits
			if n < 1 || n > len(m.pieces) || used[n] {
				continue
			}
			secret := m.content[m.pieces[n-1].start:m.pieces[n-1].end]
			content = append(content, edited[from:at[0]]...)
			restored = append(restored, piece{len(content), len(content) + len(secret)})
			content, from, used[n] = append(content, secret...), at[1], true
		}
	}
	content = append(content, edited[from:]...)
	if bytes.Count(content, []byte(maskWords)) > bytes.Count(m.content, []byte(maskWords)) {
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
