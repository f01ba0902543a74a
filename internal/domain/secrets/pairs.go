package secrets

import (
	"bytes"
	"regexp"
	"slices"

	"flightroom/internal/limits"
)

var (
	// nameField matches the end of what comes before a name that is itself a
	// field's value: name: NAME, key="NAME", <key>NAME.
	nameField = regexp.MustCompile(`(?i)(?:name|key|variable)\\?["']?(?:\s*[:=]>?\s*\\?["']?|>|\s+")(?:[\w-]+[:/])*$`)
	// valueField matches the start of the field that holds its value.
	valueField = regexp.MustCompile(`(?i)(?:^|[\s{,:("'])(?:\w*value|default)\\?["']?[ \t]*[:=]>?|<(?:value|string)>`)
	// nextEntry matches what ends a pair.
	nextEntry = regexp.MustCompile(`(?i)\n\s*-\s|\}|/>|\n\n|[\s<"'](?:name|key)["']?\s*[:=>]`)
	lastEntry = regexp.MustCompile(`(?s)^.*(?:\n\s*-[ \t]|\{|<\w+|\n\n)`)
)

// readPair reads a name and a value that stand in two fields of one entry, in
// either order. It reports whether the name is such a field's value.
func (s *scanner) readPair(n name, after int) bool {
	const lookBack = 48
	lead := s.at(s.skipBack(n.start, isBlank) - 1)
	if !isQuote(lead) && !isOneOf(lead, ":=>/") || isOneOf(s.at(after), "=:(") || !nameField.Match(s.text[max(0, n.start-lookBack):n.start]) {
		return false
	}
	n.within = lineState{}
	start := min(max(s.lastPair, n.start-limits.SecretStretch), n.start)
	s.lastPair = after
	entry := s.text[after:s.reach(after)]
	if end := nextEntry.FindIndex(entry); end != nil {
		entry = entry[:end[0]]
	}
	if isAttribute := isQuote(lead) && s.at(n.start-2) == '='; isAttribute {
		entry, _, _ = bytes.Cut(entry, []byte(">"))
	}
	if s.readValueField(n, after, entry) {
		return true
	}
	if isQuote(lead) && (s.at(after) == '>' || s.has(s.skip(after+len(entry)+1, isSpace), "<value>")) {
		s.readElement(n, after)
		return true
	}
	start += len(lastEntry.Find(s.text[start:n.start]))
	s.readValueField(n, start, s.text[start:n.start])
	return true
}

// readValueField reads the value field in a part of the text, if there is one.
func (s *scanner) readValueField(n name, offset int, part []byte) bool {
	field := valueField.FindIndex(part)
	if field == nil {
		return false
	}
	at := offset + field[1]
	if s.at(offset+field[0]) == '<' {
		s.readElement(n, at-1)
		return true
	}
	at = s.afterTags(s.skip(at, isBlank))
	v, isQuoted := s.quoted(at)
	switch {
	case isQuoted:
		s.take(v, n, joinedWords)
	case s.dialect == code || s.readScalar(n, at):
	case bytes.Contains(part[:field[1]], []byte("\n")) || s.endsLine(s.word(at, 0).after):
		s.take(s.restOfLine(at), n, joinedWords)
	default:
		s.take(s.word(at, 0), n, plainWords)
	}
	return true
}

// readElement reads the text of the element whose opening tag an offset lies in.
func (s *scanner) readElement(n name, inTag int) {
	const cdata = "<![cdata["
	end := s.skip(inTag, func(b byte) bool { return b != '>' && b != '<' })
	if s.at(end) != '>' || s.readValueField(n, inTag, s.text[inTag:end]) || s.at(end-1) == '/' {
		return
	}
	start, closing := s.skip(s.afterGap(s.skip(end+1, isSpace)), isSpace), "<"
	if s.has(start, "<value>") {
		start += len("<value>")
	}
	if s.has(start, cdata) {
		start += len(cdata)
		closing = "]]>"
	}
	v := s.until(start, func(i int) bool { return s.has(i, closing) })
	if v.rest != nil {
		s.take(v, n, generated)
	} else if closing != "<" || s.has(v.end, "</") { // Otherwise <password> stood for one.
		v.end = s.skipBack(v.end, isSpace)
		s.take(v, n, joinedWords)
	}
}

// lineBelow is a line that is indented further than the line which it belongs to.
type lineBelow struct{ start, end int }

// below returns the line after the one that an offset lies in, unless that is indented by margin or less.
func (s *scanner) below(at, margin int) (lineBelow, bool) {
	end := s.skip(at, withinLine)
	if end == len(s.text) || s.text[end] != '\n' {
		return lineBelow{}, false
	}
	start := s.skip(end, isSpace)
	indent := start - s.skipBack(start, isBlank)
	isItem := indent == margin && s.has(start, "- ")
	return lineBelow{start, s.skip(start, withinLine)}, start < len(s.text) && (indent > margin || isItem)
}

// marginOf returns how far the key on the line of an offset is indented.
func (s *scanner) marginOf(at int) int {
	start := s.skipBack(at, withinLine)
	return s.skip(start, func(b byte) bool { return isBlank(b) || b == '-' }) - start
}

var scalarHeader = regexp.MustCompile(`^(?:[|>][+\d-]{0,2}|<<[-~]?["']?[A-Z]+["']?)[ \t]*(?:#.*)?$`)

// readScalar reads a value that fills the lines below its name: a YAML block or a here-document.
func (s *scanner) readScalar(n name, at int) bool {
	if !isOneOf(s.at(at), "|><") || !scalarHeader.Match(s.text[at:s.skip(at, withinLine)]) {
		return false
	}
	margin := s.marginOf(at)
	line, ok := s.below(at, margin)
	if s.at(at) == '<' {
		line, _ = s.below(at, -1)
		s.take(s.restOfLine(line.start), n, mixed)
		return true
	}
	// Its first line tells a secret from a script or a page of text.
	for demand := plainWords; ok && s.operatorAt(s.skip(line.start, isNameByte)) != ":"; demand = mixed {
		if !s.take(s.restOfLine(line.start), n, demand) {
			break
		}
		end := s.spans[len(s.spans)-1].End
		s.resume = max(s.resume, end)
		line, ok = s.below(end, margin)
	}
	return true
}

// readBlock reads what is indented below a name that has no value on its own
// line: the value itself, a list of values, or fields.
func (s *scanner) readBlock(n name, at int) bool {
	if s.readScalar(n, at) {
		return true
	}
	if s.at(at) == '{' && n.demand <= plainWords {
		body := s.text[at:s.skip(at, func(b byte) bool { return b != '}' })]
		s.readValueField(n, at, body)
	}
	if s.dialect == code || !isOneOf(s.at(at), "\r\n") || s.at(s.skip(s.afterClosers(n.end), isBlank)) != ':' {
		return false
	}
	margin, limit, isFirst := s.marginOf(at), s.reach(at), at >= s.listed
	for line, ok := s.below(at, margin); ok && line.start < limit; line, ok = s.below(line.end, margin) {
		if s.readLineBelow(n, line) && isFirst {
			limit = s.reach(line.end)
			s.listed = line.end
		}
	}
	return true
}

func (s *scanner) readLineBelow(n name, line lineBelow) bool {
	at, demand := line.start, mixed
	if s.has(at, "- ") {
		at = s.skip(at+1, isBlank)
	}
	if key := s.skip(at, isNameByte); s.at(key) == ':' && isSpace(s.at(key+1)) {
		words := wordsOf(s.text[at:key])
		switch {
		case slices.Equal(words, []string{"value"}) || slices.Equal(words, []string{"default"}):
			demand = joinedWords
		case len(words) > 0 && aboutWords[words[len(words)-1]]:
			return false
		case n.lastWord() != "passwords":
			demand = generated
		}
		at = s.skip(key+1, isBlank)
	}
	v, isQuoted := s.quoted(at)
	if !isQuoted {
		v = s.restOfLine(at)
	}
	isOneWord := !bytes.Contains(s.text[v.start:v.end], []byte(" ")) && !s.has(v.start, "--")
	return (isQuoted || isOneWord) && s.take(v, n, demand)
}
