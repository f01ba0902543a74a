package console

import "strings"

// treeEntry is a file, or a folder with its entries.
type treeEntry struct {
	Name    string
	File    *changedFile
	Entries []treeEntry
	// Files counts those anywhere inside a folder.
	Files int
}

// treeOf arranges sorted files whose paths share their first bytes. A folder that holds only another is joined with it.
func treeOf(files []*changedFile, shared int) (entries []treeEntry) {
	for len(files) > 0 {
		name, _, inFolder := strings.Cut(files[0].Path[shared:], "/")
		if !inFolder {
			entries = append(entries, treeEntry{Name: name, File: files[0]})
			files = files[1:]
			continue
		}
		prefix := files[0].Path[:shared] + name + "/"
		n := 1
		for n < len(files) && strings.HasPrefix(files[n].Path, prefix) {
			n++
		}
		folder := treeEntry{Name: name, Entries: treeOf(files[:n], len(prefix)), Files: n}
		if only := folder.Entries[0]; len(folder.Entries) == 1 && only.File == nil {
			folder.Name += "/" + only.Name
			folder.Entries = only.Entries
		}
		entries = append(entries, folder)
		files = files[n:]
	}
	return entries
}
