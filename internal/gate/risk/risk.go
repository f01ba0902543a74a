// Package risk tells which changes a person should see before they are pushed,
// because a pushed branch runs CI. No pattern can tell what code does, so the
// first line is SecretsInReach, which asks what that CI could hand to any code.
// Assess, the second, goes by names and patterns in the diff. It does no I/O.
package risk

import (
	"fmt"

	"flightroom/internal/domain/change"
)

// Kind is a way in which a change can do harm before anyone has read it.
type Kind string

// The kinds.
const (
	// Build is a change to what CI runs while installing or building.
	Build Kind = "build"
	// CISecrets is CI that may hand secrets to the code that it runs.
	CISecrets Kind = "ci_secrets"
	// Environment is new code that takes the whole environment, or a secret from it.
	Environment Kind = "environment"
	// Exposure is a way in from the internet.
	Exposure Kind = "exposure"
)

// Finding is one reason to ask.
type Finding struct {
	Kind Kind   `json:"kind"`
	Path string `json:"path"`
	// Reason is a sentence for the person asked. It quotes no value from the file.
	Reason string `json:"reason"`
}

// Assess returns at most one finding of each kind for each of the files, whose
// contents must be loaded. ci holds the repository's files for which ReadsAsCI is true.
func Assess(files change.Files, ci []CIFile) []Finding {
	var findings []Finding
	pipeline := readPipeline(ci)
	for _, file := range files {
		reason := buildReason(file, pipeline)
		if len(ci) == 0 && editsOwnProgram(file) {
			reason = ""
		}
		if reason != "" {
			findings = append(findings, Finding{Build, file.Path, reason})
		}
		// What is only moved is not new, unless the move changes how it is read.
		if source, moved := files.Find(file.From); moved && sameKind(file.From, file.Path) {
			file.Old = source.Old
		}
		_, isManifest := manifestAt(file.Path)
		if reason == "" && (isManifest || isInert(file, pipeline)) {
			continue
		}
		if finding, ok := takesSecret(file); ok {
			findings = append(findings, finding)
		}
		if reason == "" && isProse(file) {
			continue
		}
		if finding, ok := exposure(file); ok {
			findings = append(findings, finding)
		}
	}
	return findings
}

// Exposes reports whether the lines that New adds to Old open a way in from the
// internet. For a move, Old is the version at From, as in Files.Joined.
func Exposes(file change.File) (Finding, bool) {
	if onlyDescribes(file) {
		return Finding{}, false
	}
	if file.From != "" && !sameKind(file.From, file.Path) {
		file.Old = change.Version{}
	}
	return exposure(file)
}

// onlyDescribes reports whether all that changes is for people to read.
func onlyDescribes(file change.File) bool {
	if m, ok := manifestAt(file.Path); ok {
		return m.reason(file) == ""
	}
	return isProse(file)
}

func exposure(file change.File) (Finding, bool) {
	for l, above := range addedLines(file) {
		for _, way := range waysIn {
			if way.opens(l, above) {
				return Finding{Exposure, file.Path, fmt.Sprintf("Line %d %s.", l.number, way.does)}, true
			}
		}
	}
	return Finding{}, false
}
