package adapterkit

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

// Refusal is a host's reply that is not a success.
type Refusal struct {
	// Status is 401 for every way in which a host asks us to sign in.
	Status int
	Header http.Header
	// Words are the host's explanation on one line, without the request's credential.
	Words string
	// MovedTo is the path of the repository that a redirect leads to, if that is known.
	MovedTo string
}

// NewRefusal is for a failure that a host reports inside a success.
func NewRefusal(status int, words string) *Refusal {
	return &Refusal{Status: status, Words: providers.OneLine(words, limits.HostReasonCharacters)}
}

func (r *Refusal) Error() string { return fmt.Sprintf("status %d: %s", r.Status, r.Words) }

// Refused reports whether err is a reply with one of the statuses.
func Refused(err error, statuses ...int) bool {
	r, ok := errors.AsType[*Refusal](err)
	return ok && slices.Contains(statuses, r.Status)
}

var signIn = regexp.MustCompile(`(?i)/(?:_signin|sign_in|login)/?(?:$|\?)|^https://login\.`)

// refusalOf returns nil for a success.
func refusalOf(request *http.Request, answer reply) *Refusal {
	status := answer.status
	content := answer.content
	page := strings.Contains(answer.header.Get("Content-Type"), "html")
	switch {
	// Azure DevOps answers a bad token with its sign-in page, or a redirect to it.
	case status == http.StatusNonAuthoritativeInfo, status/100 == 2 && page,
		status/100 == 3 && signIn.MatchString(answer.header.Get("Location")):
		return &Refusal{Status: http.StatusUnauthorized, Header: answer.header, Words: "a web page in place of its API's answer"}
	case status/100 == 2:
		return nil
	case page:
		content = nil
	}
	words := explanation(content)
	for _, name := range credentialHeaders {
		value := request.Header.Get(name)
		words = redact(words, value[strings.LastIndex(value, " ")+1:])
	}
	if _, password, ok := request.BasicAuth(); ok {
		words = redact(words, password)
	}
	refusal := NewRefusal(status, words)
	refusal.Header = answer.header
	if moved := repositoryRoute.FindStringSubmatch(answer.header.Get("Location")); moved != nil && !strings.Contains(request.URL.Path, moved[0]) {
		refusal.MovedTo = moved[1]
	}
	return refusal
}

var repositoryRoute = regexp.MustCompile(`/repos/([\w.-]+/[\w.-]+)(?:/|$)`)

var credentialHeaders = []string{"Authorization", "Private-Token"}

func redact(text, secret string) string {
	// Anything shorter is no token, and would blank ordinary words.
	if len(secret) < 8 {
		return text
	}
	return strings.ReplaceAll(text, secret, "[token]")
}

var jsonPunctuation = strings.NewReplacer(`":`, ": ", `",`, ", ", `"`, "", `{`, "", `}`, "", `[`, "", `]`, "")

// explanation gathers the words of an error body, whose fields are a string on
// one host and a list or a map on the next.
func explanation(content []byte) string {
	var body struct {
		Message     json.RawMessage `json:"message"`
		Errors      json.RawMessage `json:"errors"`
		Error       json.RawMessage `json:"error"`
		Description json.RawMessage `json:"error_description"`
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	if json.Unmarshal(content, &body) != nil {
		return string(content)
	}
	var words []string
	for _, field := range []json.RawMessage{body.Message, body.Errors, body.Error, body.Description} {
		var text string
		if json.Unmarshal(field, &text) != nil {
			text = jsonPunctuation.Replace(string(field))
		}
		words = append(words, text)
	}
	return strings.Join(words, " ")
}

func unreachable(reason, format string, args ...any) *fault.Error {
	return fault.New(fault.HostUnreachable, format, args...).Because(reason)
}

// explain turns any error of an adapter into one for people.
func explain(origin string, err error) *fault.Error {
	if known, ok := fault.As(err); ok {
		return known
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.explain(origin)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return unreachable(providers.ReasonUnreachable, "The certificate of %s is not trusted. Check the address, or name your certificate authority's file in FLIGHTROOM_CA_FILE.", origin)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return unreachable(providers.ReasonUnreachable, "%s did not answer in time. Try again, and check HTTPS_PROXY if it goes on.", origin)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return unreachable(providers.ReasonUnreachable, "Flightroom could not reach %s (%s). Check the address, the network and HTTPS_PROXY.", origin, providers.OneLine(wrapped.Err.Error(), limits.HostReasonCharacters))
	}
	return unreachable(providers.ReasonUnreachable, "Flightroom could not read the answer of %s (%s). Check the connection's address and provider.", origin, providers.OneLine(err.Error(), limits.HostReasonCharacters))
}

func (r *Refusal) explain(origin string) *fault.Error {
	said := r.said()
	switch {
	case r.Status == http.StatusUnauthorized:
		return unreachable(providers.ReasonBadToken, "%s does not accept the connection's credentials. They may be mistyped, expired or revoked: give the connection new ones.%s", origin, said)
	case r.Status == http.StatusForbidden:
		if needed := r.Header.Get("X-Accepted-GitHub-Permissions"); needed != "" {
			said += " (needs " + providers.OneLine(needed, limits.NameCharacters) + ")"
		}
		return unreachable(providers.ReasonNoAccess, "The connection's token lacks the right to do this on %s. Give it the missing right.%s", origin, said)
	case r.Status == http.StatusNotFound, r.Status == http.StatusGone:
		return unreachable(providers.ReasonNotFound, "%s has no such repository, branch or pull request, or hides it from the connection's token. Check the address and the token's access.%s", origin, said)
	case r.MovedTo != "":
		return unreachable(providers.ReasonMoved, "%s says that the repository is now %s. Edit the repository in its project, and give that address.", origin, providers.OneLine(r.MovedTo, limits.NameBytes))
	case r.Status/100 == 3, r.Status == http.StatusMethodNotAllowed && strings.Contains(r.Words, "moved"):
		return unreachable(providers.ReasonMoved, "%s says that the repository or branch has moved or was renamed. Edit the repository in its project, and give the new address.", origin)
	}
	return unreachable(providers.ReasonUnreachable, "%s could not serve the request (status %d). Try again later.%s", origin, r.Status, said)
}

// objection turns a refusal of what was sent into fault.Invalid. It leaves other errors alone.
func objection(err error) error {
	r, ok := errors.AsType[*Refusal](err)
	if !ok || !Refused(err, http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity) {
		return err
	}
	return fault.New(fault.Invalid, "The host refused.%s", r.said())
}

func (r *Refusal) said() string {
	return " It answered: " + cmp.Or(r.Words, http.StatusText(r.Status))
}
