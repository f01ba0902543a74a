package limits

import "time"

// Talking to a git host.
const (
	// HostSilence is how long a host may send nothing.
	HostSilence = time.Minute
	// DownloadTime bounds one download, and GitCallTime every other call.
	DownloadTime = 30 * time.Minute
	GitCallTime  = 3 * time.Minute
	// RefListBytes bounds a host's list of branches, tags and pull requests.
	RefListBytes = 128 * MiB
	// A branch is searched for a commit RecentHistory deep, and if that does not decide it, WholeHistory deep.
	RecentHistory = 1000
	WholeHistory  = 10_000_000
	// HostTextBytes is how much of a host's explanation is kept.
	HostTextBytes = 4 * KiB
)

// What one download may unpack to. A small pack can describe an enormous
// repository, so the size of the download alone bounds nothing.
const (
	PackObjects = 2_000_000
	// A download may inflate to InflatedBytes plus InflatedPerByte times its size.
	InflatedBytes   = 1024 * MiB
	InflatedPerByte = 100
	// The search index takes up to IndexBytes plus IndexPerByte times the
	// download. Files past that are searched more slowly.
	IndexBytes   = 64 * MiB
	IndexPerByte = 10
	// DeltaChain is the longest chain of deltas that git itself writes.
	DeltaChain = 4095
	// TreeEntries and TreePathBytes count a folder as often as it is repeated.
	TreeEntries   = 1_000_000
	TreePathBytes = 256 * MiB
	TreeDepth     = 1024
)

// The clone cache.
const (
	// IdleClones bounds the clones that stay open while unused.
	IdleClones = 128
	// CloneSlack is growth too small to be worth downloading a clone again.
	CloneSlack = 32 * KiB
	// MatcherBytes bounds what one search worker remembers about its pattern.
	MatcherBytes = 4 * MiB
)
