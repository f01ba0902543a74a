package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/frontend/api"
)

// The exit statuses beside 0. The last three are wait's.
const (
	exitFailure    = 1
	exitWrongFlag  = 2
	exitImpossible = 3
	exitQuestion   = 4
	exitTimeout    = 5
)

// ErrShown ends a command with status 1 after it has said why.
var ErrShown = errors.New("failed")

// exitError is a failure with a status of its own.
type exitError struct {
	status int
	error
}

func exitWith(status int, format string, args ...any) error {
	return exitError{status, fmt.Errorf(format, args...)}
}

// failure is what --json prints for an error that is not the API's, with the same two fields.
type failure struct {
	Code   fault.Code `json:"code"`
	Detail string     `json:"detail"`
	// Job is the id of the job that the command had started or found.
	Job string `json:"job,omitempty"`
}

// output is what one run of a command has done to standard output, and about which job.
type output struct {
	hasJSON bool
	job     string
}

// fail reports an error on standard error, and as JSON if that is wanted and none has been printed. It returns the exit status.
func (p Process) fail(ctx context.Context, err error, wantsJSON bool) int {
	status := exitFailure
	own := failure{Code: "failed", Detail: err.Error(), Job: p.output.job}
	var printed any = &own
	special, isSpecial := errors.AsType[exitError](err)
	problem, isProblem := errors.AsType[*api.Problem](err)
	switch {
	case isProblem:
		printed = problem
		own.Detail = describeRefusal(problem.Detail, problem.Code, problem.URL)
	case isSpecial:
		status = special.status
		own.Code = map[int]fault.Code{exitWrongFlag: "wrong_flag", exitTimeout: "timeout"}[status]
	case ctx.Err() != nil:
		own.Code = "interrupted"
	}
	if !errors.Is(err, ErrShown) {
		p.Say(p.Err, Normal, "flightroom: %s", own.Detail)
	}
	if wantsJSON && !p.output.hasJSON {
		_ = p.PrintJSON(printed) // standard output is closed, and the status says enough
	}
	return status
}

// describeRefusal ends with the address, if any, at which a person can go on.
func describeRefusal(message string, code fault.Code, address string) string {
	return strings.TrimSpace(fmt.Sprintf("%s (%s)\n%s", message, code, address))
}

// asksForJSON reads the arguments itself, since after a wrong flag the rest are not parsed.
func asksForJSON(args []string) (wanted bool) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	for _, arg := range args {
		if arg == "--json" {
			wanted = true
		}
		if value, found := strings.CutPrefix(arg, "--json="); found {
			wanted, _ = strconv.ParseBool(value) // a bad value is a wrong flag
		}
	}
	return wanted
}
