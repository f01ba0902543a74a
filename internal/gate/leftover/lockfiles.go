package leftover

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
)

// ecosystem is a kind of manifest with the lockfiles that may go with it.
type ecosystem struct {
	// dependencies returns what a manifest asks for, in any form that can be compared.
	dependencies func(manifest []byte) []string
	locks        []lock
}

// lock is a lockfile's name, and the command that brings it up to date.
type lock struct{ name, command string }

var (
	bundler = ecosystem{linesLike(`(?:gem|gemspec|source|\w+\.add_\w*dependency)\b`), []lock{{"Gemfile.lock", "bundle install"}}}
	nuget   = ecosystem{linesLike(`<Package(?:Reference|Version)\b`), []lock{{"packages.lock.json", "dotnet restore"}}}
	gradle  = ecosystem{linesLike(`.*["'][\w.-]+:[\w.-]+:[^"']+["']`), []lock{{"gradle.lockfile", "gradle dependencies --write-locks"}}}

	// ecosystems is keyed by a manifest's name, or by its extension.
	ecosystems = map[string]ecosystem{
		"package.json": {keysOf(json.Unmarshal), []lock{
			{"pnpm-lock.yaml", "pnpm install"}, {"yarn.lock", "yarn install"}, {"bun.lock", "bun install"}, {"bun.lockb", "bun install"},
			{"package-lock.json", "npm install"}, {"npm-shrinkwrap.json", "npm install"},
		}},
		"go.mod":         {goModules, []lock{{"go.sum", "go mod tidy"}}},
		"Cargo.toml":     {keysOf(toml.Unmarshal), []lock{{"Cargo.lock", "cargo check"}}},
		"pyproject.toml": {keysOf(toml.Unmarshal), []lock{{"uv.lock", "uv lock"}, {"poetry.lock", "poetry lock"}, {"pdm.lock", "pdm lock"}}},
		"Pipfile":        {keysOf(toml.Unmarshal), []lock{{"Pipfile.lock", "pipenv lock"}}},
		"composer.json":  {keysOf(json.Unmarshal), []lock{{"composer.lock", "composer update"}}},
		"pubspec.yaml":   {keysOf(yaml.Unmarshal), []lock{{"pubspec.lock", "dart pub get"}}},
		"Chart.yaml":     {keysOf(yaml.Unmarshal), []lock{{"Chart.lock", "helm dependency update"}}},
		"mix.exs":        {linesLike(`\{:\w+,`), []lock{{"mix.lock", "mix deps.get"}}},
		"Podfile":        {linesLike(`pod\b`), []lock{{"Podfile.lock", "pod install"}}},
		"Package.swift":  {linesLike(`\.package\(`), []lock{{"Package.resolved", "swift package resolve"}}},
		"Gemfile":        bundler, ".gemspec": bundler, ".csproj": nuget, ".fsproj": nuget, "build.gradle": gradle, "build.gradle.kts": gradle,
	}
)

// StaleLockfiles warns of each manifest whose dependencies have changed while its lockfile has not.
func StaleLockfiles(tree Tree, files []change.File) ([]change.Warning, error) {
	var warnings []change.Warning
	for _, f := range files {
		e, known := ecosystems[path.Base(f.Path)]
		if !known {
			e, known = ecosystems[path.Ext(f.Path)]
		}
		if !known || !f.New.Mode.IsFile() || len(f.New.Content)+len(f.Old.Content) > 2*limits.ManifestBytes {
			continue
		}
		before, after := e.dependencies(withoutBOM(f.Old.Content)), e.dependencies(withoutBOM(f.New.Content))
		if slices.Equal(before, after) {
			continue
		}
		found, content, err := e.lockOf(tree, f)
		if err != nil {
			return nil, err
		}
		isChanged := slices.ContainsFunc(files, func(other change.File) bool { return other.Path == found.name })
		isTold := slices.ContainsFunc(warnings, func(w change.Warning) bool { return w.Path == found.name })
		if content == nil || isChanged || isTold || path.Base(found.name) == "go.sum" && hasSums(content, before, after) {
			continue
		}
		warnings = append(warnings, change.Warning{Kind: change.WarnStaleLockfile, Path: found.name, Text: fmt.Sprintf(
			"The dependencies in %s changed, but %s did not. A person should run `%s` on the branch and push the result, which Adopt then takes into the proposal.",
			f.Path, found.name, found.command)})
	}
	return warnings, nil
}

func withoutBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }

// lockOf finds the lockfile beside a manifest, or that of the workspace above it. Its name is then its whole path.
func (e ecosystem) lockOf(tree Tree, manifest change.File) (lock, []byte, error) {
	own := path.Dir(manifest.Path)
	for folder := own; ; folder = path.Dir(folder) {
		for _, l := range e.locks {
			l.name = path.Join(folder, l.name)
			content, err := tree.Text(l.name)
			if err != nil || content != nil && folder == own {
				return l, content, err
			}
			if content != nil {
				isMember, err := isInWorkspace(tree, folder, manifest.Path, content)
				if !isMember {
					content = nil
				}
				return l, content, err
			}
		}
		if folder == "." || path.Base(manifest.Path) == "go.mod" {
			return lock{}, nil, nil
		}
	}
}

// isInWorkspace tells a member from a project that merely lies below another, such as an example.
func isInWorkspace(tree Tree, root, manifest string, lockfile []byte) (bool, error) {
	member := strings.TrimPrefix(path.Dir(manifest), root+"/")
	if regexp.MustCompile(`(?m)(?:^|[\s":])` + regexp.QuoteMeta(member) + `(?:[":]|$)`).Match(lockfile) {
		return true, nil
	}
	top, err := tree.Text(path.Join(root, path.Base(manifest)))
	lists := bytes.Contains(top, []byte(`"`+member+`"`)) || bytes.Contains(top, []byte(path.Dir(member)+`/*`))
	return lists && bytes.Contains(top, []byte("workspace")), err
}

// dependencyKey matches the keys under which manifests list what they need.
var dependencyKey = regexp.MustCompile(`^(?:(?:dev|peer|optional|build)[-_]?)?[dD]ependencies$|^(?:dependency[-_](?:groups|overrides)|require(?:-dev)?|(?:dev-)?packages|overrides|resolutions)$`)

// keysOf reads a manifest that is data. One that does not parse has a warning of its own.
func keysOf(unmarshal func([]byte, any) error) func([]byte) []string {
	return func(manifest []byte) []string {
		var document any
		if bytes.Count(manifest, []byte("[")) > limits.SyntaxTOMLKeys || unmarshal(manifest, &document) != nil {
			return nil
		}
		found := entries(document, "", false)
		slices.Sort(found)
		return found
	}
}

// entries lists each value below a key of dependencies, with the keys that lead to it.
func entries(node any, trail string, counts bool) []string {
	var found []string
	switch node := node.(type) {
	case map[string]any:
		for key := range node {
			// Tools have lists of packages too, and Cargo locks neither features nor what is asked of a local crate.
			isOwn := !strings.HasPrefix(trail, "/tool/") || strings.HasPrefix(trail, "/tool/poetry") || strings.HasPrefix(trail, "/tool/uv")
			isList := dependencyKey.MatchString(key) && isOwn && (trail == "" || key != "packages" && key != "overrides" && key != "require")
			isLocalVersion := key == "version" && node["path"] != nil
			if !strings.HasSuffix(key, "features") && !isLocalVersion && len(trail) < limits.NameBytes {
				found = append(found, entries(node[key], trail+"/"+key, counts || isList)...)
			}
		}
	case []any:
		for _, item := range node {
			found = append(found, entries(item, trail, counts)...)
		}
	default:
		if counts {
			found = append(found, fmt.Sprint(trail, "=", node))
		}
	}
	return found
}

// linesLike reads a manifest that is code, by the lines that start in a certain way.
func linesLike(start string) func([]byte) []string {
	line := regexp.MustCompile(`(?m)^[ \t]*` + start + `[^#\r\n]*`)
	spelling := strings.NewReplacer(" ", "", "\t", "", "'", `"`)
	return func(manifest []byte) []string {
		found := line.FindAllString(string(manifest), -1)
		for i := range found {
			found[i] = spelling.Replace(found[i])
		}
		slices.Sort(found)
		return found
	}
}

var goModule = regexp.MustCompile(`(?m)^(?:require|\t|.*=>)[ \t]*(\S+)[ \t]+(v\d\S*)[ \t\r]*(?://.*)?$`)

// goModules lists the modules that go.sum must know, in its own spelling.
func goModules(manifest []byte) []string {
	var found []string
	for _, m := range goModule.FindAllSubmatch(manifest, -1) {
		if isLocal := bytes.Contains(manifest, append(bytes.Clone(m[1]), " => ."...)); !isLocal {
			found = append(found, string(m[1])+" "+string(m[2]))
		}
	}
	slices.Sort(found)
	return found
}

// hasSums reports whether go.sum knows every new module already. Sums to spare do no harm.
func hasSums(sums []byte, before, after []string) bool {
	return !slices.ContainsFunc(after, func(module string) bool {
		return !slices.Contains(before, module) && !bytes.Contains(sums, []byte(module+" "))
	})
}
