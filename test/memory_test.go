//go:build linux

package test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/servertest"
)

// filled returns a first line that jobs edit, and then lines up to 15 MiB.
func filled(line func(i int) string) string {
	var text strings.Builder
	text.WriteString("[\"first\",\n")
	for i := 0; text.Len() < 15*limits.MiB; i++ {
		text.WriteString(line(i))
	}
	return text.String() + "0]\n"
}

// BenchmarkMemory reports the most that the server's process ever had resident, with no limit set.
func BenchmarkMemory(b *testing.B) {
	records := gittest.Files{"data.json": filled(func(i int) string { return fmt.Sprintf("{\"id\": %d, \"name\": \"item %x\"},\n", i, i*7919) })}
	short := gittest.Files{"data.json": filled(func(i int) string { return strconv.Itoa(i%10) + ",\n" })}
	many := gittest.Files{"data.json": "[\"first\"]\n"}
	for i := range 100_000 {
		many[fmt.Sprintf("d%d/f%d.txt", i/50, i)] = fmt.Sprintf("file %x\n", i*7919)
	}
	for _, c := range []struct {
		name                  string
		files                 gittest.Files
		clones, jobs, readers int
	}{
		{"3 jobs on JSON", records, 1, 3, 0},
		{"12 jobs on JSON", records, 1, 12, 0},
		{"12 jobs on short lines", short, 1, 12, 0},
		{"6 readers on short lines", short, 1, 1, 6},
		{"10 clones of 100,000 files", many, 10, 10, 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				s := newSite(b)
				s.repo.Commit("main", c.files)
				s.repo.Git("config", "pack.window", "0") // the host's search for deltas is not ours to measure
				s.model.Otherwise(byRound(servertest.Search("first"), servertest.Read("data.json"), servertest.Edit("data.json", "first", "1st"), servertest.Finish()))
				on := s.serve()
				began := time.Now()
				readAtOnce(b, on, runAtOnce(s, on, c.clones, c.jobs), c.readers)
				b.ReportMetric(time.Since(began).Seconds(), "s")
				b.ReportMetric(peakResidentMiB(b, on.process), "peak-MiB")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// runAtOnce returns one of the jobs. Each project has a clone of its own.
func runAtOnce(s *site, on replica, clones, count int) apitypes.Job {
	on.OK("PUT /policy", servertest.Body{"max_running_jobs": count})
	for i := range clones {
		on.OK("POST /projects", servertest.Body{"name": fmt.Sprint("p", i)})
		on.OK(fmt.Sprintf("POST /projects/p%d/repositories", i), servertest.Body{"connection": servertest.Connection, "url": s.repo.URL})
	}
	jobs := make([]apitypes.Job, count)
	for i := range jobs {
		jobs[i] = servertest.Decode[apitypes.Job](on.OK(fmt.Sprintf("POST /projects/p%d/jobs", i%clones), servertest.Body{"request": "Shorten it"}))
	}
	for _, job := range jobs {
		on.Settle(job, change.Proposed)
	}
	return jobs[0]
}

func readAtOnce(b *testing.B, on replica, job apitypes.Job, count int) {
	var readers sync.WaitGroup
	for range count {
		readers.Go(func() {
			if diff := on.Do("GET /jobs/"+job.ID+"/diff", nil); diff.Status != http.StatusOK || !strings.Contains(diff.Text, "1st") {
				b.Errorf("%d %.200s", diff.Status, diff.Text)
			}
		})
	}
	readers.Wait()
}

func peakResidentMiB(b *testing.B, p *process) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	must(b, err)
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	must(b, err)
	return kibibytes / 1024
}
