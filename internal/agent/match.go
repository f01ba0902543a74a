package agent

import (
	"regexp"
	"sort"
	"strconv"
	"strings"

	"flightroom/internal/gate"
)

// matcher finds old in view. The words of a placeholder are not in the file, so
// a match takes one whole or not at all: renaming "secret" must not cut up a key.
type matcher struct {
	view, old    string
	placeholders [][]int
}

func newMatcher(view, old string, placeholder *regexp.Regexp) matcher {
	m := matcher{view: view, old: old}
	if placeholder != nil {
		m.placeholders = placeholder.FindAllStringIndex(view, -1)
	}
	return m
}

// next returns the offset of the first match from an offset on, or -1.
func (m matcher) next(from int) int {
	for from <= len(m.view) {
		at := strings.Index(m.view[from:], m.old)
		if at < 0 {
			break
		}
		if from += at; !m.splits(from) && !m.splits(from+len(m.old)) {
			return from
		}
		from++
	}
	return -1
}

// splits reports whether an offset lies inside a placeholder.
func (m matcher) splits(offset int) bool {
	i := sort.Search(len(m.placeholders), func(i int) bool { return m.placeholders[i][1] > offset })
	return i < len(m.placeholders) && m.placeholders[i][0] < offset
}

func (m matcher) ambiguous() error {
	const shown, most = 10, 1000
	var lines []string
	count := 0
	for at := m.next(0); at >= 0 && count < most; at = m.next(at + 1) {
		if count++; count <= shown {
			lines = append(lines, strconv.Itoa(1+strings.Count(m.view[:at], "\n")))
		}
	}
	times := strconv.Itoa(count)
	if count == most {
		times += " or more"
	}
	return gate.Mistake("old_text matches %s times, starting at lines %s; quote more around the one you mean, or set replace_all", times, strings.Join(lines, ", "))
}
