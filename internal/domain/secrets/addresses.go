package secrets

import (
	"bytes"
	"maps"
	"slices"

	"flightroom/internal/limits"
)

func isInURL(b byte) bool { return !isSpace(b) && !isQuote(b) && b != '<' && b != '>' }

// readURL reads the password of scheme://user:password@host, a token that
// stands in for the user, and the one that ends a webhook's address.
func (s *scanner) readURL(at int) {
	start := s.skip(at+1, func(b byte) bool { return isOneOf(b, `\/`) }) // JSON may escape the slashes
	url := s.text[start:s.skip(start, isInURL)]
	colon := bytes.IndexAny(url, ":/@")
	switch {
	case colon < 0:
	case url[colon] == '@':
		s.take(value{stretch: stretch{start, start + colon}}, anyName, generated)
	case url[colon] == ':' && !s.isPort(start+colon+1):
		s.readPassword(start + colon + 1)
	}
	const lookBack = 32
	last := bytes.LastIndexByte(url, '/')
	if near := s.text[max(0, at-lookBack) : start+max(last, 0)]; last > 0 && (bytes.Contains(near, []byte("hook")) || bytes.Contains(near, []byte("HOOK"))) {
		s.take(s.until(start+last+1, func(i int) bool { return !isNameByte(s.text[i]) }), anyName, generated)
	}
}

func (s *scanner) isPort(at int) bool {
	const longest = 5
	end := s.skip(at, isDigit)
	return end > at && end-at <= longest && (isOneOf(s.at(end), "/?,;") || !isInURL(s.at(end)))
}

// readPassword reads up to the last @ before the host's end. People leave @ and / in passwords unescaped.
func (s *scanner) readPassword(start int) {
	end := -1
	for i := start; i < len(s.text) && isInURL(s.text[i]) && !s.has(i, "://"); i++ {
		if s.text[i] == '@' {
			end = i
		} else if end >= 0 && isOneOf(s.text[i], ".:") && !s.isBeforeAt(i) {
			break
		}
	}
	if end > start {
		s.take(value{stretch: stretch{start, end}}, anyName, joinedWords)
	}
}

// isBeforeAt reports whether another @ comes before the next slash.
func (s *scanner) isBeforeAt(from int) bool {
	return s.at(s.skip(from, func(b byte) bool { return isInURL(b) && !isOneOf(b, "@/?,") })) == '@'
}

// readDSN reads user:password@tcp(host), and Oracle's thin:user/password@host.
func (s *scanner) readDSN(at int) {
	if s.at(at) != '@' {
		if slash := s.skip(at+len("thin:"), isNameByte); s.at(slash) == '/' {
			s.take(s.until(slash+1, func(i int) bool { return !isInURL(s.text[i]) || s.text[i] == '@' }), anyName, joinedWords)
		}
		return
	}
	start := at
	for start > s.lastDSN && isInURL(s.text[start-1]) {
		start--
	}
	s.lastDSN = at
	if colon := bytes.IndexByte(s.text[start:at], ':'); colon >= 0 && !s.has(start+colon, "://") {
		s.take(value{stretch: stretch{start + colon + 1, at}}, anyName, joinedWords)
	}
}

// readScheme reads the credential after Bearer or Basic, whatever the header is called.
func (s *scanner) readScheme(at int) {
	if !isLetter(s.at(at - 1)) {
		start := s.skip(s.skip(at, isLetter), isBlank)
		if joined := s.skip(start+1, func(b byte) bool { return isOneOf(b, " +.") }); isQuote(s.at(start)) && isQuote(s.at(joined)) {
			start = joined + 1 // "Bearer " + "VALUE"
		}
		s.take(s.until(start, func(i int) bool { return !isNameByte(s.text[i]) && !isOneOf(s.text[i], "+/=~") }), anyName, generated)
	}
}

// passwordFlags holds the flags by which well-known commands take a password without naming it.
var passwordFlags = map[string][]string{
	"curl":      {" -u", " --user", " --proxy-user"},
	"mysql":     {" -p"},
	"mariadb":   {" -p"},
	"sshpass":   {" -p"},
	"mongo":     {" -p"},
	"login":     {" -p"},
	"redis-cli": {" -a"},
	"sqlcmd":    {" -P"},
	"ldap":      {" -w"},

	"convertto-securestring": {" ", " -String", " -string", " -AsPlainText", " -Force"},
}

func commandNames() []string { return slices.Sorted(maps.Keys(passwordFlags)) }

func (s *scanner) readCommand(at int) {
	if isAlnum(s.at(at - 1)) {
		return
	}
	line := s.text[at:min(len(s.text), at+limits.SecretStretch)]
	for from := 0; ; from++ {
		n := bytes.IndexByte(line[from:], '\n')
		if n < 0 {
			break
		}
		from += n
		if line[from-1] != '\\' {
			line = line[:from]
			break
		}
	}
	for command, flags := range passwordFlags {
		for _, flag := range flags {
			if !s.has(at, command) {
				break
			}
			if i := bytes.Index(line, []byte(flag)); i >= 0 {
				s.readFlag(command, at+i+len(flag))
			}
		}
	}
}

func (s *scanner) readFlag(command string, at int) {
	if attachesIt := command == "mysql" || command == "mariadb"; !attachesIt {
		at = s.skip(at, func(b byte) bool { return isBlank(b) || b == '=' })
	}
	v, isQuoted := s.quoted(at)
	if !isQuoted {
		v = s.word(at, 0)
	}
	if command == "curl" {
		user, password, _ := bytes.Cut(s.text[v.start:v.end], []byte(":"))
		if len(password) == 0 {
			s.take(value{stretch: stretch{v.start, v.start + len(user)}}, anyName, generated)
			return
		}
		v.start += len(user) + 1
	}
	if s.at(v.start) != '-' && slices.ContainsFunc(s.text[v.start:v.end], isLetter) {
		s.take(v, anyName, plainWords)
	}
}

// readPiped reads what is echoed into a command: echo VALUE | docker login --password-stdin.
func (s *scanner) readPiped(at int) {
	from := min(s.lastPiped, at)
	line := from + bytes.LastIndexByte(s.text[from:at], '\n') + 1
	s.lastPiped = at
	pipe := bytes.LastIndexByte(s.text[line:at], '|')
	if pipe < 0 {
		return
	}
	command := bytes.TrimRight(s.text[line:line+pipe], " \t")
	if bytes.Contains(command, []byte("echo ")) || bytes.Contains(command, []byte("printf ")) {
		lastWord := stretch{line + bytes.LastIndexByte(command, ' ') + 1, line + len(command)}
		s.take(value{stretch: s.trimmed(lastWord)}, anyName, plainWords)
	}
}
