package workcopy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
)

// CommitInfo is what a commit says about itself.
type CommitInfo struct {
	Author, Committer Person
	Message           string
	When              time.Time
	// SigningKey is an OpenSSH private key, or empty for no signature.
	SigningKey string
	// Onto makes it a merge: that commit is the first parent, and the copy's Head the second.
	Onto string
}

// Person is an author or committer. Any text is cleaned into a valid one.
type Person struct{ Name, Email string }

// Commit returns the edits as one commit on Head, and leaves the copy as it is.
func (c *Copy) Commit(info CommitInfo) (change.Commit, error) {
	pack, files := newPack(), c.Changes()
	for _, f := range files {
		pack.leaveOut(plumbing.NewHash(f.Old.Hash)) // The host has a moved file's content.
	}
	for _, f := range files {
		if f.New.Exists() {
			pack.add(plumbing.BlobObject, f.New.Content)
		}
	}
	tree := c.root.Encode(c.base, func(content []byte) { pack.add(plumbing.TreeObject, content) })

	when := info.When
	if when.Unix() <= 0 {
		when = time.Now()
	}
	parents := []string{c.Head()}
	if info.Onto != "" {
		parents = []string{info.Onto, c.Head()}
	}
	header := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %s\n", tree, strings.Join(parents, "\nparent "), info.Author.at(when), info.Committer.at(when))
	message := "\n" + strings.TrimRight(strings.ToValidUTF8(strings.ReplaceAll(info.Message, "\x00", ""), "\uFFFD"), "\n") + "\n"
	if info.SigningKey != "" {
		signature, err := sign(info.SigningKey, header+message)
		if err != nil {
			return change.Commit{}, err
		}
		header += "gpgsig " + strings.ReplaceAll(signature, "\n", "\n ") + "\n"
	}
	id := pack.add(plumbing.CommitObject, []byte(header+message))
	return change.Commit{ID: id.String(), Parent: parents[0], Pack: pack.finish()}, nil
}

func (p Person) at(when time.Time) string {
	email := strings.Join(identityWords(p.Email), "")
	name := cmp.Or(strings.Join(identityWords(p.Name), " "), email, "Unknown")
	return fmt.Sprintf("%s <%s> %d %s", name, email, when.Unix(), when.Format("-0700"))
}

// identityWords splits text at everything that could end a commit's field or line.
func identityWords(text string) []string {
	return strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool {
		return r == '<' || r == '>' || unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
}

// CheckSigningKey returns a fault.Invalid unless key can sign commits.
func CheckSigningKey(key string) error {
	_, err := sign(key, "")
	return err
}

func sign(key, payload string) (string, error) {
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(key, "\uFEFF")) {
		lines = append(lines, strings.TrimSpace(line))
	}
	signer, err := ssh.ParsePrivateKey([]byte(strings.Join(lines, "\n")))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return "", fault.New(fault.Invalid, "The signing key is protected by a passphrase. Give a key without one, such as from: ssh-keygen -t ed25519 -N ''")
	}
	var signature *sshsig.Signature
	if err == nil {
		signature, err = sshsig.Sign(strings.NewReader(payload), signer, sshsig.HashSHA512, "git")
	}
	if err != nil {
		return "", fault.New(fault.Invalid, "The signing key is not an OpenSSH private key. Give the whole private key file, from its BEGIN line to its END line, and not the .pub file.")
	}
	return string(bytes.TrimSpace(sshsig.Armor(signature))), nil
}
