// Package outbound builds the one HTTP client for git, host APIs and models, so
// that the proxy, the trusted authorities and the redirect rule hold for all.
package outbound

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const redirects = 5

// NewClient returns a client that obeys HTTPS_PROXY and NO_PROXY, and trusts
// the system's authorities and those in caFile, which may be empty. It has no
// overall timeout: every caller bounds its own calls.
func NewClient(caFile string) (*http.Client, error) {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 15 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 15 * time.Second,
		IdleConnTimeout:     time.Minute,
		MaxIdleConnsPerHost: 32,
		ForceAttemptHTTP2:   true,
	}
	if caFile != "" {
		roots, err := trusted(caFile)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	return &http.Client{Transport: transport, CheckRedirect: stayOnOrigin}, nil
}

func trusted(caFile string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("read certificate authorities: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("load the system's certificate authorities: %w", err)
	}
	if !roots.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(pem), "\uFEFF"))) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return roots, nil
}

// stayOnOrigin hands a redirect to another origin back to the caller unfollowed,
// because the request may carry a credential in a header that Go would keep.
func stayOnOrigin(next *http.Request, via []*http.Request) error {
	if Origin(next.URL) != Origin(via[0].URL) {
		return http.ErrUseLastResponse
	}
	if len(via) > redirects {
		return errors.New("too many redirects")
	}
	return nil
}

// Origin returns scheme, host and port in one spelling.
func Origin(u *url.URL) string {
	scheme, host := strings.ToLower(u.Scheme), strings.ToLower(u.Host)
	switch scheme {
	case "https":
		host = strings.TrimSuffix(host, ":443")
	case "http":
		host = strings.TrimSuffix(host, ":80")
	}
	return scheme + "://" + host
}

// IsLoopback reports whether the URL names this machine.
func IsLoopback(u *url.URL) bool {
	return strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
}
