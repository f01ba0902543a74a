package providers

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"flightroom/internal/limits"
)

// divider stands between a pull request's body and its footer.
const divider = "\n\n---\n\n"

// longestDraftMark is room for the prefix by which some hosts mark a draft.
const longestDraftMark = len("Draft: ")

// markup breaks what loads remote content or swallows the text after it. It
// applies inside code too, because hosts disagree on where code ends.
var markup = slices.Concat(actions, []rule{
	replace(`!\[`, "!"+gap+"["),
	// Gitea shows [[address.png]] as an image.
	replace(`\[\[(\S)`, "["+gap+"[$1"),
	// HTML, but not an address in angle brackets.
	replace(`<([!?/]|[A-Za-z][A-Za-z0-9-]*(?:[\s/>]|$))`, "<"+gap+"$1"),
	replace("(?i)((?:```|~~~)[ \t]*)(mermaid|plantuml)", "${1}"+gap+"$2"),
	// Blocks of some hosts' own, which stay open to the end if nothing closes them.
	replace(`(?m)^( {0,3})(\$\$|\\\[|:::|>>>[ \t]*$)`, "${1}"+gap+"$2"),
})

var (
	frontMatter = regexp.MustCompile(`^(?:---|\+\+\+|;;;)`)
	fence       = regexp.MustCompile("(?m)^ {0,3}(```+|~~~+)")
	draftMark   = regexp.MustCompile(`(?i)^\s*(?:(?:draft|wip):|\[(?:draft|wip)\]|\(draft\))`)
)

// Render returns a title and a Markdown body that are safe to send, the body
// at most bodyLimit UTF-16 units long. Nothing in them acts or loads remote
// content, and the footer always shows.
func (t PullRequestText) Render(bodyLimit int) (title, body string) {
	title = Neutralize(OneLine(t.Title, limits.PullRequestTitle))
	if IsDraftTitle(title) {
		title = gap + title
	}
	title = Shorten(title, limits.PullRequestTitle-longestDraftMark)

	footer := inert(t.Footer)
	if t.Closes != 0 {
		// Of the keywords, only this one works on all four hosts.
		footer = strings.TrimSpace(fmt.Sprintf("Fixes #%d\n\n%s", t.Closes, footer))
	}
	body = Shorten(footer, bodyLimit)
	// The template may take all the room that the summary leaves, and half of it in any case.
	summary := inert(t.Body)
	room := bodyLimit - units(body)
	body = prepend(inert(t.Template), body, bodyLimit-min(units(summary+divider), room/2))
	return title, prepend(summary, body, bodyLimit)
}

// prepend puts as much of a part as the limit allows before the rest.
func prepend(part, rest string, limit int) string {
	if rest == "" {
		return closedWithin(part, limit)
	}
	part = closedWithin(part, limit-units(divider+rest))
	if part == "" {
		return rest
	}
	return part + divider + rest
}

var hiddenComment = regexp.MustCompile(`(?s)<!--.*?(?:-->|$)`)

// Shown returns Markdown as printable text, without the comments that no reader of its page sees.
func Shown(markdown string) string {
	return strings.TrimSpace(hiddenComment.ReplaceAllString(Printable(markdown), ""))
}

// IsDraftTitle reports whether a title starts as GitLab or Gitea marks a draft.
func IsDraftTitle(title string) bool { return draftMark.MatchString(title) }

func inert(markdown string) string {
	markdown = rewrite(strings.TrimSpace(Printable(markdown)), markup)
	return frontMatter.ReplaceAllString(markdown, gap+"$0")
}

// closedWithin cuts markdown to the limit and leaves no code fence open.
func closedWithin(markdown string, limit int) string {
	cut := Shorten(markdown, limit)
	if isClosed(cut) {
		return cut
	}
	const closer = "\n```"
	if closed := Shorten(markdown, limit-len(closer)) + closer; units(closed) <= limit && isClosed(closed) {
		return closed
	}
	return Shorten(fence.ReplaceAllString(markdown, gap+"$0"), limit)
}

// isClosed reports whether a divider after markdown would be read as one.
func isClosed(markdown string) bool {
	if !fence.MatchString(markdown) {
		return true
	}
	document := goldmark.DefaultParser().Parse(text.NewReader([]byte(markdown + divider)))
	return document.LastChild().Kind() == ast.KindThematicBreak
}
