package hostrepo

import (
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/workcopy"
)

// templateFolders are where each host looks for a pull request's template, in its order.
var templateFolders = map[org.HostKind][]string{
	org.GitHub:      {".github", "", "docs"},
	org.GitLab:      {".gitlab/merge_request_templates"},
	org.AzureDevOps: {".azuredevops", ".vsts", "docs", ""},
	org.Gitea:       {"", ".gitea", ".forgejo", ".github"},
}

// PullRequestTemplate returns the Markdown that the host's own form would start with, or "".
func (r *Remote) PullRequestTemplate(base *workcopy.Copy) (string, error) {
	names := []string{"pull_request_template.md", "pull_request_template.txt"}
	if r.connection.Provider == org.GitLab {
		names = []string{"default.md"}
	}
	for _, folder := range templateFolders[r.connection.Provider] {
		entries, err := base.Children(folder)
		if err != nil {
			return "", err
		}
		found := slices.IndexFunc(entries, func(e change.Entry) bool {
			return e.Mode.IsFile() && slices.Contains(names, strings.ToLower(strings.TrimPrefix(e.Path, folder+"/")))
		})
		if found >= 0 {
			return readTemplate(base, entries[found].Path)
		}
	}
	return "", nil
}

func readTemplate(base *workcopy.Copy, path string) (string, error) {
	size, err := base.Size(path)
	if err != nil || size > limits.MiB {
		return "", err
	}
	content, err := base.Read(path)
	text := secrets.Mask(providers.Shown(string(content)))
	return safetext.CutBytes(text, limits.PullRequestTemplateBytes), err
}
