package risk

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
)

// workflow is a workflow of GitHub's, Gitea's or Forgejo's Actions. Keys that
// bear neither on when it starts nor on what it holds are skipped, since the
// three hosts differ in them and keep adding more.
type workflow struct {
	Name        string         `yaml:"name"`
	On          events         `yaml:"on"`
	Permissions permissions    `yaml:"permissions"`
	Jobs        map[string]job `yaml:"jobs"`

	path string
	// document is all of the file, as a secret can be named anywhere in it.
	document yaml.Node
	// unreadable ends the sentence "It ...", for a file of which nothing else is known.
	unreadable string
}

type job struct {
	Permissions permissions `yaml:"permissions"`
	Environment yaml.Node   `yaml:"environment"`
	RunsOn      runner      `yaml:"runs-on"`
	// Uses names a workflow that the job calls, and Secrets is what it hands over.
	Uses     string    `yaml:"uses"`
	Secrets  yaml.Node `yaml:"secrets"`
	Strategy struct {
		Matrix yaml.Node `yaml:"matrix"`
	} `yaml:"strategy"`
}

// readWorkflow takes the number of workflows that were read before this one.
func readWorkflow(tree Tree, entry change.Entry, before int) (*workflow, error) {
	unreadable := func(format string, args ...any) (*workflow, error) {
		return &workflow{path: entry.Path, unreadable: fmt.Sprintf(format, args...)}, nil
	}
	if !entry.Mode.IsFile() {
		return unreadable("is a link")
	}
	if before >= limits.Workflows {
		return unreadable("is past the %d workflows that are read", limits.Workflows)
	}
	size, err := tree.Size(entry.Path)
	if err != nil {
		return nil, err
	}
	if size > limits.WorkflowBytes {
		return unreadable("is larger than the %d KiB that are read", limits.WorkflowBytes/limits.KiB)
	}
	content, err := tree.Read(entry.Path)
	if err != nil {
		return nil, err
	}
	w := &workflow{path: entry.Path}
	if !w.parse(content) {
		return unreadable("does not parse as a workflow")
	}
	return w, nil
}

// parse reports whether content is a workflow, or holds nothing but comments.
func (w *workflow) parse(content []byte) bool {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	if err := decoder.Decode(&w.document); err != nil {
		return errors.Is(err, io.EOF)
	}
	isOnlyDocument := errors.Is(decoder.Decode(new(yaml.Node)), io.EOF)
	return isOnlyDocument && w.document.Decode(w) == nil && len(w.On) > 0 && len(w.Jobs) > 0
}

// list is written as one string or as several.
type list []string

func (l *list) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = list{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

// events holds each event that starts a workflow, with its filters.
type events map[string]filters

type filters struct {
	Types          list `yaml:"types"`
	Branches       list `yaml:"branches"`
	BranchesIgnore list `yaml:"branches-ignore"`
	Tags           list `yaml:"tags"`
	TagsIgnore     list `yaml:"tags-ignore"`
	Paths          list `yaml:"paths"`
	PathsIgnore    list `yaml:"paths-ignore"`
	Workflows      list `yaml:"workflows"`
}

func (e *events) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode {
		return node.Decode((*map[string]filters)(e))
	}
	var names list
	err := node.Decode(&names)
	*e = events{}
	for _, name := range names {
		(*e)[name] = filters{}
	}
	return err
}

func (f *filters) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		return nil // the times of a schedule
	}
	type plain filters
	return node.Decode((*plain)(f))
}

// permissions holds the default token's level for each scope.
type permissions map[string]string

func (p *permissions) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*p = permissions{"every scope": node.Value}
		return nil
	}
	return node.Decode((*map[string]string)(p))
}

// runner is where a job runs.
type runner struct {
	Group  string `yaml:"group"`
	Labels list   `yaml:"labels"`
}

func (r *runner) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return node.Decode(&r.Labels)
	}
	type plain runner
	return node.Decode((*plain)(r))
}
