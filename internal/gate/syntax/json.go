package syntax

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
)

// commentedJSON names the files whose readers take comments and trailing commas.
var commentedJSON = regexp.MustCompile(`\.(?:jsonc|code-workspace)$|(?:^|/)(?:` +
	`(?:[tj]sconfig|appsettings|\.eslintrc|\.babelrc|\.swcrc|\.?devcontainer|api-extractor)[^/]*|` +
	`(?:\.vscode|\.devcontainer|\.zed)/.*|deno|turbo|biome|nx|rush|typedoc|tslint|launchsettings|pyrightconfig|language-configuration` +
	`)\.json$`)

func takesComments(file string) bool { return commentedJSON.MatchString(file) }

func parseJSON(text []byte) *problem {
	if len(bytes.TrimSpace(text)) == 0 || tooDeep(text) {
		return nil
	}
	var whole json.RawMessage
	broken, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &whole))
	if !ok {
		return nil
	}
	found := &problem{line: lineAt(text, int(broken.Offset)-1)}
	if json.Valid(withoutComments(text)) {
		found.hint = "this file takes no comments or trailing commas"
	}
	return found
}

func parseJSONC(text []byte) *problem { return parseJSON(withoutComments(text)) }

// withoutComments blanks comments and trailing commas, and keeps every line where it was.
func withoutComments(text []byte) []byte {
	text = bytes.Clone(text)
	blank := func(part []byte) {
		for i, b := range part {
			if b != '\n' {
				part[i] = ' '
			}
		}
	}
	last := 0 // The latest byte that means something.
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case rest[0] == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			last = i
		case bytes.HasPrefix(rest, []byte("//")):
			comment, _, _ := bytes.Cut(rest, []byte("\n"))
			blank(comment)
		case bytes.HasPrefix(rest, []byte("/*")):
			length := bytes.Index(rest[2:], []byte("*/"))
			if length < 0 {
				return text
			}
			blank(rest[:length+4])
		case rest[0] > ' ':
			if (rest[0] == '}' || rest[0] == ']') && text[last] == ',' {
				text[last] = ' '
			}
			last = i
		}
	}
	return text
}
