package gate

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/policy"
	"flightroom/internal/gate/syntax"
)

// Reformatted is a file that FormatGo has changed.
type Reformatted struct{ Before, After change.Entry }

// FormatGo runs gofmt's formatter on the Go files that this run has changed,
// if they were formatted before or are new. It changes only white space and the
// order of imports, so it asks nobody.
func (r *Repository) FormatGo() ([]Reformatted, error) {
	var done []Reformatted
	for _, f := range r.Draft().Joined() {
		if !strings.HasSuffix(f.Path, ".go") || !f.New.Mode.IsFile() || f.New.Hash == f.Old.Hash || bytes.Contains(f.New.Content, []byte("\r\n")) {
			continue
		}
		whole, _ := r.changeTo(f.Path)
		content := reformatted(f, whole)
		if content == nil {
			continue
		}
		verdict, err := r.judge(policy.Edit, f.Path)
		if err != nil || verdict.Action == policy.Deny || !sameSecrets(mask(f.Path, f.New.Content), mask(f.Path, content)) {
			continue // The check on the push will say what is wrong.
		}
		formatted := change.NewVersion(f.New.Mode, content)
		if err := r.source.Work.Put(f.Path, formatted); err != nil {
			return nil, err
		}
		done = append(done, Reformatted{change.Entry{Path: f.Path, Hash: f.New.Hash}, change.Entry{Path: f.Path, Hash: formatted.Hash}})
	}
	return done, nil
}

// reformatted returns nil for a file that is to stay as it is.
func reformatted(drafted, whole change.File) []byte {
	if syntax.StaysFormattedGo(whole.Old.Content, drafted.New.Content) {
		return nil
	}
	// Each of the two versions takes milliseconds, so they are formatted side by side.
	var wasClean bool
	var looking sync.WaitGroup
	looking.Go(func() { wasClean = wasFormatted(drafted, whole) })
	content, parses := syntax.FormatGo(drafted.New.Content)
	looking.Wait()
	if !parses || !wasClean || bytes.Equal(content, drafted.New.Content) {
		return nil
	}
	return content
}

// wasFormatted also looks at the file before the job, since an earlier turn may have left it broken.
func wasFormatted(drafted, whole change.File) bool {
	if !whole.Old.Exists() {
		return !slices.Contains(strings.Split(drafted.Path, "/"), "testdata")
	}
	return syntax.IsFormattedGo(drafted.Old.Content) || syntax.IsFormattedGo(whole.Old.Content)
}

func sameSecrets(a, b masked) bool {
	return slices.EqualFunc(a.pieces, b.pieces, func(p, q piece) bool {
		return bytes.Equal(a.content[p.start:p.end], b.content[q.start:q.end])
	})
}
