package risk

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// secrets says what the run would hand to the code that it runs, as the end of
// the sentence "It ...". It is empty if that is only the default token.
func (r run) secrets() string {
	if named := r.namedSecret(&r.document); named != "" {
		return named
	}
	for _, name := range slices.Sorted(maps.Keys(r.Jobs)) {
		if holds := r.jobSecrets(r.Jobs[name]); holds != "" {
			return holds
		}
	}
	return ""
}

func (r run) jobSecrets(j job) string {
	granted := j.Permissions
	if granted == nil {
		granted = r.Permissions
	}
	for _, scope := range slices.Sorted(maps.Keys(granted)) {
		if !slices.Contains([]string{"read", "read-all", "none"}, granted[scope]) {
			return "has a write permission on " + quotable(scope, "a scope")
		}
	}
	isCalled := func(w *workflow) bool { return j.Uses == "./"+w.path }
	switch {
	case !j.Secrets.IsZero() && j.Secrets.Kind != yaml.MappingNode:
		return "lets another workflow inherit its secrets"
	case !j.Environment.IsZero():
		return "uses an environment"
	case j.Uses != "" && !slices.ContainsFunc(r.beside.workflows, isCalled):
		return "calls a workflow from outside this commit, which may use an environment or a self-hosted runner"
	case j.Uses == "" && !j.isHosted():
		return "may run on a self-hosted runner"
	}
	return ""
}

var (
	expression = regexp.MustCompile(`(?s)\$\{\{(?:'[^']*'|.)*?(?:\}\}|$)`)
	// A string is matched only to pass over it.
	secretsContext = regexp.MustCompile(`(?i)'[^']*'|[\w.-]*\bsecrets\b[\w-]*(?:\s*\.\s*([\w-]+)|\s*\[\s*'([\w-]+)'\s*\])?`)
	secretsItself  = regexp.MustCompile(`(?i)^secrets(?:$|[\s.\[])`)
)

// namedSecret finds the first expression that takes a secret. An alias needs no
// following, as its anchor is in the same document.
func (w *workflow) namedSecret(node *yaml.Node) string {
	for _, found := range expression.FindAllString(node.Value, -1) {
		for _, use := range secretsContext.FindAllStringSubmatch(found, -1) {
			name := cmp.Or(use[1], use[2])
			switch {
			case !secretsItself.MatchString(use[0]), w.isDefaultToken(name):
			case name == "":
				return "can take any secret"
			default:
				return "uses the secret " + quotable(name, "that it names")
			}
		}
	}
	for _, child := range node.Content {
		if named := w.namedSecret(child); named != "" {
			return named
		}
	}
	return ""
}

// isDefaultToken goes by the workflow's folder: on GitHub, GITEA_TOKEN is somebody's own secret.
func (w *workflow) isDefaultToken(name string) bool {
	folder, _, _ := strings.Cut(w.path, "/")
	return strings.EqualFold(name, "GITHUB_TOKEN") || strings.EqualFold("."+name, folder+"_TOKEN")
}

var plainName = regexp.MustCompile(`^[\w -]{1,60}$`)

// quotable keeps a repository's text out of a question unless it is a short name.
func quotable(name, otherwise string) string {
	if plainName.MatchString(name) {
		return name
	}
	return otherwise
}

var (
	// Any other label may be that of somebody's own machine: self-hosted need not be among them.
	hostedLabel = regexp.MustCompile(`(?i)^(?:ubuntu|windows|macos)-(?:latest|slim|\d[\d.]*)(?:-(?:arm|intel|x?large|vs\d+))?$`)
	matrixValue = regexp.MustCompile(`\$\{\{\s*matrix\.([\w.-]+)\s*\}\}`)
)

func (j job) isHosted() bool {
	if j.RunsOn.Group != "" || len(j.RunsOn.Labels) == 0 {
		return false
	}
	for _, label := range j.RunsOn.Labels {
		for _, possible := range j.expand(label) {
			if !hostedLabel.MatchString(possible) {
				return false
			}
		}
	}
	return true
}

// expand returns a label with each value that the matrix gives it. A label that
// cannot be worked out comes back as it is.
func (j job) expand(label string) []string {
	use := matrixValue.FindStringSubmatch(label)
	if use == nil {
		return []string{label}
	}
	keys := strings.Split(use[1], ".")
	values, known := valuesAt(&j.Strategy.Matrix, keys)
	included, includedKnown := valuesAt(&j.Strategy.Matrix, append([]string{"include"}, keys...))
	values = append(values, included...)
	if !known || !includedKnown || len(values) == 0 {
		return []string{label}
	}
	for i, value := range values {
		values[i] = strings.Replace(label, use[0], value, 1)
	}
	return values
}

// valuesAt returns the strings under a path of keys, looking into lists on the
// way. They are not known if an expression or an alias stands in for a part.
func valuesAt(node *yaml.Node, keys []string) (values []string, known bool) {
	var children []*yaml.Node
	switch {
	case node.Kind == yaml.ScalarNode && len(keys) == 0:
		return []string{node.Value}, true
	case node.Kind == yaml.SequenceNode:
		children = node.Content
	case node.Kind == yaml.MappingNode && len(keys) > 0:
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == "<<" {
				return nil, false
			}
			if strings.EqualFold(pair[0].Value, keys[0]) {
				children = append(children, pair[1])
			}
		}
		keys = keys[1:]
	default:
		return nil, false
	}
	for _, child := range children {
		more, known := valuesAt(child, keys)
		if !known {
			return nil, false
		}
		values = append(values, more...)
	}
	return values, true
}
