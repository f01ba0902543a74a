// Package inbound verifies and decodes the webhooks that hosts send. It does no I/O.
package inbound

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
)

// Receiver understands the webhooks of one kind of host.
type Receiver interface {
	// Verify reports whether the host has sent the body. It decodes nothing, and takes constant time.
	Verify(secret string, header http.Header, body []byte) bool
	// Decode fails with fault.Invalid. An event that Flightroom has no use for gives a Delivery with only its name.
	Decode(header http.Header, body []byte) (Delivery, error)
	// IsAbout reports whether a delivery concerns the repository at an address. Only paths
	// are compared, since a host may know itself by another name than the one that we reach it by.
	IsAbout(d Delivery, repository providers.Address) bool
	// Events are those to tick on the host, as its settings name them.
	Events() []string
}

// For returns the receiver for a kind of host. Plain git has none.
func For(kind org.HostKind) (Receiver, bool) {
	receiver, ok := map[org.HostKind]Receiver{org.GitHub: gitHub{}, org.Gitea: gitea{}, org.GitLab: gitLab{}, org.AzureDevOps: azure{}}[kind]
	return receiver, ok
}

// Delivery is one event. Apart from its comment it only says where to look: what is then recorded comes from the host's API.
type Delivery struct {
	Event string
	// Repository is in the receiver's own spelling, for IsAbout.
	Repository string
	// Each of these three may be empty.
	Branch, Commit string
	PullRequest    int
	// Pushed reports that Branch itself has moved.
	Pushed bool
	// Comment is nil unless a person has just written one.
	Comment *Comment
}

// Comment is a new comment. Its text is untrusted.
type Comment struct {
	// ID is unique in the repository, and the same in every delivery of the comment.
	ID     string
	Author providers.Identity
	Thread providers.Thread
	Text   string
	// Path and Line are set for a comment on a line of a diff.
	Path string
	Line int
}

// Request returns what follows the command, and false if the comment does not start with it.
func (c Comment) Request() (string, bool) {
	text := strings.TrimLeft(providers.Printable(c.Text), "\n")
	// Deeper indentation makes a line code, which is one way to quote it.
	indented := strings.TrimLeft(text, " ")
	if len(text)-len(indented) > 3 || len(indented) < len(providers.Command) {
		return "", false
	}
	word, rest := indented[:len(providers.Command)], indented[len(providers.Command):]
	if !strings.EqualFold(word, providers.Command) || rest != "" && !strings.ContainsRune(" \t\n:,\u00a0", []rune(rest)[0]) {
		return "", false
	}
	return providers.Shown(strings.TrimLeft(rest, ":,")), true
}

// isSigned reports whether signature is the body's HMAC-SHA256 in hexadecimal.
func isSigned(secret string, body []byte, signature string) bool {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	given, err := hex.DecodeString(signature)
	return secret != "" && err == nil && hmac.Equal(given, mac.Sum(nil))
}

// isSecret compares digests, so that not even the secret's length shows in the time taken.
func isSecret(secret, given string) bool {
	want := sha256.Sum256([]byte(secret))
	got := sha256.Sum256([]byte(given))
	return secret != "" && hmac.Equal(want[:], got[:])
}

// decode passes over a field of an unexpected type, since each host uses one name for several things across its events.
func decode(body []byte, payload any) error {
	if !json.Valid(body) {
		return fault.New(fault.Invalid, "The delivery is not JSON. Set the webhook's content type to application/json.")
	}
	_ = json.Unmarshal(body, payload)
	return nil
}

func branchOf(ref string) string { return strings.TrimPrefix(ref, "refs/heads/") }

func samePath(name string, path []string) bool {
	return name != "" && strings.EqualFold(name, strings.TrimSuffix(strings.Join(path, "/"), ".git"))
}
