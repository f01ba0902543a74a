package patch

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"flightroom/internal/domain/change"
)

// GroupKey is the same for two changes that add and remove the same lines in the same order, wherever
// those stand. Two files that swap their lines make another change. What has no lines to show, such as a move or a new mode, counts by itself.
func GroupKey(files change.Files) string {
	var parts []string
	for _, f := range files.Joined() {
		var part strings.Builder
		fmt.Fprintf(&part, "%s %t\n", f.Kind(), f.Old.Exists() && f.Old.Mode != f.New.Mode || !f.Old.Exists() && f.New.Mode != change.Regular)
		if f.From != "" {
			fmt.Fprintf(&part, "%q %q\n", f.From, f.Path)
		}
		if IsBinary(f.Old.Content) || IsBinary(f.New.Content) {
			parts = append(parts, part.String()+f.Old.Hash+f.New.Hash)
			continue
		}
		for _, hunk := range Of(f) {
			for _, line := range hunk.Lines {
				if line.Op != Kept {
					fmt.Fprintf(&part, "%c%s\n", line.Op, strings.TrimRight(line.Text, "\r\n"))
				}
			}
		}
		parts = append(parts, part.String())
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}
