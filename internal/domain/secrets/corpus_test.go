package secrets

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"flightroom/internal/pathguard"
)

var testOrFixture = regexp.MustCompile(`(?i)(^|[/_.-])(tests?|testdata|specs?|fixtures?|e2e|mocks?)([/_.-]|$)|Tests?[./]`)

// TestRealRepositories measures how much of the checkouts in FLIGHTROOM_MASK_REPOS is masked. With -v it prints each masked line.
func TestRealRepositories(t *testing.T) {
	folders := filepath.SplitList(os.Getenv("FLIGHTROOM_MASK_REPOS"))
	if len(folders) == 0 {
		t.Skip("set FLIGHTROOM_MASK_REPOS to a list of checkouts")
	}
	for _, folder := range folders {
		lines, masked := 0, 0
		err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || testOrFixture.MatchString(path) || pathguard.IsSealed(path) {
				return err
			}
			content, err := os.ReadFile(filepath.Join(folder, path))
			if err != nil || bytes.IndexByte(content, 0) >= 0 {
				return err
			}
			lines += bytes.Count(content, []byte("\n"))
			counted := -1
			for _, span := range Find(path, content) {
				start := bytes.LastIndexByte(content[:span.Start], '\n') + 1
				if start > counted {
					masked += 1 + bytes.Count(content[span.Start:span.End], []byte("\n"))
					t.Logf("%s: %s«%.60s»", path, bytes.TrimSpace(content[max(start, span.Start-60):span.Start]), content[span.Start:span.End])
				}
				counted = start
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("%s: %d of %d lines are masked", filepath.Base(folder), masked, lines)
		if masked*2000 >= lines {
			t.Errorf("%s: that is 1 in 2,000 or more", folder)
		}
	}
}
