package limits

import "time"

// What the database keeps, and how it is looked after.
const (
	// MostDaysKept bounds every setting that says how long something is kept.
	MostDaysKept = 36500
	// UsualUsageDays is the period that usage covers unless another is asked for.
	UsualUsageDays = 30
	// TidiedAtOnce is how many old rows one transaction takes, so that it holds up no job.
	TidiedAtOnce = 1000
	// CatchUpCommits is how far back a base is searched for an Apply that a restored database does not know of.
	CatchUpCommits = 200
	// JournalBytes is what SQLite's write-ahead log shrinks back to after a large write.
	JournalBytes = 16 * MiB
	// ProbePause is how long the outcome of a trial write stands.
	ProbePause = time.Second
	// ProbeBytes is how much has to fit before a disk that was full counts as having room.
	ProbeBytes = 256 * KiB
)
