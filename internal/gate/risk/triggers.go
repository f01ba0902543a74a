package risk

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// run is a workflow that a push would start.
type run struct {
	*workflow
	// because ends the sentence "It ...".
	because string
	// beside is the configuration in which the workflows that it calls are found.
	beside ci
}

// runs returns what the push starts, directly or through another workflow. The
// host reads each event's workflows from a commit of its own.
func (p Push) runs(commit, base, atDefault ci) []run {
	var runs []run
	started := map[*workflow]bool{}
	start := func(in ci, because string, starts func(*workflow) bool) {
		for _, w := range in.workflows {
			if !started[w] && starts(w) {
				started[w] = true
				runs = append(runs, run{w, because, in})
			}
		}
	}
	on := func(in ci, event string, passes func(filters) bool) {
		start(in, "starts on "+event, func(w *workflow) bool {
			f, listens := w.On[event]
			return listens && passes(f)
		})
	}
	always := func(filters) bool { return true }

	on(commit, "push", p.passesPush)
	// Apart from create, these follow when an outside service builds or deploys the commit.
	for _, event := range []string{"create", "deployment", "deployment_status"} {
		on(commit, event, always)
	}
	for _, event := range []string{"status", "check_run", "check_suite"} {
		on(atDefault, event, always)
	}
	if p.PullRequest != NoPullRequest {
		on(commit, "pull_request", p.passesPullRequest)
		on(base, "pull_request", p.passesPullRequest)
		on(base, "pull_request_target", p.passesPullRequest)
		on(atDefault, "pull_request_target", p.passesPullRequest)
	}
	for i := 0; i < len(runs); i++ {
		earlier := runs[i]
		start(earlier.beside, "is called by "+earlier.path, earlier.calls)
		start(atDefault, "starts after "+earlier.path, func(w *workflow) bool {
			f, listens := w.On["workflow_run"]
			return listens && earlier.isNamedIn(f.Workflows) && p.passesWorkflowRun(f, earlier)
		})
	}
	return runs
}

func (p Push) passesPush(f filters) bool {
	onlyTags := len(f.Tags)+len(f.TagsIgnore) > 0 && f.Branches == nil && f.BranchesIgnore == nil
	return !onlyTags && f.passesBranch(p.Branch) && f.passesPaths(p.Paths)
}

func (p Push) passesPullRequest(f filters) bool {
	// A follow-up also rewrites the description. A new pull request may get labels and reviewers.
	happens := []string{"synchronize", "synchronized", "edited"}
	if p.PullRequest == PullRequestWillOpen {
		happens = append(happens, "opened", "labeled", "label_updated", "assigned", "review_requested")
	}
	wanted := len(f.Types) == 0 || slices.ContainsFunc(f.Types, func(kind string) bool { return slices.Contains(happens, kind) })
	return wanted && f.passesBranch(p.Base) && f.passesPaths(p.Paths)
}

// passesWorkflowRun knows the earlier run's branch only if that ran on the pushed one.
func (p Push) passesWorkflowRun(f filters, earlier run) bool {
	for _, event := range []string{"workflow_run", "pull_request_target", "status", "check_run", "check_suite"} {
		if _, runsElsewhere := earlier.On[event]; runsElsewhere {
			return true
		}
	}
	return f.passesBranch(p.Branch)
}

func (w *workflow) calls(other *workflow) bool {
	for _, j := range w.Jobs {
		if j.Uses == "./"+other.path {
			return true
		}
	}
	return false
}

// isNamedIn takes the names as they stand and as patterns, in any letter case, since hosts differ.
func (w *workflow) isNamedIn(names list) bool {
	if len(names) == 0 {
		return true
	}
	for _, own := range []string{w.Name, w.path, path.Base(w.path)} {
		for _, name := range names {
			if strings.EqualFold(name, own) || selector(list{strings.ToLower(name)})(strings.ToLower(own)) {
				return true
			}
		}
	}
	return false
}

func (f filters) passesBranch(branch string) bool {
	return branch == "" || selector(f.Branches)(branch) && keeper(f.BranchesIgnore)(branch)
}

func (f filters) passesPaths(paths []string) bool {
	return len(paths) == 0 || slices.ContainsFunc(paths, selector(f.Paths)) && slices.ContainsFunc(paths, keeper(f.PathsIgnore))
}

func everything(string) bool { return true }

func isNegated(pattern string) bool { return strings.HasPrefix(pattern, "!") }

// selector applies patterns in order: the last match decides, and one that starts
// with ! says no. With no patterns, or one that cannot be read, all is selected.
func selector(patterns list) func(name string) bool {
	compiled, err := compileFilters(patterns)
	if err != nil {
		return everything
	}
	onlyExcludes := !slices.ContainsFunc(patterns, func(pattern string) bool { return !isNegated(pattern) })
	return func(name string) bool {
		for i, filter := range slices.Backward(compiled) {
			if filter.MatchString(name) {
				return !isNegated(patterns[i])
			}
		}
		return onlyExcludes
	}
}

// keeper tells what a list of things to ignore leaves. Hosts disagree on what ! means there, so with one it leaves all.
func keeper(ignored list) func(name string) bool {
	compiled, err := compileFilters(ignored)
	if err != nil || slices.ContainsFunc(ignored, isNegated) {
		return everything
	}
	return func(name string) bool {
		return !slices.ContainsFunc(compiled, func(filter *regexp.Regexp) bool { return filter.MatchString(name) })
	}
}

func compileFilters(patterns list) ([]*regexp.Regexp, error) {
	compiled := make([]*regexp.Regexp, len(patterns))
	for i, pattern := range patterns {
		filter, err := compileFilter(strings.TrimPrefix(pattern, "!"))
		if err != nil {
			return nil, err
		}
		compiled[i] = filter
	}
	return compiled, nil
}

var filterToken = regexp.MustCompile(`(?s)\*\*/|\*\*|\[[^\]]*\]|\\.|.`)

// compileFilter reads a filter as the hosts do. It is no ordinary glob: ? and +
// repeat the character before them.
func compileFilter(pattern string) (*regexp.Regexp, error) {
	translated := filterToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case token == "**/":
			return `(?:.*/)?`
		case token == "**":
			return `.*`
		case token == "*":
			return `[^/]*`
		case token == "?", token == "+", token[0] == '[':
			return token
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	})
	return regexp.Compile(`(?s)^(?:` + translated + `)$`)
}
