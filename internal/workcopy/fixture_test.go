package workcopy

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/gittest"
)

// fixture is a cache and one repository on a real git host.
type fixture struct {
	testing.TB
	host   *gittest.Host
	repo   *gittest.Repo
	remote Remote
	cache  *Cache
}

func setup(tb testing.TB, files gittest.Files, adjust ...func(*Options)) *fixture {
	tb.Helper()
	f := &fixture{TB: tb, host: gittest.NewHost(tb)}
	f.repo = f.host.Create("team/app.git", files)
	f.remote = remoteOf(f.repo)
	options := Options{Folder: filepath.Join(tb.TempDir(), "clones"), Unsearchable: func(p string) bool { return path.Base(p) == ".env" }}
	for _, change := range adjust {
		change(&options)
	}
	f.open(options)
	return f
}

func remoteOf(repo *gittest.Repo) Remote {
	return Remote{Key: filepath.Base(repo.Dir), URL: repo.URL, Token: gittest.Token}
}

func (f *fixture) open(options Options) {
	f.Helper()
	cache, err := Open(options)
	f.check(err)
	f.Cleanup(func() { cache.Close() })
	f.cache = cache
}

func (f *fixture) restart() {
	f.Helper()
	f.check(f.cache.Close())
	f.open(f.cache.options)
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateErrors()); diff != "" {
		f.Fatalf("(-want +got)\n%s", diff)
	}
}

func (f *fixture) atMost(what string, got, most int64) {
	f.Helper()
	if got > most {
		f.Fatalf("%s: %d, want at most %d", what, got, most)
	}
}

// refused checks a fault's code and reason, and that it gives nothing away.
func (f *fixture) refused(err error, code fault.Code, reason string) {
	f.Helper()
	e, ok := fault.As(err)
	if !ok || e.Code != code || e.Reason != reason {
		f.Fatalf("got %#v (%v), want %s %s", e, err, code, reason)
	}
	if strings.Contains(e.Message, gittest.Token) || strings.Contains(e.Message, f.cache.options.Folder) {
		f.Fatalf("the message holds the token or a local path: %s", e.Message)
	}
}

func (f *fixture) fetch() *Copy {
	f.Helper()
	work, err := f.cache.Fetch(f.Context(), f.remote, "")
	f.check(err)
	f.Cleanup(work.Close)
	return work
}

func (f *fixture) warm() error { return f.cache.Warm(f.Context(), f.remote, "") }

// mirrors checks that a new fetch holds exactly what git has on a branch.
func (f *fixture) mirrors(branch string) {
	f.Helper()
	work := f.fetch()
	defer work.Close()
	f.equal([]string{work.Branch(), work.Head()}, []string{branch, f.repo.Tip(branch)})
	f.equal(f.listing(work), f.repo.Run(nil, "ls-tree", "-rz", "--format=%(objectmode) %(objectname) %(path)", branch))
}

// listing describes a copy as git ls-tree does, and checks every file against its hash.
func (f *fixture) listing(work *Copy) string {
	f.Helper()
	var out strings.Builder
	for e, err := range work.Walk("") {
		f.check(err)
		fmt.Fprintf(&out, "%o %s %s\x00", e.Mode, e.Hash, e.Path)
		if hasContent(e.Mode) {
			f.equal(text(f.read(work, e.Path)).Hash, e.Hash)
		}
	}
	return out.String()
}

func (f *fixture) read(work *Copy, path string) string {
	f.Helper()
	content, err := work.Read(path)
	f.check(err)
	return string(content)
}

// search returns the hits as path:line.
func (f *fixture) search(work *Copy, pattern, folder string) []string {
	f.Helper()
	var hits []string
	for match, err := range work.Search(f.Context(), regexp.MustCompile(pattern), folder, nil) {
		f.check(err)
		line, counted := 1, 0
		for _, at := range match.Lines {
			line, counted = line+bytes.Count(match.Content[counted:at], []byte("\n")), at
			hits = append(hits, fmt.Sprintf("%s:%d", match.Path, line))
		}
	}
	return hits
}

func (f *fixture) commit(work *Copy) change.Commit {
	f.Helper()
	commit, err := work.Commit(CommitInfo{Author: Person{"Ada", "ada@example.test"}, Committer: Person{Name: "Flightroom"}, Message: "Change", When: time.Now()})
	f.check(err)
	return commit
}

// propose returns a commit on the tip that writes one file.
func (f *fixture) propose(content string) change.Commit {
	f.Helper()
	work := f.fetch()
	defer work.Close()
	f.check(work.Put("proposed.txt", text(content)))
	return f.commit(work)
}

func (f *fixture) push(branch, old string, commit change.Commit) error {
	return f.cache.Push(f.Context(), f.remote, branch, old, commit)
}

// stored lists the cache's files with a name, or all of them.
func (f *fixture) stored(name string) []string {
	var paths []string
	_ = filepath.WalkDir(f.cache.options.Folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && (name == "" || entry.Name() == name) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// onDisk is the size of the cache's files, without the markers.
func (f *fixture) onDisk() (total int64) {
	for _, path := range f.stored("") {
		if info, err := os.Stat(path); err == nil && info.Name() != markerName {
			total += info.Size()
		}
	}
	return total
}

// sent returns the bytes that git sends during do.
func (f *fixture) sent(do func()) int64 {
	before := f.host.Sent.Load()
	do()
	return f.host.Sent.Load() - before
}

// onPost lets answer reply to a service's POST requests.
func (f *fixture) onPost(service string, answer func(w http.ResponseWriter, r *http.Request)) {
	f.host.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, service) {
			return false
		}
		answer(w, r)
		return true
	})
}

// gitSays returns git's answer to a request, and passes only its headers on.
func (f *fixture) gitSays(w http.ResponseWriter, r *http.Request) []byte {
	recorder := httptest.NewRecorder()
	f.host.ServeGit(recorder, r)
	w.Header().Set("Content-Type", recorder.Header().Get("Content-Type"))
	return recorder.Body.Bytes()
}

// hangHalfway makes the next download stop in the middle until its client leaves.
func (f *fixture) hangHalfway() <-chan struct{} {
	reached := make(chan struct{})
	f.onPost("git-upload-pack", func(w http.ResponseWriter, r *http.Request) {
		f.host.Intercept(nil)
		answer := f.gitSays(w, r)
		_, _ = w.Write(answer[:len(answer)/2])
		_ = http.NewResponseController(w).Flush()
		close(reached)
		<-r.Context().Done()
	})
	return reached
}

func peekBody(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

func text(content string) change.Version { return change.NewVersion(change.Regular, []byte(content)) }

// noise is lines of text that hardly compress.
func noise(seed uint64, size int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var out strings.Builder
	for out.Len() < size {
		fmt.Fprintf(&out, "%016x %016x\n", random.Uint64(), random.Uint64())
	}
	return out.String()
}

func manyFiles(count, size int) gittest.Files {
	files := gittest.Files{}
	for i := range count {
		files[fmt.Sprintf("d%d/f%d.txt", i/50, i)] = noise(uint64(i), size)
	}
	return files
}
