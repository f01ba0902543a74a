package hostapi

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

// Wire carries one account's API requests. It bounds their time and size, obeys
// rate limits, follows no redirect, and turns every reply that is not a success
// into a *Refusal, because each library loses some of them in its own way.
type Wire struct {
	next http.RoundTripper

	mu    sync.Mutex
	until time.Time
	root  *providers.Address
}

// NewWire sends through the client's transport, and so its proxy and authorities.
func NewWire(client *http.Client) *Wire {
	if client.Transport == nil {
		return &Wire{next: http.DefaultTransport}
	}
	return &Wire{next: client.Transport}
}

// Client returns a client to hand to a host's library.
func (w *Wire) Client() *http.Client { return &http.Client{Transport: w} }

// RoundTrip returns a reply that is wholly in memory, or an error.
func (w *Wire) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	for range limits.HostAttempts {
		if err := w.awaitTurn(request.Context()); err != nil {
			return nil, err
		}
		response, err := w.send(request, body)
		if !errors.Is(err, errRateLimited) {
			return response, err
		}
	}
	return nil, rateLimited(w.remainingWait())
}

var (
	errRateLimited = errors.New("rate limited")
	// ErrUnreadable is a success that does not say what was asked.
	ErrUnreadable = errors.New("its reply lacks what was asked for")
)

func (w *Wire) send(original *http.Request, body []byte) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(original.Context(), limits.HostRequestTime)
	defer cancel()
	request := original.Clone(ctx)
	request.Header.Set("User-Agent", "Flightroom")
	request.Body, request.GetBody, request.ContentLength = nil, nil, int64(len(body))
	if len(body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	response, content, err := w.exchange(request)
	if err != nil {
		return nil, err
	}
	wait, refused := askedWait(response, content)
	w.hold(wait)
	if refused {
		return nil, errRateLimited
	}
	if refusal := refusalOf(request, response, content); refusal != nil {
		return nil, refusal
	}
	for name := range response.Header {
		// The libraries would throttle a second time by the first, and
		// Azure's keeps the second in a global with no lock.
		if strings.Contains(name, "Ratelimit-") || name == "X-Tfs-Session" {
			delete(response.Header, name)
		}
	}
	response.Body, response.ContentLength, response.Request = io.NopCloser(bytes.NewReader(content)), int64(len(content)), original
	return response, nil
}

// exchange returns a reply whose body it has read and closed.
func (w *Wire) exchange(request *http.Request) (*http.Response, []byte, error) {
	send, read := w.next.RoundTrip, readWhole
	if wantsLog(request.Context()) {
		send, read = w.followToLog, readEnd
	}
	response, err := send(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	content, err := read(response.Body)
	return response, content, err
}

func readWhole(body io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(body, limits.HostReplyBytes+1))
	if len(content) > limits.HostReplyBytes {
		return nil, unreachable(providers.ReasonUnreachable, "The host's reply is larger than %d MiB. Check the connection's address, or narrow it to one group or project.", limits.HostReplyBytes/limits.MiB)
	}
	return content, err
}

// Root returns the start of home under which the host is served, for hosts that
// may have a relative root: no address shows whether a segment is that or a
// group. It asks, without the token, where probe answers as an API does.
func (w *Wire) Root(ctx context.Context, home providers.Address, probe string) (providers.Address, error) {
	if len(home.Path) == 0 {
		return home, nil
	}
	w.mu.Lock()
	known := w.root
	w.mu.Unlock()
	if known != nil {
		return *known, nil
	}
	var failure error = unreachable(providers.ReasonNotFound, "No API answers at %s. Check the connection's address and provider.", home)
	for n := range len(home.Path) + 1 {
		root := home.At(home.Path[:n:n]...)
		found, err := w.isAPI(ctx, root.String()+probe)
		if found {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.root = &root
			return root, nil
		}
		if err != nil {
			failure = err
		}
	}
	return providers.Address{}, failure
}

func (w *Wire) isAPI(ctx context.Context, address string) (bool, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return false, err
	}
	response, err := w.RoundTrip(request)
	if err == nil {
		return isJSON(response.Header), response.Body.Close()
	}
	if r, ok := errors.AsType[*Refusal](err); ok && r.Status < http.StatusInternalServerError {
		return isJSON(r.Header) && Refused(err, http.StatusUnauthorized, http.StatusForbidden), nil
	}
	return false, err
}

func isJSON(header http.Header) bool { return strings.Contains(header.Get("Content-Type"), "json") }
