package agent

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"flightroom/internal/gate"
	"flightroom/internal/limits"
)

// scope returns where to look.
func scope(r *gate.Repository, args arguments) (gate.Folder, func(string) bool, error) {
	folder, err := r.Folder(args.Path)
	if err != nil {
		return folder, nil, err
	}
	keep, err := globFilter(args.Glob, folder.Path)
	return folder, keep, err
}

// globFilter tells which paths a glob means. One with no slash matches a file's
// name at any depth; one with a slash matches from the root or from the folder.
func globFilter(typed, folder string) (func(string) bool, error) {
	glob := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(typed), "./"), "/")
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	if glob == "" {
		return func(string) bool { return true }, nil
	}
	if len(glob) > limits.GlobBytes || strings.Count(glob, "*") > limits.GlobStars || strings.Count(glob, "{") > limits.GlobLists {
		return nil, gate.Mistake("a glob has at most %d bytes, %d stars and %d {} lists", limits.GlobBytes, limits.GlobStars, limits.GlobLists)
	}
	globs := meanings(glob)
	if len(globs) == 0 {
		return nil, gate.Mistake("the glob is not valid; check its brackets")
	}
	return func(name string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool {
			if !strings.Contains(glob, "/") {
				return doublestar.MatchUnvalidated(glob, path.Base(name))
			}
			return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob, strings.TrimPrefix(name, folder+"/"))
		})
	}, nil
}

var literalBrackets = strings.NewReplacer(`\[`, `\[`, `\]`, `\]`, "[", `\[`, "]", `\]`)

// meanings returns what a glob can mean. Web frameworks name folders [id] and
// (shop), so brackets are tried both as a class and as themselves.
func meanings(glob string) []string {
	globs := []string{glob}
	folder, name := path.Split(glob)
	if strings.Contains(glob, "[") && strings.Count(glob, "[") == strings.Count(glob, "]") {
		globs = append(globs, literalBrackets.Replace(glob), literalBrackets.Replace(folder)+name)
	}
	if strings.HasSuffix(name, "]") && name[0] == '[' || strings.HasSuffix(name, ")") {
		if folder == "" {
			glob = "**/" + glob
		}
		globs = append(globs, literalBrackets.Replace(glob)+"/**")
	}
	return slices.DeleteFunc(slices.Compact(globs), func(glob string) bool { return !doublestar.ValidatePattern(glob) })
}
