package journeys

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/realpart"
	"flightroom/internal/testkit/servertest"
	"flightroom/internal/workcopy/samplehost"
)

// The job that is timed: three searches, five reads, three edits and a push.
var (
	patterns = []string{"ErrUnexpectedEOF", `func \(\w+ \*Decoder\) \w+\(`, "(?i)deadline exceeded"}
	reads    = []string{"encoding/json/decode.go", "encoding/xml/xml.go", "encoding/csv/reader.go", "encoding/hex/hex.go", "encoding/gob/type.go"}
	edited   = reads[:3]
)

// What the job adds to each package line. The second leaves three large files for gofmt to put right.
const (
	tidyComment   = " // Edited."
	untidyComment = "\n// Edited."
)

func timedJob(s *servertest.Server, comment string) (apitypes.Job, time.Duration) {
	began := time.Now()
	job := s.Ask(change.Proposed,
		together(each(3, func(i int) step { return search(patterns[i]) })...), together(each(5, func(i int) step { return read(reads[i]) })...),
		together(each(3, func(i int) step {
			line := "\npackage " + strings.Split(edited[i], "/")[1]
			return edit(edited[i], line+"\n", line+comment+"\n")
		})...))
	return job, time.Since(began)
}

func goSource(b *testing.B) files {
	root, err := exec.CommandContext(b.Context(), "go", "env", "GOROOT").Output()
	source, content := os.DirFS(strings.TrimSpace(string(root))+"/src"), files{}
	if err == nil {
		err = fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				var data []byte
				data, err = fs.ReadFile(source, path)
				content[path] = string(data)
			}
			return err
		})
	}
	if err != nil {
		b.Fatal(err)
	}
	return content
}

// checkoutJob does the same job with git and ripgrep.
func checkoutJob(b *testing.B, dir, url string) time.Duration {
	run := func(args ...string) {
		cmd := exec.CommandContext(b.Context(), args[0], args[1:]...)
		if cmd.Dir = dir; cmd.Run() != nil {
			b.Fatalf("%v failed", args)
		}
	}
	began := time.Now()
	if _, err := os.Stat(dir + "/.git"); err != nil {
		run("git", "clone", "-q", "--depth=1", strings.Replace(url, "//", "//x:"+gittest.Token+"@", 1), ".")
	} else {
		run("git", "fetch", "-q", "--depth=1", "origin", "main")
		run("git", "reset", "-q", "--hard", "FETCH_HEAD")
	}
	for _, pattern := range patterns {
		run("rg", "-n", "--hidden", "--no-ignore", "-g", "!.git", pattern, ".")
	}
	for _, path := range reads {
		text, err := os.ReadFile(dir + "/" + path)
		if err == nil && slices.Contains(edited, path) {
			err = os.WriteFile(dir+"/"+path, append(text, "// Edited.\n"...), 0o644)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	run(append([]string{"git", "-c", "user.name=A", "-c", "user.email=a@example.test", "commit", "-qm", "Edit"}, edited...)...)
	run("git", "push", "-q", "origin", fmt.Sprint("HEAD:refs/heads/checkout/", began.UnixNano()))
	return time.Since(began)
}

func quantile(times []time.Duration, q float64) float64 {
	slices.Sort(times)
	return times[int(q*float64(len(times)-1))].Seconds() * 1000
}

// BenchmarkRequestToBranch takes turns with git and ripgrep on Go's own source, with every guardrail on.
func BenchmarkRequestToBranch(b *testing.B) {
	realpart.Find(b, "rg")
	s, checkout := servertest.New(b), b.TempDir()
	repo := s.Repo("go", goSource(b))
	repo.Git("gc", "-q")
	timedJob(s, tidyComment)
	checkoutJob(b, checkout, repo.URL)
	compare := func(name, comment string, prepare func(*testing.B)) {
		b.Run(name, func(b *testing.B) {
			var ours, theirs []time.Duration
			for b.Loop() {
				prepare(b)
				_, took := timedJob(s, comment)
				ours, theirs = append(ours, took), append(theirs, checkoutJob(b, checkout, repo.URL))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(quantile(ours, 0.5), "ms")
			b.ReportMetric(quantile(theirs, 0.5), "checkout-ms")
			b.ReportMetric(quantile(ours, 0.5)/quantile(theirs, 0.5), "ratio")
		})
	}
	moveBase := func(*testing.B) { repo.Commit("main", files{"moved.txt": time.Now().String()}) }
	compare("warm", tidyComment, moveBase)
	compare("reformatted", untidyComment, moveBase)
	compare("cold", tidyComment, func(b *testing.B) {
		if checkout = b.TempDir(); os.RemoveAll(s.Config.RepositoriesFolder) != nil {
			b.Fatal("the clones could not be deleted")
		}
	})
}

type countingWriter struct {
	http.ResponseWriter
	total *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.total.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

// BenchmarkOnGitea runs the job on a real Gitea, moves the base, and applies.
func BenchmarkOnGitea(b *testing.B) {
	s, host := servertest.New(b), hosttest.Gitea(b)
	var fetched atomic.Int64
	host.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/git-upload-pack") {
			w = countingWriter{w, &fetched}
		}
		host.ServeHTTP(w, r)
		return true
	})
	repo := s.HostedRepo(host, "go", goSource(b))
	_, cold := timedJob(s, tidyComment)
	first := fetched.Load()
	var warm, applying []time.Duration
	for b.Loop() {
		job, took := timedJob(s, tidyComment)
		repo.Commit("main", files{"moved.txt": time.Now().String()})
		fetched.Store(0)
		began := time.Now()
		s.Owner.Act(job, "apply", nil)
		warm, applying = append(warm, took), append(applying, time.Since(began))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(cold.Seconds()*1000, "cold-ms")
	b.ReportMetric(quantile(warm, 0.5), "warm-ms")
	b.ReportMetric(quantile(applying, 0.5), "apply-ms")
	b.ReportMetric(float64(first), "first-fetch-B")
	b.ReportMetric(float64(fetched.Load()), "later-fetch-B")
}

// BenchmarkHundredJobs runs 100 jobs at once over 34 projects, with a model that
// takes 200 ms a round, and reads a job all the while. The heap includes the fakes'.
func BenchmarkHundredJobs(b *testing.B) {
	content := files{"a.txt": "one\n"}
	b.Run("host in memory", func(b *testing.B) {
		s, host := servertest.New(b), samplehost.New(gittest.Token)
		s.Git.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			host.ServeHTTP(w, r)
			return true
		})
		hundredJobs(b, s, func(path string) {
			if err := host.Create(path, content); err != nil {
				b.Fatal(err)
			}
		})
	})
	// Git starts several processes for each job, on the cores that the server has.
	b.Run("git on the same cores", func(b *testing.B) {
		s := servertest.New(b)
		hundredJobs(b, s, func(path string) { s.Git.Create(path, content) })
	})
}

func hundredJobs(b *testing.B, s *servertest.Server, create func(path string)) {
	script := []step{read("a.txt"), search("one"), edit("a.txt", "one", "two"), write("b.txt", "x"), finish()}
	s.Model.Otherwise(func(r llmtest.Request) llmtest.Answer {
		time.Sleep(200 * time.Millisecond)
		return script[len(r.Results())](r)
	})
	projects := each(34, func(i int) string {
		name := fmt.Sprint("p", i)
		create(name + ".git")
		s.Owner.OK("POST /projects", body{"name": name})
		s.Owner.OK("POST /projects/"+name+"/repositories", body{"connection": servertest.Connection, "url": s.Git.URL + "/" + name + ".git"})
		return name
	})
	submit := func(i int) apitypes.Job {
		return servertest.Decode[apitypes.Job](s.Owner.OK("POST /projects/"+projects[i%34]+"/jobs", body{"request": "Count"}))
	}
	watched := s.Owner.Settle(submit(0), change.Proposed)
	timedRead := func(int) time.Duration {
		time.Sleep(2 * time.Millisecond)
		began := time.Now()
		s.Owner.Job(watched)
		return time.Since(began)
	}
	idle := each(1000, timedRead)
	var (
		loaded []time.Duration
		heap   uint64
	)
	for b.Loop() {
		done := make(chan struct{})
		go func() {
			defer close(done)
			for _, job := range each(100, submit) {
				s.Owner.Settle(job, change.Proposed)
			}
		}()
		for running := true; running; {
			select {
			case <-done:
				running = false
			default:
				var memory runtime.MemStats
				loaded = append(loaded, each(20, timedRead)...)
				runtime.ReadMemStats(&memory)
				heap = max(heap, memory.HeapInuse)
			}
		}
	}
	b.ReportMetric(quantile(idle, 0.99), "idle-p99-ms")
	b.ReportMetric(quantile(loaded, 0.99), "loaded-p99-ms")
	b.ReportMetric(float64(heap)/1e6, "heap-MB")
}
