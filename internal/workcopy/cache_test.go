package workcopy

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/workcopy/samplehost"
)

func TestOpenRefusesRootAndHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(home, link); err != nil {
		t.Skip(err)
	}
	for _, folder := range []string{"", "/", home, home + "/x/..", link} {
		if _, err := Open(Options{Folder: folder}); !fault.Is(err, fault.Invalid) {
			t.Errorf("%q: %v", folder, err)
		}
	}
}

func TestOnlyMarkedFoldersAreDeleted(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "a"})
	f.check(f.warm())
	theirs := filepath.Join(f.cache.options.Folder, clonePrefix+"theirs", "packs")
	unfinished := filepath.Join(f.cache.options.Folder, clonePrefix+"unfinished", markerName)
	for _, path := range []string{theirs, unfinished} {
		f.check(os.MkdirAll(filepath.Dir(path), 0o700))
		f.check(os.WriteFile(path, nil, 0o600))
	}
	f.restart()
	f.cache.Sweep(func(string) bool { return false })
	f.equal(f.stored(""), []string{theirs})
}

func TestTwoCachesMayShareAFolder(t *testing.T) {
	t.Parallel()
	f := setup(t, manyFiles(20, 2000))
	f.mirrors("main")
	caches := []*Cache{f.cache, nil}
	f.open(f.cache.options)
	caches[1] = f.cache
	for i := range 4 {
		f.cache = caches[(i+1)%2]
		f.repo.Commit("main", gittest.Files{"n": fmt.Sprint(i)})
		f.mirrors("main")
	}
}

func TestChangedAddressGivesAFreshClone(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "first"})
	work := f.fetch()
	f.remote.URL = f.host.Create("other.git", gittest.Files{"a": "second"}).URL
	_, err := f.cache.At(t.Context(), f.remote, work.Head())
	f.equal(err, ErrCommitGone)
	f.equal([]string{f.read(work, "a"), f.read(f.fetch(), "a")}, []string{"first", "second"})
}

func TestRemoveWaitsForReadersAndCancelsDownloads(t *testing.T) {
	t.Parallel()
	f := setup(t, manyFiles(20, 2000))
	work := f.fetch()
	f.cache.Remove(f.remote.Key)
	f.listing(work)
	work.Close()
	f.equal(f.stored(""), []string{})

	reached, done := f.hangHalfway(), make(chan error)
	go func() { done <- f.warm() }()
	<-reached
	f.cache.Remove(f.remote.Key)
	f.refused(<-done, fault.RepositoryUnreachable, "removed")
	f.equal(f.stored(""), []string{})
	f.equal(f.cache.Stats(), Stats{})
}

func TestSweepEvictsIdleClonesOnly(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "a"}, func(o *Options) { o.EvictAfter = time.Hour })
	f.check(f.warm())
	f.restart()
	f.cache.Sweep(nil)
	f.equal(f.cache.Stats().Clones, 1)

	work := f.fetch()
	f.cache.options.EvictAfter = time.Nanosecond
	f.cache.Sweep(nil)
	f.equal(f.cache.Stats().Clones, 1)
	work.Close()

	f.cache.options.EvictAfter = time.Hour
	past := time.Now().Add(-2 * time.Hour)
	f.check(os.Chtimes(f.stored(markerName)[0], past, past))
	f.restart()
	f.cache.Sweep(nil)
	f.equal(f.stored(""), []string{})
}

func TestTotalBudgetEvictsTheLeastRecentlyUsed(t *testing.T) {
	t.Parallel()
	const budget = 400_000 // Room for two of these clones.
	f := setup(t, nil, func(o *Options) { o.MaxTotalBytes = budget })
	var remotes []Remote
	for i := range 3 {
		remotes = append(remotes, remoteOf(f.host.Create(fmt.Sprint(i), gittest.Files{"a": noise(uint64(i), 100_000)})))
	}
	downloads := func(i int) bool {
		f.remote = remotes[i]
		sent := f.sent(func() { f.check(f.warm()) })
		f.atMost("bytes on disk", f.onDisk(), budget)
		return sent > 10_000
	}
	f.equal([]bool{downloads(0), downloads(1), downloads(0), downloads(2), downloads(0), downloads(1)}, []bool{true, true, false, true, false, true})

	for _, f.remote = range remotes[:2] {
		f.fetch()
	}
	f.remote = remotes[2]
	f.refused(f.warm(), fault.RepositoryUnreachable, "disk_full")
	f.equal(f.cache.Stats(), Stats{Clones: 2, Bytes: f.onDisk()})
}

func TestCredentialsStayOutOfTheIndex(t *testing.T) {
	t.Parallel()
	secret := noise(1, 2000) + "canary\n"
	f := setup(t, gittest.Files{"a/.env": secret, "b/.env": secret + "more", "0/copy": secret, "like": noise(1, 2000), "plain": "visible"})
	f.fetch()
	f.repo.Commit("main", gittest.Files{"a/.env": secret + "canary again\n"})
	f.equal(f.search(f.fetch(), "canary", ""), []string{"0/copy:60"})
	index, err := os.ReadFile(f.stored("index")[0])
	f.check(err)
	f.equal([]bool{bytes.Contains(index, []byte("visible")), bytes.Contains(index, []byte("canary"))}, []bool{true, false})
	for _, path := range f.stored("") {
		content, err := os.ReadFile(path)
		f.check(err)
		f.equal(bytes.Contains(content, []byte(gittest.Token)), false)
	}
}

func TestFiveHundredFetchesStaySmallAndLeakNothing(t *testing.T) {
	const fetches = 500
	f := setup(t, manyFiles(100, 1000))
	var history bytes.Buffer
	for i := range fetches {
		fmt.Fprintf(&history, "commit refs/heads/all\ncommitter O <o@example.test> now\ndata 0\n")
		if i == 0 {
			fmt.Fprintf(&history, "from %s\n", f.repo.Tip("main"))
		}
		content := noise(uint64(1000+i), 1000)
		fmt.Fprintf(&history, "M 100644 inline d0/f%d.txt\ndata %d\n%s\n", i%50, len(content), content)
	}
	f.repo.Run(history.Bytes(), "fast-import", "--quiet", "--date-format=now")
	f.check(f.warm())
	fresh, goroutines, descriptors := f.onDisk(), runtime.NumGoroutine(), openDescriptors()
	// The list of branches is answered without git, which halves the processes started.
	first := f.repo.Tip("main")
	list := f.repo.Run(nil, "upload-pack", "--stateless-rpc", "--advertise-refs", ".")
	for _, commit := range strings.Fields(f.repo.Git("rev-list", "--reverse", "main..all")) {
		f.check(os.WriteFile(filepath.Join(f.repo.Dir, "refs/heads/main"), []byte(commit+"\n"), 0o600))
		f.host.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodGet {
				w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
				fmt.Fprint(w, strings.ReplaceAll(list, first, commit))
			}
			return r.Method == http.MethodGet
		})
		f.check(f.warm())
		f.atMost("bytes on disk", f.onDisk(), 2*fresh)
	}
	f.mirrors("main")
	const connections = 8 // Each idle one holds a few goroutines and descriptors.
	f.atMost("goroutines", int64(runtime.NumGoroutine()), int64(goroutines+connections))
	f.atMost("descriptors", openDescriptors(), descriptors+connections)
}

// openDescriptors is zero on a system that does not list them.
func openDescriptors() int64 {
	entries, _ := os.ReadDir("/dev/fd")
	return int64(len(entries))
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// useSampleHost points the fixture at a host that needs no process.
func (f *fixture) useSampleHost(files map[string]string) *samplehost.Host {
	host := samplehost.New(gittest.Token)
	f.check(host.Create("demo/app.git", files))
	server := httptest.NewServer(host)
	f.Cleanup(server.Close)
	f.remote.URL = server.URL + "/demo/app.git"
	return host
}

func TestManySmallClonesStayLight(t *testing.T) {
	const clones = 2 * limits.IdleClones
	f := setup(t, nil)
	f.useSampleHost(manyFiles(10, 500))
	heap, descriptors := liveHeap(), openDescriptors()
	var copies []*Copy
	for i := range clones {
		f.remote.Key = fmt.Sprint(i)
		copies = append(copies, f.fetch())
	}
	f.atMost("heap per open clone", (liveHeap()-heap)/clones, 16*limits.KiB)
	for _, work := range copies {
		work.Close()
	}
	f.atMost("descriptors", openDescriptors()-descriptors, 2*limits.IdleClones+8)
	f.remote.Key = "0"
	f.listing(f.fetch())
	f.equal(f.cache.Stats(), Stats{Clones: clones, Bytes: f.onDisk()})
}

func TestSampleHost(t *testing.T) {
	t.Parallel()
	f := setup(t, nil)
	host := f.useSampleHost(map[string]string{"a.txt": "one\n", "a/b.txt": "two\n", "empty": ""})
	commit, rival := f.propose("mine"), f.propose("theirs")
	f.check(f.push("ai/x", "", commit))
	commit.Pack = nil
	f.check(f.push("main", commit.Parent, commit))
	f.equal(f.push("main", rival.Parent, rival), ErrMoved)
	f.check(f.cache.DeleteBranch(t.Context(), f.remote, "ai/x", commit.ID))

	files, err := host.Files("demo/app.git", "main")
	f.check(err)
	f.equal(files, map[string]string{"a.txt": "one\n", "a/b.txt": "two\n", "empty": "", "proposed.txt": "mine"})
	f.equal(f.read(f.fetch(), "proposed.txt"), "mine")
	refs, err := f.cache.Refs(t.Context(), f.remote)
	f.check(err)
	f.equal(refs, Refs{Default: "main", Branches: map[string]string{"main": commit.ID}})
	_, err = f.cache.At(t.Context(), f.remote, rival.ID)
	f.equal(err, ErrCommitGone)

	f.repo.Git("fetch", "-q", strings.Replace(f.remote.URL, "//", "//x:"+gittest.Token+"@", 1), "main:main")
	f.repo.Fsck()
	f.remote.Token = "wrong"
	f.refused(f.warm(), fault.RepositoryUnreachable, "bad_token")
}
