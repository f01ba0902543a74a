package journeys

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/realpart"
	"flightroom/internal/testkit/servertest"
	"flightroom/internal/workcopy/samplehost"
)

// BenchmarkCampaignBesideMultiGitter takes 40 repositories on a real Gitea to 40
// pull requests, two at a time. Each run of either tool gets new repositories.
func BenchmarkCampaignBesideMultiGitter(b *testing.B) {
	const size = 40
	peer := realpart.Find(b, "multi-gitter")
	script := filepath.Join(b.TempDir(), "replace.sh")
	if err := os.WriteFile(script, []byte("#!/bin/sh\nsed -i s,/v1/charges,/v2/payments, client.py\n"), 0o700); err != nil {
		b.Fatal(err)
	}
	var requests, opened atomic.Int64
	var names []string
	newHost := func() hosttest.Host {
		host := hosttest.Gitea(b)
		names = nil
		for i := range size {
			address := host.Create(fmt.Sprint("svc-", i), client(i)).URL()
			names = append(names, strings.TrimSuffix(strings.TrimPrefix(address, host.Account().URL+"/"), ".git"))
		}
		requests.Store(0)
		opened.Store(0)
		host.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			requests.Add(1)
			host.ServeHTTP(w, r)
			if r.Method == http.MethodPost && path.Base(r.URL.Path) == "pulls" {
				opened.Add(1)
			}
			return true
		})
		return host
	}
	var ours, theirs time.Duration
	for b.Loop() {
		account := newHost().Account()
		args := []string{"run", script, "-p", "gitea", "-g", account.URL, "-T", account.Token, "-C", "2", "-B", "payments", "-m", "Move to payments",
			"--author-name", "Test", "--author-email", "test@example.test", "--repo", strings.Join(names, ",")}
		began := time.Now()
		if out, err := exec.Command(peer, args...).CombinedOutput(); err != nil || opened.Load() != size {
			b.Fatalf("%v, %d pull requests: %s", err, opened.Load(), out)
		}
		theirs += time.Since(began)
		b.ReportMetric(float64(requests.Load())/size, "their-requests/repo")

		f := &fleet{Server: servertest.New(b), t: b}
		account = newHost().Account()
		f.Owner.OK("POST /connections", body{"name": "gitea", "provider": account.Kind, "url": account.URL, "token": account.Token})
		began = time.Now()
		f.Owner.OK("POST "+project+"/import", body{"connection": "gitea"})
		f.launch(body{"replace": toPayments, "canary": 0, "pull_request": true})
		for opened.Load() < size {
			time.Sleep(10 * time.Millisecond)
		}
		ours += time.Since(began)
		b.ReportMetric(float64(requests.Load())/size, "our-requests/repo")
		f.Stop()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "our-s")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "their-s")
	b.ReportMetric(float64(ours)/float64(theirs), "ratio")
}

// BenchmarkCampaignOverAFleet runs against a git host in memory, which is part of the resident size.
func BenchmarkCampaignOverAFleet(b *testing.B) {
	for b.Loop() {
		hundred, _ := timedCampaign(b, 100)
		thousand, page := timedCampaign(b, 1000)
		b.ReportMetric(hundred.Seconds(), "100-s")
		b.ReportMetric(thousand.Seconds(), "1000-s")
		b.ReportMetric(float64(thousand)/float64(hundred), "ratio")
		b.ReportMetric(page, "page-ms")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peakResidentMiB(b), "peak-MiB")
}

func timedCampaign(b *testing.B, size int) (took time.Duration, pageMilliseconds float64) {
	f := &fleet{Server: servertest.New(b), t: b}
	defer f.Stop()
	host := samplehost.New(gittest.Token)
	f.Git.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		host.ServeHTTP(w, r)
		return true
	})
	for i := range size {
		name := fmt.Sprintf("svc-%d.git", i)
		if err := host.Create(name, client(i)); err != nil {
			b.Fatal(err)
		}
		f.Owner.OK("POST "+project+"/repositories", body{"connection": servertest.Connection, "url": f.Git.URL + "/" + name})
	}
	began := time.Now()
	f.launch(body{"replace": toPayments, "canary": 0})
	// It is followed once a second, as the command line does, and its end is timed more finely.
	for tick := 0; ; tick++ {
		time.Sleep(20 * time.Millisecond)
		if tick%50 == 0 {
			f.Owner.OK("GET "+f.path, nil)
		}
		if stored, err := f.DB.Campaign(b.Context(), f.campaign.ID); err != nil || stored.State == change.CampaignFinished {
			break
		}
	}
	took = time.Since(began)
	c := f.Owner.Campaign(f.campaign, change.CampaignFinished)
	if c.Counts[change.Proposed] != size {
		b.Fatal(c.Counts)
	}
	visitor := consoletest.SignIn(b, f.Replica, f.Owner.User.Email)
	pages := each(9, func(int) time.Duration {
		began := time.Now()
		visitor.Get(f.path + "?group=" + c.Groups[0].Group).Is(http.StatusOK)
		return time.Since(began)
	})
	return took, quantile(pages, 0.5)
}

func peakResidentMiB(b *testing.B) float64 {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		b.Skip("the peak resident size is read on Linux only")
	}
	kibibytes, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kibibytes / 1024
}
