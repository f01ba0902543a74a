package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/gate"
	"flightroom/internal/llm"
)

// tool is something that a model may call.
type tool struct {
	name, description string
	// verb names the tool to people, as in "wants to read".
	verb       string
	access     policy.Access
	parameters []parameter
	run        func(a *Agent, ctx context.Context, r *gate.Repository, args arguments) (result, error)
}

type parameter struct {
	name, kind, description string
	required                bool
}

// result is what a call shows the model. A refusal may quote excerpts too.
type result struct {
	label    string
	text     string
	excerpts []change.Excerpt
}

const (
	finishTool  = "finish"
	verdictTool = "verdict"
)

var (
	pathParameter   = parameter{"path", "string", "", true}
	folderParameter = parameter{"path", "string", "Folder; default the root", false}
	globParameter   = parameter{"glob", "string", "Such as *.go or src/**/*.{ts,tsx}", false}
)

func (a *Agent) tools() []tool {
	reading := []tool{
		{"list_files", "List the files below a folder.", "list", policy.Read, []parameter{folderParameter, globParameter}, (*Agent).list},
		{"search_files", "Find lines that match an RE2 regular expression.", "search for", policy.Read, []parameter{
			{"pattern", "string", "", true}, folderParameter, globParameter, {"ignore_case", "boolean", "", false},
			{"context", "integer", "Lines around each match, up to 20", false}, {"files_only", "boolean", "", false},
		}, (*Agent).search},
		{"read_file", "Read a text file. Each line starts with its number and a tab, which are not part of the file.", "read", policy.Read, []parameter{
			pathParameter, {"offset", "integer", "First line, from 1", false}, {"limit", "integer", "Number of lines", false},
			{"column", "integer", "Where to go on in a line that was cut", false}, {"outline", "boolean", "Only its declarations", false},
		}, (*Agent).read},
	}
	if a.Transcript.Reviewer {
		return append(reading, tool{name: verdictTool, description: "End the review.", parameters: []parameter{
			{"agree", "boolean", "Whether the change is right as it stands", true},
			{"summary", "string", "If not: each objection, with its file and the fix", true},
		}})
	}
	return append(reading,
		tool{"edit_file", "Replace exact text in a file. old_text must match once, unless replace_all is set.", "edit", policy.Edit, []parameter{
			pathParameter, {"old_text", "string", "", true}, {"new_text", "string", "", true}, {"replace_all", "boolean", "", false},
		}, (*Agent).edit},
		tool{"write_file", "Create a file, or replace one that you have read whole.", "write", policy.Edit, []parameter{
			pathParameter, {"content", "string", "The whole file", true}, {"executable", "boolean", "Leave out to keep the mode", false},
		}, (*Agent).write},
		tool{"replace_in_files", "Replace every match in all files, or change nothing. Use it for renames.", "replace", policy.Edit, []parameter{
			{"pattern", "string", "", true}, {"replacement", "string", "", true},
			{"regex", "boolean", "RE2, with $1 in replacement; otherwise both are literal", false}, folderParameter, globParameter,
		}, (*Agent).replaceInFiles},
		tool{"show_changes", "Show your diff so far.", "look at the changes to", policy.Read, []parameter{{"path", "string", "", false}}, (*Agent).showChanges},
		tool{"move_file", "Move or rename one file.", "move", policy.Edit, []parameter{pathParameter, {"to", "string", "Its whole new path", true}}, (*Agent).move},
		tool{"delete_file", "Delete one file.", "delete", policy.Edit, []parameter{pathParameter}, (*Agent).remove},
		tool{name: finishTool, description: "End the work and hand it to a person.", parameters: []parameter{
			{"title", "string", "Commit subject: imperative, at most 72 characters", true},
			{"summary", "string", "Markdown: what changed and why, what is left, what to check. Or your answer or plan.", true},
		}},
	)
}

func (a *Agent) definitions() []llm.Tool {
	var definitions []llm.Tool
	for _, t := range a.tools() {
		if t.run != nil {
			t.parameters = append(t.parameters, parameter{"repository", "string", "", len(a.Gate.Repositories()) > 1})
		}
		definitions = append(definitions, t.definition())
	}
	return definitions
}

func (t tool) definition() llm.Tool {
	type property struct {
		Type        string `json:"type"`
		Description string `json:"description,omitempty"`
	}
	schema := struct {
		Type       string              `json:"type"`
		Properties map[string]property `json:"properties"`
		Required   []string            `json:"required,omitempty"`
	}{Type: "object", Properties: map[string]property{}}
	for _, p := range t.parameters {
		schema.Properties[p.name] = property{p.kind, p.description}
		if p.required {
			schema.Required = append(schema.Required, p.name)
		}
	}
	parameters, _ := json.Marshal(schema) // only strings
	return llm.Tool{Name: t.name, Description: t.description, Parameters: parameters}
}

// use runs one call through the gate.
func (a *Agent) use(ctx context.Context, call llm.Call) (out result, err error) {
	tools := a.tools()
	i := slices.IndexFunc(tools, func(t tool) bool { return t.name == call.Name })
	if i < 0 {
		names := make([]string, len(tools))
		for i, t := range tools {
			names[i] = t.name
		}
		return result{label: "call " + safetext.Line(call.Name, 60)}, gate.Mistake("there is no such tool; there are %s", strings.Join(names, ", "))
	}
	t := tools[i]
	if t.run == nil {
		return a.finish(ctx, call)
	}
	args, malformed := decode(call.Arguments, t.parameters)
	label, text := fmt.Sprintf("%s %s", t.verb, args.subject()), args.text()
	if malformed != nil {
		text = call.Arguments
	}
	err = a.Gate.Pass(gate.Call{Access: t.access, Label: label, Text: text, Repository: args.Repository, Subject: args.subject()}, func() error {
		if malformed != nil {
			return malformed
		}
		r, err := a.Gate.Repository(args.Repository)
		if err == nil {
			out, err = t.run(a, ctx, r, args)
		}
		return err
	})
	out.label = label
	return out, err
}
