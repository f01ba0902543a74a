package providers

import (
	"net/url"
	"slices"
	"strings"

	"flightroom/internal/domain/org"
)

// PastedFolder returns the path inside a repository that the address of one of
// its pages shows, or "" if the page is not a folder's. Most hosts run the
// branch and the path together, so it takes the repository's branches to part
// them. Gitea and Azure DevOps give a file's page the same form as a folder's.
func PastedFolder(account Account, pasted string, branches []string) string {
	if account.Kind == org.AzureDevOps {
		return azureFolder(pasted)
	}
	home, err := ParseAddress(account.URL)
	if err != nil {
		return ""
	}
	path, err := pastedPath(account.Kind, home, pasted)
	if err != nil || !startsWith(path, home.Path) {
		return ""
	}
	repository, _ := repositoryPath(account.Kind, home, path)
	page := path[len(repository):]
	switch {
	case account.Kind == org.GitHub && startsWith(page, []string{"tree"}):
		return afterRef(page[1:], branches)
	case account.Kind == org.GitLab && startsWith(page, []string{"-", "tree"}):
		return afterRef(page[2:], branches)
	case account.Kind == org.Gitea && len(page) > 2 && page[0] == "src":
		return afterRef(page[2:], branches) // "src" is followed by "branch", "tag" or "commit"
	}
	return ""
}

func azureFolder(pasted string) string {
	text, err := tidy(pasted)
	if err != nil {
		return ""
	}
	text, _, _ = strings.Cut(text, "#")
	_, query, _ := strings.Cut(text, "?")
	values, _ := url.ParseQuery(query) // The pairs that do parse are enough.
	return strings.Trim(values.Get("path"), "/")
}

// afterRef drops the branch from the front of a path, or one segment for a tag or a commit.
func afterRef(path, branches []string) string {
	for n := len(path); n > 0; n-- {
		if n == 1 || slices.Contains(branches, strings.Join(path[:n], "/")) {
			return strings.Join(path[n:], "/")
		}
	}
	return ""
}
