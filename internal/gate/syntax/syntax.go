// Package syntax tells whether an edit broke a file, by parsing it in-process.
// It runs nothing and reads no other file.
package syntax

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"strings"

	"flightroom/internal/domain/charset"
	"flightroom/internal/limits"
)

// language is one kind of file.
type language struct {
	name string
	// parse returns the first problem, or nil if there is none or it cannot tell.
	parse func(text []byte) *problem
	// template matches what a template of such a file holds and the file itself would not.
	template *regexp.Regexp
}

// problem is where a file stops making sense. A parser's own message is never
// passed on, since it may quote a secret.
type problem struct {
	line int
	// hint is in our words, and may be empty.
	hint string
}

var (
	// In data, any such tag is a template's, except GitHub's ${{ }} and braces that JSON closes together.
	dataTemplate = regexp.MustCompile(`(?m)(?:^|[^$])\{\{.*\}\}|\{%.*%\}|<%.*%>|<\?php|[:=]\s*(?:\$\{\w+\}|@\w+@)\s*,?$`)
	// A placeholder inside a string, as in translations, cannot be why a file does not parse.
	quotedPlaceholder = regexp.MustCompile(`"[^"\n{]*(?:\{\{ ?[\w.]+ ?\}\}[^"\n{]*)+"`)
	// In code, double braces are ordinary unless they hold a template's words.
	codeTemplate = regexp.MustCompile(`(?m)\{\{-?\s*(?:[.#/]\w|(?:if|range|end|define|template|cookiecutter)\b)|^\s*(?:package )?\{\{.*\}\}\s*$|^\s*\{%.*%\}|<%[=-]? .*%>`)
	// A file that parsed may be a template all the same, or be made into one.
	templateLogic = regexp.MustCompile(`\{\{-?\s*(?:if|range|with|end|include|define|template|\.Values|\.Release)\b|\{%-?\s*(?:if|for|block|include|set)\b`)
	inTemplates   = regexp.MustCompile(`(?:^|/)templates/`)
	pythonScript  = regexp.MustCompile(`^#!\s*\S*/(?:env\s+)?python3`)
)

// Check returns an error if after does not parse although before did. A nil
// before is a new file. The error is one line that quotes nothing from the file.
// Unknown kinds of file, templates and files past the limits raise nothing.
func Check(path string, before, after []byte) error {
	if len(before) > limits.SyntaxBytes || len(after) > limits.SyntaxBytes {
		return nil
	}
	isNew := before == nil
	before = plain(before)
	after = plain(after)
	lang, known := languageOf(path, before, after)
	if !known {
		return nil
	}
	found := lang.parse(after)
	switch {
	case found == nil:
		return nil
	case lang.isTemplate(after) && (isNew || lang.isTemplate(before) || templateLogic.Match(after) || inTemplates.MatchString(path)):
		return nil
	case !isNew && lang.parse(before) != nil:
		return nil
	case found.hint == "":
		return fmt.Errorf("line %d is not valid %s", found.line, lang.name)
	default:
		return fmt.Errorf("line %d is not valid %s: %s", found.line, lang.name, found.hint)
	}
}

func (l language) isTemplate(text []byte) bool {
	return l.template.Match(quotedPlaceholder.ReplaceAll(text, []byte(`"`)))
}

func languageOf(file string, before, after []byte) (language, bool) {
	python := language{"Python", parsePython, codeTemplate}
	bash := language{"shell", parseShell, codeTemplate}
	file = strings.ToLower(file)
	switch extension := path.Ext(file); extension {
	case ".go":
		return language{"Go", parseGo, codeTemplate}, true
	case ".json", ".jsonc", ".webmanifest", ".code-workspace":
		if takesComments(file) || parseJSON(before) != nil && parseJSONC(before) == nil {
			return language{"JSON", parseJSONC, dataTemplate}, true
		}
		return language{"JSON", parseJSON, dataTemplate}, true
	case ".yaml", ".yml":
		return language{"YAML", parseYAML, dataTemplate}, true
	case ".toml":
		return language{"TOML", parseTOML, dataTemplate}, true
	case ".xml", ".xsd", ".xsl", ".xslt", ".svg", ".xaml", ".resx", ".csproj", ".fsproj", ".vbproj", ".props", ".targets", ".nuspec",
		".vcxproj", ".plist", ".storyboard", ".wsdl", ".wxs", ".xlf", ".xliff":
		return language{"XML", parseXML, dataTemplate}, true
	case ".py", ".pyi", ".pyw":
		return python, true
	case ".ipynb":
		return language{"notebook JSON", parseNotebook, dataTemplate}, true
	case ".sh", ".bash":
		return bash, true
	case ".tf", ".tfvars", ".hcl", ".tofu", ".nomad":
		return language{"HCL", parseHCL, dataTemplate}, true
	case "":
		if pythonScript.Match(after) {
			return python, true
		}
		return bash, shellInterpreter.Match(after)
	case ".config":
		return language{"XML", parseXML, dataTemplate}, bytes.HasPrefix(after, []byte("<"))
	case ".js", ".jsx", ".mjs", ".cjs":
		return language{"JavaScript", scriptParser(file), codeTemplate}, true
	case ".ts", ".tsx", ".mts", ".cts":
		return language{"TypeScript", scriptParser(file), codeTemplate}, true
	}
	return language{}, false
}

// plain returns text in UTF-8, without a BOM and with LF line endings.
func plain(text []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(charset.Decode(text), []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:max(0, min(offset, len(text)))], []byte("\n"))
}

// tooDeep reports whether brackets nest past the limit, counting those in strings too.
func tooDeep(text []byte) bool {
	depth := 0
	for _, b := range text {
		switch b {
		case '(', '[', '{':
			depth++
			if depth > limits.SyntaxDepth {
				return true
			}
		case ')', ']', '}':
			depth = max(0, depth-1)
		}
	}
	return false
}
