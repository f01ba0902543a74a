package secrets

import (
	"bytes"
	"regexp"

	"flightroom/internal/limits"
)

// privateKeyRule is ours, under gitleaks' name. Theirs misses a key that was cut
// short, and takes code that merely names the BEGIN and END lines for a key.
const privateKeyRule = "private-key"

var (
	keyMarker = regexp.MustCompile(`(?i)^-----(BEGIN|END)[ A-Z0-9_-]{0,100}PRIVATE KEY(?: BLOCK)?-----`)
	// A line of key material, however it is quoted or indented.
	keyLine = regexp.MustCompile(`[A-Za-z0-9+/]{32}[A-Za-z0-9+/=]*`)
	// The last line may be short.
	keyLastLine = regexp.MustCompile(`^(?:[\s"'+,#*>]|\\[rn]){1,80}([A-Za-z0-9+/]+={0,2})(?:[ \t]*(?:\n|$)|["'\\])`)
	// A body that is nothing but key material, in lines of any length.
	bareKeyBody = regexp.MustCompile(`^(?:\s|\\[rn])*[\w+/=-]{8}(?:[\w+/=\s-]|\\[rn])*$`)
)

const (
	// Headers such as Proc-Type and Comment come before the first line.
	firstLineWithin = 400
	// Quotes, indentation or a log's timestamp come between two lines.
	nextLineWithin = 120
)

type marker struct {
	stretch
	begins bool
}

func privateKeys(text []byte) []Span {
	var spans []Span
	markers := keyMarkers(text)
	for i, m := range markers {
		if !m.begins {
			continue
		}
		next := marker{stretch{len(text), len(text)}, true}
		if i+1 < len(markers) {
			next = markers[i+1]
		}
		body := text[m.end:next.start]
		material := keyMaterial(body)
		closed := !next.begins && len(body) <= limits.PrivateKeyBytes
		if closed && (material > 0 || bareKeyBody.Match(body)) {
			spans = append(spans, Span{Start: m.start, End: next.end, Rule: privateKeyRule})
		} else if material > 0 {
			spans = append(spans, Span{Start: m.start, End: m.end + material, Rule: privateKeyRule})
		}
	}
	return spans
}

func keyMarkers(text []byte) []marker {
	const dashes, longest = "-----", 140
	var markers []marker
	for at := 0; ; at++ {
		n := bytes.Index(text[at:], []byte(dashes))
		if n < 0 || at+n+len(dashes) == len(text) {
			return markers
		}
		at += n
		if letter := text[at+len(dashes)] | 0x20; letter == 'b' || letter == 'e' {
			if found := keyMarker.Find(text[at:min(len(text), at+longest)]); found != nil {
				markers = append(markers, marker{stretch{at, at + len(found)}, letter == 'b'})
				at += len(found) - 1
			}
		}
	}
}

// keyMaterial returns where the lines of a key end in what follows its BEGIN line, or 0.
func keyMaterial(body []byte) int {
	end := 0
	for within := firstLineWithin; ; within = nextLineWithin {
		line := keyLine.FindIndex(body[end:])
		if line == nil || line[0] > within {
			break
		}
		end += line[1]
	}
	if end > 0 {
		if last := keyLastLine.FindSubmatchIndex(body[end:]); last != nil {
			end += last[3]
		}
	}
	return end
}
