package limits

import "time"

// Testing and trying a policy.
const (
	// FolderExceptions is how many exceptions to a folder's verdict the tester lists, for reading and for editing.
	FolderExceptions = 10
	// FolderSample is how many of a folder's files it looks at to find them.
	FolderSample = 1000
	// TrialJobs is how many past jobs one page of a trial goes through, and TrialHits the number of items at which it ends early.
	TrialJobs = 5000
	TrialHits = 200
	// NearCeiling is the share of a monthly ceiling from which pages warn of it.
	NearCeiling = 0.8
)

// HostTestTime is how long a host has for each step of a connection's test.
const HostTestTime = 15 * time.Second
