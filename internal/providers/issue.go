package providers

import (
	"slices"
	"strconv"
	"strings"

	"flightroom/internal/domain/org"
)

// IssueNumber returns the number of the issue whose page was pasted, or zero if
// that is not one of the repository's. A work item belongs to every repository of its project.
func IssueNumber(account Account, cloneURL, pasted string) int {
	home, err := ParseAddress(cloneURL)
	if err != nil {
		return 0
	}
	page, err := pastedPath(account.Kind, home, pasted)
	if err != nil {
		return 0
	}
	owner := slices.Clone(home.Path)
	routes := [][]string{{"issues"}}
	switch account.Kind {
	case org.PlainGit:
		return 0
	case org.GitLab:
		routes = append(routes, []string{"-", "issues"}, []string{"-", "work_items"})
	case org.AzureDevOps:
		owner = AzureProject(home)
		routes = [][]string{{"_workitems", "edit"}}
	}
	if last := len(owner) - 1; account.Kind != org.AzureDevOps {
		owner[last] = strings.TrimSuffix(owner[last], ".git")
	}
	for _, route := range routes {
		if prefix := slices.Concat(owner, route); startsWith(page, prefix) && len(page) == len(prefix)+1 {
			number, _ := strconv.ParseUint(page[len(prefix)], 10, 31) // anything else is zero, or too large to be found
			return int(number)
		}
	}
	return 0
}

// AzureProject returns the path of the project that holds an Azure DevOps repository.
func AzureProject(repository Address) []string {
	project := slices.Clone(before(repository.Path, "_git"))
	if len(project) <= AzureCollection(repository) {
		// An address with no project is that of a repository named after its project.
		project = append(project, repository.Path[len(repository.Path)-1])
	}
	return project
}
