// Package realpart finds the programs that some tests need beyond Go and git, and ports for them.
package realpart

import (
	"os"
	"os/exec"
	"testing"
)

// Find returns the path of a program. Without it the test is skipped, or fails
// when FLIGHTROOM_TEST_REQUIRE_ALL is set, as it is in CI.
func Find(tb testing.TB, program string) string {
	tb.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(tb, program+" is not on PATH")
	}
	return path
}

// Missing skips the test for the given reason, or fails it where every test is required.
func Missing(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv("FLIGHTROOM_TEST_REQUIRE_ALL") != "" {
		tb.Fatal(reason)
	}
	tb.Skip(reason)
}
