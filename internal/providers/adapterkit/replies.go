package adapterkit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"

	"flightroom/internal/limits"
)

// reply is a host's whole answer to one request.
type reply struct {
	status  int
	header  http.Header
	content []byte
}

// keptHeaders are those that adapters and their libraries read. The others are
// dropped: the libraries would throttle a second time by the rate limit's, and
// Azure's keeps its session's in a global with no lock.
var (
	pagingHeaders = []string{"Link", "X-Next-Page", "X-Ms-Continuationtoken"}
	keptHeaders   = append([]string{"Content-Type", "X-Github-Sso"}, pagingHeaders...)
)

func copyHeaders(to, from http.Header, names []string) http.Header {
	for _, name := range names {
		if values := from[name]; values != nil {
			to[name] = values
		}
	}
	return to
}

func (r reply) response(request *http.Request) *http.Response {
	return &http.Response{
		StatusCode: r.status, Header: copyHeaders(http.Header{}, r.header, keptHeaders), Request: request,
		Body: io.NopCloser(bytes.NewReader(r.content)), ContentLength: int64(len(r.content)),
	}
}

// known is the last answer to a GET: a success, or a refusal that will not pass by itself.
type known struct {
	// asked is when the request left, so the answer is no older than that.
	asked   time.Time
	refusal *Refusal
	// etag is empty if a 304 could not be trusted or will not come.
	etag   string
	header http.Header
	packed []byte
}

// replyKey is empty for a request whose answer is never kept.
func replyKey(request *http.Request) string {
	if request.Method != http.MethodGet || wantsLog(request.Context()) {
		return ""
	}
	return fmt.Sprint(scopeOf(request.Context()), request.Header.Get("Accept"), request.URL)
}

func know(r reply, asked time.Time) known {
	k := known{asked: asked, header: copyHeaders(http.Header{}, r.header, keptHeaders), packed: bytes.Clone(s2.Encode(nil, r.content))}
	// An ETag covers the body alone, so a full last page stays unchanged when another page follows it.
	var items []struct{}
	isLast := r.header.Get("X-Next-Page") == "" && !strings.Contains(r.header.Get("Link"), `rel="next"`)
	if !isLast || json.Unmarshal(r.content, &items) != nil || len(items) < limits.HostPageSize {
		k.etag = r.header.Get("ETag")
	}
	return k
}

// confirmed takes in a 304.
func (k known) confirmed(header http.Header, asked time.Time) known {
	k.asked = asked
	k.header = copyHeaders(k.header.Clone(), header, pagingHeaders)
	return k
}

func (k known) response(request *http.Request) (*http.Response, error) {
	if k.refusal != nil {
		return nil, k.refusal
	}
	content, err := s2.Decode(nil, k.packed)
	if err != nil {
		return nil, err
	}
	return reply{http.StatusOK, k.header, content}.response(request), nil
}
