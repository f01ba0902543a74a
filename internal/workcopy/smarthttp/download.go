package smarthttp

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"flightroom/internal/limits"
)

// Download passes to receive a pack that completes the commit want, for someone
// who has the commits have, without their history. The pack may be thin.
func (c *Client) Download(ctx context.Context, refs *Refs, want plumbing.Hash, have []plumbing.Hash, receive func(pack io.Reader) error) error {
	request, err := uploadRequest(refs, want, have)
	if err != nil {
		return fmt.Errorf("encode download request: %w", err)
	}
	r, err := c.call(ctx, UploadPack, request, limits.DownloadTime)
	if err != nil {
		return err
	}
	defer r.Close()
	in := bufio.NewReader(r)
	if err := receive(&packReader{client: c, in: in, lines: pktline.NewScanner(in)}); err != nil {
		return err
	}
	_, _ = io.CopyN(io.Discard, in, limits.KiB) // Seeing the end lets the connection be used again.
	return nil
}

func uploadRequest(refs *Refs, want plumbing.Hash, have []plumbing.Hash) ([]byte, error) {
	request := packp.NewUploadRequest()
	request.Wants = []plumbing.Hash{want}
	refs.agree(request.Capabilities, capability.MultiACKDetailed, capability.MultiACK) // Azure DevOps refuses without.
	refs.agree(request.Capabilities, capability.Sideband64k, capability.Sideband)
	refs.agree(request.Capabilities, capability.OFSDelta)
	refs.agree(request.Capabilities, capability.ThinPack)
	refs.agree(request.Capabilities, capability.NoProgress)
	if refs.agree(request.Capabilities, capability.Shallow) {
		request.Depth = packp.DepthCommits(1)
		request.Shallows = have
	}
	var out bytes.Buffer
	if err := request.Encode(&out); err != nil {
		return nil, err
	}
	var lines []string
	for _, id := range have {
		lines = append(lines, "have "+id.String()+"\n")
	}
	err := pktline.NewEncoder(&out).EncodeString(append(lines, "done\n")...)
	return out.Bytes(), err
}

// packReader picks the pack out of an answer. The lines before it only
// acknowledge the request, which had no second round for them to steer.
type packReader struct {
	client  *Client
	in      *bufio.Reader
	lines   *pktline.Scanner
	pending []byte
	// bare is true once a host without side-band has begun the pack.
	bare bool
}

// Read never returns io.EOF: a pack says itself where it ends, so to read past
// the end of the answer means that part of it is missing.
func (p *packReader) Read(into []byte) (int, error) {
	for len(p.pending) == 0 && !p.bare {
		if err := p.nextLine(); err != nil {
			return 0, err
		}
	}
	if p.bare {
		n, err := p.in.Read(into)
		if n == 0 && err != nil {
			return 0, p.client.unreadable(err)
		}
		return n, nil
	}
	n := copy(into, p.pending)
	p.pending = p.pending[n:]
	return n, nil
}

func (p *packReader) nextLine() error {
	next, err := p.in.Peek(len("PACK"))
	if err != nil {
		return p.client.unreadable(err)
	}
	p.bare = string(next) == "PACK"
	if p.bare {
		return nil
	}
	if !p.lines.Scan() {
		return p.client.unreadable(p.lines.Err())
	}
	if line := p.lines.Bytes(); len(line) > 0 {
		switch sideband.Channel(line[0]) {
		case sideband.PackData:
			p.pending = line[1:]
		case sideband.ErrorMessage:
			return unreachable("host_error", "%s failed while sending the repository%s. Try again; if it goes on, check the repository on the host.",
				p.client.address.Host, p.client.quote(string(line[1:])))
		}
	}
	return nil
}
