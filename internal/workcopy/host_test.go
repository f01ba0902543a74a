package workcopy

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/gittest"
)

func TestTokenNeverFollowsARedirectToAnotherOrigin(t *testing.T) {
	t.Parallel()
	var visits atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer other.Close()
	f := setup(t, gittest.Files{"a": "a"})
	commit := f.propose("x")
	f.repo.Commit("main", gittest.Files{"b": "b"})
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		f.host.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == method {
				http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusTemporaryRedirect)
			}
			return r.Method == method
		})
		f.refused(f.warm(), fault.RepositoryUnreachable, "moved")
		f.refused(f.push("ai/x", "", commit), fault.RepositoryUnreachable, "moved")
	}
	f.equal(visits.Load(), int64(0))
}

func TestRenamedRepositoryIsFollowedOnItsOrigin(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "a"})
	f.remote.URL = f.host.URL + "/old.git"
	f.host.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		rest, old := strings.CutPrefix(r.URL.RequestURI(), "/old.git")
		if old {
			http.Redirect(w, r, f.repo.URL+rest, http.StatusMovedPermanently)
		}
		return old
	})
	f.check(f.push("ai/x", "", f.propose("x")))
}

func TestHostFailuresAreNamed(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "a"})
	for _, c := range []struct {
		status       int
		kind, reason string
	}{
		{401, "text/plain", "bad_token"}, {203, "text/html", "bad_token"}, {302, "text/html", "bad_token"}, {200, "text/html", "bad_token"},
		{403, "text/plain", "no_access"}, {404, "text/plain", "not_found"}, {429, "text/plain", "rate_limited"},
		{502, "text/plain", "host_error"}, {200, "text/plain", "not_git"},
	} {
		f.host.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Content-Type", c.kind)
			w.Header().Set("Location", "/sign_in")
			w.WriteHeader(c.status)
			fmt.Fprint(w, "you sent ", gittest.Token)
			return true
		})
		f.refused(f.warm(), fault.RepositoryUnreachable, c.reason)
	}
	for _, address := range []string{"file://" + f.repo.Dir, f.repo.Dir, strings.Replace(f.repo.URL, "//", "//x:"+gittest.Token+"@", 1)} {
		f.remote.URL = address
		f.refused(f.warm(), fault.RepositoryUnreachable, "bad_address")
	}
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	f.remote.URL = untrusted.URL
	f.refused(f.warm(), fault.RepositoryUnreachable, "bad_certificate")
}

func TestStalledOrCutOffHost(t *testing.T) {
	t.Parallel()
	f := setup(t, manyFiles(20, 2000))
	f.check(f.warm())
	before := f.onDisk()
	f.repo.Commit("main", gittest.Files{"new": noise(99, 200_000)})

	for _, abort := range []bool{false, true} {
		f.onPost("git-upload-pack", func(w http.ResponseWriter, r *http.Request) {
			answer := f.gitSays(w, r)
			if _, _ = w.Write(answer[:len(answer)/2]); abort {
				panic(http.ErrAbortHandler)
			}
		})
		f.refused(f.warm(), fault.RepositoryUnreachable, "cut_off")
	}
	patient := f.cache.silence
	f.cache.silence = 500 * time.Millisecond
	f.hangHalfway()
	f.refused(f.warm(), fault.RepositoryUnreachable, "stalled")
	f.host.Intercept(func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true })
	f.refused(f.warm(), fault.RepositoryUnreachable, "stalled")
	f.equal(f.onDisk(), before)

	f.cache.silence = patient
	f.host.Intercept(nil)
	f.mirrors("main")
}
