package adapterkit

import (
	"context"
	"maps"
	"sync"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

// following is the quiet pull requests of one repository that are being polled.
// Where there are many, one page of the host's list answers for them all.
type following struct {
	// mu is held while the list is read, so that polls which come together share one reading.
	mu sync.Mutex
	// asked holds when each was last polled, by number.
	asked map[int]time.Time
	// open is what the list held at listed.
	open   map[int]change.PullRequest
	listed time.Time
	// cutAfter is how many pages were read of a list that had more, or else zero.
	cutAfter int
}

// fromList returns a pull request from the repository's list of open ones. It
// reports false where asking for that one alone is cheaper, or is needed to say how it ended.
func (h *Host) fromList(ctx context.Context, repo Repo, number int) (change.PullRequest, bool, error) {
	maxAge, _ := providers.InBackground(ctx)
	if maxAge < limits.HostListAge {
		return change.PullRequest{}, false, nil
	}
	value, _ := h.following.LoadOrStore(repo.String(), &following{asked: map[int]time.Time{}})
	f := value.(*following)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.asked[number] = time.Now()
	if time.Since(f.listed) > maxAge || f.cutAfter > 0 && f.pages() >= 2*f.cutAfter {
		maps.DeleteFunc(f.asked, func(_ int, at time.Time) bool { return time.Since(at) > limits.HostLongestWait })
		if err := f.list(ctx, h.adapter, repo); err != nil {
			return change.PullRequest{}, false, err
		}
	}
	pr, ok := f.open[number]
	return pr, ok, nil
}

// pages is how many the pull requests that are followed make worth reading.
func (f *following) pages() int {
	return min(len(f.asked)/limits.PullRequestsWorthAPage, limits.HostPages)
}

func (f *following) list(ctx context.Context, adapter Adapter, repo Repo) error {
	f.open = nil
	f.cutAfter = 0
	if f.pages() == 0 {
		return nil
	}
	began := time.Now()
	open := map[int]change.PullRequest{}
	for page := 1; page != 0; {
		if page > f.pages() {
			f.cutAfter = f.pages()
			break
		}
		found, next, err := adapter.ListOpen(providers.Fresh(ctx), repo, page)
		if err != nil {
			return err
		}
		for _, pr := range found {
			open[pr.Number] = pr
		}
		page = next
	}
	f.open = open
	f.listed = began
	return nil
}
