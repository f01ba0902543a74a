package charset

import "flightroom/internal/domain/change"

// DecodeFile returns a change with both contents decoded, for reading. Its hashes stay those of the stored bytes.
func DecodeFile(f change.File) change.File {
	f.Old.Content = Decode(f.Old.Content)
	f.New.Content = Decode(f.New.Content)
	return f
}

// DecodeFiles is DecodeFile for each of some files.
func DecodeFiles(files []change.File) change.Files {
	decoded := make(change.Files, len(files))
	for i, f := range files {
		decoded[i] = DecodeFile(f)
	}
	return decoded
}
