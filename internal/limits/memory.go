package limits

// Memory.
const (
	// DefaultMemory is what the server plans for when nothing limits it.
	DefaultMemory = 512 * MiB
	// UnclaimedBytes is so little that work takes it without asking the budget.
	UnclaimedBytes = 4 * MiB
	// CopiesOfAFile is how many copies of a file exist at once while it is masked, edited, checked or stored.
	CopiesOfAFile = 5
	// UnpackingPerObject is what each object of a download takes until all are in.
	UnpackingPerObject = 700
	// RememberedSecrets is how many files, and places of secrets in them, are remembered together.
	RememberedSecrets = 10_000
	// ComparedLines is how many lines of each text are compared at a time.
	ComparedLines = 100_000
	// MergedWholeBytes is the size up to which texts are merged in one piece.
	MergedWholeBytes = MiB
)
