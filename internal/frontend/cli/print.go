package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf16"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
)

// Style is how a line looks on a terminal.
type Style string

// The styles.
const (
	Normal Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Say prints a line. All text from the server passes here, so none of it can steer the terminal.
func (p Process) Say(w io.Writer, s Style, format string, args ...any) {
	text := safetext.Visible(fmt.Sprintf(format, args...))
	if s != Normal && IsTerminal(w) && p.Getenv("NO_COLOR") == "" {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	fmt.Fprintln(w, text)
}

// PrintJSON escapes the hidden characters that encoding/json lets through.
func (p Process) PrintJSON(v any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	var out strings.Builder
	for _, r := range encoded.String() {
		if !safetext.Hidden(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	if p.output != nil {
		p.output.hasJSON = true
	}
	_, err := io.WriteString(p.Out, out.String())
	return err
}

func (s *session) printEvent(e change.Event) {
	styles := map[change.EventKind]Style{change.EventState: Faint, change.EventNote: Faint, change.EventEdit: Green, change.EventRefused: Yellow}
	if e.Kind != change.EventQuestion && (e.Kind != change.EventState || e.State.Busy()) {
		s.Say(s.Err, styles[e.Kind], "  %s", e.Text)
	}
}

// printJob prints a job's state, and if full is set also its words and its diff.
func (s *session) printJob(ctx context.Context, job apitypes.Job, full bool) error {
	if s.json {
		return s.PrintJSON(job)
	}
	s.Say(s.Out, Bold, "%s", job.Title)
	s.Say(s.Out, Faint, "Job %s is %s. %s", job.ID, strings.ReplaceAll(string(job.State), "no_changes", "done, with no changes"), describeUsage(job))
	if job.Delay != "" {
		s.Say(s.Out, Yellow, "%s", job.Delay)
	}
	if job.Ticket != "" {
		s.Say(s.Out, Faint, "Ticket: %s", job.Ticket)
	}
	if job.Issue != nil {
		s.Say(s.Out, Faint, "Issue: %s %s", job.Issue.Title, job.Issue.URL)
	}
	if job.Error != nil {
		s.Say(s.Out, Red, "%s", describeRefusal(job.Error.Message, job.Error.Code, job.Error.URL))
	}
	if job.State == change.Proposed && wasStopped(job) {
		s.Say(s.Out, Yellow, "The last request was stopped. The proposal is as it was before.")
	}
	if full {
		if err := s.printChange(ctx, job); err != nil {
			return err
		}
	}
	for _, p := range job.Proposals {
		s.printProposal(p)
		if p.Revert == change.RevertLanded {
			s.Say(s.Out, Yellow, "  The job %s has reverted this.", p.RevertedBy)
		}
		s.printFetch(ctx, job, p)
	}
	s.printNext(job)
	return nil
}

func describeUsage(job apitypes.Job) string {
	u := job.Usage
	if u.Rounds == 0 {
		return ""
	}
	text := fmt.Sprintf("%s, effort %s, %s, ", job.AI, job.Effort, safetext.Count(u.Rounds, "round", "rounds"))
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

func (s *session) printChange(ctx context.Context, job apitypes.Job) error {
	if job.Summary != "" {
		s.Say(s.Out, Normal, "\n%s", job.Summary)
	}
	if !strings.HasSuffix(job.Summary, job.Answer) {
		s.Say(s.Out, Normal, "\n%s", job.Answer)
	}
	s.printCautions(job)
	if job.Question != nil {
		return s.printQuestion(ctx, job)
	}
	return s.printDiffs(ctx, job, jobs.Whole)
}

func (s *session) printCautions(job apitypes.Job) {
	for _, warning := range job.Warnings {
		s.Say(s.Out, Yellow, "Warning: %s", warning)
	}
	if r := job.Review; r != nil && (!r.Agreed || r.Fingerprint != job.Fingerprint) {
		s.Say(s.Out, Yellow, "The AI reviewer has not agreed to this version. %s", r.Objections)
	}
}

func (s *session) printQuestion(ctx context.Context, job apitypes.Job) error {
	part := jobs.Asked
	if job.Question.Kind == change.AboutPush {
		part = jobs.Draft
	}
	err := s.printDiffs(ctx, job, part)
	s.Say(s.Out, Yellow, "%s", job.Question.Text)
	return err
}

func (s *session) printDiffs(ctx context.Context, job apitypes.Job, part jobs.Part) error {
	for _, repository := range job.Repositories {
		patch, err := s.api.Diff(ctx, job.ID, repository, part)
		if err != nil {
			return err
		}
		if patch != "" && len(job.Repositories) > 1 {
			s.Say(s.Out, Bold, "\nIn %s:", repository)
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
			inHunk = false
			inBinary = false
			s.Say(s.Out, Bold, "%s", line)
		case inBinary:
		case line == "GIT binary patch":
			inBinary = true
			s.Say(s.Out, Faint, "(binary file)")
		case strings.HasPrefix(line, "@@"):
			inHunk = true
			s.Say(s.Out, Cyan, "%s", line)
		case inHunk && line != "":
			if text, crlf := strings.CutSuffix(line, "\r"); crlf {
				line = text + "␍"
			}
			s.Say(s.Out, map[byte]Style{'+': Green, '-': Red}[line[0]], "%s", line)
		default:
			s.Say(s.Out, Faint, "%s", line)
		}
	}
}

func (s *session) printProposal(p apitypes.Proposal) {
	if p.State == change.Applied && p.AppliedCommit == "" {
		s.Say(s.Out, Normal, "%s: nothing was left to apply", p.Name())
		return
	}
	if p.State == change.Applied {
		s.Say(s.Out, Green, "%s: applied to %s as %.10s", p.Name(), p.Base, p.AppliedCommit)
		return
	}
	s.Say(s.Out, Normal, "%s: %s → %s, %s, CI %s", p.Name(), p.Branch, p.Base, strings.ReplaceAll(string(p.State), "_", " "), p.CI.State)
	if p.CI.Error != nil && (p.State == change.Open || p.State == change.InReview) {
		s.Say(s.Out, Yellow, "  %s", p.CI.Error.Message)
	}
	for _, check := range p.CI.Checks {
		if check.State == change.CIFailed {
			s.Say(s.Out, Red, "  Failed: %s %s", check.Name, check.URL)
		}
	}
	if p.PullRequest != nil {
		s.Say(s.Out, Normal, "  Pull request: %s", p.PullRequest.URL)
	}
	if names := p.Reviews.ApprovedBy; len(names) > 0 {
		s.Say(s.Out, Green, "  Approved by %s", strings.Join(names, ", "))
	}
	if names := p.Reviews.ChangesRequestedBy; len(names) > 0 {
		s.Say(s.Out, Yellow, "  Changes requested by %s", strings.Join(names, ", "))
	}
	if p.Apply != nil && p.Apply.Obstacle != nil && p.Apply.Obstacle.Code != fault.Forbidden {
		s.Say(s.Out, Yellow, "  No Apply: %s", p.Apply.Obstacle.Message)
	}
}

func (s *session) printNext(job apitypes.Job) {
	if next := nextCommand(job); next != "" && !s.noHints {
		s.Say(s.Out, Faint, "Next: flightroom %s", next)
	}
}

// ciFailed holds where Apply is possible only against advice.
func ciFailed(p apitypes.Proposal) bool { return p.CI.State == change.CIFailed }

func changesRequested(p apitypes.Proposal) bool { return len(p.Reviews.ChangesRequestedBy) > 0 }

// nextCommand returns the most sensible of the commands that the server allows, or "".
func nextCommand(job apitypes.Job) string {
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
	case can(change.DoFollowUp) && slices.ContainsFunc(job.Proposals, changesRequested):
		return "follow-up " + job.ID + " --review-comments"
	case can(change.DoAdopt):
		return "adopt " + job.ID
	case can(change.DoUpdate) && obstacle != nil && obstacle.Code == fault.Conflict:
		return "update " + job.ID
	case can(change.DoApply) && !slices.ContainsFunc(job.Proposals, ciFailed):
		return "apply " + job.ID + " --fingerprint " + job.Fingerprint
	case can(change.DoPullRequest):
		return "pr " + job.ID + " --fingerprint " + job.Fingerprint
	case can(change.DoFollowUp) && slices.ContainsFunc(job.Proposals, ciFailed):
		return "follow-up " + job.ID + ` "WHAT TO TRY"`
	}
	return ""
}
