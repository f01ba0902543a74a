// Package change holds the values that describe a change: jobs, proposals and
// the files in them. It does no I/O.
package change

import (
	"crypto/sha1" //nolint:gosec // Git names objects by SHA-1.
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// FileMode is a git tree entry's mode.
type FileMode uint32

// The modes that git stores. Absent marks a path with nothing at it.
const (
	Absent     FileMode = 0
	Folder     FileMode = 0o040000
	Regular    FileMode = 0o100644
	Executable FileMode = 0o100755
	Link       FileMode = 0o120000
	Submodule  FileMode = 0o160000
)

// IsFile reports whether the mode is that of a plain or executable file.
func (m FileMode) IsFile() bool { return m == Regular || m == Executable }

// Entry is what lies at a path in a work copy.
type Entry struct {
	Path string
	Mode FileMode
	// Hash is the git object id in hexadecimal. A folder's may be empty.
	Hash string
}

// Version is one state of a path. The zero value means that nothing is there.
type Version struct {
	Mode FileMode `json:"mode,omitempty"`
	Hash string   `json:"hash,omitempty"`
	// Content is stored apart, by hash, and is nil until it is loaded.
	Content []byte `json:"-"`
}

// NewVersion returns content under the hash that git gives it.
func NewVersion(mode FileMode, content []byte) Version {
	sum := sha1.New() //nolint:gosec // Git names objects by SHA-1.
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	return Version{Mode: mode, Hash: hex.EncodeToString(sum.Sum(nil)), Content: content}
}

// Exists reports whether anything is at the path.
func (v Version) Exists() bool { return v.Mode != Absent }

// Loaded reports whether the content is at hand, or there is none.
func (v Version) Loaded() bool { return !v.Exists() || v.Content != nil }

// Same reports whether both versions have the same mode and bytes.
func (v Version) Same(other Version) bool { return v.Mode == other.Mode && v.Hash == other.Hash }

// File is one changed path. A move is two of them: the old path, removed, and
// the new path, added, whose From names the old.
type File struct {
	Path string  `json:"path"`
	From string  `json:"from,omitempty"`
	Old  Version `json:"old"`
	New  Version `json:"new"`
	// Aliases are the other names that links give the path. Read rules go by them too.
	Aliases []string `json:"aliases,omitempty"`
	Share   Share    `json:"share,omitempty"`
	// Patch is set once the file is Reduced.
	Patch Patch `json:"patch,omitzero"`
}

// Share is other people's part in the way from a file's Old to its New. It is empty if they have none.
type Share string

// The shares.
const (
	// Adopted is work that a person took into the proposal.
	Adopted Share = "adopted"
	// Guarded is adopted work that the agent could not have written with no question.
	Guarded Share = "guarded"
	// Mixed is work that nobody adopted and that cannot be told from ours, so undoing the file would lose it.
	Mixed Share = "mixed"
)

// Adopted reports whether the share belongs to the proposal.
func (s Share) Adopted() bool { return s == Adopted || s == Guarded }

// and returns the share that calls for more care.
func (s Share) and(other Share) Share {
	order := []Share{"", Adopted, Guarded, Mixed}
	return order[max(slices.Index(order, s), slices.Index(order, other))]
}

// after returns the share of a change that follows an earlier one. Whatever lies between the two is somebody else's.
func (f File) after(earlier File) Share {
	if !earlier.New.Same(f.Old) {
		return Mixed
	}
	return f.Share.and(earlier.Share)
}

// Files is a set of changed paths, sorted by path.
type Files []File

// Find returns the change to a path.
func (files Files) Find(path string) (File, bool) {
	i := slices.IndexFunc(files, func(f File) bool { return f.Path == path })
	if i < 0 {
		return File{}, false
	}
	return files[i], true
}

// Then returns the one change that has the effect of files followed by later.
func (files Files) Then(later Files) Files {
	var whole Files
	for _, f := range files {
		if _, again := later.Find(f.Path); !again {
			whole = append(whole, f)
		}
	}
	for _, f := range later {
		if source, ok := files.Find(f.From); ok && !source.Old.Exists() {
			left, _ := later.Find(f.From)
			f.From = source.From
			f.Share = left.after(source)
		}
		if earlier, ok := files.Find(f.Path); ok {
			f.Share = f.after(earlier)
			f.Old = earlier.Old
			if f.From == "" {
				f.From = earlier.From
			}
		}
		if !f.Old.Same(f.New) {
			whole = append(whole, f)
		}
	}
	return whole.tidy()
}

// With returns files with those of the same paths replaced.
func (files Files) With(replacements Files) Files {
	if len(replacements) == 0 {
		return files
	}
	kept := slices.DeleteFunc(slices.Clone(files), func(f File) bool {
		_, replaced := replacements.Find(f.Path)
		return replaced
	})
	return kept.Then(replacements)
}

// Where returns the files that keep accepts.
func (files Files) Where(keep func(File) bool) Files {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !keep(f) })
}

// Sorted returns the files in order, with each move's two halves paired.
func (files Files) Sorted() Files { return slices.Clone(files).tidy() }

// Paths lists the paths.
func (files Files) Paths() []string {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	return paths
}

// Split returns the changes to the given paths and all the others. The two halves of a move stay together.
func (files Files) Split(paths []string) (named, rest Files) {
	for _, f := range files {
		movedToNamed := slices.ContainsFunc(files, func(to File) bool { return to.From == f.Path && slices.Contains(paths, to.Path) })
		if movedToNamed || slices.Contains(paths, f.Path) || slices.Contains(paths, f.From) {
			named = append(named, f)
		} else {
			rest = append(rest, f)
		}
	}
	return named, rest
}

// Inverse returns the change that undoes files.
func (files Files) Inverse() Files {
	movedTo := map[string]string{}
	for _, f := range files {
		movedTo[f.From] = f.Path
	}
	inverse := make(Files, len(files))
	for i, f := range files {
		inverse[i] = File{Path: f.Path, From: movedTo[f.Path], Old: f.New, New: f.Old, Aliases: f.Aliases, Share: f.Share}
	}
	return inverse.tidy()
}

// tidy sorts, and keeps From only where it still pairs an addition with a removal.
func (files Files) tidy() Files {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	paired := map[string]bool{}
	for i, f := range files {
		if f.From == "" {
			continue
		}
		source, ok := files.Find(f.From)
		if !ok || paired[f.From] || source.New.Exists() || f.Old.Exists() || !f.New.Exists() {
			files[i].From = ""
			continue
		}
		paired[f.From] = true
	}
	return files
}

// Joined returns the files as people count them: a move is one file, whose Old
// is the version at From.
func (files Files) Joined() []File {
	tidied := slices.Clone(files).tidy()
	joined := make([]File, 0, len(tidied))
	for _, f := range tidied {
		if slices.ContainsFunc(tidied, func(to File) bool { return to.From == f.Path }) {
			continue
		}
		if source, ok := tidied.Find(f.From); ok {
			f.Old = source.Old
			f.Aliases = slices.Concat(f.Aliases, source.Aliases)
			f.Share = f.Share.and(source.Share)
		}
		joined = append(joined, f)
	}
	return joined
}

// Names returns every name that the file's content has, before and after.
func (f File) Names() []string {
	names := append([]string{f.Path}, f.Aliases...)
	if f.From != "" {
		names = append(names, f.From)
	}
	return names
}

// Loaded reports whether the contents, or the patch that is kept of them, are at hand.
func (f File) Loaded() bool {
	stored := f.Stored()
	return stored[0].Loaded() && stored[1].Loaded()
}

// Kind says in a word what happened to a joined file.
func (f File) Kind() string {
	switch {
	case f.From != "":
		return "moved"
	case !f.Old.Exists():
		return "added"
	case !f.New.Exists():
		return "deleted"
	default:
		return "modified"
	}
}

// Match is a file in which a search found its pattern.
type Match struct {
	Entry
	// Content is the whole file. It is valid only until the search moves on.
	Content []byte
	// Lines are the offsets at which the first matching lines start, ascending.
	Lines []int
}
