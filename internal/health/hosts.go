package health

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"flightroom/internal/domain/fault"
)

// Client returns a client that records its requests as calls to a connection's API.
func (m *Monitor) Client(id string, client *http.Client) *http.Client {
	if m == nil {
		return client
	}
	recording := *client
	recording.Transport = recorder{m, id, cmp.Or(client.Transport, http.DefaultTransport)}
	return &recording
}

type recorder struct {
	monitor *Monitor
	id      string
	next    http.RoundTripper
}

func (r recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	switch {
	case errors.Is(request.Context().Err(), context.Canceled):
	case err != nil:
		r.monitor.Record(r.id, Unreachable)
	// An answer to a request without the token, as for a log, says nothing of the token.
	case request.Header.Get("Authorization") != "" || request.Header.Get("Private-Token") != "":
		r.monitor.Record(r.id, resultOf(response))
	}
	return response, err
}

func resultOf(response *http.Response) Result {
	status := response.StatusCode
	isUsedUp := response.Header.Get("X-RateLimit-Remaining") == "0" || response.Header.Get("Retry-After") != ""
	switch {
	// Azure DevOps answers a bad token with its sign-in page.
	case status == http.StatusUnauthorized || status == http.StatusNonAuthoritativeInfo:
		return BadToken
	case status == http.StatusTooManyRequests || status == http.StatusForbidden && isUsedUp:
		return RateLimited
	case status >= http.StatusInternalServerError:
		return Unreachable
	case status/100 == 2 || status == http.StatusNotModified:
		return OK
	}
	return Refused
}

// gitResults go by the reason of a fault.
var gitResults = map[string]Result{
	"bad_token": BadToken, "rate_limited": RateLimited,
	"no_connection": Unreachable, "bad_certificate": Unreachable, "host_error": Unreachable, "cut_off": Unreachable, "stalled": Unreachable,
}

// RecordGit notes how a git operation on a connection went.
func (m *Monitor) RecordGit(id string, err error) {
	refusal, refused := fault.As(err)
	switch {
	case err == nil:
		m.Record(id, OK)
	case refused:
		m.Record(id, cmp.Or(gitResults[refusal.Reason], Refused))
	case errors.Is(err, context.DeadlineExceeded):
		m.Record(id, Unreachable)
	case !errors.Is(err, context.Canceled):
		m.Record(id, Refused)
	}
}
