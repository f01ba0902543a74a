package secrets

import (
	"bytes"
	"slices"

	"flightroom/internal/limits"
)

// placeRule is the rule of every secret that is known by its place.
const placeRule = "place"

// scanner finds secrets by their place. It jumps from cue to cue, and reads a
// bounded way around each with tokens that all languages share: names, quoted
// text, operators and brackets. So it takes linear time, and needs no file to parse.
type scanner struct {
	text    []byte
	dialect dialect
	// translated is set for a file of labels in some language.
	translated bool
	spans      []Span
	taken      map[stretch]bool
	// resume is where the next cue may start.
	resume int
	// long is the latest value that was followed beyond limits.SecretReach.
	long stretch
	// listed is how far a list of secrets has been followed.
	listed int
	// tabled is where the latest table of a document ends.
	tabled int
	// lastPair, lastDSN and lastPiped bound the look backwards from the next of their kind.
	lastPair, lastDSN, lastPiped int
	// nextQuote is the first quote at or after the last offset that was asked about.
	nextQuote int
	line      lineState
}

// cue is text, in lower case, near which a secret may stand.
type cue struct {
	text string
	read func(s *scanner, at int)
}

type cueIndex struct {
	slots [1 << slotBits]uint8
	cues  [][]cue
}

var cues = func() *cueIndex {
	ix := &cueIndex{cues: make([][]cue, 1)}
	add := func(read func(*scanner, int), texts ...string) {
		for _, text := range texts {
			slot := &ix.slots[slotOf([]byte(text+" "))]
			if *slot == 0 {
				*slot = uint8(len(ix.cues))
				ix.cues = append(ix.cues, nil)
			}
			ix.cues[*slot] = append(ix.cues[*slot], cue{text, read})
		}
	}
	add((*scanner).readCommand, commandNames()...)
	add((*scanner).readScheme, "bearer ", "basic ")
	add((*scanner).readURL, "://", `:\/\/`)
	add((*scanner).readMarkdownTable, "|--", "| --", "|:-", "| :-", "-- |")
	add((*scanner).readDSN, "@tcp(", "@unix(", "thin:")
	add((*scanner).readName, "pass", "pwd", "pw ", "pw=", "pw:", `pw"`, "pw'", "psk", "secret", "token", "key", "auth", "cred",
		"salt", "pepper", "sig=", "cookie", "bearer", "identified", "login", "connect(", "connection(", "pdo(", "jwt.", "community ")
	return ix
}()

func placedSecrets(file string, text []byte) []Span {
	s := &scanner{text: text, dialect: dialectOf(file), translated: holdsTranslations(file), taken: map[stretch]bool{}}
	if s.dialect == table {
		s.readTable()
	}
	s.readNamedFile(file)
	for at := 0; at+4 <= len(text); at++ {
		slot := cues.slots[slotOf(text[at:at+4])]
		if slot == 0 {
			continue
		}
		for _, c := range cues.cues[slot] {
			if s.has(at, c.text) {
				c.read(s, at)
			}
		}
		at = max(at, s.resume-1)
	}
	return s.spans
}

// take masks a value if it looks as much like a secret as is demanded, and is not masked yet.
func (s *scanner) take(v value, n name, demand look) bool {
	demand = max(demand, n.demand)
	if v.end <= v.start || demand == never || s.long.start <= v.start && v.start < s.long.end {
		return false
	}
	v = s.withoutWrapping(v, n)
	if s.taken[v.stretch] {
		return false // Several names can lead to one value.
	}
	text := s.text[v.start:v.end]
	isLabel := s.translated && (slices.ContainsFunc(text, isBlank) || !slices.ContainsFunc(text, isDigit))
	if isLabel || !looksAtLeast(demand, text, n.words) {
		return false
	}
	s.taken[v.stretch] = true
	if v.rest != nil {
		v.end = s.skipBack(v.rest(v.end), isSpace)
		s.long = v.stretch
	}
	s.spans = append(s.spans, Span{Start: v.start, End: v.end, Rule: placeRule, ByPlace: true})
	return true
}

// at returns the byte at an offset. Beyond either end of the text lie line ends.
func (s *scanner) at(i int) byte {
	if i < 0 || i >= len(s.text) {
		return '\n'
	}
	return s.text[i]
}

// has reports whether the text goes on with a prefix, which is given in lower case.
func (s *scanner) has(i int, prefix string) bool {
	if i < 0 || i+len(prefix) > len(s.text) {
		return false
	}
	for j := range len(prefix) {
		if b := s.text[i+j]; b != prefix[j] && (!isUpper(b) || b|0x20 != prefix[j]) {
			return false
		}
	}
	return true
}

// reach is how far the scanner looks from an offset.
func (s *scanner) reach(from int) int { return min(len(s.text), from+limits.SecretReach) }

// skip returns the first offset, within reach, whose byte is not of a class.
func (s *scanner) skip(from int, class func(byte) bool) int {
	end := s.reach(from)
	for from < end && class(s.text[from]) {
		from++
	}
	return from
}

// skipBack returns where the run of a class that ends at an offset starts, within reach.
func (s *scanner) skipBack(end int, class func(byte) bool) int {
	first := max(0, end-limits.SecretReach)
	for end > first && class(s.text[end-1]) {
		end--
	}
	return end
}

// hasQuoteNear spares most names in code any further reading.
func (s *scanner) hasQuoteNear(at int) bool {
	s.nextQuote = max(s.nextQuote, at)
	for s.nextQuote < s.reach(at) && !isQuote(s.text[s.nextQuote]) {
		s.nextQuote++
	}
	return s.nextQuote < s.reach(at)
}

func withinLine(b byte) bool { return b != '\n' }

// lineState is what is open at an offset, as far as its own line tells.
type lineState struct {
	offset  int
	quote   byte
	comment bool
}

// stateAt only moves forward, so a long line is read once.
func (s *scanner) stateAt(offset int) lineState {
	l := &s.line
	if l.offset < offset {
		if i := bytes.LastIndexByte(s.text[l.offset:offset], '\n'); i >= 0 {
			*l = lineState{offset: l.offset + i + 1}
		}
	}
	for ; l.offset < offset; l.offset++ {
		switch b := s.text[l.offset]; {
		case b == '\\':
			l.offset++
		case l.quote != 0:
			if b == l.quote {
				l.quote = 0
			}
		case b == '\'' && isLetter(s.at(l.offset-1)) && isLetter(s.at(l.offset-2)):
			// An apostrophe.
		case isQuote(b):
			l.quote = b
		case b == '#' && isBlank(s.at(l.offset+1)) || b == '/' && isOneOf(s.at(l.offset+1), "/*"):
			l.comment = true
		}
	}
	return *l
}
