package workcopy

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/gittest"
)

func allocatedBy(do func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

func TestA200MBFileCostsLittleMemoryOrDisk(t *testing.T) {
	const size = 200 * limits.MiB
	f := setup(t, nil)
	// A pack is sent as it lies, where a loose object would be compressed again.
	f.repo.Git("config", "fastimport.unpackLimit", "0")
	f.repo.Git("config", "core.bigFileThreshold", "1m")
	f.repo.Git("config", "pack.compression", "1")
	f.repo.Commit("main", gittest.Files{"huge": strings.Repeat("hit\n", size/4), "small": "hit\n"})
	var work *Copy
	f.atMost("bytes allocated", allocatedBy(func() { work = f.fetch() }), 24*limits.MiB)
	f.atMost("bytes on disk", f.onDisk(), 2*limits.MiB)
	got, err := work.Size("huge")
	f.check(err)
	f.equal(got, int64(size))
	f.equal(f.search(work, "hit", ""), []string{"small:1"})
	f.equal(work.Remove("huge"), ErrTooLarge)
	f.check(f.push("ai/x", "", f.propose("x")))
}

func TestATreeThatRepeatsItselfABillionTimesIsRefused(t *testing.T) {
	t.Parallel()
	f := setup(t, nil)
	mode, id := "100644", f.write("blob", "x")
	for level := range 9 {
		var tree string
		for i := range 10 {
			tree += treeEntry(mode, fmt.Sprint(i), id)
		}
		if mode, id = "40000", f.write("tree", tree); level == 2 {
			f.commitTree(id)
			f.equal(len(f.search(f.fetch(), "x", "")), 1000)
		}
	}
	f.commitTree(id)
	f.refused(f.warm(), fault.RepositoryTooLarge, "")
}

func TestTreeDepth(t *testing.T) {
	t.Parallel()
	f := setup(t, nil)
	nested := func(depth int) gittest.Files { return gittest.Files{strings.Repeat("d/", depth-1) + "f": "x"} }
	f.repo.Commit("main", nested(limits.TreeDepth))
	f.mirrors("main")
	f.repo.Commit("main", nested(limits.TreeDepth+1))
	f.refused(f.warm(), fault.RepositoryTooLarge, "")
}
