package workcopy

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/gittest"
)

func TestFetchFollowsWhateverTheHostDoes(t *testing.T) {
	t.Parallel()
	f := setup(t, manyFiles(60, 4000))
	first := f.repo.Tip("main")
	second := f.repo.Commit("main", gittest.Files{"d0/f1.txt": gittest.Deleted, "run": gittest.Executable("x"), "l": gittest.Link("run"), "s": gittest.Submodule()})
	f.mirrors("main")

	f.repo.Git("update-ref", "refs/heads/main", first) // A rewind to a commit that was never fetched.
	f.mirrors("main")
	f.repo.Commit("main", gittest.Files{"d0/f2.txt": noise(2, 4000) + "forced\n"})
	f.mirrors("main")
	f.repo.Git("update-ref", "refs/heads/main", second)
	f.mirrors("main")

	f.repo.Commit("unrelated", gittest.Files{"only.txt": "x"})
	f.repo.Git("branch", "-M", "unrelated", "trunk")
	f.repo.Git("symbolic-ref", "HEAD", "refs/heads/trunk")
	f.repo.Git("branch", "-D", "main")
	f.repo.Git("gc", "-q", "--prune=now")
	f.mirrors("trunk")
}

func TestSecondFetchTransfersKilobytes(t *testing.T) {
	t.Parallel()
	files := manyFiles(200, 4000)
	files["big.txt"] = noise(1000, 200_000)
	f := setup(t, files)
	f.mirrors("main")
	for i := range 3 {
		f.repo.Commit("main", gittest.Files{"big.txt": files["big.txt"] + fmt.Sprintln(i)})
		f.atMost("bytes sent", f.sent(func() { f.mirrors("main") }), 2000)
		f.restart()
	}
}

func TestEmptyRepositoryAndMissingBranch(t *testing.T) {
	t.Parallel()
	f := setup(t, nil)
	refs, err := f.cache.Refs(t.Context(), f.remote)
	f.check(err)
	f.equal(len(refs.Branches), 0)
	f.refused(f.warm(), fault.RepositoryEmpty, "")

	tip := f.repo.Commit("other", gittest.Files{"a": "a"})
	f.repo.Git("tag", "v1", tip)
	f.equal(f.warm(), ErrNoBranch)
	f.equal(f.cache.Warm(t.Context(), f.remote, "v1"), ErrNoBranch)
	refs, err = f.cache.Refs(t.Context(), f.remote)
	f.check(err)
	f.equal(refs.Branches, map[string]string{"other": tip})
}

func TestAt(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "one"})
	first := f.repo.Tip("main")
	second := f.repo.Commit("main", gittest.Files{"a": "two"})
	at := func(commit, want string) {
		work, err := f.cache.At(t.Context(), f.remote, commit)
		f.check(err)
		defer work.Close()
		f.equal(f.read(work, "a"), want)
	}
	at(second, "two")
	at(first, "one")
	f.restart()
	f.equal(f.sent(func() { at(first, "one"); at(second, "two") }), int64(0))

	dropped := f.repo.Commit("main", gittest.Files{"a": "three"})
	f.repo.Git("update-ref", "refs/heads/main", first)
	for _, commit := range []string{dropped, strings.Repeat("a", 40)} {
		_, err := f.cache.At(t.Context(), f.remote, commit)
		f.equal(err, ErrCommitGone)
	}
	f.equal(f.sent(func() { at(second, "two") }), int64(0))
}

func TestDamagedOrDeletedCacheJustWorks(t *testing.T) {
	t.Parallel()
	rewrite := func(name string, edit func([]byte) []byte) func(*fixture) {
		return func(f *fixture) {
			for _, path := range f.stored(name) {
				content, err := os.ReadFile(path)
				f.check(err)
				f.check(os.WriteFile(path, edit(content), 0o600))
			}
		}
	}
	flip := func(content []byte) []byte { content[len(content)/2] ^= 0xff; return content }
	for name, damage := range map[string]func(*fixture){
		"folder deleted":    func(f *fixture) { f.check(os.RemoveAll(f.cache.options.Folder)) },
		"byte of the packs": rewrite("packs", flip),
		"byte of the index": rewrite("index", flip),
		"all cut short":     rewrite("", func(content []byte) []byte { return content[:len(content)/2] }),
		"all overwritten":   rewrite("", func(content []byte) []byte { return bytes.Repeat([]byte("x"), len(content)) }),
		"unfinished tail":   rewrite("packs", func(content []byte) []byte { return append(content, content[:100]...) }),
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t, manyFiles(20, 2000))
			f.mirrors("main")
			damage(f)
			f.mirrors("main")
			damage(f)
			f.restart()
			f.mirrors("main")
			f.equal(f.cache.Stats(), Stats{Clones: 1, Bytes: f.onDisk()})
		})
	}
}

func TestDamageDuringAJobNeverGivesWrongBytes(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "needle\n"})
	work := f.fetch()
	f.check(os.WriteFile(f.stored("index")[0], []byte("wrongs\n"), 0o600))
	f.equal(f.read(work, "a"), "needle\n")
	f.equal(f.search(work, "needle", ""), []string{"a:1"})

	f.check(os.Truncate(f.stored("packs")[0], 0))
	_, err := work.Read("a")
	f.refused(err, fault.RepositoryUnreachable, "cache_damaged")
	f.mirrors("main")
}

func TestHostsThatDiffer(t *testing.T) {
	t.Parallel()
	for _, missing := range [][]string{{}, {"multi_ack_detailed"}, {"shallow"}, {"side-band-64k"}, {"side-band-64k", "side-band"}, {"ofs-delta", "thin-pack"}, {"symref=HEAD:refs/heads/main"}} {
		t.Run(fmt.Sprint("without", missing), func(t *testing.T) {
			f := setup(t, manyFiles(20, 2000))
			f.host.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				body := peekBody(r)
				if strings.HasSuffix(r.URL.Path, "upload-pack") && !strings.Contains(body, "multi_ack") {
					http.Error(w, "TF401041: Clients must support multi-ack.", http.StatusBadRequest)
					return true
				}
				answer := f.gitSays(w, r)
				for _, capability := range missing {
					if strings.Contains(body, capability+" ") || capability == "shallow" && strings.Contains(body, "deepen") {
						t.Errorf("asked for %s", capability)
					}
					if r.Method == http.MethodGet {
						answer = bytes.Replace(answer, []byte(" "+capability+" "), bytes.Repeat([]byte(" "), len(capability)+2), 1)
					}
				}
				_, _ = w.Write(answer)
				return true
			})
			for i := range 2 {
				f.repo.Commit("main", gittest.Files{"d0/f1.txt": noise(1, 2000) + fmt.Sprint(i), "d0/like1.txt": fmt.Sprint(i) + noise(1, 2000)})
				f.mirrors("main")
			}
			commit := f.propose("x")
			f.check(f.push("main", commit.Parent, commit))
			f.mirrors("main")
		})
	}
}

func TestSizeLimitStopsTheDownloadAndLeavesNothing(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": noise(1, 100_000)})
	f.check(f.warm())
	info, err := os.Stat(f.stored("packs")[0])
	f.check(err)
	limit := func(bytes int64) {
		f.cache.Remove(f.remote.Key)
		f.cache.options.MaxCloneBytes = bytes
	}
	limit(info.Size() - 1)
	f.refused(f.warm(), fault.RepositoryTooLarge, "")
	f.equal(f.stored(""), []string{})

	limit(info.Size())
	f.check(f.warm())
	f.repo.Commit("main", gittest.Files{"grown": noise(2, 400_000)})
	f.onPost("git-upload-pack", func(w http.ResponseWriter, r *http.Request) {
		answer := f.gitSays(w, r)
		_, _ = w.Write(answer[:len(answer)-100])
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done() // Only a client that stops early ever gets an answer.
	})
	f.refused(f.warm(), fault.RepositoryTooLarge, "")
	f.equal(f.stored(""), []string{})
	f.equal(f.cache.Stats(), Stats{})
}

func TestOneCallersCancellationFailsNoOther(t *testing.T) {
	t.Parallel()
	f := setup(t, manyFiles(20, 2000))
	reached := f.hangHalfway()
	ctx, cancel := context.WithCancel(t.Context())
	first, second := make(chan error), make(chan error)
	go func() { first <- f.cache.Warm(ctx, f.remote, "") }()
	<-reached
	go func() { second <- f.warm() }()
	cancel()
	f.equal(<-first, context.Canceled)
	f.check(<-second)
}

func TestCachedCommitDoesNotWaitForADownload(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "a"})
	head := f.fetch().Head()
	f.repo.Commit("main", gittest.Files{"b": "b"})
	reached, done := f.hangHalfway(), make(chan error)
	go func() { done <- f.warm() }()
	<-reached
	work, err := f.cache.At(t.Context(), f.remote, head)
	f.check(err)
	work.Close()
	f.check(f.cache.Close())
	f.refused(<-done, fault.RepositoryUnreachable, "removed")
}

func TestConcurrentCopiesShareAClone(t *testing.T) {
	t.Parallel()
	f := setup(t, manyFiles(40, 2000))
	var jobs sync.WaitGroup
	for job := range 6 {
		jobs.Go(func() {
			for round := range 4 {
				work := f.fetch()
				name := fmt.Sprintf("job%dround%d", job, round)
				f.check(work.Put("d0/mine", text(name)))
				f.equal(f.search(work, `job\d`, ""), []string{"d0/mine:1"})
				f.listing(work)
				f.check(f.push("ai/"+name, "", f.commit(work)))
				work.Close()
				f.cache.Sweep(nil)
			}
		})
	}
	for i := range 12 {
		f.repo.Commit("main", gittest.Files{"moving": noise(uint64(i+100), 30_000)})
		f.check(f.warm())
	}
	jobs.Wait()
	f.repo.Fsck()
	f.equal(f.cache.Stats(), Stats{Clones: 1, Bytes: f.onDisk()})
}
