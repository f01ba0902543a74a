package llm

import (
	"regexp"
	"strings"
)

// reasoningMark matches where reasoning opens or closes. Its first group is set for a close.
var reasoningMark = regexp.MustCompile(`(?i)(</(?:\w+:)?(?:think|thinking|thought|reasoning)>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>|<\|end_of_thought\|>)` +
	`|<(?:\w+:)?(?:think|thinking|thought|reasoning)>|\[THINK\]|◁think▷|<\|channel\|>analysis<\|message\|>|<\|begin_of_thought\|>`)

// WithoutReasoning returns a reply's text less the reasoning that a server with no parser for it has left there.
// Many chat templates write the opening mark into the prompt, so a close alone ends reasoning too.
func WithoutReasoning(text string) string {
	var said []byte
	reasoning := false
	from := 0
	for _, at := range reasoningMark.FindAllStringSubmatchIndex(text, -1) {
		start := at[0]
		end := at[1]
		closes := at[2] >= 0
		if strings.HasSuffix(text[:start], "`") && strings.HasPrefix(text[end:], "`") {
			continue // the text is about the mark
		}
		switch {
		case reasoning:
		case closes:
			said = nil
		default:
			said = append(said, text[from:start]...)
		}
		reasoning = !closes
		from = end
	}
	if from == 0 {
		return text
	}
	if !reasoning {
		said = append(said, text[from:]...)
	}
	return strings.TrimSpace(string(said))
}
