package providers

import (
	"regexp"
	"strings"
	"unicode"
)

// gap is a zero-width space. Inside a token it stops a host from recognizing
// the token, and a reader sees no difference.
const gap = "\u200b"

// A rule rewrites one kind of text that a host acts on.
type rule struct {
	pattern *regexp.Regexp
	rewrite func(match string) string
}

// replace rewrites matches by a template, as regexp.Expand does.
func replace(pattern, template string) rule {
	re := regexp.MustCompile(pattern)
	return rule{re, func(match string) string { return re.ReplaceAllString(match, template) }}
}

// unjoin rewrites a hyphenated token as plain words.
func unjoin(pattern string) rule {
	return rule{regexp.MustCompile(pattern), strings.NewReplacer("-", " ", "_", " ").Replace}
}

const (
	skippable = `(?:ci|cd|actions|azurepipelines|azpipelines|azp|travis|appveyor|netlify|secret[\s_-]+(?:push[\s_-]+protection|detection))`
	closing   = `(?i:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?|reopen(?:s|ed)?)`
	reference = `(?:[\w./-]*\\?[#!]\d|(?i:g[hl]-\d|https?://[^\s:]+(?::\d[^\s:]*)?/(?:issues|work_items|pulls?)/\S)|issue:\d|[A-Z][A-Z0-9_]+-\d)`
)

// The scope of a conventional commit, as in "fix(PLAT-1): …". No host closes an issue without a space after the keyword.
var scope = regexp.MustCompile(`^[a-z]+\([A-Z][A-Z0-9_]+-\d$`)

// Names that look like an issue tracker's keys, as in "Fix UTF-8 handling".
var standard = regexp.MustCompile(`[^\w#!](?:UTF|SHA|ISO|RFC|CVE|CWE|AES|PEP)-\d$`)

var actions = []rule{
	replace(`(?i)\[(\s*(?:(?:skip|no)[\s_-]*`+skippable+`|`+skippable+`[\s_-]*skip)\s*)\]`, "($1)"),
	unjoin(`(?i)skip-checks\s*:|skip-secret-scanning|\*NO_CI\*`),
	// Trailers: git takes none whose name has a space in it.
	unjoin(`(?im)(?:signed-off|co-authored)-by\s*:|^[ \t]*(?:\w[\w-]*-by|on-behalf-of|change-id|flightroom-[\w-]+)[ \t]*:`),
	// GitLab's quick actions.
	replace(`(?m)^/`, gap+"/"),
	replace(`(?m)^([\t\pZ]+)(/\pL)`, "${1}"+gap+"$2"),
	{regexp.MustCompile(`(?:\b|_)` + keyword.String() + `+(?i:issues?\s+)?` + reference), breakKeyword},
	// Mentions, but not email addresses.
	replace(`(^|[^A-Za-z0-9])@([\pL\pN_<\\.])`, "${1}@"+gap+"$2"),
	// Hosts look for mentions and references after they decode entities.
	replace(`&(#[0-9xX]|commat;|num;)`, "&"+gap+"$1"),
}

var keyword = regexp.MustCompile(closing + `[\s\pZ:*_\[(<]`)

// breakKeyword leaves the references alone, so that they still link.
func breakKeyword(match string) string {
	if standard.MatchString(match) || scope.MatchString(match) {
		return match
	}
	return keyword.ReplaceAllStringFunc(match, func(word string) string { return word[:2] + gap + word[2:] })
}

// Neutralize makes text safe for a commit message or a pull request, where it
// would act with the token's rights. It breaks markers that skip CI or secret
// scanning, quick actions, closing keywords, mentions and trailers, and drops
// control and bidirectional characters. Other text is unchanged, and so is text
// that it has returned.
func Neutralize(text string) string { return rewrite(Printable(text), actions) }

// rewrite repeats the rules until none applies, since matches can overlap.
func rewrite(text string, rules []rule) string {
	for {
		previous := text
		for _, r := range rules {
			text = r.pattern.ReplaceAllStringFunc(text, r.rewrite)
		}
		if text == previous {
			return text
		}
	}
}

var terminalCode = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|[()][0-9A-B])`)

// Printable returns valid UTF-8 whose lines end in LF, without terminal codes,
// bidirectional marks, or control characters other than tab.
func Printable(text string) string {
	text = strings.ReplaceAll(terminalCode.ReplaceAllString(text, ""), "\r\n", "\n")
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029':
			return '\n'
		case r == '\ufeff' || unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			return -1
		}
		return r
	}, text)
}

// OneLine returns a host's words as one printable line of at most limit characters.
func OneLine(text string, limit int) string {
	return Shorten(strings.Join(strings.Fields(Printable(text)), " "), limit)
}

// Shorten cuts text to at most limit UTF-16 units, the strictest measure that
// any host uses, and marks the cut.
func Shorten(text string, limit int) string {
	if units(text) <= limit {
		return text
	}
	used := 0
	for i, r := range text {
		used += units(string(r))
		if used >= limit && limit > 0 {
			return text[:i] + "…"
		}
	}
	return ""
}

func units(text string) (n int) {
	for _, r := range text {
		n++
		if r > 0xFFFF {
			n++
		}
	}
	return n
}
