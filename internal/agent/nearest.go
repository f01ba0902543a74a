package agent

import (
	"strings"

	"flightroom/internal/gate"
)

// missed explains an old_text that does not match, quoting the lines most like it.
func missed(view, old string) (replacement, error) {
	reason := "old_text is not in the file"
	if squeezed := squeeze(old); squeezed != "" && strings.Contains(squeeze(view), squeezed) {
		reason += " as written: only the white space differs"
	}
	at := nearestLine(view, old)
	if at == 0 {
		return replacement{}, gate.Mistake("%s. Read the file, and quote it exactly", reason)
	}
	const before, most, room = 2, 20, 4000
	first := max(at-before, 1)
	p := paginate(view, window{first: first, last: at + min(countLines(old), most) + 1}, room)
	return replacement{nearest: [2]int{first, p.last}}, gate.Mistake("%s. Quote the file exactly.\nThe nearest lines are:\n%s", reason, p.text)
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// nearestLine returns the line at which old most likely starts, or 0. It goes
// by the character pairs that a line shares with old's longest line.
func nearestLine(view, old string) int {
	longest, offset, n := "", 0, 0
	for line := range strings.Lines(old) {
		line = strings.TrimSpace(line)
		if len(line) > len(longest) {
			longest = line
			offset = n
		}
		n++
	}
	pairs := map[string]bool{}
	for i := 1; i < len(longest); i++ {
		pairs[longest[i-1:i+1]] = true
	}
	best, bestScore, n := 0, 0.3, 0
	for line := range strings.Lines(view) {
		n++
		line = strings.TrimSpace(line)
		shared := 0
		for i := 1; i < len(line); i++ {
			if pairs[line[i-1:i+1]] {
				shared++
			}
		}
		if score := 2 * float64(min(shared, len(longest))) / float64(len(line)+len(longest)+1); score > bestScore {
			best = max(n-offset, 1)
			bestScore = score
		}
	}
	return best
}
