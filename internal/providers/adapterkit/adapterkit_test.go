package adapterkit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

// transport stands in for the network, so that these tests run on a made-up clock.
type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func wireOf(next transport) *Wire { return NewWire(&http.Client{Transport: next}) }

func answer(r *http.Request, status int, body string, header ...string) (*http.Response, error) {
	response := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)), Request: r}
	for i := 0; i < len(header); i += 2 {
		response.Header.Set(header[i], header[i+1])
	}
	return response, nil
}

func post(t *testing.T, w *Wire) error {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://host.invalid/", strings.NewReader("payload"))
	response, err := w.RoundTrip(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestRateLimitsAreObeyed(t *testing.T) {
	const date, inTenMinutes = "Thu, 01 Jan 1970 00:00:00 GMT", "600"
	for name, c := range map[string]struct {
		status int
		body   string
		header []string
		wait   time.Duration
	}{
		"short":                {429, "", []string{"Retry-After", "5"}, limits.HostShortWait},
		"long":                 {429, "", []string{"Retry-After", "6"}, 6 * time.Second},
		"as a date":            {429, "", []string{"Date", date, "Retry-After", "Thu, 01 Jan 1970 00:02:00 GMT"}, 2 * time.Minute},
		"absurd":               {429, "", []string{"Retry-After", "999999999"}, limits.HostLongestWait},
		"GitHub's primary":     {403, "", []string{"Date", date, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", inTenMinutes}, 10 * time.Minute},
		"GitHub's secondary":   {403, `{"message":"You have exceeded a secondary rate limit."}`, nil, time.Minute},
		"the last one allowed": {200, "", []string{"Date", date, "RateLimit-Remaining", "0", "RateLimit-Reset", inTenMinutes}, 10 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var sent []time.Time
				wire := wireOf(transport(func(r *http.Request) (*http.Response, error) {
					if body, _ := io.ReadAll(r.Body); string(body) != "payload" {
						t.Errorf("sent %q", body)
					}
					if sent = append(sent, time.Now()); len(sent) == 1 {
						return answer(r, c.status, c.body, c.header...)
					}
					return answer(r, http.StatusOK, "")
				}))
				err := post(t, wire)
				if c.wait > limits.HostShortWait {
					limited, _ := fault.As(post(t, wire))
					if limited == nil || limited.Reason != providers.ReasonRateLimited || len(sent) != 1 {
						t.Fatalf("got %v after %d requests", limited, len(sent))
					}
					time.Sleep(limited.RetryAfter)
					err = post(t, wire)
				}
				if err != nil || len(sent) != 2 || sent[1].Sub(sent[0]) < c.wait || sent[1].Sub(sent[0]) > c.wait+time.Second {
					t.Errorf("got %v, with requests at %v", err, sent)
				}
			})
		})
	}
}

func get(ctx context.Context, w *Wire) (string, error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "https://host.invalid/", nil)
	response, err := w.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	return response.Header.Get("Link"), nil
}

func TestAHostThatAsksForQuietStillGetsPeoplesCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := wireOf(func(r *http.Request) (*http.Response, error) {
			return answer(r, http.StatusOK, "", "Retry-After", "30", "X-RateLimit-Remaining", "0", "X-RateLimit-Delay", "0.5")
		})
		for range 2 {
			if _, err := get(t.Context(), wire); err != nil {
				t.Fatal(err)
			}
		}
		polling := providers.Background(t.Context(), 0)
		_, err := get(polling, wire)
		wait, _ := providers.ComeBack(err)
		time.Sleep(wait)
		if _, err := get(polling, wire); wait != 31*time.Second || err != nil {
			t.Errorf("after %v: %v", wait, err)
		}
	})
}

func TestAFullLastPageIsAskedForAgain(t *testing.T) {
	link := ""
	wire := wireOf(func(r *http.Request) (*http.Response, error) {
		if r.Header.Get("If-None-Match") != "" {
			return answer(r, http.StatusNotModified, "")
		}
		return answer(r, http.StatusOK, "["+strings.Repeat("{},", limits.HostPageSize-1)+"{}]", "ETag", `"a"`, "Link", link)
	})
	const next = `<https://host.invalid/?page=2>; rel="next"`
	for _, link = range []string{"", next, next} {
		if got, err := get(t.Context(), wire); got != link || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestMemoryDropsWhatWasUsedLongestAgo(t *testing.T) {
	m := newMemory[int](2 * (memoOverhead + 100))
	for _, key := range []string{"a", "b", "a", "c"} {
		m.put(key, 1, 99)
	}
	for key, want := range map[string]bool{"a": true, "b": false, "c": true} {
		if _, kept := m.get(key); kept != want {
			t.Errorf("%s: kept is %v", key, kept)
		}
	}
}

func TestRequestsAreBounded(t *testing.T) {
	for want, next := range map[string]transport{
		"did not answer in time": func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		},
		"larger than 16 MiB": func(r *http.Request) (*http.Response, error) {
			return answer(r, http.StatusOK, strings.Repeat("x", limits.HostReplyBytes+1))
		},
		"rate limit": func(r *http.Request) (*http.Response, error) {
			return answer(r, http.StatusTooManyRequests, "", "Retry-After", "0")
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			if err := post(t, wireOf(next)); err == nil || !strings.Contains(explain("host", err).Message, want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestLogRedirects(t *testing.T) {
	for target, followed := range map[string]bool{
		"https://store.host.invalid/log": true, "https://host.invalid:8443/log": true,
		"http://store.invalid/log": false, "https://localhost/log": false,
	} {
		var arrived http.Header
		wire := wireOf(transport(func(r *http.Request) (*http.Response, error) {
			if r.URL.Path != "/log" {
				return answer(r, http.StatusFound, "", "Location", target)
			}
			arrived = r.Header
			return answer(r, http.StatusTooManyRequests, "", "Retry-After", "600")
		}))
		request, _ := http.NewRequestWithContext(ForLog(t.Context()), http.MethodGet, "https://host.invalid/job", nil)
		request.Header = http.Header{"Authorization": {"Bearer secret"}, "Private-Token": {"secret"}}
		_, err := wire.RoundTrip(request) //nolint:bodyclose // Every case fails.
		if err == nil || (arrived != nil) != followed || len(arrived) > 0 || time.Until(wire.allowance(t.Context()).closedUntil) > 0 {
			t.Errorf("%s: got %v, sent %v, and waits %v", target, err, arrived, time.Until(wire.allowance(t.Context()).closedUntil))
		}
	}
}

func TestTheEndOfALongLogIsKept(t *testing.T) {
	for _, width := range []int{1, 500, 50_000} {
		var log strings.Builder
		for i := 0; log.Len() < limits.MiB; i++ {
			fmt.Fprintf(&log, "\x1b[31mline %d %s\x1b[0m\r\n", i, strings.Repeat("é", width))
		}
		end, err := readEnd(iotest.HalfReader(strings.NewReader(log.String() + "the end\n")))
		tail := Tail(string(end))
		if err != nil || !strings.HasSuffix(tail, "the end") || width < 1000 && !strings.HasPrefix(tail, "line ") ||
			len(tail) > limits.CheckLogBytes || strings.Count(tail, "\n") >= limits.CheckLogLines || strings.ContainsAny(tail, "\x1b\r") {
			t.Errorf("width %d: got %v and %d bytes: %.80q", width, err, len(tail), tail)
		}
	}
	if _, err := readEnd(io.MultiReader(strings.NewReader("the middle"), iotest.ErrReader(io.ErrUnexpectedEOF))); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a broken download gave %v", err)
	}
}

func TestAnEndlessListFails(t *testing.T) {
	if items, err := All(func(n int) ([]int, int, error) { return []int{n}, n + 1, nil }); !fault.Is(err, fault.HostUnreachable) {
		t.Errorf("got %v, %v", items, err)
	}
}
