package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/jobs"
	"flightroom/internal/plain"
	"flightroom/internal/view"
)

type style string

const (
	normal style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// say prints a line. All text from the server passes here, so none of it can steer the terminal.
func (p Process) say(w io.Writer, s style, format string, args ...any) {
	text := plain.Visible(fmt.Sprintf(format, args...))
	if s != normal && isTerminal(w) && p.getenv("NO_COLOR") == "" {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	fmt.Fprintln(w, text)
}

// printJSON escapes the hidden characters that encoding/json lets through.
func (s *session) printJSON(v any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	var out strings.Builder
	for _, r := range encoded.String() {
		if !plain.Hidden(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err := io.WriteString(s.Out, out.String())
	return err
}

func (s *session) printEvent(e change.Event) {
	styles := map[change.EventKind]style{change.EventState: faint, change.EventNote: faint, change.EventEdit: green, change.EventRefused: yellow}
	if e.Kind != change.EventQuestion && (e.Kind != change.EventState || e.State.Busy()) {
		s.say(s.Err, styles[e.Kind], "  %s", e.Text)
	}
}

// printJob prints a job's state, and if full is set also its words and its diff.
func (s *session) printJob(ctx context.Context, job view.Job, full bool) error {
	if s.json {
		return s.printJSON(job)
	}
	s.say(s.Out, bold, "%s", job.Title)
	s.say(s.Out, faint, "Job %s is %s. %s", job.ID, strings.ReplaceAll(string(job.State), "no_changes", "done, with no changes"), describeUsage(job))
	if job.Error != nil {
		s.say(s.Out, red, "%s (%s)", job.Error.Message, job.Error.Code)
	}
	if job.State == change.Proposed && wasStopped(job) {
		s.say(s.Out, yellow, "The last request was stopped. The proposal is as it was before.")
	}
	if full {
		if err := s.printChange(ctx, job); err != nil {
			return err
		}
	}
	for _, p := range job.Proposals {
		s.printProposal(p)
	}
	s.printNext(job)
	return nil
}

func describeUsage(job view.Job) string {
	u := job.Usage
	if u.Rounds == 0 {
		return ""
	}
	text := fmt.Sprintf("%s, effort %s, %d rounds, ", job.AI, job.Effort, u.Rounds)
	if u.InputTokens == nil {
		return text + "tokens unknown."
	}
	text += fmt.Sprintf("%d tokens in, %d out", *u.InputTokens, *u.OutputTokens)
	if u.UnreportedRounds > 0 {
		text += fmt.Sprintf(" (unknown for %d rounds)", u.UnreportedRounds)
	}
	if u.CostUSD != nil {
		text += fmt.Sprintf(", $%.4f", *u.CostUSD)
	}
	return text + "."
}

func (s *session) printChange(ctx context.Context, job view.Job) error {
	if job.Summary != "" {
		s.say(s.Out, normal, "\n%s", job.Summary)
	}
	if !strings.HasSuffix(job.Summary, job.Answer) {
		s.say(s.Out, normal, "\n%s", job.Answer)
	}
	s.printCautions(job)
	if job.Question != nil {
		return s.printQuestion(ctx, job)
	}
	return s.printDiffs(ctx, job, jobs.Whole)
}

func (s *session) printCautions(job view.Job) {
	for _, warning := range job.Warnings {
		s.say(s.Out, yellow, "Warning: %s", warning)
	}
	if r := job.Review; r != nil && (!r.Agreed || r.Fingerprint != job.Fingerprint) {
		s.say(s.Out, yellow, "The AI reviewer has not agreed to this version. %s", r.Objections)
	}
}

func (s *session) printQuestion(ctx context.Context, job view.Job) error {
	part := jobs.Asked
	if job.Question.Kind == change.AboutPush {
		part = jobs.Draft
	}
	err := s.printDiffs(ctx, job, part)
	s.say(s.Out, yellow, "%s", job.Question.Text)
	return err
}

func (s *session) printDiffs(ctx context.Context, job view.Job, part jobs.Part) error {
	for _, repository := range job.Repositories {
		patch, err := s.api.Diff(ctx, job.ID, repository, part)
		if err != nil {
			return err
		}
		if patch != "" && len(job.Repositories) > 1 {
			s.say(s.Out, bold, "\nIn %s:", repository)
		}
		if patch != "" {
			fmt.Fprintln(s.Out)
			s.printPatch(patch)
		}
	}
	fmt.Fprintln(s.Out)
	return nil
}

func (s *session) printPatch(patch string) {
	inHunk, inBinary := false, false
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "diff --git "):
			inHunk, inBinary = false, false
			s.say(s.Out, bold, "%s", line)
		case inBinary:
		case line == "GIT binary patch":
			inBinary = true
			s.say(s.Out, faint, "(binary file)")
		case strings.HasPrefix(line, "@@"):
			inHunk = true
			s.say(s.Out, cyan, "%s", line)
		case inHunk && line != "":
			if text, crlf := strings.CutSuffix(line, "\r"); crlf {
				line = text + "␍"
			}
			s.say(s.Out, map[byte]style{'+': green, '-': red}[line[0]], "%s", line)
		default:
			s.say(s.Out, faint, "%s", line)
		}
	}
}

func (s *session) printProposal(p view.Proposal) {
	if p.State == change.Applied && p.AppliedCommit == "" {
		s.say(s.Out, normal, "%s: nothing was left to apply", p.Repository)
		return
	}
	if p.State == change.Applied {
		s.say(s.Out, green, "%s: applied to %s as %.10s", p.Repository, p.Base, p.AppliedCommit)
		return
	}
	s.say(s.Out, normal, "%s: %s → %s, %s, CI %s", p.Repository, p.Branch, p.Base, strings.ReplaceAll(string(p.State), "_", " "), p.CI.State)
	for _, check := range p.CI.Checks {
		if check.State == change.CIFailed {
			s.say(s.Out, red, "  Failed: %s %s", check.Name, check.URL)
		}
	}
	if p.PullRequest != nil {
		s.say(s.Out, normal, "  Pull request: %s", p.PullRequest.URL)
	}
	if p.Apply != nil && p.Apply.Obstacle != nil && p.Apply.Obstacle.Code != fault.Forbidden {
		s.say(s.Out, yellow, "  No Apply: %s", p.Apply.Obstacle.Message)
	}
}

func (s *session) printNext(job view.Job) {
	if next := nextCommand(job); next != "" && !s.noHints {
		s.say(s.Out, faint, "Next: flightroom %s", next)
	}
}

// nextCommand returns the most sensible of the commands that the server allows, or "".
func nextCommand(job view.Job) string {
	can := func(action change.Action) bool { return job.Allowed[action].Possible }
	obstacle := job.Allowed[change.DoApply].Obstacle
	switch {
	case job.State.Busy():
		return "show " + job.ID + " --follow"
	case can(change.DoAnswer):
		return "answer " + job.ID + " yes|no --question " + job.Question.ID
	case can(change.DoRetryPush):
		return "retry-push " + job.ID
	case can(change.DoFixCI):
		return "fix-ci " + job.ID
	case can(change.DoAdopt):
		return "adopt " + job.ID
	case can(change.DoUpdate) && obstacle != nil && obstacle.Code == fault.Conflict:
		return "update " + job.ID
	case can(change.DoApply):
		return "apply " + job.ID + " --fingerprint " + job.Fingerprint
	case can(change.DoPullRequest):
		return "pr " + job.ID + " --fingerprint " + job.Fingerprint
	}
	return ""
}
