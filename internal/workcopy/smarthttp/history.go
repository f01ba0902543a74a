package smarthttp

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"

	"flightroom/internal/limits"
)

// Reaches reports whether a commit lies in the recent history of tip, and
// downloads nothing. It claims the commit as the edge of a shallow clone and asks
// to deepen that: the host's first answer lists the edges that it would pass.
func (c *Client) Reaches(ctx context.Context, refs *Refs, tip, commit plumbing.Hash) (bool, error) {
	request := packp.NewUploadRequest()
	refs.agree(request.Capabilities, capability.MultiACKDetailed, capability.MultiACK)
	if tip == commit || !refs.agree(request.Capabilities, capability.Shallow) {
		return tip == commit, nil
	}
	request.Wants, request.Shallows, request.Depth = []plumbing.Hash{tip}, []plumbing.Hash{commit}, packp.DepthCommits(limits.HistoryDepth)
	var out bytes.Buffer
	if err := request.Encode(&out); err != nil {
		return false, fmt.Errorf("encode history request: %w", err)
	}
	r, err := c.call(ctx, UploadPack, out.Bytes(), limits.GitCallTime)
	if err != nil {
		return false, err
	}
	defer r.Close()
	lines := pktline.NewScanner(bufio.NewReader(io.LimitReader(r, limits.RefListBytes)))
	for lines.Scan() {
		if line := strings.TrimSpace(string(lines.Bytes())); line == "" || line == "unshallow "+commit.String() {
			return line != "", nil
		}
	}
	return false, c.unreadable(lines.Err())
}
