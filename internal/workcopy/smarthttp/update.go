package smarthttp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"flightroom/internal/limits"
)

// Update asks a host to move a branch only if it is at Old. A zero Old makes
// the branch, and a zero New, with no Pack, deletes it.
type Update struct {
	Branch   string
	Old, New plumbing.Hash
	Pack     []byte
}

// Update sends an update, and succeeds only if the host reports that it made
// it. A no is a *Refusal; after any other error the outcome is unknown.
func (c *Client) Update(ctx context.Context, refs *Refs, update Update) error {
	ref := heads + update.Branch
	request := packp.NewReferenceUpdateRequest()
	request.Commands = []*packp.Command{{Name: plumbing.ReferenceName(ref), Old: update.Old, New: update.New}}
	refs.agree(request.Capabilities, capability.ReportStatus)
	banded := refs.agree(request.Capabilities, capability.Sideband64k, capability.Sideband)
	var out bytes.Buffer
	if err := request.Encode(&out); err != nil {
		return fmt.Errorf("encode push request: %w", err)
	}
	r, err := c.call(ctx, ReceivePack, append(out.Bytes(), update.Pack...), limits.GitCallTime)
	if err != nil {
		return err
	}
	defer r.Close()

	var explanation hostText
	var report io.Reader = r
	if banded {
		bands := sideband.NewDemuxer(sideband.Sideband64k, r)
		bands.Progress = &explanation
		report = bands
	}
	// Hooks may still explain themselves after the report, so read to the end first.
	whole, err := io.ReadAll(io.LimitReader(report, limits.MiB))
	accepted, reason := readReport(whole, ref)
	if fatal, ok := strings.CutPrefix(fmt.Sprint(err), "unexpected error: "); ok && reason == "" {
		reason = fatal // go-git gives the third band no type of its own.
	}
	switch {
	case reason != "":
		return &Refusal{Reason: c.clean(reason), Explanation: c.clean(explanation.String())}
	case accepted:
		return nil
	}
	return c.unreadable(err)
}

// readReport returns neither yes nor a reason if the report leaves the ref out.
func readReport(report []byte, ref string) (accepted bool, reason string) {
	var reasons []string
	for lines := pktline.NewScanner(bytes.NewReader(report)); lines.Scan(); {
		line := strings.TrimSuffix(string(lines.Bytes()), "\n")
		if text, ok := strings.CutPrefix(line, "unpack "); ok && text != "ok" {
			reasons = append(reasons, text)
		} else if text, ok := strings.CutPrefix(line, "ng "+ref+" "); ok {
			reasons = append(reasons, text)
		}
		accepted = accepted || line == "ok "+ref
	}
	return accepted, strings.Join(reasons, "; ")
}
