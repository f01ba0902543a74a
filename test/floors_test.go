//go:build unix

package test

import (
	"os"
	"regexp"
	"testing"
)

// An import rule whose path matches nothing would pass in silence.
func TestEveryImportRuleNamesAFolderThatExists(t *testing.T) {
	rules, err := os.ReadFile("../.golangci.yml")
	must(t, err)
	folders := regexp.MustCompile(`internal/[\w/]*\w`).FindAllString(string(rules), -1)
	if len(folders) == 0 {
		t.Fatal("no rule names a folder")
	}
	for _, folder := range folders {
		if _, err := os.Stat("../" + folder); err != nil {
			t.Errorf("a rule names %s: %v", folder, err)
		}
	}
}
