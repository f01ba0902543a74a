package providers

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/outbound"
)

// Kinds lists every kind of host.
func Kinds() []org.HostKind {
	return []org.HostKind{org.GitHub, org.GitLab, org.AzureDevOps, org.Gitea, org.PlainGit}
}

// Address is a web address taken apart.
type Address struct {
	// Origin is scheme, host and port, spelled as by outbound.Origin.
	Origin string
	// Host is in lower case and has no port.
	Host string
	// Path holds the decoded segments, none of them empty.
	Path []string
}

// ParseAddress takes apart an address that CleanHostURL or CleanRepositoryURL returned.
func ParseAddress(clean string) (Address, error) {
	u, err := parseWeb(clean, "https")
	if err != nil {
		return Address{}, err
	}
	return addressOf(u)
}

// At returns the address of another path on the same origin.
func (a Address) At(path ...string) Address {
	a.Path = path
	return a
}

func (a Address) String() string {
	return a.Origin + (&url.URL{Path: strings.Join(append([]string{""}, a.Path...), "/")}).EscapedPath()
}

// CleanHostURL returns a connection's web address in one spelling. A path
// stays: it names an organization, a group, a collection or a relative root.
// It fails with fault.Invalid, and never repeats what was pasted.
func CleanHostURL(kind org.HostKind, pasted string) (string, error) {
	if !slices.Contains(Kinds(), kind) {
		return "", invalid("The provider must be github, gitlab, azure_devops, gitea or git.")
	}
	text, err := tidy(pasted)
	if err != nil {
		return "", err
	}
	if _, ssh := sshForm(text); ssh {
		return "", invalid("That is an SSH address. Give the host's web address, such as https://git.example.com.")
	}
	u, err := parseWeb(text, "https")
	if err != nil {
		return "", err
	}
	if _, has := u.User.Password(); has {
		return "", invalid("The address holds a password. Remove it, and give the token in its own field.")
	}
	if kind == org.GitHub && (u.Hostname() == "api.github.com" || gheAPI.MatchString(u.Hostname())) {
		u.Host = strings.TrimPrefix(u.Host, "api.")
	}
	address, err := addressOf(u)
	if err != nil {
		return "", err
	}
	address.Path = hostPath(kind, address.Path)
	if err := checkSegments(address.Path); err != nil {
		return "", err
	}
	return address.String(), nil
}

var gheAPI = regexp.MustCompile(`^api\.[^.]+\.ghe\.com$`)

// hostPath drops the parts of a path that lead to an API or to a page.
func hostPath(kind org.HostKind, path []string) []string {
	switch kind {
	case org.GitHub:
		path = before(path, "api", "v3")
		if len(path) > 1 && (path[0] == "orgs" || path[0] == "organizations") {
			path = path[1:]
		}
		if len(path) > 0 && slices.Contains([]string{"settings", "dashboard", "login"}, path[0]) {
			return nil
		}
		return path[:min(len(path), 1)]
	case org.GitLab:
		path = before(before(path, "api", "v4"), "-")
		if len(path) > 1 && path[0] == "groups" {
			path = path[1:]
		}
		if len(path) > 0 && slices.Contains([]string{"dashboard", "explore", "users"}, path[0]) {
			return nil
		}
	case org.Gitea:
		for _, page := range [][]string{{"api", "v1"}, {"explore"}, {"user", "settings"}, {"user", "login"}, {"-"}} {
			path = before(path, page...)
		}
	case org.AzureDevOps:
		// No project's name starts with an underscore: _apis, _git and _settings do.
		if i := slices.IndexFunc(path, func(s string) bool { return s[0] == '_' }); i >= 0 {
			return path[:i]
		}
		return path
	case org.PlainGit:
		return path
	}
	if len(path) > 0 && hasGitSuffix(path[len(path)-1]) {
		return path[:len(path)-1]
	}
	return path
}

// before returns the part of path that precedes a run of segments, or all of it.
func before(path []string, run ...string) []string {
	for i := range path {
		if startsWith(path[i:], run) {
			return path[:i]
		}
	}
	return path
}

func startsWith(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.EqualFunc(path[:len(prefix)], prefix, strings.EqualFold)
}

// tidy removes what a paste brings along.
func tidy(pasted string) (string, error) {
	if len(pasted) > limits.AddressBytes {
		return "", fault.New(fault.Invalid, "The address is longer than %d bytes.", limits.AddressBytes)
	}
	text := strings.TrimFunc(pasted, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune(`"'<>`, r)
	})
	if text == "" {
		return "", invalid("The address is empty.")
	}
	return strings.TrimPrefix(text, "git clone "), nil
}

var hostName = regexp.MustCompile(`^([\pL\pN_][\pL\pN_.-]*|\[[0-9a-f:.]+\])(:\d{1,5})?$`)

func parseWeb(text, defaultScheme string) (*url.URL, error) {
	if i := strings.IndexAny(text, "?#"); i >= 0 {
		text = text[:i]
	}
	if !strings.Contains(text, "://") {
		text = defaultScheme + "://" + text
	}
	u, err := url.Parse(text)
	if err != nil {
		// The parser's own error quotes the text, which may hold a password.
		return nil, invalid("That is not a web address. Copy it again from the browser.")
	}
	if u.Scheme != "https" && u.Scheme != "http" {
		return nil, invalid("The address must start with https:// or http://.")
	}
	u.Host = strings.ToLower(u.Host)
	if !hostName.MatchString(u.Host) {
		return nil, invalid("The address has no usable host name.")
	}
	if u.Hostname() == "www.github.com" || u.Hostname() == "www.gitlab.com" {
		u.Host = strings.TrimPrefix(u.Host, "www.")
	}
	return u, nil
}

func addressOf(u *url.URL) (Address, error) {
	// EscapedPath forgets an encoded slash when the path also holds a raw space.
	raw := u.RawPath
	if raw == "" {
		raw = u.EscapedPath()
	}
	path, err := splitPath(raw)
	return Address{Origin: outbound.Origin(u), Host: u.Hostname(), Path: path}, err
}

func splitPath(escaped string) ([]string, error) {
	var path []string
	for part := range strings.SplitSeq(escaped, "/") {
		segment, err := url.PathUnescape(part)
		switch {
		case err != nil:
			return nil, invalid("The address has a % that starts no escape. Copy it again from the browser.")
		case segment == "." || segment == "..":
			return nil, invalid(`The address must not have "." or ".." in its path.`)
		case segment != "":
			path = append(path, segment)
		}
	}
	return path, nil
}

// checkSegments refuses what a server or a proxy could read as another path.
func checkSegments(path []string) error {
	for _, segment := range path {
		if !utf8.ValidString(segment) || strings.ContainsAny(segment, `/\%;`) || strings.Trim(segment, ". ") == "" ||
			strings.ContainsFunc(segment, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }) {
			return invalid("The address has an encoded slash, a backslash, a semicolon, a doubly encoded or a hidden character in its path. Copy it again from the browser.")
		}
	}
	return nil
}

func invalid(message string) error { return fault.New(fault.Invalid, "%s", message) }
