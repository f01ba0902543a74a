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
	HostAttempts    = 4
	// HostReasonCharacters is how much of a host's own words a message carries.
	HostReasonCharacters = 600
)

// What is kept of CI logs and reviews.
const (
	CheckLogs     = 5
	CheckLogLines = 120
	CheckLogBytes = 12 * KiB
	CheckLogTime  = 15 * time.Second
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
