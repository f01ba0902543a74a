package commands

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"flightroom/internal/frontend/cli"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/servertest"
)

func TestServeLogsTheFirstRunLinkAtAnyLevel(t *testing.T) {
	t.Parallel()
	environ := []string{"FLIGHTROOM_LISTEN=127.0.0.1:0", "FLIGHTROOM_DATA_DIR=" + t.TempDir(), "FLIGHTROOM_LOG_LEVEL=error"}
	ctx, stop := context.WithCancel(t.Context())
	log, logged := io.Pipe()
	go func() {
		Run(ctx, words("serve"), cli.Process{Environ: environ, Out: io.Discard, Err: logged})
		_ = logged.Close()
	}()
	defer func() {
		stop()
		_, _ = io.Copy(io.Discard, log) // until the server has ended
	}()
	var line struct{ Msg, Link string }
	if err := json.NewDecoder(log).Decode(&line); err != nil || line.Msg != "first_run" {
		t.Fatalf("%v, %+v", err, line)
	}
	for _, want := range []int{http.StatusOK, http.StatusNotFound} {
		response, err := http.Get(line.Link)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != want {
			t.Errorf("the link answers %d, want %d", response.StatusCode, want)
		}
		if want == http.StatusOK {
			shell{t: t, environ: environ}.run(0, words("admin create-user --email owner@example.test --name Owner --role owner"))
		}
	}
}

func TestResetPasswordPrintsALinkThatSignsIn(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	sh := shell{t: t, environ: append(s.Environ(), "FLIGHTROOM_PUBLIC_URL="+s.URL)}
	sh.run(1, words("admin reset-password --email nobody@example.test"), "no user")
	link := strings.TrimSpace(sh.run(0, words("admin reset-password --email Owner@example.test")))
	consoletest.Visit(t, s.Replica).Get(link).Press("Set it and sign in", "password", "seven quiet herons wait").Shows("Your password is set.")
}
