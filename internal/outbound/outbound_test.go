package outbound

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// tunnelTo is the one address that the proxy connects to, whatever it is asked for.
var tunnelTo atomic.Value

// TestMain names the proxy before any test runs, because net/http reads the environment once.
func TestMain(m *testing.M) {
	proxy := httptest.NewServer(http.HandlerFunc(tunnel))
	defer proxy.Close()
	if err := errors.Join(os.Setenv("HTTPS_PROXY", proxy.URL), os.Setenv("NO_PROXY", ".internal.test")); err != nil {
		panic(err)
	}
	m.Run()
}

func tunnel(w http.ResponseWriter, r *http.Request) {
	server, err := (&net.Dialer{}).DialContext(r.Context(), "tcp", tunnelTo.Load().(string))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(server, client) }()
	_, _ = io.Copy(client, server)
}

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// private starts a server with an authority of its own, saved as Notepad would save it.
func private(t *testing.T) (server *httptest.Server, caFile string) {
	server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }))
	t.Cleanup(server.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return server, write(t, "\ufeff"+strings.ReplaceAll(string(certificate), "\n", "\r\n"))
}

func newClient(t *testing.T, caFile string) *http.Client {
	t.Helper()
	client, err := NewClient(caFile)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.CloseIdleConnections)
	return client
}

func status(client *http.Client, url string) (int, error) {
	response, err := client.Get(url)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func TestAPrivateAuthorityIsTrustedOnlyWhenNamed(t *testing.T) {
	server, caFile := private(t)
	if got, err := status(newClient(t, caFile), server.URL); got != http.StatusTeapot {
		t.Errorf("with the file: %d, %v", got, err)
	}
	_, err := status(newClient(t, ""), server.URL)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); !untrusted {
		t.Errorf("without the file: %v", err)
	}
}

func TestAnUnusableAuthorityFileIsNamed(t *testing.T) {
	for _, path := range []string{write(t, "no certificate"), filepath.Join(t.TempDir(), "missing.pem")} {
		if _, err := NewClient(path); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestTheProxyIsUsedUnlessExempt(t *testing.T) {
	server, caFile := private(t)
	tunnelTo.Store(server.Listener.Addr().String())
	client := newClient(t, caFile)
	// The test server's certificate is for this name. Nothing is sent unless it will go to our proxy.
	const proxied = "https://example.com"
	for url, want := range map[string]bool{proxied: true, "https://git.internal.test": false} {
		proxy, err := client.Transport.(*http.Transport).Proxy(httptest.NewRequest(http.MethodGet, url, nil))
		if err != nil || (proxy != nil) != want || want && !IsLoopback(proxy) {
			t.Fatalf("%s goes through %v, %v", url, proxy, err)
		}
	}
	if got, err := status(client, proxied); got != http.StatusTeapot {
		t.Errorf("through the proxy: %d, %v", got, err)
	}
}

func TestRedirectsStayOnTheOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect left the origin") }))
	defer other.Close()
	routes := http.NewServeMux()
	routes.HandleFunc("/here", func(http.ResponseWriter, *http.Request) {})
	for from, to := range map[string]string{"/near": "/here", "/far": other.URL, "/near-then-far": "/far", "/loop": "/loop"} {
		routes.Handle(from, http.RedirectHandler(to, http.StatusFound))
	}
	server := httptest.NewServer(routes)
	defer server.Close()
	for path, want := range map[string]int{"/near": http.StatusOK, "/far": http.StatusFound, "/near-then-far": http.StatusFound, "/loop": 0} {
		if got, err := status(newClient(t, ""), server.URL+path); got != want {
			t.Errorf("%s: got %d, %v; want %d", path, got, err, want)
		}
	}
}

func TestOrigin(t *testing.T) {
	for url, want := range map[string]string{
		"HTTPS://Git.Example.test:443/a": "https://git.example.test",
		"http://example.test:443":        "http://example.test:443",
		"http://[::1]:80/":               "http://[::1]",
	} {
		if got := Origin(httptest.NewRequest(http.MethodGet, url, nil).URL); got != want {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
}
