package secrets

import (
	"bytes"
	"regexp"
)

// In a Kubernetes Secret every value is secret, whatever its key. gitleaks'
// rule of this name finds only the first.
const kubernetesRule = "kubernetes-secret-yaml"

var (
	secretKind = regexp.MustCompile(`(?i)\bkind[\\"']*[ \t]*:[ \t\\"']*secret\b`)
	dataKey    = regexp.MustCompile(`^["']?(?:data|stringData)["']?[ \t]*:\s*(?:#|$)`)
	// entryValue matches a line below such a key. One of its groups is the value.
	entryValue = regexp.MustCompile(`^(?:\S+[ \t]*:[ \t]+)?(?:(?:&|!!)\S+[ \t]+)*(?:"(.*)"|'(.*)'|(\S.*?))(?:[ \t]+#.*)?\s*$`)
	// JSON, also inside an annotation, and YAML's flow style.
	bracedData  = regexp.MustCompile(`\b(?:data|stringData)[\\"']*\s*:\s*\{[^{}]*\}`)
	bracedValue = regexp.MustCompile(`:\s*(?:\\"(.*?)\\"|"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s,{}"']+))\s*[,}]`)
)

// mapping is a YAML mapping whose end has not been reached. Its kind may come after its data.
type mapping struct {
	column           int
	isSecret, inData bool
	values           []Span
}

// kubernetesValues finds the values under a Secret's data and stringData.
func kubernetesValues(text []byte) []Span {
	if !declaresSecret(text) {
		return nil
	}
	spans := indentedValues(text)
	for _, block := range bracedData.FindAllIndex(text, -1) {
		for _, groups := range bracedValue.FindAllSubmatchIndex(text[block[0]:block[1]], -1) {
			spans = appendEntry(spans, text, block[0], groups)
		}
	}
	return spans
}

// appendEntry adds the value that a match at an offset holds, unless it is a reference or a placeholder.
func appendEntry(spans []Span, text []byte, offset int, groups []int) []Span {
	start, end := firstFilled(groups)
	value := text[offset+start : offset+end]
	if bytes.HasSuffix(value, []byte(":")) || lookOf(value, nil) == harmless {
		return spans
	}
	return append(spans, Span{Start: offset + start, End: offset + end, Rule: kubernetesRule, ByPlace: true})
}

// declaresSecret runs the pattern only beside the word, as every file that a search hits passes here.
func declaresSecret(text []byte) bool {
	const word, before = "Secret", 32
	for {
		at := bytes.Index(text, []byte(word))
		if at < 0 {
			return false
		}
		near := text[max(0, at-before):min(len(text), at+len(word)+1)]
		if bytes.Contains(near, []byte("kind")) && secretKind.Match(near) {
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
		if bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(rest, []byte("```")) {
			closeFrom(0)
		} else if dash := bytes.IndexByte(line[:column], '-'); dash >= 0 {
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
			m.isSecret = m.isSecret || bytes.HasPrefix(bytes.TrimLeft(rest, `"'`), []byte("kind")) && secretKind.Match(rest)
			m.inData = dataKey.Match(rest)
		} else if groups := entryValue.FindSubmatchIndex(rest); groups != nil {
			m.values = appendEntry(m.values, text, start, groups)
		}
	}
	closeFrom(0)
	return spans
}
