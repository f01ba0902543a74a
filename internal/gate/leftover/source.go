package leftover

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"flightroom/internal/gate/symbols"
)

// source is a file that a search has found. What is costly to know of it is worked out when it is first needed.
type source struct {
	path     string
	text     []byte
	language *symbols.Language

	blanked  []byte
	imported []symbols.Import
}

func (s *source) code() []byte {
	if s.blanked == nil {
		s.blanked = s.language.Code(s.text)
	}
	return s.blanked
}

func (s *source) allImports() []symbols.Import {
	if s.imported == nil {
		s.imported = append([]symbols.Import{}, s.language.Imports(s.text, s.code())...)
	}
	return s.imported
}

// mentions returns where, in the lines that start at some offsets, each of the names stands.
func (s *source) mentions(lines []int, names map[string][]*removal) map[string][]int {
	const longestLine = 2000 // Past that it is generated.
	found := map[string][]int{}
	for _, start := range lines {
		line, _, _ := bytes.Cut(s.text[start:], []byte("\n"))
		for at := 0; at < len(line) && len(line) <= longestLine; at++ {
			end := at
			for end < len(line) && symbols.IsNameByte(line[end]) {
				end++
			}
			if names[string(line[at:end])] != nil {
				found[string(line[at:end])] = append(found[string(line[at:end])], start+at)
			}
			at = end
		}
	}
	return found
}

// role is what a mention does with a name.
type role int

const (
	// talks is a mention in a comment or a string.
	talks role = iota
	declares
	// binds makes a variable, a parameter or a key of that name.
	binds
	usesIt
)

type mention struct {
	role   role
	offset int
	// qualifier and operator are "cart" and "." in cart.total.
	qualifier, operator string
}

var bindingWords = []string{"as", "for", "let", "var", "const", "attr_reader", "attr_accessor", "alias", "alias_method"}

func (s *source) mentionAt(offset int, name string) mention {
	code, m := s.code(), mention{role: usesIt, offset: offset}
	start := bytes.LastIndexByte(code[:offset], '\n') + 1
	line, _, _ := bytes.Cut(code[start:], []byte("\n"))
	before := string(bytes.TrimSpace(code[start:offset]))
	after := string(bytes.TrimSpace(line[offset-start+len(name):]))
	for _, operator := range []string{"->", "::", "."} {
		if rest, ok := strings.CutSuffix(before, operator); ok && !strings.HasSuffix(before, "...") && symbols.IsNameByte(code[offset]) && code[offset-1] != ' ' {
			m.operator = operator
			m.qualifier = lastName(strings.TrimSuffix(rest, "?"))
		}
	}
	isAssigned := strings.HasPrefix(after, ":=") || strings.HasPrefix(after, "=") && !strings.HasPrefix(after, "==") && !strings.HasPrefix(after, "=>")
	isKey := strings.HasPrefix(strings.TrimPrefix(after, "?"), ":") && !strings.HasPrefix(after, "::") && (before == "" || strings.ContainsAny(before[len(before)-1:], "(,{"))
	isSymbol := strings.HasSuffix(before, ":") && code[offset-1] == ':' && m.operator == ""
	isGoMember := s.language.Reach == symbols.ByFolder && before == "" && (after == "" || code[offset+len(name)] == ' ' || startsGoMethod(line, after))
	switch {
	case code[offset] == ' ':
		m.role = talks
	case s.language.Declares(line, name) || isGoMember:
		m.role = declares
	case m.qualifier == "" && (isAssigned || isKey || isSymbol || slices.Contains(bindingWords, lastName(before))), selves[m.qualifier] && isAssigned:
		m.role = binds
	}
	return m
}

// startsGoMethod tells a method of an interface, which has a result, from a call.
func startsGoMethod(line []byte, after string) bool {
	return !bytes.HasPrefix(line, []byte("\t\t")) && strings.HasPrefix(after, "(") && strings.Contains(after, ") ") && !strings.ContainsAny(after, "{\"+")
}

// lastName returns the name that text ends with, or "?" if it ends with something else.
func lastName(text string) string {
	start := len(text)
	for start > 0 && symbols.IsNameByte(text[start-1]) {
		start--
	}
	if start == len(text) {
		return "?"
	}
	return text[start:]
}

func (s *source) importsName(name string) bool {
	return slices.ContainsFunc(s.allImports(), func(i symbols.Import) bool { return slices.Contains(i.Names, name) })
}

// imports reports whether the file imports the one that lost a name: that name from it, or the file as a whole.
func (s *source) imports(r *removal, name string) bool {
	leads := func(i symbols.Import) bool { return i.Leads(s.path, r.was) || i.Leads(s.path, r.is) }
	return slices.ContainsFunc(s.allImports(), func(i symbols.Import) bool {
		if name != "" {
			return slices.Contains(i.Names, name) && leads(i)
		}
		return leads(i) || slices.ContainsFunc(i.Submodules(s.path), leads)
	})
}

// importsThroughFolder reports whether the name is imported from a folder above its file, whose index may pass it on.
func (s *source) importsThroughFolder(r *removal) bool {
	return slices.ContainsFunc(s.allImports(), func(i symbols.Import) bool {
		index := "/index" + path.Ext(r.was)
		return slices.Contains(i.Names, r.Name) && (i.Leads(s.path, path.Dir(r.was)+index) || i.Leads(s.path, path.Dir(path.Dir(r.was))+index))
	})
}

// importsOther reports whether the file takes a thing of that name from somewhere else.
func (s *source) importsOther(r *removal) bool { return s.importsName(r.Name) && !s.imports(r, r.Name) }
