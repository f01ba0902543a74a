package limits

import "time"

// API tokens.
const (
	// UsualTokenDays is how long a token lives unless its maker says otherwise.
	UsualTokenDays = 90
	// ExpiredTokenLife is how long an expired token stays in the lists.
	ExpiredTokenLife = 90 * 24 * time.Hour
	// TokenUsePrecision is how exact a token's time of last use is. It spares most requests a write.
	TokenUsePrecision = time.Minute
	// LoginLife is how long a command line waits for a yes in the browser, and that yes for the command line.
	LoginLife = 10 * time.Minute
)

// Scripts and the command line.
const (
	IdempotencyKeyBytes = 255
	IdempotencyKeyLife  = 24 * time.Hour
	// ShortestJobPrefix is how much of an id finds a job.
	ShortestJobPrefix = 4
	FoundJobs         = 20
	// CheckoutFileBytes bounds each of git's own files that the command line reads.
	CheckoutFileBytes = 256 * MiB
	// ToolListBytes bounds MCP's list of tools, which a client puts into every prompt.
	ToolListBytes = 12_000
)
