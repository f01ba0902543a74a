package syntax

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

func TestLookingAroundAnEditAgreesWithFormattingTheWholeFile(t *testing.T) {
	before, err := os.ReadFile("json.go")
	if err != nil {
		t.Fatal(err)
	}
	const head = "// A licence.\n\n//go:build unix\n\n// Package syntax has a comment.\n"
	before = append([]byte(head), before...)
	if !StaysFormattedGo(before, bytes.Replace(before, []byte("a comment"), []byte("another"), 1)) {
		t.Error("an edit above the package clause is not judged quickly")
	}
	random := rand.New(rand.NewPCG(15, 7))
	insertions := []string{"", "x", " ", "\n", "\n\n", "\t", " // why", "\nvar x = 1\n", "\n\t\"a\"", "\n// a\n"}
	quick := 0
	for range 2000 {
		at := random.IntN(len(before))
		for random.IntN(2) == 0 && at < len(before)-1 && before[at] != '\n' {
			at += slices.Index(before[at:], '\n')
		}
		after := slices.Concat(before[:at], []byte(insertions[random.IntN(len(insertions))]), before[min(at+random.IntN(3), len(before)):])
		if !StaysFormattedGo(before, after) {
			continue
		}
		quick++
		if _, parses := FormatGo(after); parses && !IsFormattedGo(after) {
			t.Fatalf("an edit at %d is taken for formatted:\n%s", at, after[max(at-80, 0):min(at+80, len(after))])
		}
	}
	if quick < 200 {
		t.Errorf("only %d edits were judged quickly", quick)
	}
}
