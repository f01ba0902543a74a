package secrets

import (
	"bytes"
	"regexp"
)

// gitleaks' rule finds only the first entry of a Kubernetes Secret, which is
// enough for a report. Masking needs them all.
const kubernetesRule = "kubernetes-secret-yaml"

var (
	secretKind   = regexp.MustCompile(`(?i)\bkind[\\"']*[ \t]*:[ \t\\"']*secret\b`)
	dataKey      = regexp.MustCompile(`^["']?data["']?[ \t]*:\s*(?:#|$)`)
	encodedValue = regexp.MustCompile(`^(?:\S+[ \t]*:[ \t]+)?(?:[&!]\S+[ \t]+)*["']?([A-Za-z0-9+/]{6,}={0,2})["']?\s*(?:#|$)`)
	// JSON, also inside an annotation, and YAML's flow style.
	bracedData  = regexp.MustCompile(`\bdata[\\"']*\s*:\s*\{[^{}]*\}`)
	bracedValue = regexp.MustCompile(`:[\s\\"']*([A-Za-z0-9+/]{6,}={0,2})[\s\\"']*[,}]`)
	// Examples hold a word such as CHANGEME.
	oneWord    = regexp.MustCompile(`^(?:[A-Z]+|[a-z]+)$`)
	entryValue = regexp.MustCompile(`([A-Za-z0-9+/]+=*)["']?$`)
)

// valueOfEntry narrows gitleaks' "key: value" to the value.
func valueOfEntry(text []byte, entry Span) Span {
	if at := entryValue.FindSubmatchIndex(text[entry.Start:entry.End]); at != nil {
		return Span{entry.Start + at[2], entry.Start + at[3], entry.Rule}
	}
	return entry
}

// mapping is a YAML mapping whose end has not been reached. Its kind may come after its data.
type mapping struct {
	column           int
	isSecret, inData bool
	values           []Span
}

// kubernetesValues finds the base64 values under a Secret's data.
func kubernetesValues(text []byte) []Span {
	if !declaresSecret(text) {
		return nil
	}
	spans := indentedValues(text)
	for _, block := range bracedData.FindAllIndex(text, -1) {
		for _, at := range bracedValue.FindAllSubmatchIndex(text[block[0]:block[1]], -1) {
			if value := (Span{block[0] + at[2], block[0] + at[3], kubernetesRule}); isBase64(text[value.Start:value.End]) {
				spans = append(spans, value)
			}
		}
	}
	return spans
}

// declaresSecret runs the pattern only beside the word, as every file that a search hits passes here.
func declaresSecret(text []byte) bool {
	const word, before = "Secret", 32
	for {
		at := bytes.Index(text, []byte(word))
		if at < 0 {
			return false
		}
		if near := text[max(0, at-before):min(len(text), at+len(word)+1)]; bytes.Contains(near, []byte("kind")) && secretKind.Match(near) {
			return true
		}
		text = text[at+len(word):]
	}
}

func indentedValues(text []byte) (spans []Span) {
	var open []mapping
	closeFrom := func(column int) {
		for ; len(open) > 0 && open[len(open)-1].column >= column; open = open[:len(open)-1] {
			if m := open[len(open)-1]; m.isSecret {
				spans = append(spans, m.values...)
			}
		}
	}
	next := 0
	for line := range bytes.Lines(text) {
		rest := bytes.TrimLeft(line, " -")
		column := len(line) - len(rest)
		start := next + column
		next += len(line)
		if dash := bytes.IndexByte(line[:column], '-'); bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(rest, []byte("```")) {
			closeFrom(0)
		} else if dash >= 0 {
			closeFrom(dash + 1)
		}
		if len(bytes.TrimSpace(rest)) == 0 || rest[0] == '#' || bytes.HasPrefix(rest, []byte("{{")) {
			continue
		}
		closeFrom(column + 1)
		if n := len(open); n == 0 || open[n-1].column < column && !open[n-1].inData {
			open = append(open, mapping{column: column})
		}
		m := &open[len(open)-1]
		if m.column == column {
			m.isSecret, m.inData = m.isSecret || bytes.HasPrefix(bytes.TrimLeft(rest, `"'`), []byte("kind")) && secretKind.Match(rest), dataKey.Match(rest)
		} else if at := encodedValue.FindSubmatchIndex(rest); at != nil && isBase64(rest[at[2]:at[3]]) {
			m.values = append(m.values, Span{start + at[2], start + at[3], kubernetesRule})
		}
	}
	closeFrom(0)
	return spans
}

// isBase64 takes a short value only if its length is right, and a longer one as gitleaks does.
func isBase64(value []byte) bool {
	return (len(value)%4 == 0 || len(value) >= 10) && !oneWord.Match(value)
}
