package diffview

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/chroma/v2"

	"flightroom/internal/domain/patch"
	"flightroom/internal/limits"
)

// style is how one byte looks: the first letter of its class or zero, and the bit changed.
type style byte

const changed style = 0x80

// hunkStyles has a style for each byte of each line.
type hunkStyles [][]style

func unstyled(hunks []patch.Hunk) []hunkStyles {
	all := make([]hunkStyles, len(hunks))
	for i, h := range hunks {
		all[i] = make(hunkStyles, len(h.Lines))
		for j, line := range h.Lines {
			if len(line.Text) <= limits.ColouredLineBytes {
				all[i][j] = make([]style, len(line.Text))
			}
		}
	}
	return all
}

// colourings bounds the lexers at work. They backtrack, and cannot be
// interrupted within a token: one that is stuck keeps its place, and no page waits for it.
var colourings = make(chan struct{}, limits.ColouringsAtOnce)

func colour(ctx context.Context, file string, hunks []patch.Hunk) []hunkStyles {
	select {
	case colourings <- struct{}{}:
	case <-ctx.Done():
		return unstyled(hunks)
	}
	done := make(chan []hunkStyles, 1)
	go func() {
		styles := unstyled(hunks)
		defer func() {
			_ = recover() // a lexer panics on some input; the rest stays plain
			<-colourings
			done <- styles
		}()
		lexer := lexerFor(file)
		room := limits.ColouredBytes
		for i := 0; lexer != nil && i < len(hunks); i++ {
			for _, without := range []patch.Op{patch.Added, patch.Removed} {
				room -= colourSide(ctx, lexer, hunks[i].Lines, styles[i], without, room)
			}
		}
	}()
	select {
	case styles := <-done:
		return styles
	case <-ctx.Done():
		return unstyled(hunks)
	}
}

// colourSide colours one side of a hunk, as far as there is room, and returns how many bytes that took.
func colourSide(ctx context.Context, lexer chroma.Lexer, lines []patch.Line, styles hunkStyles, without patch.Op, room int) int {
	if !slices.ContainsFunc(lines, func(l patch.Line) bool { return l.Op != without && l.Op != patch.Kept }) &&
		slices.ContainsFunc(lines, func(l patch.Line) bool { return l.Op == without }) {
		return 0 // the other side has all of these lines
	}
	var (
		text strings.Builder
		side hunkStyles
	)
	for i, line := range lines {
		if line.Op != without && styles[i] != nil && utf8.ValidString(line.Text) && text.Len()+len(line.Text) <= room {
			text.WriteString(line.Text)
			side = append(side, styles[i])
		}
	}
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, text.String())
	if err != nil {
		return text.Len()
	}
	for at := 0; len(side) > 0 && ctx.Err() == nil; {
		token := next()
		if token == chroma.EOF {
			break
		}
		class := classOf(token.Type)
		for n := len(token.Value); n > 0 && len(side) > 0; n-- {
			side[0][at] = class
			at++
			if at == len(side[0]) {
				side = side[1:]
				at = 0
			}
		}
	}
	return text.Len()
}

func classOf(t chroma.TokenType) style {
	switch {
	case t.InSubCategory(chroma.CommentPreproc), t.InCategory(chroma.Keyword) && t != chroma.KeywordType && t != chroma.KeywordConstant:
		return 'k'
	case t.InCategory(chroma.Comment):
		return 'c'
	case t.InSubCategory(chroma.LiteralString):
		return 's'
	case t.InSubCategory(chroma.LiteralNumber), t.InCategory(chroma.Keyword), t == chroma.NameBuiltin, t == chroma.NameAttribute, t == chroma.NameConstant:
		return 'v'
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameDecorator:
		return 'f'
	case t == chroma.NameTag, t == chroma.GenericHeading, t == chroma.GenericSubheading:
		return 't'
	}
	return 0
}
