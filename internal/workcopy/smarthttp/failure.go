package smarthttp

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
)

// Refusal is a host's no to a push. Its text is safe to show.
type Refusal struct {
	Branch string
	// Reason is the host's one line on the branch or the pack, or the body of its HTTP 403.
	Reason string
	// Explanation is what the host's hooks and rules printed.
	Explanation string
	// InTheWay is a branch whose name Branch would need as a folder, which not every host says.
	InTheWay string
}

func (r *Refusal) Error() string {
	return strings.TrimSpace("the host refused the push to " + r.Branch + ": " + r.Reason + "\n" + r.Explanation)
}

// Declined is the reason of the error for a request that the host understood and would not serve.
const Declined = "declined"

func unreachable(reason, format string, args ...any) *fault.Error {
	return fault.New(fault.RepositoryUnreachable, format, args...).Because(reason)
}

func (c *Client) cutOff() *fault.Error {
	return unreachable("cut_off", "%s broke off its answer. Try again; if it goes on, check the host and any proxy in between.", c.address.Host)
}

func (c *Client) notGit() *fault.Error {
	return unreachable("not_git", "%s did not answer as a git host does. Check that the address is the repository's HTTPS clone address.", c.address.Host)
}

func (c *Client) badToken() *fault.Error {
	return unreachable("bad_token", "%s did not accept the token. It may have expired: enter a new one in the connection's settings.", c.address.Host)
}

func (c *Client) declined(text string) *fault.Error {
	return unreachable(Declined, "%s declined the request%s. Try again; if it goes on, check the repository on the host.", c.address.Host, c.quote(text))
}

func (c *Client) notConnected(err error) *fault.Error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return unreachable("bad_certificate", "The certificate of %s is not trusted. Renew it, or add its authority to the server's trusted ones.", c.address.Host)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return unreachable("no_connection", "%s could not be reached%s. Check the address, the network and any proxy.", c.address.Host, c.quote(err.Error()))
}

func (c *Client) checkStatus(r *reply, service Service) error {
	status, host := r.response.StatusCode, c.address.Host
	page := strings.HasPrefix(r.response.Header.Get("Content-Type"), "text/html")
	if status == http.StatusOK && !page {
		return nil
	}
	var said hostText
	if !page {
		_, _ = io.Copy(&said, io.LimitReader(r, keptText+1)) // The status says enough without it.
	}
	location, err := r.response.Location()
	switch redirect := status/100 == 3; {
	case redirect && err == nil && (strings.HasSuffix(location.Path, refsPath) || strings.HasSuffix(location.Path, string(service))):
		return unreachable("moved", "The repository has moved%s, and the token is not sent after it. Edit the repository in its project, and give the new address.", c.quote(location.Host))
	case redirect || status/100 == 2 || status == http.StatusUnauthorized: // The first two are sign-in pages.
		return c.badToken()
	case status == http.StatusForbidden && service == ReceivePack:
		return &Refusal{Reason: strings.TrimSuffix("HTTP 403: "+c.clean(said.String()), ": ")}
	case status == http.StatusForbidden:
		return unreachable("no_access", "%s does not let the token read the repository%s. Give the token access to it.", host, c.quote(said.String()))
	case status == http.StatusNotFound || status == http.StatusGone:
		return unreachable("not_found", "%s has no such repository, or hides it from the token. Check the address and the token's access.", host)
	case status == http.StatusTooManyRequests:
		return unreachable("rate_limited", "%s is limiting requests. Try again in a few minutes.", host)
	case status == http.StatusBadRequest:
		return c.declined(said.String())
	}
	return unreachable("host_error", "%s answered with HTTP %d%s. Try again; if it goes on, check the host.", host, status, c.quote(said.String()))
}

// unreadable turns an error from parsing an answer into one that is fit to show.
func (c *Client) unreadable(err error) error {
	if line, ok := errors.AsType[*pktline.ErrorLine](err); ok {
		return c.declined(line.Text)
	}
	if _, ok := fault.As(err); ok || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return c.cutOff()
}

// keptText leaves room to find a token that straddles limits.HostTextBytes.
const keptText = limits.HostTextBytes + 2*limits.SecretBytes

// hostText keeps the beginning of what a host says.
type hostText struct{ strings.Builder }

func (t *hostText) Write(p []byte) (int, error) {
	t.Builder.Write(p[:min(len(p), keptText-t.Len())])
	return len(p), nil
}

// clean makes a host's text safe to show: short, and free of control characters and the token.
func (c *Client) clean(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Cf, r)):
			return -1
		}
		return r
	}, text)
	if c.token != "" {
		header := base64.StdEncoding.EncodeToString([]byte(c.username + ":" + c.token))
		text = strings.NewReplacer(header, "[token]", c.token, "[token]", url.QueryEscape(c.token), "[token]").Replace(text)
	}
	return strings.TrimSpace(cut(text, limits.HostTextBytes))
}

// quote returns a host's text as a short aside in a sentence.
func (c *Client) quote(text string) string {
	const asideBytes = 300
	text = strings.Join(strings.Fields(c.clean(text)), " ")
	if text == "" {
		return ""
	}
	return " (" + cut(text, asideBytes) + ")"
}

func cut(text string, bytes int) string { return strings.ToValidUTF8(text[:min(len(text), bytes)], "") }
