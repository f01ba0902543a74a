package workcopy

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/workcopy/packstore"
)

// The names that Windows takes for .git, and for the files that git reads itself.
var (
	gitFolder  = regexp.MustCompile(`(?i)(^|\\)(\.git|git~1)[. ]*($|[:\\])`)
	gitSetting = regexp.MustCompile(`(?i)(^|\\)(\.git(modules|attributes)|(gitmod|gitatt|gi7eba|gi7d29)~\d)[. ]*($|:)`)
)

// checkNames refuses the paths that git fsck would.
func checkNames(path string, mode change.FileMode) error {
	names := strings.Split(path, "/")
	if len(path) > limits.PathBytes || len(names) > limits.TreeDepth {
		return fault.New(fault.Invalid, "A path may have at most %d bytes and %d parts.", limits.PathBytes, limits.TreeDepth)
	}
	for i, name := range names {
		visible := strings.Map(dropInvisible, name) // macOS ignores the others.
		switch {
		case name == "" || name == "." || name == ".." || strings.Contains(name, "\x00") || gitFolder.MatchString(visible):
			return fault.New(fault.Invalid, "Git does not allow the path %q.", path)
		case gitSetting.MatchString(visible) && (i < len(names)-1 || !mode.IsFile()):
			return fault.New(fault.Invalid, "Git allows %q only as the name of a plain file.", name)
		}
	}
	return nil
}

func dropInvisible(r rune) rune {
	if unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}

// checkFree says why no new file can be made at a path in tree. A name that
// base has is no new twin, even if it has one.
func checkFree(tree, base *packstore.Tree, path string) error {
	var folder string
	for name := range strings.SplitSeq(path, "/") {
		e, here := tree.Child(name), join(folder, name)
		switch {
		case e.Mode == change.Absent:
			for _, other := range tree.Entries {
				inherited := func() bool {
					return base.Child(name).Mode != change.Absent && base.Child(other.Name).Mode != change.Absent
				}
				if areTwins(name, other.Name) && !inherited() {
					return fault.New(fault.Invalid, "%q differs from %q only in letter case or Unicode form, and many systems cannot hold both. Use the existing name.",
						here, join(folder, other.Name))
				}
			}
			return nil
		case here != path && e.Tree == nil:
			return fault.New(fault.Invalid, "%q cannot be made, because %q is not a folder.", path, here)
		}
		tree = e.Tree
		base = base.Child(name).Tree
		folder = here
	}
	if tree != nil {
		return fault.New(fault.Invalid, "%q is a folder, not a file.", path)
	}
	return fault.New(fault.Invalid, "%q exists already.", path)
}

func areTwins(a, b string) bool {
	if isASCII(a) && isASCII(b) {
		return strings.EqualFold(a, b)
	}
	fold := func(name string) string { return norm.NFD.String(cases.Fold().String(norm.NFD.String(name))) }
	return fold(a) == fold(b)
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
