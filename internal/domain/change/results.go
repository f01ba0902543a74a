package change

import (
	"slices"
	"time"
)

// Results add up what became of some proposals, and what the models cost.
type Results struct {
	Landed, Discarded, Open int
	// Expired is the part of Discarded that nobody answered before the job was removed.
	Expired int
	// Waits holds, for each proposal that landed, the time since its job was asked for.
	Waits []time.Duration
	Usage Usage
}

// Proposed counts all of the proposals.
func (r Results) Proposed() int { return r.Landed + r.Discarded + r.Open }

// Add counts more into r.
func (r *Results) Add(more Results) {
	r.Landed += more.Landed
	r.Discarded += more.Discarded
	r.Open += more.Open
	r.Expired += more.Expired
	r.Waits = append(r.Waits, more.Waits...)
	r.Usage.Add(more.Usage)
}

// MedianWait is the usual time from a request to its landing. It is zero if nothing landed.
func (r Results) MedianWait() time.Duration {
	n := len(r.Waits)
	if n == 0 {
		return 0
	}
	waits := slices.Sorted(slices.Values(r.Waits))
	return (waits[(n-1)/2] + waits[n/2]) / 2
}

// PerLanded returns the usage with its cost divided among the proposals that landed.
func (r Results) PerLanded() Usage {
	each := r.Usage
	each.USD /= float64(max(r.Landed, 1))
	return each
}
