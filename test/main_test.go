//go:build unix

// Package test tries what is shipped: the binary as processes that are stopped
// and killed, the image, and the chart.
package test

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"flightroom/internal/testkit/realpart"
)

const release = "0.0.0-test"

var buildFolder string

func TestMain(m *testing.M) {
	// These tests mostly wait for leases to lapse, so more fit than there are cores.
	_ = flag.Set("test.parallel", "16")
	var err error
	if buildFolder, err = os.MkdirTemp("", "flightroom-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildFolder)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	// Go repeats a cached test only when something that it looked at has changed.
	for _, sources := range []string{"../cmd", "../internal"} {
		_ = filepath.WalkDir(sources, func(string, fs.DirEntry, error) error { return nil })
	}
	path := filepath.Join(buildFolder, "flightroom")
	cmd := exec.Command("go", "build", "-ldflags=-s -w -X flightroom/internal/domain/version.release="+release, "-o", path, "../cmd/flightroom")
	// Only the image needs a static binary, which may mean compiling everything again.
	if _, err := exec.LookPath("buildah"); err == nil {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the binary: %w\n%s", err, out)
	}
	return path, nil
})

// binary returns the path of the program, which is built once.
func binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	must(t, err)
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tool is a program with its environment and first arguments.
type tool struct {
	t       testing.TB
	path    string
	environ []string
	args    []string
	stdin   string
}

func flightroom(t testing.TB, environ ...string) tool {
	t.Helper()
	return tool{t: t, path: binary(t), environ: append([]string{}, environ...)}
}

func (o tool) command(args ...string) *exec.Cmd {
	cmd := exec.Command(o.path, append(o.args[:len(o.args):len(o.args)], args...)...)
	cmd.Env, cmd.Stdin = o.environ, bytes.NewBufferString(o.stdin)
	return cmd
}

func (o tool) try(args ...string) (stdout, stderr string, err error) {
	var out, said bytes.Buffer
	cmd := o.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &said
	if err := cmd.Start(); err != nil {
		return "", "", err
	}
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	err = cmd.Wait()
	return out.String(), said.String(), err
}

// run returns the output of a command that must succeed.
func (o tool) run(args ...string) string {
	o.t.Helper()
	stdout, stderr, err := o.try(args...)
	if err != nil {
		o.t.Fatalf("%s %v: %v\n%s%s", filepath.Base(o.path), args, err, stdout, stderr)
	}
	return stdout
}

// fails requires a command to fail, and to say the words.
func (o tool) fails(words string, args ...string) {
	o.t.Helper()
	if _, stderr, err := o.try(args...); err == nil || !bytes.Contains([]byte(stderr), []byte(words)) {
		o.t.Errorf("%s %v: got %v and %q, want a failure with %q", filepath.Base(o.path), args, err, stderr, words)
	}
}

// patience ends a wait that a fault has made endless. It measures nothing.
const patience = 3 * time.Minute

// eventually polls, for what another process gives no signal of.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func await[T any](t testing.TB, what string, event <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-event:
	case <-time.After(patience):
		t.Fatalf("gave up waiting until %s", what)
	}
	return value
}

func freeAddress(t testing.TB) string {
	t.Helper()
	address, err := realpart.FreeAddress()
	must(t, err)
	return address.String()
}
