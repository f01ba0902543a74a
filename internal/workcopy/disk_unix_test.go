//go:build unix

package workcopy

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"flightroom/internal/domain/fault"
)

// A limit on the size of this process's files fails writes as a full disk does.
// It would fail the test runner's own files too, so it is set in a child.
func TestFullDiskGivesAClearError(t *testing.T) {
	const child = "WORKCOPY_TEST_CHILD"
	if os.Getenv(child) == "" {
		t.Parallel()
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), child+"=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	f := setup(t, nil)
	f.useSampleHost(manyFiles(100, 4000))
	var before syscall.Rlimit
	f.check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	for _, room := range []uint64{0, 100_000, 300_000} { // For neither the marker, the download nor the index.
		f.check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: before.Max}))
		err := f.warm()
		f.check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before))
		f.refused(err, fault.RepositoryUnreachable, "disk_full")
		f.equal(f.stored(""), []string{})
		f.equal(f.cache.Stats(), Stats{})
	}
	f.listing(f.fetch())
}
