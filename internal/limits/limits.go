// Package limits defines every ceiling once, and a job's budget against them.
package limits

import "time"

// Sizes in bytes.
const (
	KiB = 1 << 10
	MiB = 1 << 20
)

// What one job may ask for and change.
const (
	RequestCharacters  = 8000
	RepositoriesPerJob = 10
	FilesPerRepository = 20
	// MostFiles is how far an organization can raise FilesPerRepository.
	MostFiles = 500
	// UnmadeEdits is how many refused edits are remembered for a repository.
	UnmadeEdits       = 2000
	ContentPerRepo    = 500 * KiB
	ContentPerJob     = 2 * MiB
	ReviewRounds      = 5
	CommentsPerTurn   = 100
	CommentCharacters = 4000
	TurnsPerJob       = 100
	TitleCharacters   = 120
	SummaryCharacters = 16000
	CallsPerReply     = 200
	EventCharacters   = 500
	Repeats           = 3
	ReviewedDiffBytes = 200 * KiB
	ToolResultBytes   = 64 * KiB
	LineBytes         = 2000
	InstructionBytes  = 12 * KiB
	PatternBytes      = 2000
	GlobBytes         = 200
	GlobStars         = 10
	GlobLists         = 3
	SearchTime        = time.Minute
	ContextLines      = 20
	SearchHits        = 100
	ListedFiles       = 500
	// FileBytes is the largest file that is read, searched or changed.
	FileBytes = 16 * MiB
	// TouchedBytes bounds the old and new content that one job keeps.
	TouchedBytes = 128 * MiB
	PathBytes    = 4096
	NameBytes    = 255
	LinkHops     = 40
	AliasDepth   = 4
	Aliases      = 10000
)

// Rounds is how many model rounds one run of a job gets.
func Rounds(repositories int) int { return min(40+20*(repositories-1), 120) }

// The queue.
const (
	RunningPerProject = 3
	// MostRunning is how far the organization can raise RunningPerProject.
	MostRunning       = 100
	RunningPerReplica = 200
	QueuedPerProject  = 100
	Lease             = 15 * time.Second
	// Restarts is how often a run may break off without progress, as when its worker dies.
	Restarts      = 3
	ProposalLife  = 7 * 24 * time.Hour
	RateWindow    = time.Minute
	ApplyAttempts = 5
)

// What people send to the server.
const (
	BodyBytes            = MiB
	RequestTime          = 5 * time.Minute
	PageSize             = 50
	LargestPage          = 200
	LeastContextTokens   = 1000
	MostContextTokens    = 100_000_000
	TokenDays            = 3650
	TokensPerUser        = 200
	ApplyBranches        = 50
	RepositoriesAtOnce   = 200
	UsageDays            = 366
	SearchWords          = 20
	NameCharacters       = 100
	SecretBytes          = 16 * KiB
	AddressBytes         = 2000
	NotesCharacters      = 4000
	RuleLines            = 1000
	PolicyListItems      = 200
	PolicyLineCharacters = 1000
)
