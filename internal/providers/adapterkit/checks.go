package adapterkit

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

// Check is a CI job or status whose log has not been fetched.
type Check struct {
	Name  string
	State change.CIState
	URL   string
	// Cancelled marks a failure that did not run to its end, so that its log explains nothing.
	Cancelled bool
	// Incidental marks what the adapter knows to be no test. Well-known names need no mark.
	Incidental bool
	// Summary stands in for a log that cannot be fetched.
	Summary string
	// Log may be nil. It is called only if the check failed. With an error it may return a lesser text.
	Log func(ctx context.Context) (string, error)
	// Run tells this run of the check from every other, so that its log is fetched once.
	Run string
}

// incidentalName matches scans, previews and paperwork, which report whether or not any test ran.
var incidentalName = regexp.MustCompile(`(?i)^(?:codeql|analyze \([^)]+\)|code[ _-]scanning|dependabot|dependency[ _-](?:review|scanning)|` +
	`container_scanning|secret_detection|code_quality|(?:[\w-]+-)?sast|gemnasium-[\w-]+|semgrep(?:-cloud-platform)?|gitguardian|` +
	`(?:security|license|code)/snyk|socket security|vercel|netlify|deploy/netlify|cloudflare pages|license/cla|dco)(?:$|[/:]| [(/–-]| (?:advanced|analysis|preview|security checks))`)

func (c Check) isIncidental() bool { return c.Incidental || incidentalName.MatchString(c.Name) }

// WithWhole returns what counts of a pipeline. It adds the pipeline itself where its
// jobs do not tell its state: it may have failed before any began, or have more to come.
func WithWhole(jobs []Check, whole Check) []Check {
	isBroken := func(job Check) bool { return job.State == change.CIFailed && !job.Cancelled }
	if slices.ContainsFunc(jobs, isBroken) {
		// The others were cancelled because that one failed.
		jobs = slices.DeleteFunc(jobs, func(job Check) bool { return job.Cancelled })
	}
	states := make([]change.Check, len(jobs))
	for i := range jobs {
		jobs[i].Incidental = jobs[i].Incidental || whole.isIncidental()
		states[i].State = jobs[i].State
	}
	told := change.Verdict(states).State
	if told == whole.State || told == change.CIFailed || whole.State == change.CIPassed && len(jobs) > 0 {
		return jobs
	}
	return append(jobs, whole)
}

// Checks returns the verdict on a commit, with logs for the first few failures.
func (h *Host) Checks(ctx context.Context, repository string, revision providers.Revision) (change.CI, error) {
	ci, err := on(ctx, h, repository, func(ctx context.Context, repo Repo) (change.CI, error) {
		found, err := h.adapter.Checks(ctx, repo, revision)
		if err != nil || len(found) == 0 {
			return change.Verdict(nil), err
		}
		checks := make([]change.Check, len(found))
		for i, check := range found {
			checks[i] = change.Check{Name: providers.OneLine(check.Name, limits.NameBytes), State: check.State, URL: webURL(check.URL)}
			checks[i].Incidental = check.State == change.CIPassed && check.isIncidental()
			if check.State == change.CIFailed {
				checks[i].Log = providers.OneLine(redact(check.Summary, h.account.Token), limits.HostReasonCharacters)
			}
		}
		var downloads sync.WaitGroup
		for _, i := range worthALog(found) {
			downloads.Go(func() { checks[i].Log = h.log(ctx, repo.String()+revision.Commit, found[i]) })
		}
		downloads.Wait()
		return change.Verdict(checks), nil
	})
	if reason, failed := fault.As(err); failed {
		ci = change.CI{State: change.CIUnknown, Error: reason}
	}
	return ci, err
}

// worthALog returns the indexes of the checks that get one, real failures first.
func worthALog(checks []Check) []int {
	var broken, cancelled []int
	for i, check := range checks {
		switch {
		case check.State != change.CIFailed || check.Log == nil:
		case check.Cancelled:
			cancelled = append(cancelled, i)
		default:
			broken = append(broken, i)
		}
	}
	all := slices.Concat(broken, cancelled)
	return all[:min(len(all), limits.CheckLogs)]
}

type keptLog struct {
	tail string
	// retry is when to try again for a log that could not be fetched. It is zero for a whole one.
	retry time.Time
}

// log never fails: the verdict stands without it.
func (h *Host) log(ctx context.Context, commit string, check Check) string {
	key := strings.Join([]string{commit, check.Name, check.Run}, "\n")
	_, background := providers.InBackground(ctx)
	if kept, ok := h.logs.get(key); ok && (kept.retry.IsZero() || background && time.Now().Before(kept.retry)) {
		return kept.tail
	}
	ctx, cancel := context.WithTimeout(ctx, limits.CheckLogTime)
	defer cancel()
	var log string
	err := unpanicked(func() (err error) {
		log, err = check.Log(ctx)
		return err
	})
	kept := keptLog{tail: strings.Clone(Tail(redact(cmp.Or(strings.TrimSpace(log), check.Summary), h.account.Token)))}
	if err != nil {
		kept.retry = time.Now().Add(limits.CheckLogRetry)
	}
	h.logs.put(key, kept, len(kept.tail))
	return kept.tail
}
