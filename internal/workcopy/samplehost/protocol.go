package samplehost

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/revlist"
)

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
)

var capabilities = map[string]string{
	uploadPack:  "symref=HEAD:refs/heads/main",
	receivePack: "report-status delete-refs no-thin",
}

func (r *repository) advertise(w io.Writer, service string) error {
	list := packp.NewAdvRefs()
	list.Prefix = [][]byte{[]byte("# service=" + service), pktline.Flush}
	if err := list.Capabilities.Decode([]byte(capabilities[service])); err != nil {
		return err
	}
	for ref, id := range r.refs {
		list.References[ref.String()] = id
	}
	if head, ok := r.refs[plumbing.Main]; ok && service == uploadPack {
		list.Head = &head
	}
	return list.Encode(w)
}

// upload sends the wanted commits with all their history: samples are too small
// for negotiation to pay.
func (r *repository) upload(w io.Writer, request []byte) error {
	var wants []plumbing.Hash
	var done bool
	for lines := pktline.NewScanner(bytes.NewReader(request)); lines.Scan(); {
		words := strings.Fields(string(lines.Bytes()))
		if len(words) > 1 && words[0] == "want" {
			wants = append(wants, plumbing.NewHash(words[1]))
		}
		done = len(words) == 1 && words[0] == "done"
	}
	objects, err := revlist.Objects(r.objects, wants, nil)
	if err != nil {
		return pktline.NewEncoder(w).EncodeString("ERR upload-pack: not our ref\n")
	}
	if err := pktline.NewEncoder(w).EncodeString("NAK\n"); err != nil || !done {
		return err
	}
	_, err = packfile.NewEncoder(w, r.objects, false).Encode(objects, 0)
	return err
}

func (r *repository) receive(w io.Writer, body []byte) error {
	request := packp.NewReferenceUpdateRequest()
	if err := request.Decode(bytes.NewReader(body)); err != nil {
		return err
	}
	pack := bufio.NewReader(request.Packfile)
	if _, err := pack.Peek(1); err == nil { // A deletion has none.
		if err := packfile.UpdateObjectStorage(r.objects, pack); err != nil {
			return err
		}
	}
	report := packp.ReportStatus{UnpackStatus: "ok"}
	for _, command := range request.Commands {
		report.CommandStatuses = append(report.CommandStatuses, &packp.CommandStatus{ReferenceName: command.Name, Status: r.swap(command)})
	}
	return report.Encode(w)
}

// swap moves a ref only from where the client saw it, and returns the status to report.
func (r *repository) swap(command *packp.Command) string {
	if r.refs[command.Name] != command.Old {
		return "failed to update ref"
	}
	if command.New.IsZero() {
		delete(r.refs, command.Name)
		return "ok"
	}
	if _, err := revlist.Objects(r.objects, []plumbing.Hash{command.New}, nil); err != nil {
		return "missing necessary objects"
	}
	r.refs[command.Name] = command.New
	return "ok"
}
