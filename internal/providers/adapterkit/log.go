package adapterkit

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"

	"flightroom/internal/limits"
	"flightroom/internal/outbound"
	"flightroom/internal/providers"
)

type logKey struct{}

// ForLog marks requests as downloads of a log. The Wire then follows redirects,
// leaving the token behind when they leave the origin, and keeps only the end.
func ForLog(ctx context.Context) context.Context { return context.WithValue(ctx, logKey{}, true) }

func wantsLog(ctx context.Context) bool { return ctx.Value(logKey{}) != nil }

func (w *Wire) followToLog(request *http.Request) (*http.Response, error) {
	client := http.Client{Transport: w.next, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		first := via[0].URL
		if len(via) > limits.HostAttempts || first.Scheme == "https" && next.URL.Scheme != "https" ||
			outbound.IsLoopback(next.URL) && !outbound.IsLoopback(first) {
			return errors.New("the log's redirect is not safe to follow")
		}
		if outbound.Origin(next.URL) != outbound.Origin(first) {
			clear(next.Header)
		}
		return nil
	}}
	response, err := client.Do(request)
	if err == nil && outbound.Origin(response.Request.URL) != outbound.Origin(request.URL) {
		// A store's rate limit is not the host's.
		response.Header = http.Header{"Content-Type": response.Header["Content-Type"]}
		if response.StatusCode != http.StatusOK {
			response.StatusCode = http.StatusBadGateway
		}
	}
	return response, err
}

// readEnd returns the last whole lines of a stream, in bounded memory. It keeps
// more than is shown, because colours and timestamps have yet to be removed.
func readEnd(body io.Reader) ([]byte, error) {
	const keep = 8 * limits.CheckLogBytes
	window := make([]byte, 2*keep)
	for filled, total := 0, 0; total <= limits.CheckLogScanBytes; filled = copy(window, window[keep:]) {
		n, err := fill(body, window[filled:])
		total += n
		if errors.Is(err, io.EOF) {
			end := window[:filled+n]
			if i := bytes.IndexByte(end, '\n'); total > len(end) && i < len(end)-1 {
				end = end[i+1:]
			}
			return end, nil
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the log is too long to find its end")
}

// fill is io.ReadFull, except that the stream's end stays apart from a broken connection.
func fill(r io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var read int
		read, err = r.Read(buffer[n:])
		n += read
	}
	return n, err
}

const timestamp = `\d{4}-\d\d-\d\dT[\d:.]+Z`

var (
	// GitLab's runner follows a timestamp with the number of a stream, and with + if the line before goes on.
	continuedLine = regexp.MustCompile(`\n` + timestamp + ` [0-9a-f]{2}[OE]\+`)
	lineStamp     = regexp.MustCompile(`(?m)^` + timestamp + `(?: [0-9a-f]{2}[OE](?:[ +]|$)| )?`)
	sectionMarker = regexp.MustCompile(`section_(?:start|end):\d+:\S+\n?`)
)

// Tail returns the printable end of a log, within the limits on lines and bytes.
func Tail(log string) string {
	log = continuedLine.ReplaceAllString(log, "")
	log = lineStamp.ReplaceAllString(providers.Printable(log), "")
	log = sectionMarker.ReplaceAllString(log, "")
	lines := strings.Split(strings.TrimSpace(log), "\n")
	lines = lines[max(0, len(lines)-limits.CheckLogLines):]
	for i, line := range lines {
		lines[i] = providers.Shorten(line, limits.LineBytes)
	}
	tail := strings.Join(lines, "\n")
	for len(tail) > limits.CheckLogBytes {
		_, tail, _ = strings.Cut(tail, "\n")
	}
	return tail
}
