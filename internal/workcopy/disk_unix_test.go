//go:build unix

package workcopy

import (
	"syscall"
	"testing"

	"flightroom/internal/fault"
)

// A limit on the size of this process's files fails writes as a full disk does.
func TestFullDiskGivesAClearError(t *testing.T) {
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
