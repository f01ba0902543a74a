package leftover

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/gate/symbols"
	"flightroom/internal/limits"
)

// removal is a name that a file no longer declares.
type removal struct {
	symbols.Declaration
	language *symbols.Language
	// was is the file's path before the change, and is that after it.
	was, is string
	// certain uses name the very file. Likely ones count only if the name is declared nowhere else.
	certain, likely []string
	declared        declared
}

// declared says where else a removed name turns out to be declared.
type declared int

const (
	nowhere declared = iota
	elsewhere
	// inTwin is in a module of the same name, so that no use is certain either.
	inTwin
)

// danglingNames warns of each name that the change no longer declares and that is still used.
func danglingNames(ctx context.Context, tree Tree, files []change.File) ([]string, error) {
	removed := removals(files)
	if len(removed) == 0 {
		return nil, nil
	}
	byName := map[string][]*removal{}
	languages := map[*symbols.Language]bool{}
	for _, r := range removed {
		byName[r.Name] = append(byName[r.Name], r)
		languages[r.language] = true
	}
	pattern := anyOf(slices.Sorted(maps.Keys(byName)), `\b`)
	for match, err := range tree.Search(ctx, pattern, func(path string) bool { return languages[symbols.LanguageOf(path)] }) {
		if err != nil {
			return nil, err
		}
		file := &source{path: match.Path, text: match.Content, language: symbols.LanguageOf(match.Path)}
		for name, offsets := range file.mentions(match.Lines, byName) {
			for _, r := range byName[name] {
				r.weigh(file, offsets)
			}
		}
	}
	var warnings []string
	for _, r := range removed {
		if r.declared == nowhere {
			r.certain = append(r.certain, r.likely...)
		}
		if len(r.certain) > 0 && r.declared != inTwin {
			warnings = append(warnings, fmt.Sprintf("%s is no longer declared in %s, but is still used in %s.", r.Name, r.was, List(r.certain)))
		}
	}
	return warnings, nil
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w+$`)

func removals(files []change.File) []*removal {
	var removed []*removal
	for _, f := range files {
		was := cmp.Or(f.From, f.Path)
		l := symbols.LanguageOf(was)
		if l == nil || len(f.Old.Content) > limits.SyntaxBytes || !mayLoseDeclaration(l, f) {
			continue
		}
		before := l.Code(f.Old.Content)
		seen := map[string]bool{}
		for _, d := range l.Declarations(l.Code(f.New.Content)) {
			seen[d.Name] = true
		}
		for _, d := range l.Declarations(before) {
			isOwn := d.Visibility == symbols.Public || d.Visibility == symbols.Private
			if isOwn && !seen[d.Name] && plainName.MatchString(d.Name) && !callsInherited(before, d) && len(removed) < limits.RemovedNames {
				seen[d.Name] = true
				removed = append(removed, &removal{Declaration: d, language: l, was: was, is: f.Path})
			}
		}
	}
	return removed
}

// mayLoseDeclaration is false for the commonest edits, which only add or lie in a function's body.
func mayLoseDeclaration(l *symbols.Language, f change.File) bool {
	before, after := f.Old.Content, f.New.Content
	if bytes.Count(before, []byte("\n")) != bytes.Count(after, []byte("\n")) {
		return len(before) > 0
	}
	for line := range bytes.Lines(before) {
		end := bytes.IndexByte(after, '\n') + 1
		if end == 0 {
			end = len(after)
		}
		isInBody := l.Reach == symbols.ByFolder && bytes.HasPrefix(line, []byte("\t\t"))
		if !isInBody && !bytes.Equal(line, after[:end]) {
			return true
		}
		after = after[end:]
	}
	return false
}

// callsInherited tells an override in a language that does not mark them.
func callsInherited(code []byte, d symbols.Declaration) bool {
	return d.Owner != "" && slices.ContainsFunc([]string{"super().", "super.", "parent::", "base."}, func(call string) bool {
		return bytes.Contains(code, []byte(call+d.Name+"("))
	})
}

// weigh takes in what one file's mentions of the name say.
func (r *removal) weigh(file *source, offsets []int) {
	if file.language != r.language || !r.canBeSeenFrom(file) {
		return
	}
	var uses []mention
	isBound := false
	for _, offset := range offsets {
		switch m := file.mentionAt(offset, r.Name); m.role {
		case declares:
			r.declaredIn(file)
			isBound = true
		case binds:
			if r.Owner != "" {
				r.declared = max(r.declared, elsewhere)
			}
			isBound = true
		case usesIt:
			uses = append(uses, m)
		}
	}
	if len(uses) == 0 {
		return
	}
	if file.path == r.is && file.importsName(r.Name) {
		r.declaredIn(file) // It is passed on from its new home.
		return
	}
	for _, m := range uses {
		if isBound && m.qualifier == "" {
			continue
		}
		if list := r.listFor(file, m); list != nil {
			*list = append(*list, place(file.path, file.text, m.offset))
			return
		}
	}
}

// canBeSeenFrom rules out most files before they are read closely.
func (r *removal) canBeSeenFrom(file *source) bool {
	switch {
	case r.language.Reach != symbols.ByFolder:
		return true
	case path.Dir(file.path) == path.Dir(r.is) || path.Dir(file.path) == path.Dir(r.was):
		return true
	case r.Owner != "":
		return isDistinctive(r.Name)
	}
	return bytes.Contains(file.text, []byte(path.Base(path.Dir(r.was))+`"`))
}

func (r *removal) declaredIn(file *source) {
	isSameModule := path.Base(symbols.Module(file.path)) == path.Base(symbols.Module(r.was)) || file.path == r.is
	if r.language.Reach == symbols.ByFolder && r.Owner == "" && !isSameModule {
		return
	}
	r.declared = max(r.declared, elsewhere)
	if isSameModule && r.Owner == "" {
		r.declared = inTwin
	}
}

// listFor returns the list that a use belongs on, or nil if it may well be of another thing of that name.
func (r *removal) listFor(file *source, m mention) *[]string {
	isHere := file.path == r.is
	isBare := m.qualifier == ""
	switch {
	case r.Owner != "":
		isOwn := isHere && (selves[m.qualifier] || isBare && r.language.Reach == symbols.Shared)
		if isOwn && (isDistinctive(r.Name) || r.Visibility == symbols.Private) || m.qualifier == r.Owner {
			return &r.likely
		}
		if !isBare && r.Visibility == symbols.Public && isDistinctive(r.Name) && (r.Kind == symbols.Function || bytes.Contains(file.text, []byte(r.Owner))) {
			return &r.likely
		}
	case r.language.Reach == symbols.ByFolder:
		if isBare && path.Dir(file.path) == path.Dir(r.is) || m.qualifier == path.Base(path.Dir(r.was)) && file.imports(r, "") {
			return &r.likely
		}
	case isHere && isBare:
		if r.language.Reach == symbols.ByFile && !file.importsName("*") {
			return &r.certain
		}
		return &r.likely
	case r.language.Reach == symbols.ByFile:
		if isBare && file.imports(r, r.Name) || m.qualifier == path.Base(symbols.Module(r.was)) && file.imports(r, "") {
			return &r.certain
		}
		if isBare && r.Visibility == symbols.Public && file.importsThroughFolder(r) {
			return &r.likely
		}
	case r.Visibility == symbols.Public && !isHere && !file.importsOther(r):
		isType := r.Kind == symbols.Type && path.Dir(file.path) == path.Dir(r.was)
		if m.operator != "." && (isDistinctive(r.Name) || isType) || file.imports(r, r.Name) || m.qualifier == path.Base(symbols.Module(r.was)) {
			return &r.likely
		}
	}
	return nil
}

var selves = map[string]bool{"self": true, "this": true, "$this": true, "cls": true, "Self": true, "static": true}

// isDistinctive holds for a name of several words, which a library is unlikely to have too.
func isDistinctive(name string) bool {
	const shortest = 7
	inner := strings.Trim(name, "_")
	return len(inner) >= shortest && (strings.Contains(inner, "_") || inner[1:] != strings.ToLower(inner[1:]) && inner != strings.ToUpper(inner))
}
