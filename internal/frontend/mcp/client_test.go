package mcp_test

import (
	"encoding/json"
	"net/http"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"flightroom/internal/domain/fault"
	"flightroom/internal/frontend/mcp"
	"flightroom/internal/testkit/servertest"
)

type args = map[string]any

// client is the SDK's own client.
type client struct {
	t       *testing.T
	session *sdk.ClientSession
	tools   map[string]*sdk.Tool
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// connect sends each request through the given changes, as a proxy would.
func connect(t *testing.T, as *servertest.Client, proxy ...func(*http.Request)) client {
	t.Helper()
	transport := &sdk.StreamableClientTransport{Endpoint: as.URL + mcp.Path, HTTPClient: &http.Client{
		Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			r = r.Clone(r.Context())
			r.Header.Set("Authorization", "Bearer "+as.Token)
			for _, change := range proxy {
				change(r)
			}
			return http.DefaultTransport.RoundTrip(r)
		}),
	}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	c := client{t, session, map[string]*sdk.Tool{}}
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		c.tools[tool.Name] = tool
	}
	return c
}

func recode[T any](t *testing.T, from any) (to T) {
	t.Helper()
	data, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(data, &to)
	}
	if err != nil {
		t.Fatal(err)
	}
	return to
}

func (c client) send(name string, arguments any) (result *sdk.CallToolResult, text string) {
	c.t.Helper()
	result, err := c.session.CallTool(c.t.Context(), &sdk.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		c.t.Fatal(err)
	}
	return result, result.Content[0].(*sdk.TextContent).Text
}

func call[T any](c client, name string, arguments any) T {
	c.t.Helper()
	result, text := c.send(name, arguments)
	if result.IsError {
		c.t.Fatalf("%s: %s", name, text)
	}
	return recode[T](c.t, result.StructuredContent)
}

func (c client) refused(code fault.Code, name string, arguments any) {
	c.t.Helper()
	result, text := c.send(name, arguments)
	var refusal fault.Error
	if _ = json.Unmarshal([]byte(text), &refusal); !result.IsError || refusal.Code != code || refusal.Message == "" {
		c.t.Fatalf("%s: got %s, want %s", name, text, code)
	}
}
