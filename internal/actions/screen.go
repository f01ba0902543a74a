package actions

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
	"flightroom/internal/plain"
	"flightroom/internal/policy"
	"flightroom/internal/secrets"
	"flightroom/internal/store"
	"flightroom/internal/view"
)

// withheld stands for text that may quote what an assistant is not to see.
const withheld = "(Policy withholds this from assistants. It is in the console.)"

// screen decides what an assistant sees of one project's jobs.
type screen struct {
	db    *store.DB
	url   string
	rules policy.Effective
	// noAI keeps back everything that comes from a repository, file names included.
	noAI bool
	// logBytes is the room left for CI logs, and sending lists those that took some.
	logBytes int
	sending  []change.Excerpt
}

func (k *call) screen(ctx context.Context) (*screen, error) {
	rules, rulesErr := k.DB.Policy(ctx, k.projectID, k.ID)
	ais, aisErr := k.DB.ProjectAIs(ctx, k.projectID)
	return &screen{db: k.DB, url: k.PublicURL, rules: rules, noAI: len(ais) == 0}, cmp.Or(rulesErr, aisErr)
}

// show returns one job as the API would, less what the screen keeps back.
func (k *call) show(ctx context.Context, s *screen, job *change.Job) (view.Job, error) {
	obstacles, err := k.Apply.Outlook(ctx, k.Actor, job)
	if err != nil {
		return view.Job{}, err
	}
	shown, err := s.job(ctx, job, obstacles)
	if err != nil {
		return view.Job{}, err
	}
	return shown, k.receipt(ctx, s.sending)
}

// receipt is committed before the excerpts leave. It names no job, as a job's receipts are what its own agent saw.
func (k *call) receipt(ctx context.Context, excerpts []change.Excerpt) error {
	if len(excerpts) == 0 {
		return nil
	}
	return k.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		return tx.AddReceipts(ctx, store.Delivery{Project: k.projectName, AI: k.Reader}, excerpts)
	})
}

// hides reports whether a path is kept back. A yes to a read question was for one job's AI alone.
func (s *screen) hides(path string) bool {
	return s.noAI || path != "" && gate.Judge(s.rules, policy.Read, path).Action != policy.Allow
}

func (s *screen) job(ctx context.Context, j *change.Job, obstacles map[string]*fault.Error) (view.Job, error) {
	sent, err := s.db.Sent(ctx, j.ID)
	if err != nil {
		return view.Job{}, err
	}
	// What the agent wrote may quote any file that it read or changed.
	mayQuote := s.noAI || slices.ContainsFunc(sent, func(e change.Excerpt) bool { return s.hides(e.Path) })
	visible := func(files []view.File) []view.File {
		kept := slices.DeleteFunc(files, func(f view.File) bool { return s.hides(f.Path) || s.hides(f.From) })
		mayQuote = mayQuote || len(kept) < len(files)
		return kept
	}
	v := view.NewJob(j, s.url, obstacles)
	for i := range v.Proposals {
		p := &v.Proposals[i]
		p.Files, p.CI.Checks = visible(p.Files), s.checks(*p)
	}
	for i := range v.Drafts {
		v.Drafts[i].Files = visible(v.Drafts[i].Files)
	}
	if q := v.Question; q != nil {
		// A question about a read names the very file that policy guards.
		if q.Files = visible(q.Files); q.Kind == change.AboutRead {
			q.Text = withheld
		}
	}
	for _, text := range prose(&v) {
		if *text = secrets.Mask(*text); mayQuote && *text != "" {
			*text = withheld
		}
	}
	if mayQuote {
		withholdNames(&v)
	}
	return v, nil
}

// prose returns the texts of a job that a model wrote, or that quote a file.
func prose(v *view.Job) []*string {
	texts := []*string{&v.Title, &v.Summary, &v.Answer}
	for i := range v.Turns {
		if texts = append(texts, &v.Turns[i].Answer); v.Turns[i].Kind == change.Drop || v.Turns[i].Kind == change.Revert {
			texts = append(texts, &v.Turns[i].Request) // made from a path or a title
		}
	}
	if v.Reverts != "" {
		texts = append(texts, &v.Request)
	}
	for i := range v.Warnings {
		texts = append(texts, &v.Warnings[i])
	}
	if v.Question != nil {
		texts = append(texts, &v.Question.Text)
	}
	if v.Review != nil {
		texts = append(texts, &v.Review.Objections)
	}
	return texts
}

// withholdNames blanks what is made from a title or may list paths.
func withholdNames(v *view.Job) {
	v.Error = codeOnly(v.Error)
	for i := range v.Proposals {
		p := &v.Proposals[i]
		if p.Branch = ""; p.Apply != nil {
			p.Apply.Obstacle = codeOnly(p.Apply.Obstacle)
		}
	}
}

func codeOnly(f *fault.Error) *fault.Error {
	if f == nil {
		return nil
	}
	return &fault.Error{Code: f.Code, Reason: f.Reason, Message: withheld}
}

// checks returns a proposal's checks with as much of their logs as may be seen and fits.
func (s *screen) checks(p view.Proposal) []change.Check {
	if s.noAI {
		return nil
	}
	checks := slices.Clone(p.CI.Checks)
	for i, check := range checks {
		checks[i].Name, checks[i].Log = secrets.Mask(check.Name), ""
		if check.Log == "" || s.logBytes == 0 {
			continue
		}
		log := gate.ScreenLog(s.rules, check.Log)
		if len(log) > s.logBytes {
			checks[i].Log = "(There is no room for this log. It is in the console.)"
			continue
		}
		checks[i].Log, s.logBytes = log, s.logBytes-len(log)
		s.sending = append(s.sending, change.Excerpt{
			Repository: p.Repository, Path: "CI log: " + plain.Line(checks[i].Name, limits.NameCharacters), Hash: p.Commit,
			FirstLine: 1, LastLine: strings.Count(strings.TrimSuffix(log, "\n"), "\n") + 1,
		})
	}
	return checks
}
