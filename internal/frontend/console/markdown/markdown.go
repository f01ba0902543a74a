// Package markdown renders what models write, so that it can load nothing, run
// nothing and hide nothing.
package markdown

import (
	"bytes"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

var (
	// The content security policy refuses the style attribute that tables would get.
	withTables    = converter(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)))
	withoutTables = converter()
)

func converter(more ...goldmark.Extender) goldmark.Markdown {
	// With no parser for HTML or for link definitions, both stay visible as text.
	blocks := slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool { return p.Value == parser.NewHTMLBlockParser() })
	inlines := slices.DeleteFunc(parser.DefaultInlineParsers(), func(p util.PrioritizedValue) bool { return p.Value == parser.NewRawHTMLParser() })
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithInlineParsers(inlines...))),
		goldmark.WithExtensions(append(more, extension.Strikethrough)...),
		goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(links{}, 0))),
	)
}

// Render returns source as HTML.
func Render(source string) template.HTML {
	markdown := withTables
	// Short rows are filled up, so a little text can ask for millions of cells.
	if strings.Count(source, "|")*strings.Count(source, "\n") > limits.MarkdownCells {
		markdown = withoutTables
	}
	var out bytes.Buffer
	_ = markdown.Convert([]byte(source), &out) // a buffer takes everything
	// Last, because an entity can spell a hidden character too.
	return template.HTML(spell(out.String(), "&lt;U+%04X&gt;")) //nolint:gosec // Goldmark has escaped it.
}

// Prose spells out the hidden characters of text that is shown as it is.
func Prose(text string) string { return spell(text, "<U+%04X>") }

func spell(text, format string) string {
	// Emoji and several scripts need the joiners.
	hidden := func(r rune) bool { return safetext.Hidden(r) && r != '\u200C' && r != '\u200D' && r != '\r' }
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if hidden(r) {
			fmt.Fprintf(&out, format, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// links turns images into links, and names the host behind each link's words.
// Anything but a whole web address is left as words alone.
type links struct{}

func (links) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		link(w, n.(*ast.Link).Destination, entering)
		return ast.WalkContinue, nil
	})
	r.Register(ast.KindImage, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		link(w, n.(*ast.Image).Destination, entering)
		return ast.WalkContinue, nil
	})
	r.Register(ast.KindAutoLink, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			template.HTMLEscape(w, n.(*ast.AutoLink).Label(source))
		}
		return ast.WalkContinue, nil
	})
}

func link(w util.BufWriter, destination []byte, entering bool) {
	switch u, err := url.Parse(string(destination)); {
	case err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http":
	case entering:
		fmt.Fprintf(w, `<a href="%s" rel="noreferrer nofollow">`, template.HTMLEscapeString(u.String()))
	default:
		fmt.Fprintf(w, `</a> <span class="muted">(%s)</span>`, template.HTMLEscapeString(u.Host))
	}
}
