// Package symbols finds what a source file declares and imports. One reader
// serves every language: it blanks comments and strings, follows the
// indentation, and knows each language by a table of its words. It needs no
// file to compile, and can be wrong about unusual layout.
package symbols

import (
	"path"
	"regexp"
	"strings"
)

// Reach says how one file gets at the names of another.
type Reach int

// The ways.
const (
	// Shared names are seen without naming their file.
	Shared Reach = iota
	// ByFile names are imported from their file.
	ByFile
	// ByFolder names are shared in a folder, and imported from it.
	ByFolder
)

// Language describes one language, or several that use each other's names.
type Language struct {
	Reach Reach

	comments []string
	// charQuote is set where ' holds one character, or starts a lifetime.
	charQuote bool
	// longQuotes are those whose strings may span lines.
	longQuotes []string
	keywords   map[string]Kind
	// signatures is set where a function can be declared without a keyword.
	signatures bool
	// assigns is set where an assignment at the top declares a name.
	assigns bool
	// exports is set where a name stays in its file unless it is exported.
	exports bool
	// imports have a group "path", and may have one "names".
	imports []*regexp.Regexp
	// separator joins the parts of an import's path, where that is not a slash.
	separator string
}

func keywords(functions, types, variables string) map[string]Kind {
	kinds := map[string]Kind{}
	for kind, words := range map[Kind]string{Function: functions, Type: types, Variable: variables} {
		for word := range strings.FieldsSeq(words) {
			kinds[word] = kind
		}
	}
	return kinds
}

func patterns(sources ...string) []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(sources))
	for i, source := range sources {
		compiled[i] = regexp.MustCompile("(?m)" + source)
	}
	return compiled
}

var (
	slashes = []string{"//", "/*"}
	tripled = []string{`"""`}

	golang = &Language{
		Reach: ByFolder, comments: slashes, charQuote: true, longQuotes: []string{"`"},
		keywords: keywords("func", "type", "const var"),
		imports:  patterns(`^(?:import |\t)(?:[\w.]+ )?"(?P<path>[^"\s]+)"\s*(?://.*)?$`),
	}
	python = &Language{
		Reach: ByFile, comments: []string{"#"}, longQuotes: []string{`"""`, `'''`},
		keywords: keywords("def", "class", ""), assigns: true, separator: ".",
		imports: patterns(`from[ \t]+(?P<path>[\w.]+)[ \t]+import[ \t]+(?P<names>\([^)]*\)|(?:.*\\\r?\n)*.*)`, `^[ \t]*import[ \t]+(?P<path>[\w.]+)`),
	}
	script = &Language{
		Reach: ByFile, comments: slashes, longQuotes: []string{"`"},
		keywords: keywords("function", "class interface enum type namespace", "const let var"), signatures: true, exports: true,
		imports: patterns(`(?:import|export)\s(?P<names>(?:[\w$*{},\s]|//.*\n)+)from\s*['"](?P<path>[^'"\n]+)['"]`,
			`(?:(?P<names>\{[\w$,:\s]+\})\s*=\s*)?\b(?:require|import)\s*\(?\s*['"](?P<path>[^'"\n]+)['"]`),
	}
	jvm = &Language{
		comments: slashes, charQuote: true, longQuotes: tripled,
		keywords: keywords("fun def", "class interface enum record object trait typealias", "val var"), signatures: true, separator: ".",
		imports: patterns(`^import[ \t]+(?P<path>[\w.]+\.(?P<names>\w+))`),
	}
	csharp = &Language{
		comments: slashes, charQuote: true, longQuotes: tripled,
		keywords: keywords("", "class interface enum struct record namespace", ""), signatures: true,
	}
	clang = &Language{
		comments: slashes, charQuote: true,
		keywords: keywords("", "class struct enum union namespace", "#define typedef"), signatures: true,
		imports: patterns(`#[ \t]*include[ \t]*"(?P<path>[^"\n]+)"`),
	}
	rust = &Language{
		comments: slashes, charQuote: true, longQuotes: []string{`"`},
		keywords: keywords("fn macro_rules", "struct enum trait impl mod type union", "const static"),
		imports:  patterns(`\bmod (?P<path>\w+);`),
	}
	ruby = &Language{
		comments: []string{"#"}, keywords: keywords("def", "class module", ""), assigns: true,
		imports: patterns(`\brequire(?:_relative)?[ (]+['"](?P<path>[^'"\n#]+)['"]`),
	}
	php = &Language{
		comments: []string{"//", "/*", "# "}, keywords: keywords("function", "class interface trait enum", "const"), separator: `\`,
		imports: patterns(`^use[ \t]+(?P<path>[\w\\]+\\(?P<names>\w+))`, `\b(?:require|include)(?:_once)?[ (]+(?:__DIR__ ?\. ?)?['"]/?(?P<path>[^'"\n$]+)['"]`),
	}
	swift = &Language{
		comments: slashes, charQuote: true, longQuotes: tripled,
		keywords: keywords("func", "class struct enum protocol extension actor typealias", "let var"),
	}
	dart = &Language{
		comments: slashes, longQuotes: []string{`"""`, `'''`},
		keywords: keywords("", "class mixin enum extension typedef", ""), signatures: true,
		imports: patterns(`^(?:import|export|part) ['"](?:package:\w+/)?(?P<path>[^'"\n:]+)['"]`),
	}
	shell = &Language{comments: []string{"# ", "#!"}, keywords: keywords("function", "", ""), signatures: true}

	byExtension = map[string]*Language{
		".go": golang, ".py": python, ".pyi": python,
		".js": script, ".jsx": script, ".mjs": script, ".cjs": script, ".ts": script, ".tsx": script, ".mts": script, ".cts": script,
		".vue": script, ".svelte": script, ".java": jvm, ".kt": jvm, ".kts": jvm, ".scala": jvm, ".cs": csharp,
		".c": clang, ".h": clang, ".cc": clang, ".cpp": clang, ".cxx": clang, ".hpp": clang, ".hh": clang,
		".rs": rust, ".rb": ruby, ".rake": ruby, ".php": php, ".swift": swift, ".dart": dart, ".sh": shell, ".bash": shell,
	}
)

// LanguageOf returns a file's language, or nil if it has none that is known.
func LanguageOf(file string) *Language { return byExtension[strings.ToLower(path.Ext(file))] }
