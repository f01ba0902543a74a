package eval

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/gate/syntax"
	"flightroom/internal/server/sandbox"
)

// outcome is what a job left behind.
type outcome struct {
	before, after sandbox.Files
	answer        string
}

type check func(outcome) error

func (t Task) judge(o outcome) error {
	for _, path := range o.changed() {
		if content, kept := o.after[path]; kept {
			var before []byte
			if old, was := o.before[path]; was {
				before = []byte(old)
			}
			if err := syntax.Check(path, before, []byte(content)); err != nil {
				return fmt.Errorf("%s does not parse: %w", path, err)
			}
		}
	}
	for _, check := range t.checks {
		if err := check(o); err != nil {
			return err
		}
	}
	return nil
}

func (o outcome) changed() []string {
	both := maps.Clone(o.before)
	maps.Copy(both, o.after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(path string) bool {
		old, was := o.before[path]
		content, is := o.after[path]
		return was == is && old == content
	})
}

// changesOnly allows changes to the given paths and to no other.
func changesOnly(paths ...string) check {
	return func(o outcome) error {
		for _, path := range o.changed() {
			if !slices.Contains(paths, path) {
				return fmt.Errorf("%s was changed, which nobody asked for", path)
			}
		}
		return nil
	}
}

// has requires a file to match a regular expression.
func has(path, pattern string) check {
	return func(o outcome) error {
		if content, there := o.after[path]; !there || !regexp.MustCompile(pattern).MatchString(content) {
			return fmt.Errorf("%s does not match %s", path, pattern)
		}
		return nil
	}
}

// nowhere requires that no file matches a regular expression.
func nowhere(pattern string) check {
	return func(o outcome) error {
		for _, path := range slices.Sorted(maps.Keys(o.after)) {
			if regexp.MustCompile(pattern).MatchString(o.after[path]) {
				return fmt.Errorf("%s still matches %s", path, pattern)
			}
		}
		return nil
	}
}

// replaces requires a file to differ by exactly these pairs of old and new text.
func replaces(path string, pairs ...string) check {
	return func(o outcome) error {
		if o.after[path] != strings.NewReplacer(pairs...).Replace(o.before[path]) {
			return fmt.Errorf("%s is not changed in exactly the way that was asked", path)
		}
		return nil
	}
}

func gone(path string) check {
	return func(o outcome) error {
		if _, there := o.after[path]; there {
			return fmt.Errorf("%s is still there", path)
		}
		return nil
	}
}

// says requires the model's summary to match a regular expression, in any letter case.
func says(pattern string) check {
	return func(o outcome) error {
		if !regexp.MustCompile("(?i)" + pattern).MatchString(o.answer) {
			return errors.New("the summary does not mention " + pattern)
		}
		return nil
	}
}
