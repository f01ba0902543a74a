package limits

import "time"

// How often a proposal's host is asked for news.
const (
	SoonestLook = time.Second
	LatestLook  = 15 * time.Minute
	// PendingLook is the longest wait while CI is at work, unless that has gone on for StuckCI.
	PendingLook = time.Minute
	StuckCI     = 2 * time.Hour
	// After QuietAfter most looks ask only about the pull request. One in LatestFullLook asks about everything.
	QuietAfter     = time.Hour
	LatestFullLook = 24 * time.Hour
	// WatchedLook is how old an answer may be while somebody watches the job.
	WatchedLook = 10 * time.Second
	// BranchPause is how long a job is left alone before git is asked about its
	// branch. People seldom commit or merge sooner, and a press always asks.
	BranchPause = 10 * time.Second
	// ProtectionAge is how long a repository's proposals share one answer about their base.
	ProtectionAge = 10 * time.Second
	// ReviewsAge is how long polls keep an answer about reviews. An open page, a webhook and Apply ask afresh.
	ReviewsAge = 2 * time.Minute
)

// How much of a host, and of a replica, looks may take.
const (
	// LooksPerHost of TasksAtOnce may wait for one host, so that a stalled one leaves the rest free.
	LooksPerHost = 4
	// SharedLookTime bounds the wait for one host when a job has news to get from another.
	SharedLookTime = 10 * time.Second
	// Looks pause while a connection makes more counted requests than this, after a burst.
	LookRequestsPerSecond = 5
	LookRequestsAtOnce    = 300
)
