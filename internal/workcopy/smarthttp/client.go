// Package smarthttp speaks git's smart HTTP protocol to one repository: it
// lists branches, downloads a commit and updates a branch. Every call ends in
// bounded time, and the token goes only to the repository's own origin.
package smarthttp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/outbound"
)

// Service is one side of the protocol.
type Service string

// The services that read and write a repository.
const (
	UploadPack  Service = "git-upload-pack"
	ReceivePack Service = "git-receive-pack"
)

const (
	refsPath = "/info/refs"
	// Some hosts speak the smart protocol only to agents whose name starts so.
	userAgent = "git/2.0 (Flightroom)"
	redirects = 5
	// slowUpload is the rate, in bytes a second, that a request is given time for.
	slowUpload = 32 * limits.KiB
)

// Options say where a repository is and how to reach it.
type Options struct {
	HTTP                 *http.Client
	URL, Username, Token string
	// Silence is how long the host may send nothing.
	Silence time.Duration
}

// Client talks to one repository, on one goroutine at a time.
type Client struct {
	http            http.Client
	address         *url.URL
	username, token string
	silence         time.Duration
}

// New checks the address, and makes no call.
func New(options Options) (*Client, error) {
	address, err := url.Parse(strings.TrimRight(options.URL, "/"))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || address.User != nil {
		return nil, unreachable("bad_address", "The repository's address must start with https:// and hold no user name or password. Correct it in the repository's settings.")
	}
	address.RawQuery = ""
	address.Fragment = ""
	c := &Client{http: *options.HTTP, address: address, username: cmp.Or(options.Username, "git"), token: options.Token, silence: options.Silence}
	c.http.CheckRedirect = followRename
	return c, nil
}

// followRename follows a repository to a new path on the same origin, and
// nothing else, whatever the caller's client would allow.
func followRename(next *http.Request, via []*http.Request) error {
	first := via[0]
	if first.Method != http.MethodGet || len(via) > redirects ||
		outbound.Origin(next.URL) != outbound.Origin(first.URL) || !strings.HasSuffix(next.URL.Path, refsPath) {
		return http.ErrUseLastResponse
	}
	return nil
}

var errStalled = errors.New("stalled")

// reply is the body of an answer. Its errors, io.EOF aside, are fit to show.
type reply struct {
	client   *Client
	caller   context.Context
	call     context.Context
	end      func()
	watchdog *time.Timer
	response *http.Response
}

// call sends a request to a service, or asks for its branches if request is nil.
func (c *Client) call(ctx context.Context, service Service, request []byte, patience time.Duration) (*reply, error) {
	timed, stop := context.WithTimeoutCause(ctx, patience, errStalled)
	call, cancel := context.WithCancelCause(timed)
	r := &reply{client: c, caller: ctx, call: call, end: func() { cancel(nil); stop() }}
	r.watchdog = time.AfterFunc(c.silence+time.Duration(len(request)/slowUpload)*time.Second, func() { cancel(errStalled) })

	method, target := http.MethodPost, c.address.String()+"/"+string(service)
	if request == nil {
		method = http.MethodGet
		target = c.address.String() + refsPath + "?service=" + string(service)
	}
	out, err := http.NewRequestWithContext(call, method, target, bytes.NewReader(request))
	if err == nil {
		c.setHeaders(out, service)
		r.response, err = c.http.Do(out) //nolint:bodyclose // Close closes it.
	}
	r.watchdog.Stop()
	if err != nil {
		defer r.end()
		return nil, r.explain(c.notConnected(err))
	}
	if err := c.checkStatus(r, service); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (c *Client) setHeaders(r *http.Request, service Service) {
	r.Header.Set("User-Agent", userAgent)
	r.Header.Set("Cache-Control", "no-cache")
	r.Header.Set("X-TFS-FedAuthRedirect", "Suppress") // Azure DevOps then answers a bad token with 401.
	if c.token != "" {
		r.SetBasicAuth(c.username, c.token)
	}
	if r.Method == http.MethodPost {
		r.Header.Set("Content-Type", "application/x-"+string(service)+"-request")
		r.Header.Set("Accept", "application/x-"+string(service)+"-result")
	}
}

func (r *reply) Read(p []byte) (int, error) {
	r.watchdog.Reset(r.client.silence)
	n, err := r.response.Body.Read(p)
	r.watchdog.Stop()
	if err != nil && err != io.EOF { //nolint:errorlint // Only a bare io.EOF is a clean end.
		err = r.explain(r.client.cutOff())
	}
	return n, err
}

func (r *reply) Close() {
	_ = r.response.Body.Close()
	r.end()
}

// explain says why the call was ended, if it was, and otherwise returns failure.
func (r *reply) explain(failure *fault.Error) error {
	switch {
	case r.caller.Err() != nil:
		return r.caller.Err()
	case errors.Is(context.Cause(r.call), errStalled):
		return unreachable("stalled", "%s took too long to answer. Try again; if it goes on, check the host and the network.", r.client.address.Host)
	}
	return failure
}
