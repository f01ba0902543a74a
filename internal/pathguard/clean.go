package pathguard

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

var (
	drive = regexp.MustCompile(`^[A-Za-z]:(/|$)`)
	// NTFS gives .git the short name git~1.
	gitFolder = regexp.MustCompile(`^(\.git|git~[0-9]+)$`)
	// Windows cannot check these out, and resolves short names to other files.
	reserved = regexp.MustCompile(`^(con|prn|aux|nul|com[1-9]|lpt[1-9])(\.|$)|^[^.]{1,6}~[0-9]+(\.[^.]{0,3})?$`)
)

// Clean returns a typed path in its one spelling; the root is "". It refuses
// whatever could name a place outside the repository's files.
func Clean(typed string) (string, error) {
	switch {
	case len(typed) > limits.PathBytes:
		return "", fmt.Errorf("the path is longer than %d bytes", limits.PathBytes)
	case !utf8.ValidString(typed) || strings.ContainsFunc(typed, unicode.IsControl):
		return "", errors.New("the path holds a control character")
	case strings.Contains(typed, `\`):
		return "", errors.New("the path holds a backslash; use forward slashes")
	case strings.HasPrefix(typed, "/") || drive.MatchString(typed):
		return "", errors.New("the path is absolute; give it relative to the repository's root")
	}
	var names []string
	for name := range strings.SplitSeq(typed, "/") {
		switch {
		case name == "" || name == ".":
			continue
		case name == "..":
			return "", errors.New(`the path holds ".."; give it from the repository's root`)
		case gitFolder.MatchString(asOpened(name)):
			return "", errors.New("the path lies in git's own folder")
		}
		names = append(names, name)
	}
	return strings.Join(names, "/"), nil
}

// CheckNewName refuses a name for a new file or folder that would mislead a
// reviewer, or that a common file system cannot hold as it is.
func CheckNewName(name string) error {
	switch {
	case len(name) > limits.NameBytes:
		return fmt.Errorf("a name is longer than %d bytes", limits.NameBytes)
	case strings.ContainsFunc(name, ignorable):
		return fmt.Errorf("the name %+q holds an invisible character", name)
	case strings.TrimSpace(name) != name || strings.HasSuffix(name, "."):
		return fmt.Errorf("the name %q starts or ends with a space, or ends with a dot", name)
	case reserved.MatchString(asOpened(name)):
		return fmt.Errorf("the name %q means something else on Windows", name)
	}
	return nil
}

// asOpened returns the file that some file system would open for a name: HFS+
// skips invisible characters, and NTFS drops a stream suffix and trailing dots and spaces.
func asOpened(name string) string {
	if isPlain(name) {
		return name
	}
	name = strings.Map(func(r rune) rune {
		if ignorable(r) {
			return -1
		}
		if r == 'ı' { // NTFS upper-cases it to I
			return 'i'
		}
		return r
	}, name)
	if file, _, _ := strings.Cut(name, ":"); strings.HasPrefix(file, ".") || strings.Contains(file, "~") || strings.Contains(name, ":$") {
		name = file
	}
	return safetext.Fold(strings.TrimRight(name, ". "))
}

// isPlain holds for most names: those that every file system takes as they are.
func isPlain(name string) bool {
	for i := range len(name) {
		if b := name[i]; b <= ' ' || b == ':' || 'A' <= b && b <= 'Z' || b >= utf8.RuneSelf {
			return false
		}
	}
	return !strings.HasSuffix(name, ".")
}

func ignorable(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) }
