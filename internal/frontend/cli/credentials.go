package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"flightroom/internal/domain/safetext"
	"flightroom/internal/frontend/client"
	"flightroom/internal/outbound"
)

const localServer = "http://127.0.0.1:8080"

// credentials are what login has stored.
type credentials struct {
	// Current is the origin of the latest login.
	Current string `json:"current"`
	// Servers go by origin, so that a token is only ever sent to the server that made it.
	Servers map[string]credential `json:"servers"`
}

type credential struct {
	ID    string `json:"id"`
	User  string `json:"user"`
	Token string `json:"token"`
}

func (p Process) home() string { return cmp.Or(p.Getenv("HOME"), p.Getenv("USERPROFILE")) }

// credentialsFile is empty for a user who has no home.
func (p Process) credentialsFile() string {
	folder := cmp.Or(p.Getenv("XDG_CONFIG_HOME"), p.Getenv("APPDATA"))
	if folder == "" && p.home() == "" {
		return ""
	}
	return filepath.Join(cmp.Or(folder, filepath.Join(p.home(), ".config")), "flightroom", "credentials.json")
}

func (p Process) loadCredentials() (credentials, error) {
	var stored credentials
	content, err := os.ReadFile(p.credentialsFile())
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return stored, err
	case json.Unmarshal([]byte(safetext.Trim(string(content))), &stored) != nil:
		return stored, fmt.Errorf("%s is damaged; delete it, and run flightroom login", p.credentialsFile())
	}
	if stored.Servers == nil {
		stored.Servers = map[string]credential{}
	}
	return stored, nil
}

// saveCredentials replaces the file in one step, with one that nobody else can read.
func (p Process) saveCredentials(stored credentials) error {
	name := p.credentialsFile()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(name), "credentials-") // its mode is 0600
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	err = json.NewEncoder(file).Encode(stored)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

// connect takes the token in the environment, or else a stored one.
func (p Process) connect() (*client.Client, error) {
	if token := strings.TrimPrefix(p.Getenv("FLIGHTROOM_TOKEN"), "Bearer "); token != "" {
		return p.clientOf(cmp.Or(p.Getenv("FLIGHTROOM_URL"), localServer), token)
	}
	stored, err := p.loadCredentials()
	if err != nil {
		return nil, err
	}
	api, err := p.clientOf(p.server(stored), "")
	if err != nil {
		return nil, err
	}
	api.Token = stored.Servers[api.URL].Token
	if api.Token == "" {
		return nil, fmt.Errorf("you are not signed in to %s; run flightroom login with the server's address, or set FLIGHTROOM_TOKEN to an API token", api.URL)
	}
	return api, nil
}

func (p Process) server(stored credentials) string {
	return cmp.Or(p.Getenv("FLIGHTROOM_URL"), stored.Current, localServer)
}

// clientOf takes a server's name, or the address of any of its pages.
func (p Process) clientOf(pasted, token string) (*client.Client, error) {
	pasted = safetext.Trim(pasted)
	bare := !strings.Contains(pasted, "://")
	if bare {
		pasted = "https://" + pasted
	}
	address, err := url.Parse(pasted)
	if err != nil || address.Host == "" {
		return nil, errors.New("FLIGHTROOM_URL, or what login is given, must be the server's address, such as https://flightroom.example.com")
	}
	if bare && outbound.IsLoopback(address) {
		address.Scheme = "http"
	}
	http, err := outbound.NewClient(p.Getenv("FLIGHTROOM_CA_FILE"))
	return &client.Client{URL: outbound.Origin(address), Token: token, HTTP: http}, err
}
