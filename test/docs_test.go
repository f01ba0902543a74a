//go:build unix

package test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// readAll returns the files below the project's root that have an ending, by path.
func readAll(t *testing.T, ending string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ending) || strings.HasPrefix(path, "../internal") && ending == ".md" {
			return err
		}
		text, err := os.ReadFile(path)
		files[path] = string(text)
		return err
	}))
	return files
}

func TestEveryTestThatTheDocsNameExists(t *testing.T) {
	declared := map[string]bool{}
	declaration := regexp.MustCompile(`(?m)^func (\w+)\(`)
	for _, source := range readAll(t, "_test.go") {
		for _, found := range declaration.FindAllStringSubmatch(source, -1) {
			declared[found[1]] = true
		}
	}
	for page, text := range readAll(t, ".md") {
		for _, named := range regexp.MustCompile("`((?:Test|Fuzz|Benchmark)[A-Z]\\w+)`").FindAllStringSubmatch(text, -1) {
			if !declared[named[1]] {
				t.Errorf("%s names %s", page, named[1])
			}
		}
	}
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	pages := readAll(t, ".md")
	punctuation := regexp.MustCompile(`[^\w\s#-]`)
	for page, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			anchors := strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(pages[target], "")), " ", "-")
			if err != nil || link[2] != "" && !strings.Contains(anchors, "#-"+link[2]+"\n") {
				t.Errorf("%s links to %s", page, link[0][1:])
			}
		}
	}
}
