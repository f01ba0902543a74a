package gate

import (
	"cmp"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/patch"
)

// PatchOf returns what is kept of a joined file once its contents go: its hunks, and those that a model may see.
func PatchOf(f change.File) change.Patch {
	if f.Old.Hash == f.New.Hash {
		return change.NewPatch(patch.Encode(nil), patch.Encode(nil))
	}
	return change.NewPatch(patch.Encode(patch.Of(f)), patch.Encode(maskedHunks(f, maskByValue)))
}

// maskedHunks compares a decoded file with its secrets masked.
func maskedHunks(f change.File, after maskNew) []patch.Hunk {
	if f.Reduced() {
		return patch.Decode(f.Patch.Masked.Content)
	}
	before := mask(cmp.Or(f.From, f.Path), f.Old.Content)
	return patch.Hunks([]byte(before.text()), []byte(after(f, before).text()))
}

// maskByValue is the maskNew for a change that the model at hand did not write.
func maskByValue(f change.File, before masked) masked {
	return mask(f.Path, f.New.Content).numberedAs(before)
}
