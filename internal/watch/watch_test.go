package watch_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/hostrepo"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/store"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/storetest"
	"flightroom/internal/watch"
)

// site is a fake host with one repository and a commit in it that has passed CI.
type site struct {
	hosttest.Host
	repo    hosttest.Repo
	commit  string
	stalled atomic.Bool
}

func newSite(h hosttest.Host) *site {
	s := &site{Host: h, repo: h.Create("app", gittest.Files{"a": "a"})}
	s.commit = s.repo.Commit("work", gittest.Files{"b": "b"})
	s.repo.Report(s.commit, change.Check{Name: "test", State: change.CIPassed})
	return s
}

// world is a watcher on a made-up clock. It plays the queue, and reaches its hosts without a network.
type world struct {
	*testing.T
	*watch.Watcher
	sites   []*site
	user    org.User
	project org.Project
	// due is when each job's task runs next.
	due map[string]time.Time
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	s := w.sites[slices.IndexFunc(w.sites, func(s *site) bool { return s.Account().URL == "http://"+r.URL.Host })]
	if s.stalled.Load() {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	answer := httptest.NewRecorder()
	s.ServeHTTP(answer, r)
	return answer.Result(), nil
}

// undescribed has no pull request to rewrite.
type undescribed struct{ watch.Proposals }

func (undescribed) Complete(context.Context, *change.Job, change.Target, *change.Sighting) error {
	return nil
}

func inWorld(t *testing.T, test func(*world), sites ...*site) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, sites: sites, due: map[string]time.Time{}, user: org.User{ID: "u", Email: "a@example.test", Role: org.Member}, project: org.Project{ID: "p", Name: "shop"}}
		db := storetest.Open(t, storetest.SQLite(t))
		w.Watcher = &watch.Watcher{DB: db, Remotes: hostrepo.New(db, nil, &http.Client{Transport: w}, nil), Proposals: undescribed{}, Log: slog.New(slog.DiscardHandler)}
		w.must(db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
			w.must(tx.SaveUser(ctx, &w.user))
			w.must(tx.SaveProject(ctx, &w.project))
			for i, s := range sites {
				s.Limit(5000)
				id, account := fmt.Sprint(i), s.Account()
				w.must(tx.SaveConnection(ctx, &org.Connection{ID: id, Name: id, Provider: account.Kind, URL: account.URL, Token: org.Secret(account.Token)}))
				w.must(tx.SaveRepository(ctx, &org.Repository{ID: id, Name: id, ProjectID: "p", ConnectionID: id, URL: s.repo.URL(), BaseBranch: "main"}))
			}
			return nil
		}))
		test(w)
	})
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// propose adds a job with a pull request on each of the numbered sites.
func (w *world) propose(sites ...int) string {
	id := fmt.Sprint("job-", len(w.due))
	job := &change.Job{ID: id, ProjectID: "p", State: change.Queued, Turns: []change.Turn{{By: change.Person{ID: "u"}}}}
	for _, i := range sites {
		s := w.sites[i]
		w.must(os.WriteFile(filepath.Join(s.repo.View().Dir, "refs", "heads", id), []byte(s.commit), 0o600))
		t := change.Target{Repository: fmt.Sprint(i), RepositoryID: fmt.Sprint(i), Base: "main"}
		repository, err := w.Remotes.Of(w.Context(), t)
		w.must(err)
		pr, err := repository.Host.OpenPullRequest(w.Context(), repository.URL, providers.NewPullRequest{Branch: id, Base: "main"})
		w.must(err)
		t.Proposal = &change.Proposal{State: change.InReview, Branch: id, Commit: s.commit, PullRequest: &pr, CI: change.CI{State: change.CINone}}
		job.Targets = append(job.Targets, t)
	}
	job.State = change.Proposed
	w.must(w.DB.Write(w.Context(), func(ctx context.Context, tx *store.Tx) error { return tx.CreateJob(ctx, job) }))
	w.due[id] = time.Now()
	return id
}

func (w *world) job(id string) *change.Job {
	job, err := w.DB.Job(w.Context(), id)
	w.must(err)
	return job
}

// run does the tasks that fall due within a span, with as many workers as a replica has.
func (w *world) run(span time.Duration) {
	ctx, cancel := context.WithTimeout(w.Context(), span)
	defer cancel()
	workers := make(chan struct{}, limits.TasksAtOnce)
	var mu sync.Mutex
	var tasks sync.WaitGroup
	mu.Lock()
	for id, due := range w.due {
		task := store.Look{Job: id, Watch: w.job(id).Watch}
		tasks.Go(func() {
			for {
				select {
				case <-ctx.Done():
					mu.Lock()
					defer mu.Unlock()
					w.due[id] = due
					return
				case <-time.After(time.Until(due)):
				}
				workers <- struct{}{}
				try, cancel := context.WithTimeout(w.Context(), limits.TaskTime)
				wait, err := w.Look(try, task, 1)
				cancel()
				<-workers
				if err != nil || wait == store.Done {
					w.Errorf("%s ended: %v", id, err)
					return
				}
				due = time.Now().Add(wait)
			}
		})
	}
	mu.Unlock()
	tasks.Wait()
}

func (w *world) wantCI(id string, target int, want change.CIState) {
	w.Helper()
	if got := w.job(id).Targets[target].Proposal.CI.State; got != want {
		w.Errorf("CI of %s is %s, want %s", id, got, want)
	}
}

// GitLab counts every request, and GitHub all but "unchanged".
func onBothKinds(t *testing.T, test func(*world, *site)) {
	for name, start := range map[string]func(testing.TB) hosttest.Host{"github": hosttest.GitHub, "gitlab": hosttest.GitLab} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(start(t))
			inWorld(t, func(w *world) { test(w, s) }, s)
		})
	}
}

func TestFiftyFreshPullRequestsCostAtMostAThousandRequests(t *testing.T) {
	onBothKinds(t, func(w *world, s *site) {
		for range 50 {
			w.propose(0)
		}
		w.run(90 * time.Second)
		w.Logf("%+v", s.Usage())
		if s.Usage().Counted > 1000 {
			w.Error("that is too many")
		}
		for id := range w.due {
			w.wantCI(id, 0, change.CIPassed)
		}
	})
}

func TestFiveHundredQuietPullRequestsCostUnderFiveHundredRequestsAnHour(t *testing.T) {
	onBothKinds(t, func(w *world, s *site) {
		for range 500 {
			w.propose(0)
		}
		time.Sleep(48 * time.Hour)
		w.run(2 * time.Hour) // On GitLab, that many full looks at once take more than one hour's allowance.
		s.repo.Edit(1, "work", providers.PullRequestText{})
		before := s.Usage().Requests
		w.run(time.Hour)
		// The hours before held the day's one full look at each.
		hourly := s.Usage().Requests - before + (before-2*500)/24
		w.Logf("%d requests in a quiet hour, and %d with its share of the full looks", s.Usage().Requests-before, hourly)
		if hourly >= 500 {
			w.Error("that is too many")
		}
		if base := w.job("job-0").Targets[0].Proposal.PullRequest.Base; base != "work" {
			w.Errorf("the oldest pull request's new base was missed: %s", base)
		}
	})
}

func TestAWatchedJobStaysFresh(t *testing.T) {
	s := newSite(hosttest.GitHub(t))
	inWorld(t, func(w *world) {
		id := w.propose(0)
		w.run(48 * time.Hour)
		for _, state := range []change.CIState{change.CIPending, change.CIPassed} {
			s.repo.Report(s.commit, change.Check{Name: "test", State: state})
			time.Sleep(limits.WatchedLook)
			w.must(w.Soon(w.Context(), w.job(id)))
			w.due[id] = time.Now()
			w.run(time.Second)
			w.wantCI(id, 0, state)
		}
	}, s)
}

func TestAStalledHostHoldsUpNoOther(t *testing.T) {
	dead, good := newSite(hosttest.GitHub(t)), newSite(hosttest.GitLab(t))
	inWorld(t, func(w *world) {
		onBoth := w.propose(0, 1)
		dead.stalled.Store(true)
		defer dead.stalled.Store(false)
		time.AfterFunc(limits.SharedLookTime+time.Second, func() {
			w.wantCI(onBoth, 0, change.CIUnknown)
			w.wantCI(onBoth, 1, change.CIPassed)
		})
		w.run(time.Minute)

		dead.stalled.Store(false)
		for range 2 * limits.TasksAtOnce {
			w.propose(0)
		}
		id := w.propose(1)
		dead.stalled.Store(true)
		time.AfterFunc(2*time.Second, func() { good.repo.Report(good.commit, change.Check{Name: "test", State: change.CIPending}) })
		time.AfterFunc(5*time.Second, func() { w.wantCI(id, 0, change.CIPending) })
		w.run(time.Minute)
	}, dead, good)
}

func TestALookThatShutdownCutsShortKeepsTheVerdict(t *testing.T) {
	s := newSite(hosttest.GitHub(t))
	inWorld(t, func(w *world) {
		id := w.propose(0)
		w.run(time.Minute)
		time.Sleep(time.Minute)
		s.stalled.Store(true)
		ctx, shutDown := context.WithCancel(w.Context())
		time.AfterFunc(time.Second, shutDown)
		_, err := w.Look(ctx, store.Look{Job: id, Watch: w.job(id).Watch}, 1)
		w.must(err)
		w.wantCI(id, 0, change.CIPassed)
	}, s)
}

func TestALookWithNoBudgetWaitsForTheResetAndClaimsNothing(t *testing.T) {
	s := newSite(hosttest.GitHub(t))
	inWorld(t, func(w *world) {
		known := w.propose(0)
		w.run(time.Second)
		s.Limit(2)
		unread := w.propose(0)
		w.run(time.Minute)
		w.wantCI(known, 0, change.CIPassed)
		w.wantCI(unread, 0, change.CIUnknown)
		before := s.Usage()
		w.run(50 * time.Minute)
		if s.Usage() != before {
			w.Errorf("went from %+v to %+v", before, s.Usage())
		}
		s.Limit(5000)
		w.run(15 * time.Minute)
		w.wantCI(unread, 0, change.CIPassed)
	}, s)
}
