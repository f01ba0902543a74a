package limits

import "time"

// Calls to a git host's API.
const (
	// HostRequestTime outlasts the 30 seconds by which Azure DevOps may slow a reply.
	HostRequestTime = 45 * time.Second
	// HostCallTime bounds one operation, however many requests it takes.
	HostCallTime   = 2 * time.Minute
	HostReplyBytes = 16 * MiB
	HostPageSize   = 100
	// HostPages bounds a list that is read whole, such as a commit's checks.
	HostPages = 20
	// HostGlanceTime is how long a job waits for an answer that it can do without.
	HostGlanceTime = 3 * time.Second
	// HostShortWait is the longest rate limit that is waited out inside a call.
	HostShortWait   = 5 * time.Second
	HostLongestWait = time.Hour
	// HostUnnamedWait is how long to keep quiet when a host refuses and names no time.
	HostUnnamedWait = time.Minute
	HostAttempts    = 4
	// HostReservePercent is the share of a rate limit that polling leaves for people's own actions.
	HostReservePercent = 20
	// HostMemoryBytes bounds the replies that one connection keeps for conditional requests, compressed.
	HostMemoryBytes = 16 * MiB
	// HostRefusalBytes is what a kept refusal counts for, with its headers.
	HostRefusalBytes = 4 * KiB
	// A poll that can do with an answer HostListAge old reads it from the list of
	// open pull requests, one page for every PullRequestsWorthAPage that are followed.
	HostListAge            = 30 * time.Second
	PullRequestsWorthAPage = 5
	// HostSearchPages bounds a search through a list that the host cannot filter.
	HostSearchPages = 5
	// HostRightRetry is how long polls go without asking for what a token lacked the right to.
	HostRightRetry = 10 * time.Minute
	// ChildPipelineDepth is as deep as GitLab nests them.
	ChildPipelineDepth = 2
	// HostReasonCharacters is how much of a host's own words a message carries.
	HostReasonCharacters = 600
)

// What is kept of CI logs and reviews.
const (
	CheckLogs     = 5
	CheckLogLines = 120
	CheckLogBytes = 12 * KiB
	CheckLogTime  = 15 * time.Second
	// CheckLogRetry is how long polls go without a log that could not be fetched.
	CheckLogRetry = time.Minute
	// CheckLogMemoryBytes bounds the logs that one connection keeps, so as to fetch each once.
	CheckLogMemoryBytes = 8 * MiB
	// CheckLogScanBytes is how far a log is read in search of its end.
	CheckLogScanBytes     = 256 * MiB
	HostComments          = 200
	HostCommentCharacters = 4000
)

// The longest pull request text, in UTF-16 units. The general figures are the
// lowest among the hosts other than Azure DevOps.
const (
	PullRequestTitle     = 255
	PullRequestBody      = 65536
	AzurePullRequestBody = 4000
)
