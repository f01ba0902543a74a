package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"flightroom/internal/providers/adapterkit"
)

// report returns a job's log, or else what the check run says of itself.
func (s session) report(ctx context.Context, run *gh.CheckRun) (string, error) {
	var missed error
	if run.GetApp().GetSlug() == "github-actions" {
		// A job and its check run share an id.
		log, err := s.jobLog(ctx, run.GetID())
		if err == nil {
			return log, nil
		}
		if !adapterkit.Refused(err, http.StatusGone) {
			missed = err // It is worth another try, unless it has expired.
		}
	}
	lines := []string{run.GetOutput().GetText(), run.GetOutput().GetSummary()}
	annotations, _, err := s.Checks.ListCheckRunAnnotations(ctx, s.owner, s.name, run.GetID(), new(page(1)))
	for _, a := range annotations {
		if a.GetAnnotationLevel() != "notice" {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", a.GetPath(), a.GetStartLine(), a.GetMessage()))
		}
	}
	return strings.Join(lines, "\n"), errors.Join(missed, err)
}

// jobLog ends at the last error: what follows is the runner cleaning up.
func (s session) jobLog(ctx context.Context, job int64) (string, error) {
	var download strings.Builder
	_, err := s.get(adapterkit.ForLog(ctx), fmt.Sprintf("actions/jobs/%d/logs", job), &download)
	log := download.String()
	if i := strings.LastIndex(log, "##[error]"); i >= 0 {
		last, _, _ := strings.Cut(log[i:], "\n")
		log = log[:i] + last
	}
	return log, err
}
