package adapterkit

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// sealMark starts a link definition, which Markdown does not show.
const sealMark = "[flightroom]: #"

// seal returns the checksum that ends a body of ours. As the body itself tells
// whether anybody has edited it, a lost reply or another replica changes nothing.
func seal(body string) string {
	// Hosts trim a body and change its line endings.
	words := strings.Join(strings.Fields(body), " ")
	return fmt.Sprintf("\n\n%s%.4x", sealMark, sha256.Sum256([]byte(words)))
}

func sealIsWhole(sealed string) bool {
	at := strings.LastIndex(sealed, sealMark)
	return at >= 0 && strings.TrimSpace(sealed[at:]) == strings.TrimSpace(seal(sealed[:at]))
}

// Unsealed returns a body without its seal, for a place that does not take Markdown and so would show it.
func Unsealed(sealed string) string {
	body, _, _ := strings.Cut(sealed, "\n\n"+sealMark)
	return body
}
