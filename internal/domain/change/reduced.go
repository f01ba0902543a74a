package change

// Patch is the changed lines of a file with a few around them, which is all
// that an old job keeps. Both forms are stored by hash, as contents are.
type Patch struct {
	Plain Version `json:"plain"`
	// Masked is what a model may see. It has to be made beforehand, as a few lines may not show that they are part of a secret.
	Masked Version `json:"masked"`
}

// NewPatch returns a patch of the two texts.
func NewPatch(plain, masked []byte) Patch {
	return Patch{Plain: NewVersion(Regular, plain), Masked: NewVersion(Regular, masked)}
}

// Reduced reports whether only the file's patch is kept. Old and New then have their modes and hashes, and never a content.
func (f File) Reduced() bool { return f.Patch.Plain.Exists() }

// Stored returns the two versions whose contents are kept for the file. One of them may not exist.
func (f *File) Stored() [2]*Version {
	if f.Reduced() {
		return [2]*Version{&f.Patch.Plain, &f.Patch.Masked}
	}
	return [2]*Version{&f.Old, &f.New}
}

// Reduce keeps only a patch of the joined file at a path. Of a move, the new path holds it.
func (files Files) Reduce(path string, patch Patch) {
	files.edit(path, func(source, target *File) {
		source.Old.Content = nil
		target.New.Content = nil
		source.Patch = NewPatch([]byte{}, []byte{})
		target.Patch = patch
	})
}

// Restore gives the joined file at a path whole versions again.
func (files Files) Restore(path string, before, after Version) {
	files.edit(path, func(source, target *File) {
		source.Old = before
		target.New = after
		source.Patch = Patch{}
		target.Patch = Patch{}
	})
}

// edit passes the entries that hold a joined file's Old and New. They are one and the same unless it was moved.
func (files Files) edit(path string, change func(source, target *File)) {
	byPath := func(path string) *File {
		for i := range files {
			if files[i].Path == path {
				return &files[i]
			}
		}
		return nil
	}
	target := byPath(path)
	source := target
	if !target.Old.Exists() {
		source = byPath(target.From)
	}
	change(source, target)
}
