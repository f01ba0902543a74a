package limits

import "time"

// One round with a model.
const (
	// ModelAttemptTime bounds one HTTP exchange, the model's thinking included.
	ModelAttemptTime = 10 * time.Minute
	// ModelRetries is how often a round is tried again after a passing failure.
	ModelRetries = 4
	// ModelBackoff is the first wait between attempts. Each later one is twice as long.
	ModelBackoff = 150 * time.Millisecond
	// ModelRetryAfter is the longest wait that a provider may ask for.
	ModelRetryAfter = time.Minute
	ModelReplyBytes = 16 * MiB
	// ModelDetailBytes is how much of a provider's error text reaches the log.
	ModelDetailBytes = 2000
	// ModelQuirks bounds what is remembered about one endpoint.
	ModelQuirks = 16
	// ModelOutputTokens is sent where a protocol demands a limit. It is about
	// what a model writes within ModelAttemptTime.
	ModelOutputTokens = 20000
	ModelProbeTime    = 2 * time.Minute
)
