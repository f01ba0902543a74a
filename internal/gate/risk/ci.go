package risk

import (
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
)

// Secrets is a repository's ci_secrets setting. Any other value is read as SecretsAuto.
type Secrets string

// The values of ci_secrets.
const (
	SecretsAuto    Secrets = "auto"
	SecretsNone    Secrets = "none"
	SecretsPresent Secrets = "present"
)

// PullRequest says whether a push reaches a pull request.
type PullRequest int

// The zero value starts the most workflows.
const (
	// PullRequestWillOpen is one that opens after the push with no person's press.
	PullRequestWillOpen PullRequest = iota
	PullRequestOpen
	NoPullRequest
)

// Tree is the files of one commit.
type Tree interface {
	Walk(folder string) iter.Seq2[change.Entry, error]
	Named(folder string, wanted func(name string) bool) iter.Seq[string]
	Children(folder string) ([]change.Entry, error)
	Size(path string) (int64, error)
	Read(path string) ([]byte, error)
}

// Push is what decides which CI a push starts. A field that is left empty
// counts as the worst that it could have been.
type Push struct {
	Secrets      Secrets
	Branch, Base string
	PullRequest  PullRequest
	// Paths are all that differ, both from the branch's last commit and from the base.
	Paths []string
	// Commit is what will be pushed, and Default the default branch's tip.
	Commit, Default Tree
	// BaseTip is read only for a pull request, whose workflows run on a merge with it.
	BaseTip Tree
}

// SecretsInReach returns the reasons to think that the CI which a push starts
// has secrets, at most one for each CI file. A finding has no path if no file is the cause.
func SecretsInReach(push Push) ([]Finding, error) {
	if push.Secrets == SecretsNone {
		return nil, nil
	}
	if push.Secrets == SecretsPresent {
		return []Finding{{CISecrets, "", "The setting ci_secrets says that this repository's CI has secrets."}}, nil
	}
	if push.Commit == nil || push.Default == nil || push.BaseTip == nil && push.PullRequest != NoPullRequest {
		return []Finding{{CISecrets, "", "Flightroom could not tell which CI the push would start."}}, nil
	}
	commit, err := readCI(push.Commit)
	if err != nil {
		return nil, err
	}
	var base ci
	if push.PullRequest != NoPullRequest {
		base, err = readCI(push.BaseTip)
		if err != nil {
			return nil, err
		}
	}
	atDefault, err := readWorkflows(push.Default)
	if err != nil {
		return nil, err
	}

	var findings []Finding
	add := func(path, reason string) {
		if reason != "" && !slices.ContainsFunc(findings, func(f Finding) bool { return f.Path == path }) {
			findings = append(findings, Finding{CISecrets, path, reason})
		}
	}
	for _, run := range push.runs(commit, base, atDefault) {
		if holds := run.secrets(); holds != "" {
			add(run.path, "It "+run.because+", and "+holds+".")
		}
	}
	for _, w := range slices.Concat(commit.workflows, base.workflows, atDefault.workflows) {
		if w.unreadable != "" {
			add(w.path, "It "+w.unreadable+", so it may run with secrets.")
		}
	}
	for _, path := range slices.Concat(commit.others, base.others) {
		add(path, "Its secrets are set outside the repository, so it may have some.")
	}
	return findings, nil
}

// ci is the CI configuration of one commit.
type ci struct {
	workflows []*workflow
	// others are the paths of every other CI's files.
	others []string
}

var (
	workflowFile = regexp.MustCompile(`^\.(?:github|gitea|forgejo)/workflows/.+\.ya?ml$`)
	otherCIFile  = regexp.MustCompile(`(?:^|/)(?:` + strings.Join([]string{
		`(?:[^/]*\.gitlab-ci|\.?azure-pipelines[^/]*|\.vsts-ci|bitbucket-pipelines|\.drone|\.travis|\.woodpecker[^/]*|\.?buildkite)\.ya?ml`,
		`(?:\.?appveyor|\.cirrus|codemagic|bitrise|buildspec[^/]*|cloudbuild[^/]*|codefresh|amplify|\.build)\.ya?ml`,
		`(?:\.gitlab|\.azure-pipelines|\.pipelines|\.circleci|\.woodpecker|\.semaphore|\.tekton|\.harness|\.builds)/.+\.ya?ml`,
		`(?:\.buildkite|\.teamcity|bamboo-specs)/.+`,
		`jenkinsfile[^/]*|[^/]+\.jenkinsfile|\.drone\.(?:star|jsonnet)|\.cirrus\.star|cloudbuild[^/]*\.json|netlify\.toml|vercel\.json`,
	}, "|") + `)$`)
	// Other projects' CI files come along with their code, and start nothing here.
	vendored = regexp.MustCompile(`(?:^|/)(?:node_modules|vendor)/`)
)

// readWorkflows is readCI for a commit of which only the workflows count, which spares a walk over all its files.
func readWorkflows(tree Tree) (ci, error) {
	top, err := tree.Children("")
	if err != nil {
		return ci{}, err
	}
	var found ci
	for _, entry := range top {
		if strings.HasPrefix(entry.Path, ".") {
			err = errors.Join(err, found.read(tree, tree.Walk(entry.Path)))
		}
	}
	return found, err
}

func readCI(tree Tree) (ci, error) {
	var found ci
	err := found.read(tree, AboutCI(tree))
	return found, err
}

func (found *ci) read(tree Tree, entries iter.Seq2[change.Entry, error]) error {
	for entry, err := range entries {
		if err != nil {
			return err
		}
		switch name := strings.ToLower(entry.Path); {
		case workflowFile.MatchString(name):
			w, err := readWorkflow(tree, entry, len(found.workflows))
			if err != nil {
				return err
			}
			found.workflows = append(found.workflows, w)
		case otherCIFile.MatchString(name) && !vendored.MatchString(name) && !proseName.MatchString(name):
			found.others = append(found.others, entry.Path)
		}
	}
	return nil
}

// AboutCI yields the files that may configure CI or be run by it. It goes by the names of files and folders,
// since spelling out every path of a large repository would take longer than all other checks of a push.
func AboutCI(tree Tree) iter.Seq2[change.Entry, error] {
	return func(yield func(change.Entry, error) bool) {
		var walked string
		for path := range tree.Named("", mayBeAboutCI) {
			if walked != "" && strings.HasPrefix(path+"/", walked) {
				continue
			}
			walked = path + "/"
			for entry, err := range tree.Walk(path) {
				if !yield(entry, err) {
					return
				}
			}
		}
	}
}

var (
	ciStarts  = []string{".", "bamboo-specs", "cloudbuild", "netlify.", "vercel."}
	ciEndings = []string{".yml", ".yaml", ".sh", "makefile", "justfile", "package.json"}
)

// mayBeAboutCI must hold for some name in every path that a pattern for CI's files matches.
func mayBeAboutCI(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(ciStarts, func(start string) bool { return strings.HasPrefix(name, start) }) ||
		slices.ContainsFunc(ciEndings, func(ending string) bool { return strings.HasSuffix(name, ending) }) || strings.Contains(name, "jenkinsfile")
}
