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

// plainWords rewords the starts of the validator's messages.
var plainWords = strings.NewReplacer(
	"unexpected property", "is not a field of this call",
	"expected required property ", "needs the field ", " to be present", "",
	"expected boolean", "must be true or false", "invalid boolean", "must be true or false",
	"expected integer", "must be a whole number", "invalid integer", "must be a whole number",
	"expected number >= ", "must be at least ", "expected number <= ", "must be at most ", "expected number", "must be a number",
	"expected string to be RFC 3339 date-time", "must be a time such as 2030-01-31T09:00:00Z", "expected string", "must be text, in quotes",
	"expected length <= ", "must have a length of at most ",
	"expected array", "must be a list", "expected object", "must be a JSON object",
	"expected value to be one of", "must be one of", "required query parameter is missing", "is missing from the address",
	"unknown query parameter", "is not a parameter of this call",
)

func inPlainWords(detail *huma.ErrorDetail) string {
	subject := "the " + detail.Location
	if _, field, named := strings.Cut(detail.Location, "."); named {
		subject = field
	}
	if words := plainWords.Replace(detail.Message); words != detail.Message {
		return subject + " " + words
	}
	return subject + " cannot be read (" + detail.Message + ")"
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
				reasons = append(reasons, inPlainWords(detail))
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
