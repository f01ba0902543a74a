package limits

import "time"

// Signing in.
const (
	LeastPasswordCharacters = 12
	MostPasswordCharacters  = 256
	SessionLife             = 14 * 24 * time.Hour
	// SSOSessionLife is short, because only a new sign-in asks the provider again.
	SSOSessionLife = 12 * time.Hour
	// GroupRoleLife is how long a role from a group outlasts its holder's latest single sign-on.
	GroupRoleLife  = 30 * 24 * time.Hour
	BrowserLife    = 180 * 24 * time.Hour
	InvitationLife = 7 * 24 * time.Hour
	LinkLife       = 24 * time.Hour
	SSOAttemptLife = 10 * time.Minute
	SSOTime        = 20 * time.Second

	// Wrong passwords count for GuessWindow: by account and place, and by account alone.
	GuessWindow       = 15 * time.Minute
	GuessesPerPlace   = 10
	GuessesPerAccount = 50
	// One hash takes HashKiB of memory. HashesAtOnce run, and HashesWaiting may be under way in all.
	HashKiB       = 19 * KiB
	HashesAtOnce  = 4
	HashesWaiting = 64

	GroupMappings   = 500
	GroupCharacters = 300
	// ProviderWords is how many characters of a sign-on provider's text are shown or logged.
	ProviderWords = 1000
)

// SaveAttempts is how often a change to a setting starts again because another came in between.
const SaveAttempts = 100

// What the console shows at once.
const (
	// A file's diff is folded past FoldedLines or FoldedBytes, and not even compared if it differs over more than ComparedBytes.
	FoldedLines   = 800
	FoldedBytes   = 64 * KiB
	ComparedBytes = 2 * MiB
	// ComparedBytesPerJob is how much is compared when a job comes to rest, and again for a page. The rest waits until it is opened.
	ComparedBytesPerJob = 8 * MiB
	// RevealedLines is how many lines one press shows beside a hunk.
	RevealedLines = 20
	// Past PageFiles or PageDiffBytes, a page leaves the remaining files to be loaded as they come into view.
	PageFiles     = 20
	PageDiffBytes = 64 * KiB
	// An opened file is cut off at OpenedLines or OpenedBytes, and says so.
	OpenedLines = 20_000
	OpenedBytes = 2 * MiB
	// Colours and changed words are left out where a line is longer than ColouredLineBytes.
	ColouredLineBytes = 1000
	ColouredBytes     = 256 * KiB
	ColouringTime     = time.Second
	ColouringsAtOnce  = 4
	MarkdownCells     = 20_000
	TimelineEvents    = 2000
	JobsPerPage       = 25
)
