//go:build unix

package test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// process is a program that runs until it is signalled or the test ends.
type process struct {
	t       testing.TB
	cmd     *exec.Cmd
	logFile string
	exited  chan struct{}
	killed  atomic.Bool
}

func (o tool) start(args ...string) *process {
	t := o.t
	t.Helper()
	p := &process{t: t, cmd: o.command(args...), logFile: filepath.Join(t.TempDir(), "log"), exited: make(chan struct{})}
	log, err := os.Create(p.logFile)
	must(t, err)
	defer log.Close()
	p.cmd.Stdout, p.cmd.Stderr = log, log
	must(t, p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // ProcessState has the outcome
	}()
	t.Cleanup(func() {
		_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		select {
		case <-p.exited:
		case <-time.After(10 * time.Second):
			p.kill()
		}
		if said := p.log(); t.Failed() && !p.killed.Load() {
			t.Logf("the end of the log of %s %d:\n%s", filepath.Base(o.path), p.cmd.Process.Pid, said[max(len(said)-3000, 0):])
		}
	})
	return p
}

func (p *process) log() string {
	said, _ := os.ReadFile(p.logFile) // empty at worst
	return string(said)
}

// until is eventually for something that the process must live to do.
func (p *process) until(what string, done func() bool) {
	p.t.Helper()
	eventually(p.t, what, func() bool {
		select {
		case <-p.exited:
			p.t.Fatalf("the process ended (%v) before %s", p.cmd.ProcessState, what)
		default:
		}
		return done()
	})
}

// listening waits for a log line, and returns the address in it as a URL.
func (p *process) listening(message string) (url string) {
	p.t.Helper()
	p.until("it logs "+message, func() bool {
		for line := range strings.Lines(p.log()) {
			var entry struct{ Msg, Listen string }
			if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == message {
				url = "http://" + entry.Listen
			}
		}
		return url != ""
	})
	return url
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// kill is kill -9.
func (p *process) kill() {
	p.killed.Store(true)
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.exited
}

// terminate sends SIGTERM and requires a clean exit.
func (p *process) terminate() {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	if await(p.t, "the process exits", p.exited); !p.cmd.ProcessState.Success() {
		p.t.Fatalf("SIGTERM ended it with %v", p.cmd.ProcessState)
	}
}

func get(t testing.TB, url string) (status int, body string) {
	t.Helper()
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}
