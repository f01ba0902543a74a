package symbols

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// Import is a statement that brings in a file.
type Import struct {
	// Path has slashes, and starts with a dot if it is relative to the importing file.
	Path string
	// Names are those that it takes from there. A wildcard is "*".
	Names []string
	// Offset is where the statement starts.
	Offset int
}

// Imports lists the imports of a file, given its text and what Code returned for it.
func (l *Language) Imports(text, code []byte) []Import {
	if l == golang {
		text, _, _ = bytes.Cut(text, []byte("\nfunc "))
	}
	var imports []Import
	for _, pattern := range l.imports {
		target, names := pattern.SubexpIndex("path"), pattern.SubexpIndex("names")
		for _, at := range pattern.FindAllSubmatchIndex(text, -1) {
			start := at[1] - len(bytes.TrimLeft(text[at[0]:at[1]], " \t"))
			if code[start] == ' ' {
				continue // in a comment or a string
			}
			imported := Import{Path: l.slashed(string(text[at[2*target]:at[2*target+1]])), Offset: start}
			if names >= 0 && at[2*names] >= 0 {
				imported.Names = strings.FieldsFunc(string(code[at[2*names]:at[2*names+1]]), func(r rune) bool { return r < 0x80 && r != '*' && !IsNameByte(byte(r)) })
			}
			imports = append(imports, imported)
		}
	}
	return imports
}

func (l *Language) slashed(name string) string {
	if l.separator == "" {
		return name
	}
	if l != python {
		return strings.ReplaceAll(name, l.separator, "/")
	}
	module := strings.TrimLeft(name, ".")
	up := ""
	if dots := len(name) - len(module); dots > 0 {
		up = "./" + strings.Repeat("../", dots-1)
	}
	return up + strings.ReplaceAll(module, ".", "/")
}

// Module returns the path by which a file is imported: without its extension,
// and as its folder where the file stands for that.
func Module(file string) string {
	l := LanguageOf(file)
	if l == nil || l == clang {
		return file
	}
	module := strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), ".d")
	if l == golang || slices.Contains([]string{"index", "__init__", "mod"}, path.Base(module)) {
		return path.Dir(module)
	}
	return module
}

// Leads reports whether an import in the file at from can mean the file at to.
// Search paths are not known, so a path that is not relative is matched by its end.
func (i Import) Leads(from, to string) bool {
	l, module := LanguageOf(from), strings.ToLower(Module(to))
	if l == golang {
		return LanguageOf(to) == l && strings.HasSuffix("/"+strings.ToLower(i.Path), "/"+module) && (i.Path == module || strings.Contains(i.Path, "/"))
	}
	if other := LanguageOf(to); other != l && (other != nil || l != script && l != clang) {
		return false
	}
	beside := strings.ToLower(path.Join(path.Dir(from), i.Path))
	if module == beside || module == Module(beside) || module == path.Dir(beside) && path.Base(beside) == "index" {
		return l != script || strings.HasPrefix(i.Path, ".")
	}
	target := strings.ToLower(strings.TrimLeft(i.Path, "@~#/"))
	if strings.HasPrefix(target, ".") || l == script && !slices.Contains([]string{"@/", "~/", "#/", "sr"}, i.Path[:min(2, len(i.Path))]) {
		return false
	}
	root, ok := strings.CutSuffix("/"+module, "/"+Module(target))
	return ok && (strings.Contains(target, "/") || slices.Contains([]string{"", "/src", "/lib", "/include"}, root) || l == rust && root == "/"+strings.ToLower(Module(from)))
}

// Submodules returns an import for each name that may be a file of its own, as in Python's "from shop import cart".
func (i Import) Submodules(from string) []Import {
	var imports []Import
	for _, name := range i.Names {
		if LanguageOf(from) == python {
			imports = append(imports, Import{Path: strings.TrimSuffix(i.Path, "/") + "/" + name, Offset: i.Offset})
		}
	}
	return imports
}
