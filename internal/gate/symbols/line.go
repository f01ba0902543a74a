package symbols

import (
	"bytes"
	"strings"
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	modifiers = setOf(`export default declare public protected private internal fileprivate pub static final abstract sealed open override
		virtual partial readonly async unsafe extern inline const constexpr data suspend lateinit mut synchronized required mutating`)
	// statements are the words that a declaration neither starts with nor is named.
	statements = setOf(`if elif else for foreach while do switch case catch try return throw throws new await yield using with when
		typeof sizeof assert delete import package extends implements function super this defined`)
)

// declaredBy reads one line without its indentation. Where only declarations
// can stand, a line needs less to be taken for one.
func (l *Language) declaredBy(line []byte, amongDeclarations bool) Declaration {
	var d Declaration
	if l.exports {
		d.Visibility = Private
	}
	for len(line) > 1 && line[0] == '@' {
		_, line = firstWord(line[1:])
		line = afterGroup(line, '(', ')')
	}
	hasModifier := false
	for {
		word, rest := firstWord(line)
		next, _ := firstWord(rest)
		kind := l.keywords[string(word)]
		if kind != 0 && l.keywords[string(next)] == 0 && !l.isTypeInUse(word, rest) {
			return l.named(d, string(word), rest)
		}
		if string(word) == "pub" {
			rest = afterGroup(rest, '(', ')')
		}
		if kind == 0 && !modifiers[string(word)] || len(rest) == 0 || !IsNameByte(rest[0]) && rest[0] != '<' && rest[0] != '*' {
			break
		}
		d.Visibility = l.visibilityAfter(string(word), d.Visibility)
		line = rest
		hasModifier = true
	}
	if l.signatures {
		d.Name, d.Kind = signature(line, hasModifier, amongDeclarations)
	}
	if name, rest := firstWord(line); l.assigns && isAssignment(rest) && !statements[string(name)] {
		d.Name = string(name)
		d.Kind = Variable
	}
	if l.exports && d.Kind != 0 && !hasModifier {
		d.Visibility = Public // a method
	}
	return d
}

func isAssignment(rest []byte) bool {
	return bytes.HasPrefix(rest, []byte("= ")) || bytes.HasPrefix(rest, []byte(": ")) && !bytes.HasSuffix(rest, []byte(","))
}

// isTypeInUse holds for C's "struct point *origin(void)".
func (l *Language) isTypeInUse(keyword, rest []byte) bool {
	return l == clang && l.keywords[string(keyword)] == Type && bytes.ContainsAny(rest, "(*=;") && !bytes.Contains(rest, []byte("{"))
}

func (l *Language) visibilityAfter(modifier string, before Visibility) Visibility {
	switch {
	case modifier == "override" || modifier == "default" && l.exports || modifier == "declare":
		return Borrowed
	case before == Borrowed:
		return before
	case modifier == "private" || modifier == "fileprivate" || modifier == "static" && l == clang:
		return Private
	case modifier == "export" || modifier == "public":
		return Public
	}
	return before
}

// named reads what follows a declaration's keyword.
func (l *Language) named(d Declaration, keyword string, rest []byte) Declaration {
	d.Kind = l.keywords[keyword]
	rest = afterGroup(bytes.TrimLeft(rest, "*&! "), '<', '>')
	if keyword == "func" && l == golang && bytes.HasPrefix(rest, []byte("(")) {
		receiver, _, _ := bytes.Cut(rest, []byte(")"))
		receiver, _, _ = bytes.Cut(receiver, []byte("["))
		_, owner := lastWord(receiver)
		d.Owner = string(owner)
		rest = afterGroup(rest, '(', ')')
	}
	name, after := firstWord(rest)
	// Ruby's self.find and Shop::Cart, Kotlin's String.slug.
	for len(after) > 1 && (after[0] == '.' || bytes.HasPrefix(after, []byte("::"))) {
		name, after = firstWord(bytes.TrimLeft(after, ".:"))
	}
	switch keyword {
	case "typedef":
		head, _, isWhole := bytes.Cut(rest, []byte(";"))
		_, name = lastWord(head)
		if !isWhole {
			name = nil
		}
	case "namespace", "mod", "module":
		d.Visibility = Borrowed
		if l != ruby {
			d.body = freeNames
		}
	case "impl", "extension":
		d.Visibility = Borrowed
		if bytes.Contains(rest, []byte(" for ")) {
			d.body = borrowedMembers
		}
	}
	if d.Kind == Variable && (bytes.Contains(after, []byte("=>")) || bytes.Contains(after, []byte("function")) || bytes.Contains(after, []byte("func("))) {
		d.Kind = Function
	}
	if bytes.Contains(after, []byte("require(")) {
		name = nil
	}
	d.Name = string(name)
	return d
}

// signature reads a function or field that is declared without a keyword.
func signature(line []byte, hasModifier, amongDeclarations bool) (string, Kind) {
	first, _ := firstWord(line)
	end := bytes.IndexAny(line, "(={;")
	if end < 0 && hasModifier {
		_, name := lastWord(line) // Its body starts on the next line.
		return string(name), Field
	}
	if end < 0 || statements[string(first)] {
		return "", 0
	}
	head := line[:end]
	if bytes.HasSuffix(head, []byte(">")) {
		head = head[:max(0, bytes.LastIndexByte(head, '<'))]
	}
	if colon := bytes.Index(head, []byte(": ")); colon >= 0 {
		head = head[:colon] // TypeScript's name: type
		end = colon
	}
	before, name := lastWord(head)
	hasType := len(before) > 0 && (IsNameByte(before[len(before)-1]) || bytes.ContainsAny(before[len(before)-1:], ">]*&?:"))
	opensBody := bytes.HasSuffix(line, []byte("{")) && !bytes.Contains(line, []byte("=>")) && !bytes.Contains(line, []byte("function"))
	switch {
	case len(name) == 0 || statements[string(name)] || len(before) > 0 && !hasType:
		return "", 0
	case line[end] != '(' && (hasModifier || hasType && amongDeclarations):
		return string(name), Field
	case line[end] == '(' && (hasModifier || opensBody || hasType && (amongDeclarations || IsNameByte(before[len(before)-1]))):
		return string(name), Function
	}
	return "", 0
}
