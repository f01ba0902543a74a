package workcopy

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"flightroom/internal/limits"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/realpart"
)

// The benchmarks take turns with their baseline, git and ripgrep on a shallow
// checkout, and report the ratio of the two times.

var (
	jobPatterns = []string{"ErrUnexpectedEOF", `func \(\w+ \*Decoder\) \w+\(`, "(?i)deadline exceeded"}
	jobReads    = []string{"encoding/json/decode.go", "encoding/xml/xml.go", "encoding/csv/reader.go", "encoding/hex/hex.go", "encoding/gob/type.go"}
	jobEdits    = jobReads[:3]
)

// contest is Go's own source tree on a git host.
type contest struct {
	*fixture
	b                 *testing.B
	ripgrep, checkout string
	branches          int
}

func newContest(b *testing.B) *contest {
	c := &contest{fixture: setup(b, nil), b: b, ripgrep: realpart.Find(b, "rg"), checkout: filepath.Join(b.TempDir(), "checkout")}
	root, err := exec.CommandContext(b.Context(), "go", "env", "GOROOT").Output()
	c.check(err)
	source := "--work-tree=" + filepath.Join(strings.TrimSpace(string(root)), "src")
	c.repo.Git(source, "add", "-Af")
	c.commitTree(c.repo.Git("write-tree"))
	c.repo.Git("gc", "-q")
	return c
}

func (c *contest) run(program string, args ...string) string {
	cmd := exec.CommandContext(c.Context(), program, args...)
	cmd.Dir, cmd.Env = c.checkout, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if program != c.ripgrep || cmd.ProcessState.ExitCode() != 1 { // That means no hits.
		c.check(err)
	}
	return string(out)
}

func (c *contest) clone() {
	c.check(os.MkdirAll(c.checkout, 0o700))
	c.run("git", "clone", "-q", "--depth=1", "--no-tags", strings.Replace(c.repo.URL, "//", "//x:"+gittest.Token+"@", 1), ".")
}

func (c *contest) grep(pattern string, args ...string) string {
	return c.run(c.ripgrep, append(args, "-n", "--hidden", "--no-ignore", "-g", "!.git", "-e", pattern, ".")...)
}

func (c *contest) branch() string {
	c.branches++
	return fmt.Sprint("ai/", c.branches)
}

func (c *contest) ourJob() {
	work, err := c.cache.Fetch(c.Context(), c.remote, "")
	c.check(err)
	defer work.Close()
	branch := c.branch()
	for _, pattern := range jobPatterns {
		c.search(work, pattern, "")
	}
	for _, path := range jobReads {
		if content := c.read(work, path); slices.Contains(jobEdits, path) {
			c.check(work.Put(path, text(content+"// "+branch+"\n")))
		}
	}
	c.check(c.push(branch, "", c.commit(work)))
}

func (c *contest) theirJob() {
	branch := c.branch()
	for _, pattern := range jobPatterns {
		c.grep(pattern)
	}
	for _, path := range jobReads {
		content, err := os.ReadFile(filepath.Join(c.checkout, path))
		if c.check(err); slices.Contains(jobEdits, path) {
			c.check(os.WriteFile(filepath.Join(c.checkout, path), append(content, "// "+branch+"\n"...), 0o600))
		}
	}
	c.run("git", append([]string{"-c", "user.name=O", "-c", "user.email=o@example.test", "commit", "-qm", "Edit"}, jobEdits...)...)
	c.run("git", "push", "-q", "origin", "HEAD:refs/heads/"+branch)
}

func race(b *testing.B, prepare, ours, theirs func()) {
	timed := func(do func()) float64 {
		began := time.Now()
		do()
		return time.Since(began).Seconds()
	}
	var our, their []float64
	for b.Loop() {
		prepare()
		our, their = append(our, timed(ours)), append(their, timed(theirs))
	}
	median := func(times []float64) float64 { slices.Sort(times); return times[len(times)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*median(our), "ms")
	b.ReportMetric(1000*median(their), "baseline-ms")
	b.ReportMetric(median(our)/median(their), "ratio")
}

func BenchmarkJob(b *testing.B) {
	c := newContest(b)
	b.Run("cold", func(b *testing.B) {
		race(b, func() {
			c.cache.Remove(c.remote.Key)
			c.check(os.RemoveAll(c.checkout))
		}, c.ourJob, func() {
			c.clone()
			c.theirJob()
		})
	})
	b.Run("warm", func(b *testing.B) {
		c.check(os.RemoveAll(c.checkout))
		c.clone()
		c.check(c.warm())
		race(b, func() { c.repo.Commit("main", gittest.Files{"moved.txt": c.branch()}) }, c.ourJob, func() {
			c.run("git", "fetch", "-q", "--depth=1", "origin", "main")
			c.run("git", "reset", "-q", "--hard", "FETCH_HEAD")
			c.theirJob()
		})
	})
	b.Run("restart", func(b *testing.B) {
		for b.Loop() {
			c.restart()
			c.check(c.warm())
		}
		b.ReportMetric(float64(c.onDisk())/limits.MiB, "disk-MB")
		b.ReportMetric(float64(liveHeap())/limits.MiB, "heap-MB")
	})
}

func BenchmarkSearch(b *testing.B) {
	c := newContest(b)
	c.clone()
	work := c.fetch()
	for _, search := range [][2]string{
		{"literal", jobPatterns[0]}, {"literal-inside", jobPatterns[1]}, {"ignore-case", jobPatterns[2]},
		{"alternation", "TODO|FIXME|XXX|HACK"}, {"many-words", `(?i)\b(mutex|channel|goroutine|deadlock|semaphore|atomic|barrier|futex)\b`},
		{"common", "return"}, {"two-bytes", "@@"}, {"one-byte", "~"}, {"cyrillic", "(?i)привет"},
		{"no-literal", `[A-Z]{12}[0-9]{4}`}, {"no-literal-words", `^\s*\w+\s+\w+\s+\w+\s+\w+\s*$`},
	} {
		b.Run(search[0], func(b *testing.B) {
			c.sameHits(work, search[1])
			race(b, func() {}, func() {
				for _, err := range work.Search(b.Context(), regexp.MustCompile(search[1]), "", nil) {
					c.check(err)
				}
			}, func() { c.grep(search[1], fmt.Sprint("-m", limits.SearchHits+1)) })
		})
	}
}

// sameHits compares with ripgrep, told to read \w and line endings as RE2 and Search do.
func (c *contest) sameHits(work *Copy, pattern string) {
	var theirs []string
	ascii := strings.NewReplacer(`\w`, `[[:word:]]`, `\s`, `[\t\f\r ]`, `\b`, `(?-u:\b)`).Replace(pattern)
	for line := range strings.Lines(c.grep(ascii, "--crlf", "--null", fmt.Sprint("-m", limits.SearchHits+1))) {
		path, rest, _ := strings.Cut(strings.TrimPrefix(line, "./"), "\x00")
		number, _, _ := strings.Cut(rest, ":")
		theirs = append(theirs, path+":"+number)
	}
	binary := map[string]bool{} // Ripgrep reports hits that come before a file's first zero byte.
	theirs = slices.DeleteFunc(theirs, func(hit string) bool {
		path := hit[:strings.LastIndexByte(hit, ':')]
		if _, known := binary[path]; !known {
			content, err := work.Read(path)
			binary[path] = err != nil || bytes.IndexByte(content, 0) >= 0
		}
		return binary[path]
	})
	c.equal(strings.Join(slices.Sorted(slices.Values(c.search(work, pattern, ""))), "\n"), strings.Join(slices.Sorted(slices.Values(theirs)), "\n"))
}

// BenchmarkFiles shows that time and memory grow no faster than the number of files.
func BenchmarkFiles(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			f := setup(b, manyFiles(count, 1000))
			f.repo.Git("config", "pack.window", "0") // The host's search for deltas is not ours to measure.
			before := liveHeap()
			for b.Loop() {
				f.cache.Remove(f.remote.Key)
				work, err := f.cache.Fetch(b.Context(), f.remote, "")
				f.check(err)
				f.search(work, "needle", "")
				f.search(work, `[a-f]{16} [0-9]{16}`, "")
				f.check(work.Put("d0/f0.txt", text("edited")))
				f.commit(work)
				work.Close()
			}
			b.ReportMetric(float64(liveHeap()-before)/limits.MiB, "heap-MB")
		})
	}
}
