package change

import (
	"strings"

	"flightroom/internal/domain/fault"
)

// PullRequestState is where a pull request stands on its host.
type PullRequestState string

// The states of a pull request.
const (
	PullRequestOpen   PullRequestState = "open"
	PullRequestMerged PullRequestState = "merged"
	PullRequestClosed PullRequestState = "closed"
)

// PullRequest is a pull or merge request.
type PullRequest struct {
	Number int              `json:"number"`
	URL    string           `json:"url"`
	State  PullRequestState `json:"state"`
	Draft  bool             `json:"draft"`
	// Branch and Base are as the host last gave them. People can change the base there.
	Branch string `json:"branch,omitempty"`
	Base   string `json:"base,omitempty"`
	// Head is the commit at the tip of its branch.
	Head string `json:"head,omitempty"`
	// Author is the login of the account that opened it.
	Author string `json:"author,omitempty"`
}

// Reviews are people's standing verdicts on a pull request, as logins on the host.
type Reviews struct {
	ApprovedBy         []string `json:"approved_by,omitempty"`
	ChangesRequestedBy []string `json:"changes_requested_by,omitempty"`
}

// Issue is an issue or a work item that a job is to resolve. Its words are untrusted.
type Issue struct {
	RepositoryID string `json:"repository_id"`
	Number       int    `json:"number"`
	URL          string `json:"url"`
	Title        string `json:"title"`
	Text         string `json:"text,omitempty"`
}

// CIState is a verdict on one commit.
type CIState string

// The verdicts. CINone means that nothing reported, which is not a pass.
const (
	CINone    CIState = "none"
	CIPending CIState = "pending"
	CIPassed  CIState = "passed"
	CIFailed  CIState = "failed"
	// CIUnknown means that the host would not say.
	CIUnknown CIState = "unknown"
)

// Check is one CI job or status.
type Check struct {
	Name string `json:"name"`
	// State is CINone for a check that was skipped.
	State CIState `json:"state"`
	// Incidental marks a pass that is no test, such as a code scan's or a preview's.
	Incidental bool `json:"incidental,omitempty"`
	// URL is empty or an http(s) address.
	URL string `json:"url,omitempty"`
	// Log is the end of a failed check's log, or its annotations. It is untrusted text.
	Log string `json:"log,omitempty"`
}

// CI is what a repository's own checks say about a commit.
type CI struct {
	State  CIState `json:"state"`
	Checks []Check `json:"checks,omitempty"`
	// Error says why the state is unknown.
	Error *fault.Error `json:"error,omitempty"`
}

// HasPassed reports whether a check of that name, in any letter case, has passed, and none has failed or is still running.
func (ci CI) HasPassed(name string) bool {
	var named []Check
	for _, check := range ci.Checks {
		if strings.EqualFold(check.Name, name) {
			named = append(named, Check{State: check.State})
		}
	}
	return Verdict(named).State == CIPassed
}

// Verdict sums up checks: one failure fails, and a pass needs all of them done
// and one that is not incidental.
func Verdict(checks []Check) CI {
	rank := map[CIState]int{CIPassed: 1, CIPending: 2, CIFailed: 3}
	ci := CI{State: CINone, Checks: checks}
	for _, check := range checks {
		if rank[check.State] > rank[ci.State] && !check.Incidental {
			ci.State = check.State
		}
	}
	return ci
}

// Comment is a reviewer's remark, on a line or on the change as a whole.
type Comment struct {
	Author string `json:"author,omitempty"`
	Path   string `json:"path,omitempty"`
	Line   int    `json:"line,omitempty"`
	Text   string `json:"text"`
}
