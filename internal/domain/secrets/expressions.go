package secrets

import (
	"slices"
	"strings"
)

// settingWords start the names of calls that are given the secret itself.
var settingWords = setOf(`set with`)

// readArguments reads a call that is named for a secret: setPassword("VALUE"), login("user", "VALUE").
func (s *scanner) readArguments(n name, open int) {
	own := s.text[s.skipBack(n.end, func(b byte) bool { return isAlnum(b) || b == '_' }):n.end]
	words := wordsOf(own)
	isSetter := len(words) > 0 && (settingWords[words[0]] || len(words) == 1 && n.demand <= plainWords)
	if v, ok := s.quoted(s.skip(open+1, isSpace)); ok && isSetter && s.at(v.after) == ')' {
		s.take(v, n, joinedWords)
		return
	}
	s.readExpression(n, open)
}

// readNextArgument reads the value in define("DB_PASSWORD", "VALUE").
func (s *scanner) readNextArgument(n name, at int) {
	v, ok := s.quoted(at)
	if !ok && s.at(n.start) == '-' {
		s.readExpression(n, at) // add_argument("--password", default="VALUE")
	}
	if !ok || s.isKey(v) {
		return
	}
	// In a list of names, the next one is no value.
	demand := mixed
	opensCall := s.at(s.skipBack(n.start, func(b byte) bool { return isQuote(b) || isSpace(b) })-1) == '('
	if opensCall && s.at(s.skip(v.after, isSpace)) == ')' && (len(n.words) > 1 && isUpper(s.at(n.start)) || s.isSetBy(n)) {
		demand = plainWords
	}
	s.take(v, n, demand)
}

// isSetBy reports whether a name is the first argument of a call that stores the second.
func (s *scanner) isSetBy(n name) bool {
	open := s.skipBack(n.start, func(b byte) bool { return isQuote(b) || isSpace(b) }) - 1
	words := wordsOf(s.text[s.skipBack(open, isLetter):open])
	return len(words) > 0 && (settingWords[words[0]] || words[0] == "put")
}

// readContinued reads the further parts of a secret that is written as several strings.
func (s *scanner) readContinued(n name, at int) {
	for {
		next := s.skip(at, func(b byte) bool { return isSpace(b) || isOneOf(b, `+.\`) })
		v, ok := s.quoted(next)
		if !ok || s.isKey(v) || !s.take(v, n, mixed) {
			return
		}
		s.resume = max(s.resume, v.end)
		at = v.after
	}
}

// readExpression reads the strings in the rest of a statement. One that follows
// a type, or stands as a default, is the name's own value. Any other must look
// generated, since it may be a key to look the secret up by.
func (s *scanner) readExpression(n name, at int) {
	// Inside a string, the next quote would end it and not start one.
	if n.within.quote != 0 || !s.hasQuoteNear(at) {
		return
	}
	var (
		limit   = s.reach(at)
		depth   int
		demand  = generated
		isFirst = at >= s.listed
		isCall  = s.at(at) == '(' && at == n.end
	)
	if signInWords[n.lastWord()] {
		n.demand = mixed
	}
	for at < limit {
		if v, ok := s.quoted(at); ok {
			if !s.isKey(v) && s.take(v, n, demand) && isFirst {
				// A list of secrets is followed to its end, but only once.
				limit = s.reach(v.after)
				s.listed = v.after
			}
			demand = generated
			at = max(v.after, at+1)
			continue
		}
		b, width := s.text[at], 1
		switch after := s.afterRemark(s.afterGap(at)); {
		case after > at && demand != generated: // Otherwise a comment is read too, as it may quote the value.
			width = after - at
		case isAlnum(b):
			width = s.skip(at, func(b byte) bool { return isAlnum(b) || b == '_' }) - at
			demand = demandAfterWord(string(s.text[at : at+width]))
		case isOneOf(b, "([{"):
			depth++
			demand = s.demandAfterBracket(n, at, demand)
		case isOneOf(b, ")]}"):
			depth--
			if depth < 0 || depth == 0 && isCall {
				return
			}
		case depth == 0 && (b == ',' || b == ';' || s.has(at, "</") || b == '\n' && !s.continues(at)):
			return
		case b == ',' && depth == 1 && signInWords[n.lastWord()] && isQuote(s.at(at-1)) && s.at(s.skip(at+1, isBlank)) != '\n':
			demand = mixed
		case s.has(at, "||") || s.has(at, "??") || s.has(at, "?:"):
			demand = plainWords
			width = 2
		case isOneOf(b, "?:") && depth == 0 && isSpace(s.at(at-1)):
			demand = mixed // one of two choices
		case b == '=' && depth == 0 && s.isDeclaration(n, at):
			demand = joinedWords
		case !isSpace(b) && (b != '=' || !s.has(at-len("default"), "default")):
			demand = generated
		}
		at += width
	}
}

// demandAfterWord knows the words that bring in a default, or merely wrap a string.
func demandAfterWord(word string) look {
	switch strings.ToLower(word) {
	case "or", "default", "byte", "securestring", "secretstr", "from", "unwrap_or", "orelse":
		return plainWords
	}
	return generated
}

func (s *scanner) demandAfterBracket(n name, at int, before look) look {
	follows := s.at(s.skipBack(at, isBlank) - 1)
	switch {
	case s.at(at) == '(' && before == plainWords:
		return before
	case s.at(at) != '{' && isOneOf(follows, "=:") && !signInWords[n.lastWord()]:
		return mixed // PASSWORD = ("VALUE"), passwords: ["VALUE"]
	}
	return generated
}

// isDeclaration reports whether only a type stands between a name and an equals sign.
func (s *scanner) isDeclaration(n name, equals int) bool {
	between := s.text[n.end:equals]
	if s.dialect != code || !isBlank(s.at(equals-1)) || !isSpace(s.at(equals+1)) {
		return false
	}
	return slices.ContainsFunc(wordsOf(between), func(word string) bool {
		return word == "str" || word == "string" || word == "set" || word == "varchar" || word == "nvarchar"
	})
}

// continues reports whether a statement goes on past a line's end.
func (s *scanner) continues(lineEnd int) bool {
	next := s.skip(lineEnd, isSpace)
	return isOneOf(s.at(s.skipBack(lineEnd, isBlank)-1), `=+|?\`) || s.has(next, "||") || s.has(next, "??") ||
		s.at(lineEnd-1) == ':' && isQuote(s.at(next))
}
