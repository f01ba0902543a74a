package servertest

import (
	"strings"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/llmtest"
)

// Read has the model read a file.
func Read(path string) llmtest.Step { return llmtest.Call("read_file", llmtest.Args{"path": path}) }

// Search has the model search.
func Search(pattern string) llmtest.Step {
	return llmtest.Call("search_files", llmtest.Args{"pattern": pattern})
}

// Edit has the model replace text.
func Edit(path, old, replacement string) llmtest.Step {
	return llmtest.Call("edit_file", llmtest.Args{"path": path, "old_text": old, "new_text": replacement})
}

// Write has the model write a file.
func Write(path, content string) llmtest.Step {
	return llmtest.Call("write_file", llmtest.Args{"path": path, "content": content})
}

// WriteIn has the model write a file in one of several repositories.
func WriteIn(repository, path, content string) llmtest.Step {
	return llmtest.Call("write_file", llmtest.Args{"repository": repository, "path": path, "content": content})
}

// Move has the model move a file.
func Move(path, to string) llmtest.Step {
	return llmtest.Call("move_file", llmtest.Args{"path": path, "to": to})
}

// Delete has the model delete a file.
func Delete(path string) llmtest.Step { return llmtest.Call("delete_file", llmtest.Args{"path": path}) }

// Finish has the model finish.
func Finish() llmtest.Step {
	return llmtest.Call("finish", llmtest.Args{"title": "Make the change", "summary": "Made the change."})
}

// Ask has the Owner ask for a change to the project's only repository. The
// model takes the steps and finishes, and the job must come to rest in the state.
func (s *Server) Ask(want change.State, steps ...llmtest.Step) apitypes.Job {
	s.tb.Helper()
	s.Model.Then(append(steps, Finish())...)
	return s.Owner.Settle(s.Owner.Submit(nil), want)
}

// Outcomes has a letter for each tool result in the model's latest request: x for a refusal, a dot for a success.
func (s *Server) Outcomes() string {
	var letters strings.Builder
	for _, result := range s.Model.Last().Results() {
		if strings.HasPrefix(result, "error:") {
			letters.WriteByte('x')
		} else {
			letters.WriteByte('.')
		}
	}
	return letters.String()
}
