package apply

import (
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// asText keeps a path such as __init__.py or [id] from being read as Markdown.
var asText = strings.NewReplacer(`\`, `\\`, "_", `\_`, "*", `\*`, "[", `\[`, "]", `\]`, "<", `\<`, "~", `\~`)

// warningsOf starts a pull request's text, where nothing that a model wrote can hide it.
func warningsOf(j *change.Job, repository string) string {
	var list strings.Builder
	for _, warning := range j.Pushed.Warnings {
		if warning.Concerns(repository) && warning.Kind != change.WarnTriage {
			list.WriteString("- " + asText.Replace(safetext.Line(warning.Text, limits.CommentCharacters)) + "\n")
		}
	}
	if list.Len() == 0 {
		return ""
	}
	return "**Warnings from Flightroom's checks**\n\n" + list.String() + "\n---\n\n"
}
