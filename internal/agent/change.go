package agent

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/gate"
)

func (a *Agent) edit(_ context.Context, r *gate.Repository, args arguments) (result, error) {
	var (
		out      result
		replaced replacement
		known    bool
	)
	written, err := r.Edit(args.Path, func(file gate.File) (_ gate.Rewrite, err error) {
		known = a.Transcript.knows(r.Name(), file.Entry)
		if replaced, err = replace(file, args.OldText, args.NewText, bool(args.ReplaceAll)); err != nil {
			if near := replaced.nearest; near[0] > 0 {
				out.excerpts = []change.Excerpt{excerpt(r, file.Entry, near[0], near[1])}
			}
			return gate.Rewrite{}, err
		}
		return gate.Rewrite{Text: replaced.text, Supplied: replaced.count * len(args.NewText)}, checkEdit(file, replaced.text, args.NewText)
	})
	if err != nil {
		return out, err
	}
	a.Transcript.setKnown(r.Name(), written.Entry, known)
	a.Transcript.touch(r, written.Entry)
	a.report(change.EventEdit, "Edited "+r.Label(written.Path))
	if replaced.count > 1 {
		return wrote(written, fmt.Sprintf("Edited %s in %d places.", written.Path, replaced.count)), nil
	}
	return wrote(written, fmt.Sprintf("Edited %s at line %d.", written.Path, replaced.line)), nil
}

func (a *Agent) write(_ context.Context, r *gate.Repository, args arguments) (result, error) {
	verb := "Created"
	written, err := r.Write(args.Path, func(file gate.File) (gate.Rewrite, error) {
		text, mode := overwrite(file.Deleted, args.Content), args.mode()
		if file.Mode != change.Absent {
			if file.Text != "" && !a.Transcript.knows(r.Name(), file.Entry) {
				return gate.Rewrite{}, gate.Mistake("%s exists, and you have not read all of it as it is now; read it whole first, or use edit_file", file.Path)
			}
			if !utf8.ValidString(file.Text) {
				return gate.Rewrite{}, gate.Mistake("%s holds bytes that are not UTF-8, which writing it whole would destroy; use edit_file", file.Path)
			}
			verb = "Rewrote"
			text = overwrite(file.Text, args.Content)
			if text == file.Text && text != args.Content && cmp.Or(mode, file.Mode) == file.Mode {
				return gate.Rewrite{}, gate.Mistake("that would change nothing, as %s keeps its line endings and its BOM", file.Path)
			}
		}
		return gate.Rewrite{Text: text, Supplied: len(args.Content), Whole: true, Mode: mode}, checkText(file.Text, text, args.Content)
	})
	if err != nil {
		return result{}, err
	}
	a.Transcript.setKnown(r.Name(), written.Entry, true)
	a.Transcript.touch(r, written.Entry)
	a.report(change.EventEdit, verb+" "+r.Label(written.Path))
	return wrote(written, fmt.Sprintf("%s %s.", verb, written.Path)), nil
}

func wrote(written gate.Written, text string) result {
	if written.Syntax != nil {
		text += fmt.Sprintf("\nWarning: it now has a syntax error: %v", written.Syntax)
	}
	return result{text: text}
}

// elision matches the comments by which a model leaves out what it was to repeat.
var elision = regexp.MustCompile(`(?im)^[ \t]*(?:(?:pass|return;?|\})[ \t]+)?(?://|#|/\*|\{/\*|<!--|--|;|\.\.\.|…|\[|\()(?:[^\n]{0,40}?(?:` +
	`\b(?:rest|remainder) of\b[^\n]{0,40}\b(?:file|code|class|function|module|implementation|content|methods?|document)\b|` +
	`\b(?:rest|remainder|remaining|other|existing|previous|everything else)\b[^\n]{0,40}\b(?:unchanged|omitted|the same|as before|as is)\b|` +
	`(?:\.\.\.|…)[ \t]*\(?(?:existing|unchanged|same as before)|\b(?:existing code|unchanged)[^\n]{0,20}(?:\.\.\.|…|here))|` +
	`[ \t]*(?:\.\.\.|…)[ \t]+\(?(?:other|previous|rest|remaining)\b|[ \t]*\(?keep (?:the )?(?:existing|original) (?:code|implementation|content)(?: here)?\W*$)`)

// checkEdit refuses text that would spoil the file which it is spliced into.
func checkEdit(file gate.File, after, supplied string) error {
	if err := checkEncoding(file, supplied); err != nil {
		return err
	}
	return checkText(file.Text, after, supplied)
}

// checkEncoding keeps UTF-8 out of a file in another encoding, which cannot be known for sure.
func checkEncoding(file gate.File, supplied string) error {
	if utf8.ValidString(file.Text) || utf8.RuneCountInString(supplied) == len(supplied) {
		return nil
	}
	if charset.MostlyUTF8(file.Text) && !strings.ContainsRune(supplied, utf8.RuneError) {
		return nil
	}
	return gate.Mistake("%s is not UTF-8, so only ASCII can be put into it; use the language's escapes, and leave the characters that show as \uFFFD alone", file.Path)
}

func checkText(before, after, supplied string) error {
	if strings.ContainsRune(supplied, 0) {
		return gate.Mistake("the text holds a NUL character; only text files can be written")
	}
	if len(after) >= len(before) {
		return nil
	}
	for _, comment := range elision.FindAllString(supplied, -1) {
		if !strings.Contains(before, strings.TrimSpace(comment)) {
			return gate.Mistake("the file would shrink, with %q standing in for what is gone; give the text in full, or use edit_file on just the part that changes", strings.TrimSpace(comment))
		}
	}
	return nil
}

func (a *Agent) move(_ context.Context, r *gate.Repository, args arguments) (result, error) {
	from, to, err := r.Move(args.Path, args.To)
	if err != nil {
		return result{}, err
	}
	if readings := a.Transcript.Readings; readings[readingKey(r.Name(), from)] != nil {
		readings[readingKey(r.Name(), to)] = readings[readingKey(r.Name(), from)]
		delete(readings, readingKey(r.Name(), from))
	}
	a.Transcript.touch(r, change.Entry{Path: from})
	a.Transcript.touch(r, change.Entry{Path: to})
	a.report(change.EventEdit, fmt.Sprintf("Moved %s to %s", r.Label(from), to))
	return result{text: fmt.Sprintf("Moved %s to %s.", from, to)}, nil
}

func (a *Agent) remove(_ context.Context, r *gate.Repository, args arguments) (result, error) {
	name, err := r.Delete(args.Path)
	if err != nil {
		return result{}, err
	}
	a.Transcript.touch(r, change.Entry{Path: name})
	a.report(change.EventEdit, "Deleted "+r.Label(name))
	return result{text: fmt.Sprintf("Deleted %s.", name)}, nil
}

func (a *Agent) showChanges(_ context.Context, r *gate.Repository, args arguments) (result, error) {
	diff, err := r.Diff(args.Path, a.resultBytes())
	if err != nil {
		return result{}, err
	}
	a.report(change.EventRead, "Looked at the changes to "+r.Label(args.subject()))
	switch {
	case diff.Text == "":
		return result{text: "No changes."}, nil
	case diff.Partial:
		diff.Text = "Part of this is left out. Give a path to see one file's change.\n" + diff.Text
	}
	return result{text: diff.Text, excerpts: diff.Excerpts}, nil
}
