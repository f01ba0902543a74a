package redact

import (
	"context"
	"slices"
	"strings"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/limits"
)

// Job returns a job as the API would, less what is kept back, and with at most
// logBytes of its CI logs. It uses j up.
func (s Screen) Job(ctx context.Context, j *change.Job, outlook *change.Outlook, logBytes int) (apitypes.Job, error) {
	sent, err := s.DB.Sent(ctx, j.ID)
	if err != nil {
		return apitypes.Job{}, err
	}
	if s.rules, err = s.DB.RulesFor(ctx, s.rules, j); err != nil {
		return apitypes.Job{}, err
	}
	// What the agent wrote may quote any file that it read or changed.
	mayQuote := s.noAI || slices.ContainsFunc(sent, func(e change.Excerpt) bool { return s.hides(e.Repository, e.Path) })
	for _, turn := range j.Turns {
		mayQuote = mayQuote || slices.ContainsFunc(slices.Concat(turn.Drop, turn.LeftOut), func(p change.Place) bool { return s.hides(p.Repository, p.Path) })
	}
	linked := map[string]bool{}
	for _, t := range j.Targets {
		for _, f := range t.Whole().Joined() {
			linked[f.Path] = linked[f.Path] || slices.ContainsFunc(f.Aliases, func(alias string) bool { return s.hides(t.Repository, alias) })
		}
	}
	visible := func(repository string, files []apitypes.File) []apitypes.File {
		kept := slices.DeleteFunc(files, func(f apitypes.File) bool {
			return s.hides(repository, f.Path) || s.hides(repository, f.From) || linked[f.Path]
		})
		mayQuote = mayQuote || len(kept) < len(files)
		return kept
	}
	v, sending := apitypes.NewJob(j, s.PublicURL, outlook), logs{room: logBytes}
	for i := range v.Proposals {
		p := &v.Proposals[i]
		p.Files, p.CI.Checks = visible(p.Repository, p.Files), s.checks(ctx, j, *p, &sending)
	}
	for i := range v.Drafts {
		v.Drafts[i].Files = visible(v.Drafts[i].Repository, v.Drafts[i].Files)
	}
	if q := v.Question; q != nil {
		// A question about a read names the very file that policy guards.
		q.Files = visible(q.Repository, q.Files)
		if q.Kind == change.AboutRead {
			q.Text = withheld
		}
	}
	for _, text := range prose(&v) {
		*text = secrets.Mask(*text)
		if mayQuote && *text != "" {
			*text = withheld
		}
	}
	if mayQuote {
		withholdNames(&v)
	}
	return v, s.receipt(ctx, sending.excerpts)
}

// prose returns the texts of a job that a model wrote, or that quote a file.
func prose(v *apitypes.Job) []*string {
	texts := []*string{&v.Title, &v.Summary, &v.Answer}
	for i := range v.Turns {
		texts = append(texts, &v.Turns[i].Answer)
		if v.Turns[i].Kind == change.Drop || v.Turns[i].Kind == change.Revert {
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
func withholdNames(v *apitypes.Job) {
	v.Error = codeOnly(v.Error)
	for action, outlook := range v.Allowed {
		outlook.Obstacle = codeOnly(outlook.Obstacle)
		v.Allowed[action] = outlook
	}
	for i := range v.Proposals {
		p := &v.Proposals[i]
		p.Branch = ""
		if p.Apply != nil {
			p.Apply.Obstacle = codeOnly(p.Apply.Obstacle)
		}
	}
}

// logs are the CI logs about to be sent, and the bytes left for more.
type logs struct {
	excerpts []change.Excerpt
	room     int
}

// checks returns a proposal's checks with as much of their logs as may be seen and fits.
func (s Screen) checks(ctx context.Context, j *change.Job, p apitypes.Proposal, sending *logs) []change.Check {
	if s.noAI {
		return nil
	}
	checks := slices.Clone(p.CI.Checks)
	for i, check := range checks {
		checks[i].Name = secrets.Mask(check.Name)
		checks[i].Log = ""
		if check.Log == "" || sending.room == 0 {
			continue
		}
		log := s.log(ctx, j, p, check.Log)
		if len(log) > sending.room {
			checks[i].Log = "(There is no room for this log. It is in the console.)"
			continue
		}
		checks[i].Log = log
		sending.room -= len(log)
		sending.excerpts = append(sending.excerpts, change.Excerpt{
			Repository: p.Repository, Path: "CI log: " + safetext.Line(checks[i].Name, limits.NameCharacters), Hash: p.Commit,
			FirstLine: 1, LastLine: strings.Count(strings.TrimSuffix(log, "\n"), "\n") + 1,
		})
	}
	return checks
}
