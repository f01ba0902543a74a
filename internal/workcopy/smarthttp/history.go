package smarthttp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"

	"flightroom/internal/limits"
)

// ErrNoShallow means that the host serves no shallow clones, and so cannot be asked about history.
var ErrNoShallow = errors.New("the host serves no shallow clones")

// Under returns those of the commits that lie within depth of tip, and downloads
// nothing. It claims them as the edges of a shallow clone and asks to deepen
// that: the host's first answer lists the edges that it would pass.
func (c *Client) Under(ctx context.Context, refs *Refs, tip string, commits []string, depth int) ([]string, error) {
	request := packp.NewUploadRequest()
	refs.agree(request.Capabilities, capability.MultiACKDetailed, capability.MultiACK)
	if !refs.agree(request.Capabilities, capability.Shallow) {
		return nil, ErrNoShallow
	}
	request.Wants = []plumbing.Hash{plumbing.NewHash(tip)}
	request.Depth = packp.DepthCommits(depth)
	for _, id := range commits {
		request.Shallows = append(request.Shallows, plumbing.NewHash(id))
	}
	var out bytes.Buffer
	if err := request.Encode(&out); err != nil {
		return nil, fmt.Errorf("encode history request: %w", err)
	}
	r, err := c.call(ctx, UploadPack, out.Bytes(), limits.GitCallTime)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	passed := map[string]bool{tip: true}
	lines := pktline.NewScanner(bufio.NewReader(io.LimitReader(r, limits.RefListBytes)))
	for lines.Scan() {
		line := strings.TrimSpace(string(lines.Bytes()))
		if line == "" {
			return slices.DeleteFunc(slices.Clone(commits), func(id string) bool { return !passed[id] }), nil
		}
		if id, ok := strings.CutPrefix(line, "unshallow "); ok {
			passed[id] = true
		}
	}
	return nil, c.unreadable(lines.Err())
}
