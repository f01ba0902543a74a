package providers

import (
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
)

// CleanRepositoryURL turns a clone, browser or SSH address into the repository
// that it names, which must lie under the account's address. It fails with
// fault.Invalid, and never repeats what was pasted.
func CleanRepositoryURL(account Account, pasted string) (Repository, error) {
	home, err := ParseAddress(account.URL)
	if err != nil {
		return Repository{}, err
	}
	path, err := pastedPath(account.Kind, home, pasted)
	if err != nil {
		return Repository{}, err
	}
	if account.Kind == org.AzureDevOps {
		path = withProject(home, path)
	}
	// A connection may name the very repository.
	if n := len(home.Path); account.Kind == org.GitLab && n > 0 && len(path) == n && hasGitSuffix(path[n-1]) {
		path[n-1] = path[n-1][:len(path[n-1])-len(".git")]
	}
	// Only a host with no API is taken to tell letter case apart.
	if !startsWith(path, home.Path) || account.Kind == org.PlainGit && !slices.Equal(path[:len(home.Path)], home.Path) {
		return Repository{}, outside(home)
	}
	copy(path, home.Path)
	path, example := repositoryPath(account.Kind, home, path)
	if len(path) == 0 || len(path) < len(home.Path) {
		return Repository{}, fault.New(fault.Invalid, "The address names no repository. It should look like %s/%s.", home.Origin, example)
	}
	last := len(path) - 1
	name := path[last]
	// On Azure DevOps ".git" is part of the name.
	if account.Kind != org.AzureDevOps && hasGitSuffix(name) {
		name = name[:len(name)-len(".git")]
	}
	if account.Kind != org.AzureDevOps && account.Kind != org.PlainGit {
		path[last] = name + ".git"
	}
	if err := checkSegments(append(path, name)); err != nil {
		return Repository{}, err
	}
	return Repository{Name: name, CloneURL: home.At(path...).String()}, nil
}

func outside(home Address) error {
	return fault.New(fault.Invalid, "The repository does not lie under the connection's address, %s. Paste its web address from there, or choose another connection.", home)
}

func hasGitSuffix(segment string) bool {
	return len(segment) >= len(".git") && strings.EqualFold(segment[len(segment)-len(".git"):], ".git")
}

// pastedPath returns the path that the pasted address has on home's origin.
func pastedPath(kind org.HostKind, home Address, pasted string) ([]string, error) {
	text, err := tidy(pasted)
	if err != nil {
		return nil, err
	}
	if remote, ok := sshForm(text); ok {
		return remote.webPath(kind, home)
	}
	scheme, _, _ := strings.Cut(home.Origin, ":")
	u, err := parseWeb(text, scheme)
	if err != nil {
		return nil, err
	}
	address, err := addressOf(u)
	if err != nil {
		return nil, err
	}
	if address.Origin != home.Origin {
		return nil, outside(home)
	}
	return address.Path, nil
}

// repositoryPath cuts a page's path down to its repository's. It returns nil if
// there is none, with an example of what was expected.
func repositoryPath(kind org.HostKind, home Address, path []string) (cut []string, example string) {
	length := len(path)
	switch kind {
	case org.GitHub:
		length = 2
		example = "OWNER/REPOSITORY"
	case org.Gitea:
		length = giteaLength(home, path)
		example = "OWNER/REPOSITORY"
	case org.GitLab:
		path = before(path, "-")
		length = max(len(path), 2, len(home.Path))
		example = "GROUP/PROJECT"
	case org.AzureDevOps:
		length = len(before(path, "_git")) + 2
		example = "ORGANIZATION/PROJECT/_git/REPOSITORY"
	case org.PlainGit:
		example = "PATH/REPOSITORY.git"
	}
	if length > len(path) {
		return nil, example
	}
	return path[:length], example
}

var giteaPages = strings.Fields("actions activity blame branches commit commits compare issues labels milestones packages projects pulls raw releases settings src tags wiki")

// giteaLength finds where OWNER/REPOSITORY ends. The connection's path may be
// a relative root, which the owner follows, or may end with the owner.
func giteaLength(home Address, path []string) int {
	rest := path[len(home.Path):]
	bareRoot := len(home.Path) == 1 && hasUsualRoot(home)
	if len(home.Path) > 0 && (len(rest) == 1 || len(rest) > 1 && !bareRoot && slices.Contains(giteaPages, rest[1])) {
		return len(home.Path) + 1
	}
	return len(home.Path) + 2
}

// hasUsualRoot reports whether the path starts with a name that hosts are
// customarily served under. No address says for certain what is a root.
func hasUsualRoot(home Address) bool {
	return len(home.Path) > 0 && home.Host != "gitlab.com" && home.Host != "gitea.com" &&
		slices.Contains([]string{"git", "gitlab", "gitea", "forgejo"}, strings.ToLower(home.Path[0]))
}

// AzureCollection returns how many leading segments of an Azure DevOps address
// name its organization or collection.
func AzureCollection(a Address) int {
	switch {
	case strings.HasSuffix(a.Host, ".visualstudio.com"):
		if !startsWith(a.Path, []string{"DefaultCollection"}) {
			return 0
		}
	case a.Host != "dev.azure.com" && startsWith(a.Path, []string{"tfs"}):
		return min(2, len(a.Path))
	}
	return min(1, len(a.Path))
}

// withProject spells out the project for a connection that names one: the
// address of a repository that has its project's name may leave it out.
func withProject(home Address, path []string) []string {
	n := AzureCollection(home)
	if len(home.Path) > n && len(path) > n+1 && path[n] == "_git" {
		return slices.Insert(path, n, path[n+1])
	}
	return path
}

type sshRemote struct{ host, path string }

var (
	sshURL = regexp.MustCompile(`(?i)^(?:git\+)?ssh://(?:[^/]*@)?(\[[^\]]+\]|[^/:]+)(?::\d*)?(/[^?#]*)?`)
	scpURL = regexp.MustCompile(`^([^/:]*@)?(\[[^\]]+\]|[^/:@\[]+):([^?#@]*)(?:[?#]|$)`)
	port   = regexp.MustCompile(`^\d+(/|$)`)
)

func sshForm(text string) (sshRemote, bool) {
	if m := sshURL.FindStringSubmatch(text); m != nil {
		return sshRemote{m[1], m[2]}, true
	}
	m := scpURL.FindStringSubmatch(text)
	if m == nil || strings.HasPrefix(m[3], "//") || m[1] == "" && port.MatchString(m[3]) {
		return sshRemote{}, false
	}
	return sshRemote{m[2], m[3]}, true
}

// webPath returns the path of the same repository over HTTP.
func (r sshRemote) webPath(kind org.HostKind, home Address) ([]string, error) {
	path, err := splitPath(r.path)
	if err != nil {
		return nil, err
	}
	host := strings.ToLower(strings.Trim(r.host, "[]"))
	if (host == "ssh.dev.azure.com" || host == "vs-ssh.visualstudio.com") && len(path) == 4 && path[0] == "v3" {
		organization, inside := path[1], []string{path[2], "_git", path[3]}
		switch home.Host {
		case "dev.azure.com":
			return slices.Concat([]string{organization}, inside), nil
		case strings.ToLower(organization) + ".visualstudio.com":
			return slices.Concat(home.Path[:AzureCollection(home)], inside), nil
		}
	}
	if !slices.Contains([]string{home.Host, "ssh." + home.Host, "altssh." + home.Host}, host) {
		return nil, outside(home)
	}
	// An SSH address leaves the relative root out.
	if (kind == org.GitLab || kind == org.Gitea) && hasUsualRoot(home) && !startsWith(path, home.Path) {
		return slices.Concat(home.Path[:1], path), nil
	}
	return path, nil
}
