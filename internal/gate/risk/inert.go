package risk

import (
	"bytes"
	"regexp"

	"flightroom/internal/domain/change"
)

var (
	// inertName is short on purpose. MDX, HTML, notebooks and TeX are read by people too, but hold code.
	inertName = regexp.MustCompile(`(?i)\.(?:md|markdown|rst|adoc|txt|png|jpe?g|gif|webp|avif|ico|svg)$|` +
		`(?:^|/)(?:readme|licen[cs]e|copying|notice|authors|contributors|changelog)$`)
	activeSVG = regexp.MustCompile(`(?i)[<:](?:script|foreignObject)|<!ENTITY|<\?(?:[^x]|xml-)|\son\w+\s*=|javascript:`)
)

// isInert reports whether a file is prose or a picture, before the change and after.
// Its folder says nothing: docs/conf.py runs like any other code.
func isInert(file change.File, ci pipeline) bool {
	if !inertName.MatchString(file.Path) || buildRole(file.Path) != "" || ci.runs(file.Path) {
		return false
	}
	for _, version := range []change.Version{file.Old, file.New} {
		if version.Exists() && version.Mode != change.Regular || bytes.HasPrefix(version.Content, []byte("#!")) {
			return false
		}
	}
	return extension(file.Path) != ".svg" || !activeSVG.Match(file.New.Content)
}

// FirstCode returns the path of the first file that is neither prose nor a
// picture, or "" if all are. ci is as for Assess.
func FirstCode(files change.Files, ci []CIFile) string {
	pipeline := readPipeline(ci)
	for _, file := range files {
		if !isInert(file, pipeline) {
			return file.Path
		}
	}
	return ""
}
