package console

import (
	"strings"

	"flightroom/internal/accounts/auth"
)

// mcpClient is how to set up one kind of client. In Setup, URL and TOKEN stand for the real ones.
type mcpClient struct{ Name, Where, Setup string }

var mcpClients = []mcpClient{
	{"Claude Code", "Run this in a terminal.", `claude mcp add --transport http flightroom URL --header "Authorization: Bearer TOKEN"`},
	{"Codex", "Add this to ~/.codex/config.toml.", `[mcp_servers.flightroom]
url = "URL"
http_headers = { Authorization = "Bearer TOKEN" }`},
	{"Cursor", "Add this to ~/.cursor/mcp.json.", `{
  "mcpServers": {
    "flightroom": { "url": "URL", "headers": { "Authorization": "Bearer TOKEN" } }
  }
}`},
	{"VS Code", "Add this to your own mcp.json, not to a repository's.", `{
  "servers": {
    "flightroom": { "type": "http", "url": "URL", "headers": { "Authorization": "Bearer TOKEN" } }
  }
}`},
	{"Any other client", "It needs the transport Streamable HTTP, this address and this header.", "URL\nAuthorization: Bearer TOKEN"},
}

type mcpPage struct {
	*visit
	Issued  *auth.Issued
	Clients []mcpClient
}

func (c *Console) mcpPage(v *visit, issued *auth.Issued) error {
	page := mcpPage{visit: v, Issued: issued}
	token := "YOUR_TOKEN"
	if issued != nil {
		token = issued.Secret
	}
	fill := strings.NewReplacer("URL", c.PublicURL+"/mcp", "TOKEN", token)
	for _, client := range mcpClients {
		client.Setup = fill.Replace(client.Setup)
		page.Clients = append(page.Clients, client)
	}
	v.enterAccount("MCP")
	return v.render("mcp", page)
}
