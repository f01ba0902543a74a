package secrets

import (
	"bytes"
	"encoding/base64"
	"regexp"
)

const encodedKeyRule = "private-key-base64"

// shortestKey is the length in base64 of an Ed25519 key, the shortest that there is.
const shortestKey = 64

var inBase64 = func() (set [256]bool) {
	for b := range byte(0x80) {
		set[b] = isAlnum(b) || isOneOf(b, "+/-_")
	}
	return set
}()

// bareKey matches, in base64, how a private key starts without its BEGIN line: in
// PKCS #8, PKCS #1, SEC 1 or OpenSSH's format. A certificate or a public key has no version there.
var bareKey = regexp.MustCompile(`^(?:MI[I-J]..[AQgw]IBA(?:DANBgkqhkiG9w0BAQEFAAS|AK[BC])|MIG.AgEAM[AB]|MHcCAQEEI|MIG.AgEBB|MC4CAQAwBQYDK2V|b3BlbnNzaC1rZXktdjE)`)

// encodedKeys finds base64 that holds a private key: a PEM file, or a service
// account's JSON, as people encode them to fit a variable.
func encodedKeys(text []byte) []Span {
	const shortestLine = 48
	var spans []Span
	// Every run that is long enough holds one of these offsets.
	for at := 0; at < len(text); at += shortestLine {
		if !inBase64[text[at]] {
			continue
		}
		run := stretch{at, endOfBase64(text, at)}
		for run.start > 0 && inBase64[text[run.start-1]] {
			run.start--
		}
		if run.end-run.start < shortestLine {
			continue
		}
		encoded, end := unwrap(text, run)
		if len(encoded) >= shortestKey && holdsKey(encoded) {
			spans = append(spans, Span{Start: run.start, End: end, Rule: encodedKeyRule})
		}
		at = end
	}
	return spans
}

func endOfBase64(text []byte, at int) int {
	for at < len(text) && inBase64[text[at]] {
		at++
	}
	return at
}

// unwrap joins a run of base64 with the lines that go on with it, and returns where they end.
func unwrap(text []byte, first stretch) (encoded []byte, end int) {
	width := first.end - first.start
	encoded = bytes.Clone(text[first.start:first.end])
	end = first.end
	for full := true; full; {
		next := afterLineBreak(text, end)
		last := endOfBase64(text, next)
		isAlone := last == len(text) || isOneOf(text[last], "=\n\"'\\<")
		if next == end || last == next || last-next > width || !isAlone {
			break
		}
		encoded = append(encoded, text[next:last]...)
		end = last
		full = last-next == width
	}
	for end < len(text) && text[end] == '=' {
		end++
	}
	return encoded, end
}

// afterLineBreak skips a line break, real or escaped, with the quotes and indentation around it.
func afterLineBreak(text []byte, at int) int {
	broken := false
	for next := at; next < min(len(text), at+nextLineWithin); next++ {
		switch b := text[next]; {
		case b == '\n' || b == 'n' && text[next-1] == '\\':
			broken = true
		case !isOneOf(b, " \t\\\"'") && (b != '+' || broken):
			if broken {
				return next
			}
			return at
		}
	}
	return at
}

func holdsKey(encoded []byte) bool {
	if bareKey.Match(encoded[:shortestKey]) {
		return true
	}
	for i, b := range encoded {
		switch b { // the alphabet for URLs
		case '-':
			encoded[i] = '+'
		case '_':
			encoded[i] = '/'
		}
	}
	decoded := make([]byte, len(encoded))
	// The run may start with a few bytes that are not part of the encoding.
	for skipped := range 4 {
		n, _ := base64.RawStdEncoding.Decode(decoded, encoded[skipped:]) // What comes before a ragged end is enough.
		if bytes.Contains(decoded[:n], []byte("PRIVATE KEY")) {
			return true
		}
	}
	return false
}
