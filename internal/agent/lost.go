package agent

import (
	"regexp"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/llm"
)

const toolNames = `(?:list_files|search_files|read_file|edit_file|write_file|replace_in_files|show_changes|move_file|delete_file|finish|verdict)`

// callAsText matches the markup in which models write a call, when their server has failed to parse it.
var callAsText = regexp.MustCompile(`(?m)` + strings.Join([]string{
	`^\s*<[/|｜]*(?:\w+:)?(?:tool[_▁ ]?(?:call|use|code)|function[_ ]?call|python_tag)`,
	`<[|｜](?:tool|python_tag|channel)|\[TOOL_(?:CALLS|REQUEST)\]|</(?:tool_call|function|invoke)>\s*\z`,
	`(?:<function=|<(?:\w+:)?invoke name="|<tool_call>\s*|to=functions\.|<)` + toolNames + `\b`,
	`["'](?:name|tool|tool_name|function|action|recipient_name)["']\s*:\s*["'](?:functions\.)?` + toolNames + `["']`,
	`^\s*(?:\[|print\(|functions\.|default_api\.|Action: )*` + toolNames + `\s*(?:\(\s*(?:\w+\s*[=:]|["'{])|\{\s*")`,
	`\A\s*(?:` + "```" + `\w*\s*)?\{\s*"(?:path|title|pattern)"\s*:[\s\S]*"(?:old_text|content|summary|replacement)"\s*:`,
}, "|"))

// isLost reports whether a reply with no calls is no answer either.
func isLost(reply llm.Message) bool {
	return len(reply.Calls) == 0 && (strings.TrimSpace(reply.Text) == "" || callAsText.MatchString(reply.Text))
}

// sendBackLost asks once for a lost reply to be given again. Taking it for the end would push half a change.
func (a *Agent) sendBackLost(again bool) error {
	last := &a.Transcript.Entries[len(a.Transcript.Entries)-1]
	what := "was a tool call written as text, so nothing ran"
	if strings.TrimSpace(last.Text) == "" {
		what = "was empty"
		last.Message = llm.Message{Role: last.Role, Text: "(no reply)"} // Providers refuse an empty message.
	}
	if again {
		return fault.New(fault.AIError, "The AI twice gave an empty reply, or wrote a tool call as text. Nothing was pushed; a follow-up goes on from the draft. "+
			"If it keeps happening, check that its server parses tool calls for this model.").Because(string(llm.BadReply))
	}
	a.Transcript.Tell("Your reply " + what + ". Go on with a real tool call, and end with a call to " + a.endingTool() + ".")
	a.report(change.EventNote, "The model's reply "+what+". Asking again.")
	return nil
}

func (a *Agent) endingTool() string {
	if a.Transcript.Reviewer {
		return verdictTool
	}
	return finishTool
}
