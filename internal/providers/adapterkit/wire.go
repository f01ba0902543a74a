package adapterkit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

// Wire carries one account's API requests. It bounds their time and size, obeys
// rate limits, asks conditionally, follows no redirect, and turns every reply that is
// not a success into a *Refusal, because each library loses some of them in its own way.
type Wire struct {
	next    http.RoundTripper
	replies *memory[known]
	// allowances holds an *allowance for each providers.Scope.
	allowances sync.Map
	root       atomic.Pointer[providers.Address]
}

// NewWire sends through the client's transport, and so its proxy and authorities.
func NewWire(client *http.Client) *Wire {
	return &Wire{next: cmp.Or(client.Transport, http.DefaultTransport), replies: newMemory[known](limits.HostMemoryBytes)}
}

// Client returns a client to hand to a host's library.
func (w *Wire) Client() *http.Client { return &http.Client{Transport: w} }

// ErrUnreadable is a success that does not say what was asked.
var ErrUnreadable = errors.New("its reply lacks what was asked for")

// RoundTrip returns a reply that is wholly in memory, or an error.
func (w *Wire) RoundTrip(request *http.Request) (*http.Response, error) {
	key := replyKey(request)
	last, isKnown := w.replies.get(key)
	maxAge, _ := providers.InBackground(request.Context())
	if isKnown && time.Since(last.asked) < maxAge {
		return last.response(request)
	}
	asked := time.Now()
	answer, err := w.ask(request, last.etag)
	if err != nil {
		return nil, err
	}
	if answer.status == http.StatusNotModified && last.etag != "" {
		last = last.confirmed(answer.header, asked)
		w.replies.put(key, last, len(last.packed))
		return last.response(request)
	}
	if refusal := refusalOf(request, answer); refusal != nil {
		if key != "" && Refused(refusal, http.StatusForbidden, http.StatusNotFound) {
			w.replies.put(key, known{asked: asked, refusal: refusal}, limits.HostRefusalBytes)
		}
		return nil, refusal
	}
	if key != "" && answer.status == http.StatusOK {
		last = know(answer, asked)
		w.replies.put(key, last, len(last.packed))
	}
	return answer.response(request), nil
}

// ask sends a request when its allowance lets it, and again if a short rate limit refused it.
func (w *Wire) ask(request *http.Request, etag string) (reply, error) {
	var body []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		body, err = io.ReadAll(request.Body)
		if err != nil {
			return reply{}, err
		}
	}
	allowance := w.allowance(request.Context())
	for range limits.HostAttempts {
		if err := allowance.await(request.Context()); err != nil {
			return reply{}, err
		}
		answer, err := w.send(request, body, etag)
		if err != nil {
			return reply{}, err
		}
		if refused := allowance.observe(answer); !refused {
			return answer, nil
		}
	}
	return reply{}, rateLimited(usedUp, limits.HostShortWait)
}

func (w *Wire) send(original *http.Request, body []byte, etag string) (reply, error) {
	ctx, cancel := context.WithTimeout(original.Context(), limits.HostRequestTime)
	defer cancel()
	request := original.Clone(ctx)
	request.Header.Set("User-Agent", "Flightroom")
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	request.Body = nil
	request.GetBody = nil
	request.ContentLength = int64(len(body))
	if len(body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	return w.exchange(request)
}

func (w *Wire) exchange(request *http.Request) (reply, error) {
	send, read := w.next.RoundTrip, readWhole
	if wantsLog(request.Context()) {
		send = w.followToLog
		read = readEnd
	}
	response, err := send(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	content, err := read(response.Body)
	return reply{response.StatusCode, response.Header, content}, err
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
	if root := w.root.Load(); root != nil {
		return *root, nil
	}
	var failure error = unreachable(providers.ReasonNotFound, "No API answers at %s. Check the connection's address and provider.", home)
	for n := range len(home.Path) + 1 {
		root := home.At(home.Path[:n:n]...)
		found, err := w.isAPI(ctx, root.String()+probe)
		if found {
			w.root.Store(&root)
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
