// Package pathguard knows which paths the agent may touch whatever the policy:
// how a path must be spelled, where its links lead, and which names are guarded.
package pathguard

import (
	"path"
	"strings"
)

// Guard is a row of the table of guarded paths.
type Guard int

// The guards, loosest first.
const (
	Open Guard = iota
	// AsksFirst needs a person's yes, or a team's rule, before an edit.
	AsksFirst
	// ReadOnly is never written, moved or deleted.
	ReadOnly
	// Sealed is never read either.
	Sealed
)

// Verdict is a path's guard, and what the path is, as in "a lockfile".
type Verdict struct {
	Guard Guard
	What  string
}

// A pattern is one or more folded names. It matches them at any depth, along
// with everything below, so that a folder of that name is covered too.
type row struct {
	Verdict
	patterns []string
}

var table = []row{
	{Verdict{Sealed, "a credential file"}, []string{
		".env*", ".npmrc", ".netrc", ".git-credentials", ".pypirc", "id_rsa*", "id_ed25519*", "id_ecdsa*", "id_dsa*",
		"*.pem", "*.key", "*.p12", "*.pfx", "*.keystore", "*.jks",
	}},
	{Verdict{ReadOnly, "CI configuration"}, []string{
		".github/workflows", ".github/actions", ".gitlab-ci.yml", ".gitlab-ci.yaml", ".gitlab", "azure-pipelines*.yml",
		"azure-pipelines*.yaml", ".azure-pipelines", ".circleci", "bitbucket-pipelines.yml", "bitbucket-pipelines.yaml",
		"jenkinsfile*", ".husky", ".gitea/workflows", ".forgejo/workflows", ".woodpecker*", ".drone.yml", ".drone.yaml",
		".travis.yml", ".travis.yaml", ".buildkite",
	}},
	{Verdict{ReadOnly, "a lockfile"}, []string{
		"pnpm-lock.yaml", "package-lock.json", "yarn.lock", "npm-shrinkwrap.json", "bun.lock", "bun.lockb",
	}},
	{Verdict{ReadOnly, "package registry configuration"}, []string{".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs"}},
	{Verdict{AsksFirst, "a file of instructions for AI tools"}, []string{
		"agents.md", "claude.md", "gemini.md", ".cursorrules", ".windsurfrules", ".github/copilot-instructions.md", ".mcp.json",
		".claude", ".codex", ".gemini", ".cursor/rules", ".github/instructions", ".letthemchat", ".flightroom",
	}},
	{Verdict{AsksFirst, "the list of who must review"}, []string{"codeowners"}},
	{Verdict{AsksFirst, "the list of submodules"}, []string{".gitmodules"}},
	{Verdict{AsksFirst, "a lockfile"}, []string{"go.sum", "cargo.lock", "poetry.lock", "uv.lock", "gemfile.lock", "composer.lock"}},
}

// Check returns the strictest guard on a clean path, by its name alone.
func Check(name string) Verdict {
	names := foldedNames(name)
	for _, row := range table {
		if row.matches(names) {
			return row.Verdict
		}
	}
	return Verdict{}
}

// IsSealed reports whether a path is never read, by its name alone.
func IsSealed(name string) bool { return table[0].matches(foldedNames(name)) }

func (r row) matches(names []string) bool {
	for _, pattern := range r.patterns {
		first, second, nested := strings.Cut(pattern, "/")
		for i, name := range names {
			if matchName(first, name) && (!nested || i+1 < len(names) && matchName(second, names[i+1])) {
				return true
			}
		}
	}
	return false
}

func matchName(pattern, name string) bool {
	prefix, suffix, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == name
	}
	return strings.HasPrefix(name, prefix) && strings.HasSuffix(name[len(prefix):], suffix)
}

func foldedNames(name string) []string {
	names := strings.Split(name, "/")
	for i := range names {
		names[i] = asOpened(names[i])
	}
	return names
}

// Parent returns the folder that holds a clean path; the root is "".
func Parent(name string) string {
	folder, _ := path.Split(name)
	return strings.TrimSuffix(folder, "/")
}

// Shelters reports whether a folder at this path could hold guarded paths
// although its own name is not guarded, as .github does.
func Shelters(name string) bool {
	last := asOpened(path.Base(name))
	for _, row := range table {
		for _, pattern := range row.patterns {
			if first, _, nested := strings.Cut(pattern, "/"); nested && first == last {
				return true
			}
		}
	}
	return false
}
