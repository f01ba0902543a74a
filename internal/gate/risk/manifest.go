package risk

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
)

// manifest is a file that describes a package as well as saying how to build it.
// Only keys known to be descriptive may change without a question.
type manifest struct {
	parse func(text string) (table, error)
	// descriptive holds dotted keys, each with all that lies below it.
	descriptive []string
}

// table is a JSON object or a TOML table, whose keys are the repository's to choose.
type table = map[string]any

var manifests = map[string]manifest{
	"package.json": {parseJSON, strings.Fields(`name version description keywords homepage bugs license author contributors
		maintainers funding repository private files types typings sideEffects`)},
	"composer.json": {parseJSON, strings.Fields(`name version description keywords homepage license authors support funding`)},
	"cargo.toml": {parseTOML, slices.Concat(
		below("package", cargoPackage), below("workspace.package", cargoPackage), strings.Fields(`badges lints workspace.lints`))},
	"pyproject.toml": {parseTOML, slices.Concat(
		below("project", pythonProject), below("tool.poetry", pythonProject), below("tool", `ruff black isort pyright codespell`))},
}

const (
	cargoPackage  = `version description authors license keywords categories homepage repository documentation readme rust-version`
	pythonProject = `name version description authors maintainers license keywords classifiers urls homepage repository documentation`
)

// nameable are the keys that a reason may name. Any other could be content.
var nameable = strings.Fields(`scripts dependencies devDependencies optionalDependencies peerDependencies overrides resolutions
	workspaces packageManager pnpm bin main exports engines require require-dev repositories autoload
	dev-dependencies build-dependencies optional-dependencies dependency-groups build-system build features patch tool`)

func manifestAt(file string) (manifest, bool) {
	m, ok := manifests[strings.ToLower(path.Base(file))]
	return m, ok
}

func below(parent, keys string) []string {
	return strings.Fields(parent + "." + strings.Join(strings.Fields(keys), " "+parent+"."))
}

func (m manifest) reason(file change.File) string {
	before, errBefore := m.read(file.Old)
	after, errAfter := m.read(file.New)
	if errBefore != nil || errAfter != nil {
		return "It says what is installed and run, and cannot be compared key by key: it is malformed, too large or repeats a key."
	}
	keys := m.firstChange(nil, before, after)
	if keys == nil {
		return ""
	}
	if i := slices.IndexFunc(keys, func(key string) bool { return slices.Contains(nameable, key) }); i >= 0 {
		return fmt.Sprintf("Its %q key changes, which decides what is installed or run.", keys[i])
	}
	return fmt.Sprintf("It changes from line %d on in more than its description, and says what is installed and run.", firstDifference(file))
}

func (m manifest) read(version change.Version) (table, error) {
	if !version.Exists() {
		return table{}, nil
	}
	if len(version.Content) > limits.ManifestBytes {
		return nil, errors.New("too large")
	}
	return m.parse(text(version.Content))
}

// firstChange returns the keys that lead to a change that is not descriptive, or nil.
func (m manifest) firstChange(at []string, before, after table) []string {
	both := table{}
	maps.Copy(both, before)
	maps.Copy(both, after)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		keys := append(slices.Clip(at), key)
		dotted := strings.Join(keys, ".")
		isDescriptive := slices.Contains(m.descriptive, dotted) && !strings.Contains(key, ".")
		if isDescriptive || reflect.DeepEqual(before[key], after[key]) {
			continue
		}
		was, wasTable := before[key].(table)
		is, isTable := after[key].(table)
		partlyDescriptive := slices.ContainsFunc(m.descriptive, func(d string) bool { return strings.HasPrefix(d, dotted+".") })
		if !partlyDescriptive || !wasTable && before[key] != nil || !isTable && after[key] != nil {
			return keys
		}
		if changed := m.firstChange(keys, was, is); changed != nil {
			return changed
		}
	}
	return nil
}

func parseTOML(text string) (table, error) {
	if strings.Count(text, "[")+strings.Count(text, "{") > limits.SyntaxTOMLKeys {
		return nil, errors.New("may nest too deeply")
	}
	var parsed table
	err := toml.Unmarshal([]byte(text), &parsed)
	return parsed, err
}

// parseJSON refuses a repeated key, since readers differ on which one counts.
func parseJSON(text string) (table, error) {
	var parsed table
	if err := json.Unmarshal([]byte(text), &parsed); err != nil {
		return nil, err
	}
	// With a key repeated, the text has more tokens than what was parsed from it.
	again, err := json.Marshal(parsed)
	if err != nil {
		return nil, err
	}
	if tokens(text) != tokens(string(again)) {
		return nil, errors.New("a key is repeated")
	}
	return parsed, nil
}

func tokens(validJSON string) int {
	decoder := json.NewDecoder(strings.NewReader(validJSON))
	for count := 0; ; count++ {
		if _, err := decoder.Token(); err != nil {
			return count
		}
	}
}
