package providers

import (
	"html"
	"regexp"
	"strings"
)

// Azure DevOps keeps the words of a work item as HTML.

var (
	quoteTag = regexp.MustCompile(`(?i)<blockquote\b[^>]*>`)
	breakTag = regexp.MustCompile(`(?i)<(?:br|/p|/div|/li|/tr|/h\d)\b[^>]*>`)
	anyTag   = regexp.MustCompile(`</?[A-Za-z][^>]*>`)
	link     = regexp.MustCompile(`https?://[^\s<]+`)
)

// PlainText returns the words of some HTML. A quotation starts with >, as in Markdown.
func PlainText(markup string) string {
	markup = quoteTag.ReplaceAllString(Shown(markup), "> ")
	markup = anyTag.ReplaceAllString(breakTag.ReplaceAllString(markup, "\n"), "")
	return strings.TrimSpace(strings.ReplaceAll(html.UnescapeString(markup), "\u00a0", " "))
}

// HTML returns plain text with its addresses as links.
func HTML(text string) string {
	return link.ReplaceAllString(html.EscapeString(text), `<a href="$0">$0</a>`)
}
