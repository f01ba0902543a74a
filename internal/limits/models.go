package limits

import "time"

// One round with a model.
const (
	// ModelSilence is how long a provider may send nothing at all. A reply that keeps coming has no time limit.
	ModelSilence = 10 * time.Minute
	// ModelStall is how long it may send only keep-alives.
	ModelStall = 30 * time.Minute
	// ModelReplyBytes is above what any model writes in one reply, and holds all that a job may write.
	ModelReplyBytes = 3 * MiB
	// ModelStreamBytes bounds a reply with its framing, which can be 300 bytes for each token.
	ModelStreamBytes = 128 * MiB
	// ModelDetailBytes is how much of a provider's error text reaches the log.
	ModelDetailBytes = 2000
	// ModelQuirks bounds what is remembered about one endpoint.
	ModelQuirks = 16
	// ModelOutputTokens is sent where a provider demands a limit, and LeastOutputTokens is the lowest that is worth sending.
	ModelOutputTokens = 20000
	LeastOutputTokens = 1000
	// ModelProbeTime bounds each of the two rounds of an AI's test.
	ModelProbeTime = 25 * time.Second
)

// Trying a round again.
const (
	// ModelRetries is how often any passing failure is tried again.
	ModelRetries = 4
	// A job goes on trying for ModelPatience while its AI is busy or away, and for ModelFaultPatience after other server errors.
	ModelPatience      = 5 * time.Minute
	ModelFaultPatience = 30 * time.Second
	// ModelBackoff is the first wait between attempts. Each later one is twice as long, up to ModelLongestBackoff.
	ModelBackoff        = 150 * time.Millisecond
	ModelLongestBackoff = 10 * time.Second
	// ModelRetryAfter is the longest wait that a provider may ask of a person who is waiting for the answer.
	ModelRetryAfter = time.Minute
	// An attempt that fails after ModelSlowAttempt has most likely been billed, so a round may have only two such.
	ModelSlowAttempt = 30 * time.Second
	// ModelHiccup is how long a job waits for its AI before it says so.
	ModelHiccup = 2 * time.Second
)
