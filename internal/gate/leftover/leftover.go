// Package leftover finds what a change has left behind and a compiler or an
// installer would trip over: uses of a removed name, imports of a moved file, a
// lockfile that no longer fits. Where it is unsure it says nothing.
package leftover

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
)

// Tree is a repository after the change, as far as it may be looked at.
type Tree interface {
	// Search yields the files with a matching line that keep accepts.
	Search(ctx context.Context, pattern *regexp.Regexp, keep func(path string) bool) iter.Seq2[change.Match, error]
	// Paths yields the path of every file.
	Paths() iter.Seq2[string, error]
	// Text returns a file's content, or nil if there is none to be seen.
	Text(path string) ([]byte, error)
}

// Find returns the warnings about a change. Its files are joined, so that a move is one of them.
func Find(ctx context.Context, tree Tree, files []change.File) ([]change.Warning, error) {
	names, err := danglingNames(ctx, tree, files)
	if err != nil {
		return nil, err
	}
	imports, err := brokenImports(ctx, tree, files)
	if err != nil {
		return nil, err
	}
	locks, err := StaleLockfiles(tree, files)
	var warnings []change.Warning
	for _, text := range slices.Concat(firstFew(names), firstFew(imports)) {
		warnings = append(warnings, change.Warning{Kind: change.WarnDangling, Text: text})
	}
	return append(warnings, locks...), err
}

// anyOf matches each of some words, or each of some literal texts.
func anyOf(texts []string, boundary string) *regexp.Regexp {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(strings.ToValidUTF8(text, ""))
	}
	return regexp.MustCompile(boundary + "(?:" + strings.Join(quoted, "|") + ")" + boundary)
}

func place(path string, text []byte, offset int) string {
	return fmt.Sprintf("%s:%d", path, 1+bytes.Count(text[:offset], []byte("\n")))
}

// List names the first few of some places, and counts the rest.
func List(places []string) string {
	shown := places[:min(len(places), limits.PlacesPerWarning)]
	if len(shown) < len(places) {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(places)-len(shown))
	}
	return strings.Join(shown, ", ")
}

// firstFew keeps a wide change from burying its reader.
func firstFew(warnings []string) []string {
	if more := len(warnings) - limits.WarningsPerKind; more > 0 {
		return append(slices.Clip(warnings[:limits.WarningsPerKind]), fmt.Sprintf("There are %d more like these.", more))
	}
	return warnings
}
