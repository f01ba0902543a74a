package console

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"strconv"

	"flightroom/internal/apply"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
)

func (c *Console) jobForms() forms {
	return forms{
		"stop": pressing(c.Jobs.Stop), "fix-ci": pressing(c.Jobs.FixCI),
		"retry-push": pressing(c.Jobs.RetryPush), "revert": pressing(c.Jobs.Revert),
		"apply": deciding(c.Apply.Apply), "pull-request": deciding(c.Apply.OpenPullRequest), "discard": deciding(c.Apply.Discard),
		"update": func(v *visit) error { return v.toJob(c.Jobs.Update(v.ctx, v.Actor, v.param("id"), jobs.Updating{})) },
		"answer": func(v *visit) error {
			return v.toJob(c.Jobs.Answer(v.ctx, v.Actor, v.param("id"), jobs.Answer{Question: v.posted("question"), Allow: v.posted("allow") == "yes"}))
		},
		"follow-up": c.followUp, "run-plan": c.followUp,
		"retry": func(v *visit) error {
			number, _ := strconv.Atoi(v.posted("turn")) // zero is no turn's, and is refused
			return v.toJob(c.Jobs.TryAgain(v.ctx, v.Actor, v.param("id"), number))
		},
		"drop": func(v *visit) error {
			drop := []change.Place{{Repository: v.posted("repository"), Path: v.posted("path")}}
			return v.toJob(c.Jobs.FollowUp(v.ctx, v.Actor, v.param("id"), jobs.FollowUp{Drop: drop}))
		},
	}
}

// toJob leads to the job that an operation returned, keeping the layout of the diff.
func (v *visit) toJob(job *change.Job, err error) error {
	if err != nil {
		return err
	}
	page := url.URL{Path: job.Link(""), RawQuery: v.layout().Encode()}
	return v.redirect(page.String())
}

func pressing(operation func(context.Context, org.Actor, string) (*change.Job, error)) handler {
	return func(v *visit) error { return v.toJob(operation(v.ctx, v.Actor, v.param("id"))) }
}

func deciding(operation func(context.Context, org.Actor, string, apply.Decision) (*change.Job, error)) handler {
	return func(v *visit) error {
		// A page that showed no diff agrees to none.
		fingerprint := cmp.Or(safetext.Trim(v.posted("fingerprint")), "none")
		d := apply.Decision{Fingerprint: &fingerprint, Repository: v.posted("repository"), Draft: v.ticked("draft")}
		for _, concern := range v.form["accept"] {
			d.Accept = append(d.Accept, change.Concern(concern))
		}
		return v.toJob(operation(v.ctx, v.Actor, v.param("id"), d))
	}
}

// typedComment is a comment on a line, as its three fields hold it.
type typedComment struct{ Path, Line, Text string }

func (v *visit) typedComments() (comments []typedComment) {
	paths, lines, texts := v.form["comment_path"], v.form["comment_line"], v.form["comment_text"]
	for i := range min(len(paths), len(lines), len(texts)) {
		if safetext.Trim(texts[i]) != "" {
			comments = append(comments, typedComment{paths[i], safetext.Trim(lines[i]), texts[i]})
		}
	}
	return comments
}

func (c *Console) followUp(v *visit) error {
	choices, err := v.choices()
	if err != nil {
		return err
	}
	followUp := jobs.FollowUp{Request: v.posted("request"), ReviewComments: v.ticked("review_comments"), BaseBranch: v.posted("base_branch"), Choices: choices}
	followUp.Fingerprint = v.posted("fingerprint")
	for _, typed := range v.typedComments() {
		line, err := strconv.Atoi(cmp.Or(typed.Line, "0"))
		if err != nil || line < 0 {
			return fault.New(fault.Invalid, "%q is not the number of a line.", safetext.Line(typed.Line, 40))
		}
		followUp.Comments = append(followUp.Comments, change.Comment{Path: typed.Path, Line: line, Text: typed.Text})
	}
	return v.once(func(ctx context.Context) (*change.Job, error) {
		return c.Jobs.FollowUp(ctx, v.Actor, v.param("id"), followUp)
	})
}

// once starts a request and leads to its job. A script sends a key with the form, so that it can be sent again after a lost answer.
func (v *visit) once(start func(context.Context) (*change.Job, error)) error {
	if v.posted("once") == "" {
		return v.toJob(start(v.ctx))
	}
	// A form that was edited in between is another request. A page that was loaded again has only another fingerprint.
	typed := maps.Clone(v.form)
	typed.Del("fingerprint")
	request := []byte(v.Here() + "?" + typed.Encode())
	var job *change.Job
	earlier, err := v.console.Jobs.Once(v.ctx, v.Actor, fmt.Sprintf("console %x", sha256.Sum256(request)), request, func(ctx context.Context) (err error) {
		job, err = start(ctx)
		return err
	})
	if earlier != "" {
		job = &change.Job{ID: earlier}
	}
	return v.toJob(job, err)
}
