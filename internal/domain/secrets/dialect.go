package secrets

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// dialect says what a value without quotes is. In every other way, all formats are read alike.
type dialect int

const (
	// prose may quote code or settings. Requests, logs and files of unknown types are prose.
	prose dialect = iota
	// In code it is an expression.
	code
	// In settings it is a literal.
	settings
	// In a shell script it is a literal that ends at a space.
	shell
	// In a table, the first line names each column.
	table
)

var (
	codeTypes = setOf(`go py pyi js jsx mjs cjs ts tsx mts cts vue svelte astro java kt kts scala groovy gradle cs fs vb razor cshtml
		c h cc cpp cxx hpp m mm swift rs rb rake erb php pl pm lua dart ex exs erl hs ml clj r jl zig nix sql tf tfvars hcl bicep
		proto graphql gql prisma css scss less ps1 psm1 json jsonc json5 ipynb html htm svg`)
	settingsTypes      = setOf(`yaml yml toml ini cfg conf cnf config properties env service xcconfig http rest example sample template dist`)
	shellTypes         = setOf(`sh bash zsh ksh bat cmd mk makefile dockerfile containerfile procfile`)
	translationFolders = setOf(`i18n l10n intl lang langs language languages locale locales translations messages`)
)

func (d dialect) hasBareLiterals() bool { return d == settings || d == shell }

func dialectOf(file string) dialect {
	name := strings.ToLower(path.Base(file))
	kind := name[strings.LastIndexByte(name, '.')+1:]
	switch {
	case codeTypes[kind]:
		return code
	case shellTypes[kind] || strings.HasPrefix(name, "dockerfile"):
		return shell
	case settingsTypes[kind] || strings.HasPrefix(name, ".") && strings.HasSuffix(name, "rc"):
		return settings
	case kind == "csv" || kind == "tsv":
		return table
	}
	return prose
}

// holdsTranslations reports whether words under "password" are more likely that word in another language.
func holdsTranslations(file string) bool {
	names := strings.FieldsFunc(strings.ToLower(file), func(r rune) bool { return r == '/' || r == '.' || r == '_' })
	return slices.ContainsFunc(names, func(name string) bool {
		return translationFolders[name] || name == "po" || name == "resx" || name == "strings" || name == "arb" || name == "xlf"
	})
}

// readNamedFile reads a data file whose own name says what it holds, such as
// db_password.txt or secrets.yaml.
func (s *scanner) readNamedFile(file string) {
	extension := path.Ext(file)
	n := name{words: wordsOf([]byte(path.Base(strings.TrimSuffix(file, extension))))}
	if demandOf(n.words) == never && path.Base(path.Dir(file)) != "secrets" || s.dialect == code && extension != ".json" {
		return
	}
	demand := generated
	if isOneWord := !slices.ContainsFunc(bytes.TrimSpace(s.text), isSpace); isOneWord && s.dialect == prose {
		demand = plainWords
	}
	for at := 0; at < len(s.text); at++ {
		v := s.until(at, func(i int) bool { return isSpace(s.text[i]) || demand == generated && isOneOf(s.text[i], `"',:=`) })
		if s.take(v, n, demand) {
			v.end = s.spans[len(s.spans)-1].End
		}
		at = v.end
	}
}
