package api

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

const problemType = "application/problem+json"

// Problem is an error, in the form of RFC 9457.
type Problem struct {
	Title   string     `json:"title"`
	Status  int        `json:"status"`
	Code    fault.Code `json:"code" doc:"Stable"`
	Reason  string     `json:"reason,omitempty"`
	Reasons []string   `json:"reasons,omitempty" doc:"All that need confirming; send them back as accept"`
	Detail  string     `json:"detail" doc:"What happened and what to do"`
	Field   string     `json:"field,omitempty" doc:"The field at fault"`
	Files   []string   `json:"files,omitempty" doc:"The paths of a conflict"`
	URL     string     `json:"url,omitempty" doc:"For host_account_needed: the host's own form, or the page for linking an account"`

	header http.Header
}

func newProblem(f *fault.Error) *Problem {
	status := f.Code.Status()
	p := &Problem{Title: http.StatusText(status), Status: status, Code: f.Code, Reason: f.Reason, Reasons: f.Reasons, Detail: f.Message, Files: f.Files, URL: f.URL, header: http.Header{}}
	p.Field = f.Field
	if f.RetryAfter > 0 {
		p.header.Set("Retry-After", strconv.Itoa(max(int(f.RetryAfter.Seconds()), 1)))
	}
	if f.Code == fault.Unauthenticated {
		p.header.Set("WWW-Authenticate", "Bearer")
	}
	return p
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// GetHeaders implements huma.HeadersError.
func (p *Problem) GetHeaders() http.Header { return p.header }

// ContentType implements huma.ContentTypeFilter.
func (*Problem) ContentType(string) string { return problemType }

// WriteProblem answers with a refusal outside any route.
func WriteProblem(c echo.Context, f *fault.Error) error {
	p := newProblem(f)
	for name, values := range p.header {
		c.Response().Header()[name] = values
	}
	c.Response().Header().Set("Content-Type", problemType)
	return c.JSON(p.Status, p)
}

// TooLarge is the refusal of a body past the limit.
func TooLarge() *fault.Error {
	return fault.New(fault.TooLarge, "The request's body is larger than %d MiB.", limits.BodyBytes/limits.MiB)
}

// useProblems makes huma's own refusals look like ours. They name the field and
// leave out its value, which may be a token.
var useProblems = sync.OnceFunc(func() {
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		var reasons []string
		for _, cause := range causes[:min(len(causes), 5)] {
			if _, over := errors.AsType[*http.MaxBytesError](cause); over {
				status = http.StatusRequestEntityTooLarge
			}
			if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
				reasons = append(reasons, strings.TrimPrefix(detail.Location, "body.")+": "+detail.Message)
			}
		}
		if status == http.StatusRequestEntityTooLarge {
			return newProblem(TooLarge())
		}
		if len(reasons) > 0 {
			message = strings.Join(reasons, "; ")
		}
		return newProblem(fault.New(fault.Invalid, "The request is not valid: %s.", safetext.Line(message, 1000)))
	}
})
