package limits

import "time"

// Background tasks.
const (
	TasksAtOnce = 32
	// TaskTime bounds one try at a task, and TaskRescue is when one whose worker died is given to another.
	TaskTime   = 50 * time.Second
	TaskRescue = time.Minute
)

// Pushes whose outcome is not known.
const (
	// PushDoubt is how long a push may be under way after its sender has given up on it.
	PushDoubt = 15 * time.Minute
	// LandingResend is how long after the press an interrupted Apply is sent again by itself.
	LandingResend = 5 * time.Minute
	// LooseEndPause is the longest wait between two tries at settling one, or at deleting a branch.
	LooseEndPause = 30 * time.Second
)

// PushWait is how long a decision on a held push waits for that push.
const PushWait = 2 * time.Minute

// AuditedFilesCharacters bounds an audit entry that names the files of a change.
const AuditedFilesCharacters = 16000

// Other people's work on a proposal's branch.
const (
	BranchCommits = 200
	BranchFiles   = 2000
)

// The search for a file that was both moved and changed. A miss is a conflict.
const (
	// RenameCandidates is how many of the base's new files are compared with it.
	RenameCandidates = 1000
	// PairedFiles is how many files people may have changed on a branch for their moves to be looked for.
	PairedFiles = 100
)
