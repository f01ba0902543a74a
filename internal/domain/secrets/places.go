package secrets

import (
	"bytes"
	"slices"
)

// name is a name under which a secret may stand.
type name struct {
	stretch
	words  []string
	demand look
	// within is what is open where the name stands.
	within lineState
}

// anyName is for places that need no name, such as the password of a URL.
var anyName = name{demand: joinedWords}

func isNameByte(b byte) bool { return b < 0x80 && isAlnum(b) || b == '_' || b == '-' || b == '.' }

func (n name) lastWord() string { return n.words[len(n.words)-1] }

// readName looks for a value beside the name that a cue is part of.
func (s *scanner) readName(at int) {
	n := name{stretch: stretch{s.skipBack(at, isNameByte), s.skip(at, isNameByte)}}
	s.resume = max(s.resume, n.end)
	n.words = wordsOf(s.text[n.start:n.end])
	n.demand = demandOf(n.words)
	if n.demand == never || s.has(n.start-len("[masked "), maskedWords) {
		return
	}
	if n.lastWord() == "stdin" {
		s.readPiped(n.start)
	}
	n.within = s.stateAt(n.start)
	if s.at(n.start-1) == '<' && s.dialect != code || s.at(n.start-1) == ':' && s.at(s.skipBack(n.start-1, isNameByte)-1) == '<' {
		s.readElement(n, n.end)
		return
	}
	closed := s.afterClosers(n.end)
	isQuoted := slices.ContainsFunc(s.text[n.end:closed], isQuote)
	if isQuoted {
		n.within.quote = 0
	}
	if s.readPair(n, closed) || s.dialect == code && n.demand <= plainWords && s.readParallel(n) {
		return
	}
	next := s.afterGap(closed)
	if below := s.skip(next, isSpace); s.dialect == code && isOneOf(s.at(below), "=:") {
		next = below
	}
	switch operator := s.operatorAt(next); {
	case operator == ":" && s.at(s.skipBack(n.start-1, isBlank)-1) == '?':
		// One of two choices: hidden ? "password" : "text".
	case operator != "":
		s.readAssigned(n, next+len(operator))
	case s.at(next) == '(':
		s.readArguments(n, next)
	case s.at(next) == ',' && (isQuoted || isOneOf(s.at(n.start-1), "{:")):
		s.readNextArgument(n, s.skip(next+1, isSpace))
	case s.at(n.start-1) == '<' && s.at(next) == '>':
		s.readElement(n, n.end)
	case s.at(n.start) == '-' && s.at(next) == '\n':
		// A flag in a list of arguments.
		if item := s.skip(next, isSpace); s.has(item, "- ") {
			s.readLineBelow(n, lineBelow{item, s.skip(item, withinLine)})
		}
	case next > closed:
		s.readDirective(n, next)
	}
}

// afterClosers skips what may end a name: settings["password"], **Password**, password[32], getenv("PASSWORD").
func (s *scanner) afterClosers(at int) int {
	if s.at(at) == '[' {
		if end := s.skip(at+1, isDigit); s.at(end) == ']' {
			return end + 1
		}
	}
	return s.skip(at, func(b byte) bool { return isQuote(b) || isOneOf(b, `\])*`) })
}

// readAssigned reads what follows a name's operator.
func (s *scanner) readAssigned(n name, from int) {
	if s.at(from-1) == ':' && s.has(n.start-2, "${") {
		switch s.at(from) {
		case '?', '+':
			return // ${PASSWORD:?message}
		case '-':
			from++ // ${PASSWORD:-default}
		}
	}
	if s.has(from, "** ") {
		from += 2 // **Password:** value
	}
	at := s.afterTags(s.afterGap(from))
	if s.dialect != prose {
		at = s.afterRemark(at)
	}
	if s.readBlock(n, at) {
		return
	}
	if s.at(at) == '\n' && s.dialect == code {
		at = s.afterGap(s.skip(at, isSpace))
	}
	if s.at(at) == n.within.quote && isOneOf(s.at(at+1), " +,;.)\n") {
		return // The string that the name stands in ends here: "Password: " + typed.
	}
	if v, ok := s.quoted(at); ok {
		if s.take(v, n, joinedWords) {
			s.resume = max(s.resume, v.end)
			s.readContinued(n, v.after)
		}
		return
	}
	if s.readBare(n, at) {
		return
	}
	if isLiteral := s.has(at, "%q") || s.has(at, "[["); !isLiteral || !s.readNextWords(n, at) {
		s.readExpression(n, at)
	}
}

// afterTags skips YAML's anchors and type tags.
func (s *scanner) afterTags(at int) int {
	for range 2 {
		end := s.skip(at+2, isNameByte)
		if s.dialect != code && (s.at(at) == '&' || s.has(at, "!!")) && isBlank(s.at(end)) {
			at = s.skip(end, isBlank)
		}
	}
	return at
}

// readBare reads a value without quotes, as far as the dialect lets it be a literal.
func (s *scanner) readBare(n name, at int) bool {
	at = s.afterScheme(at, n)
	if isOneOf(s.at(at), "[{(") && !s.has(n.start-1, ";") && (s.dialect == code || isSpace(s.at(at+1)) || isQuote(s.at(at+1))) {
		return false
	}
	v, demand := s.word(at, n.within.quote), plainWords
	text := s.text[v.start:v.end]
	isTight := s.at(at-1) == '=' && at-1 == n.end
	switch {
	case s.dialect == code && n.within.quote == 0 && !n.within.comment:
		// Only in a comment or a string of several lines can this be other than an expression.
		if slices.ContainsFunc(text, func(b byte) bool { return !isAlnum(b) && !isOneOf(b, "+/=_-") }) {
			return false
		}
		demand = generated
	case s.dialect != code && n.within.quote == 0 && s.startsLine(n):
		line := s.restOfLine(at)
		isCommand := isTight && (s.dialect == shell || !slices.ContainsFunc(s.text[n.start:n.end], isLower))
		switch {
		case s.dialect.hasBareLiterals() && !isCommand && s.take(line, n, joinedWords):
			s.resume = max(s.resume, line.end)
			return true
		case s.dialect.hasBareLiterals() && isCommand:
			v = s.until(at, func(i int) bool { return isSpace(s.text[i]) || s.has(i, "; ") })
			demand = joinedWords
		case !isTight && !s.endsLine(v.after):
			demand = mixed
		}
	case !isTight && !slices.Contains(n.words, "authorization") && (s.dialect == code || !s.endsLine(v.after)):
		demand = mixed // It may be the next word of a sentence.
	case isTight && isOneOf(s.at(n.start-1), ";?&-"):
		demand = joinedWords
	}
	if bytes.ContainsAny(text, "([") && call.Match(text) && s.at(v.after) != ';' && !s.endsLine(v.after) || !s.take(v, n, demand) {
		return false
	}
	s.resume = max(s.resume, v.end)
	return true
}

// declaringWords may stand between the start of a line and a name.
var declaringWords = setOf(`export set setx setenv env arg define readonly local declare`)

// startsLine reports whether a name is what its line is about.
func (s *scanner) startsLine(n name) bool {
	isMargin := func(b byte) bool { return isBlank(b) || isOneOf(b, `-#;*@"'`) }
	start := s.skipBack(n.start, isMargin)
	if word := s.skipBack(start, isLetter); word < start && declaringWords[string(bytes.ToLower(s.text[word:start]))] {
		start = s.skipBack(word, isMargin)
	}
	return s.at(start-1) == '\n'
}

// linkingWords stand between a name and its value in SQL and in sentences.
var linkingWords = setOf(`by is to was`)

// readDirective reads a value that only white space parts from its name:
// requirepass VALUE, --password VALUE, IDENTIFIED BY 'VALUE'.
func (s *scanner) readDirective(n name, at int) {
	isFlag := s.at(n.start) == '-'
	// The whole word counts, since a secret may itself start with "is" or "to".
	if end := s.skip(at, func(b byte) bool { return !isSpace(b) && !isQuote(b) && b != ':' }); linkingWords[string(bytes.ToLower(s.text[at:end]))] {
		at = s.skip(end, func(b byte) bool { return isBlank(b) || b == ':' })
	}
	if s.at(at) == n.within.quote {
		return
	}
	if v, ok := s.quoted(at); ok {
		demand := mixed
		if isFlag || s.startsLine(n) || s.at(at) == '\'' && isUpper(s.at(n.end-1)) {
			demand = joinedWords
		}
		s.take(v, n, demand)
		return
	}
	if s.dialect == code && n.within.quote == 0 && !n.within.comment && !isFlag {
		s.readExpression(n, at) // a type may come first: var password string = "VALUE"
		return
	}
	v, demand := s.word(s.afterScheme(at, n), n.within.quote), mixed
	isOnlyValue := s.dialect.hasBareLiterals() && !n.within.comment && s.startsLine(n) && s.endsLine(v.after)
	switch {
	case isOneOf(s.at(at), "-([{<") || bytes.ContainsAny(s.text[v.start:v.end], "=:(") && !isGenerated(s.text[v.start:v.end]):
		s.readExpression(n, at)
		return
	case isOnlyValue || isFlag && s.dialect.hasBareLiterals() && !n.within.comment:
		demand = plainWords
	case n.demand > plainWords && !isFlag:
		demand = generated
	}
	if !s.take(v, n, demand) && !s.readNextWords(n, at) {
		s.readExpression(n, at)
	}
}

// readNextWords looks for a generated value a little further on: enable secret 5 VALUE, | Password | VALUE |.
func (s *scanner) readNextWords(n name, at int) bool {
	const words = 3
	if n.demand > plainWords {
		return false
	}
	isInToken := func(b byte) bool { return isNameByte(b) || isOneOf(b, "+/=") }
	for range words {
		at = s.skip(at, func(b byte) bool { return isOneOf(b, " \t|%([") })
		v := s.until(at, func(i int) bool { return !isInToken(s.text[i]) })
		if s.take(v, n, generated) {
			return true
		}
		at = v.end
	}
	return false
}
