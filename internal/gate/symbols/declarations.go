package symbols

import (
	"bytes"
	"strings"
)

// Kind is what a declaration makes.
type Kind int

// The kinds. A Type is anything whose body holds declarations, a namespace too.
const (
	Function Kind = iota + 1
	Type
	Variable
	Field
)

// Visibility says from where a declaration can be used.
type Visibility int

// The visibilities.
const (
	Public Visibility = iota
	// Private is for use in its own file.
	Private
	// Borrowed names are declared elsewhere too: overrides, extensions and namespaces.
	Borrowed
	// Nested declarations lie in a block that is no type's.
	Nested
)

// Declaration is a name that a file declares outside its functions.
type Declaration struct {
	Name       string
	Kind       Kind
	Visibility Visibility
	// Line counts from 1.
	Line int
	// Owner is the type that it is a member of, if any.
	Owner string

	body body
}

// body says what the declarations in a Type's body are.
type body int

// The zero body holds plain members.
const (
	// freeNames are those of a namespace.
	freeNames body = iota + 1
	// borrowedMembers are those of a Rust impl of a trait.
	borrowedMembers
)

// block is a line with what is indented below it.
type block struct {
	indent int
	// declared is zero for a block such as a top-level if.
	declared Declaration
}

// Declarations lists the declarations in code, which Code has returned.
func (l *Language) Declarations(code []byte) []Declaration {
	var (
		found     []Declaration
		open      []block
		number    int
		overrides bool
	)
	for line := range bytes.Lines(code) {
		number++
		line = bytes.TrimLeft(line, "\r")
		indent := len(line) - len(bytes.TrimLeft(line, " \t"))
		if n := len(open); n > 0 && open[n-1].declared.Kind == Function && indent > open[n-1].indent {
			continue
		}
		line = bytes.TrimSpace(line)
		if l.continuesAbove(line) {
			continue
		}
		for len(open) > 0 && open[len(open)-1].indent >= indent {
			open = open[:len(open)-1]
		}
		var parent *Declaration
		if len(open) > 0 {
			parent = &open[len(open)-1].declared
		}
		d := l.within(parent, line)
		if d.Name != "" {
			d.Line = number
			if overrides {
				d.Visibility = Borrowed
			}
			found = append(found, d)
		}
		overrides = bytes.EqualFold(line, []byte("@Override"))
		if line[0] != '#' {
			open = append(open, block{indent, d})
		}
	}
	return found
}

// continuesAbove holds for a line whose indentation says nothing of where it belongs.
func (l *Language) continuesAbove(line []byte) bool {
	word, rest := firstWord(line)
	isLabel := string(rest) == ":" && l != python
	return len(line) == 0 || strings.IndexByte("{)]", line[0]) >= 0 || isLabel || string(line) == "where" || line[0] == '#' && string(word) != "#define"
}

// within reads a line in the light of the line that it is indented under, which is nil at the top.
func (l *Language) within(parent *Declaration, line []byte) Declaration {
	inType := parent != nil && parent.Kind == Type
	if l == golang && parent != nil && (inType || parent.Kind != 0 && parent.Name == "") {
		return goMember(*parent, line)
	}
	d := l.declaredBy(line, parent == nil || inType)
	switch {
	case parent == nil:
	case !inType || parent.Visibility == Nested:
		if d.Kind == Variable {
			d.Name = ""
		}
		d.Visibility = Nested
	case parent.body != freeNames:
		d.Owner = parent.Name
		if d.Kind == Variable && l.assigns {
			d.Kind = Field
		}
		if parent.body == borrowedMembers {
			d.Visibility = Borrowed
		}
	}
	return d
}

// goMember reads a line of a struct, an interface, or a group such as const (…).
func goMember(parent Declaration, line []byte) Declaration {
	name, rest := firstWord(line)
	switch {
	case parent.Name == "":
		return Declaration{Name: string(name), Kind: parent.Kind}
	case len(rest) == 0 || rest[0] == '.':
		return Declaration{} // an embedded type
	case rest[0] == '(':
		return Declaration{Name: string(name), Kind: Function, Owner: parent.Name}
	}
	return Declaration{Name: string(name), Kind: Field, Owner: parent.Name}
}

// Declares reports whether a line of code, taken by itself, declares a name.
func (l *Language) Declares(line []byte, name string) bool {
	return l.declaredBy(bytes.TrimSpace(line), false).Name == name
}
