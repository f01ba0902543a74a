package hosttest

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"flightroom/internal/testkit/gittest"
)

// rest drives a real host's API as its users would, apart from the code under test.
type rest struct {
	tb            testing.TB
	base          string
	authorization string
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

func (r rest) under(format string, args ...any) rest {
	r.base += fmt.Sprintf(format, args...)
	return r
}

// try works during cleanup too, when the test's own context has ended.
func (r rest) try(method, path string, body object, reply any) error {
	var payload []byte
	if body != nil {
		payload, _ = json.Marshal(body)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, r.base+path, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", r.authorization)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s %s: %s: %s", method, request.URL, response.Status, content)
	}
	if reply == nil {
		return err
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(content, reply)
}

func (r rest) do(method, path string, body object, reply any) {
	r.tb.Helper()
	if err := r.try(method, path, body, reply); err != nil {
		r.tb.Fatal(err)
	}
}

// eventually is for what a host does in the background and announces to nobody.
func eventually(attempt func() error) error {
	deadline := time.Now().Add(2 * time.Minute)
	for {
		if err := attempt(); err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// mirror reads and writes a real host's repository through a local copy.
type mirror struct {
	local    *gittest.Repo
	url      string
	password string
}

func (m mirror) URL() string { return m.url }

// Heckle needs a second account, which tests have only on their own Gitea.
func (mirror) Heckle(int, string) { panic("a live host has no stranger") }

func (m mirror) remote(command string, args ...string) {
	m.local.Git(append([]string{"-c", "http.extraHeader=Authorization: " + basic("oauth2", m.password), command, "-q", m.url}, args...)...)
}

func (m mirror) View() *gittest.Repo {
	m.remote("fetch", "--prune", "+refs/heads/*:refs/heads/*")
	return m.local
}

func (m mirror) Commit(branch string, files gittest.Files) string {
	id := commit(m.View(), branch, files)
	m.remote("push", branch)
	return id
}

func newMirror(scratch *gittest.Host, name, url, password string, files gittest.Files) mirror {
	m := mirror{scratch.Create(name, files), url, password}
	if len(files) > 0 {
		m.remote("push", "main")
	}
	return m
}
