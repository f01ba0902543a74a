// Package redact decides what an assistant is shown of a project's jobs, and
// writes the receipts for it. The agent's read rules and masking hold, and no
// person is asked. Its callers have checked that the user sees the jobs.
package redact

import (
	"context"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/gate"
	"flightroom/internal/hostrepo"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// withheld stands for text that may quote what an assistant is not to see.
const withheld = "(Policy withholds this from assistants. It is in the console.)"

// Screens makes screens.
type Screens struct {
	DB        *store.DB
	Remotes   *hostrepo.Remotes
	PublicURL string
}

// Screen holds one user's rules in one project, as they are for one call.
type Screen struct {
	Screens
	to    store.Delivery
	rules policy.Effective
	// noAI keeps back everything that comes from a repository, file names included.
	noAI bool
}

// For returns the screen in front of a reader, whom receipts will name.
func (s Screens) For(ctx context.Context, actor org.Actor, project org.Project, reader org.AI) (Screen, error) {
	rules, err := s.DB.Policy(ctx, project.ID, actor.ID)
	if err != nil {
		return Screen{}, err
	}
	admitted, err := s.admits(ctx, actor, project.ID)
	// The receipts name no job, as a job's own are what its agent saw.
	return Screen{s, store.Delivery{Project: project.Name, AI: reader}, rules, !admitted}, err
}

// admits reports whether the project's choice of AIs lets the actor's assistant see repository content.
func (s Screens) admits(ctx context.Context, actor org.Actor, projectID string) (bool, error) {
	ais, err := s.DB.ProjectAIs(ctx, projectID)
	if len(ais) == 0 || actor.Via != org.ViaMCP {
		return len(ais) > 0, err
	}
	choice, err := s.DB.AIChoice(ctx, projectID)
	return err == nil && choice.AdmitMCPClients(), err
}

// NeedFiles refuses a reader from whom the project keeps all that comes from its repositories.
func (s Screen) NeedFiles() error {
	if s.noAI {
		return fault.New(fault.AINotAllowed, "This project's choice of AIs keeps its files from this assistant. Use the console.")
	}
	return nil
}

// Diff returns a part of the change to some of a job's targets, whose contents
// must be loaded. A path narrows it to one file.
func (s Screen) Diff(ctx context.Context, j *change.Job, targets []change.Target, part jobs.Part, path string) (diff gate.Diff, err error) {
	if err := s.NeedFiles(); err != nil {
		return diff, err
	}
	if s.rules, err = s.DB.RulesFor(ctx, s.rules, j); err != nil {
		return diff, err
	}
	seen, err := s.seenAndHidden(ctx, j)
	if err != nil {
		return diff, err
	}
	for _, t := range targets {
		files := part.Of(j, t)
		if path != "" {
			files, _ = files.Split([]string{strings.TrimPrefix(path, "./")})
		}
		diff.Add(s.rules, t.Repository, files, s.copying(ctx, j, seen, files), limits.AssistantDiffBytes)
	}
	return diff, s.receipt(ctx, diff.Excerpts)
}

// Refusal returns a refusal without its message if that lists a file which is kept back.
func (s Screen) Refusal(refusal *fault.Error) *fault.Error {
	if slices.ContainsFunc(refusal.Files, func(path string) bool { return s.hides("", path) }) {
		return codeOnly(refusal)
	}
	return refusal
}

// receipt is committed before the excerpts leave.
func (s Screen) receipt(ctx context.Context, excerpts []change.Excerpt) error {
	if len(excerpts) == 0 {
		return nil
	}
	return s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.AddReceipts(ctx, s.to, excerpts) })
}

// hides reports whether a path is kept back. A yes to a read question was for one job's AI alone.
// With no repository named, the rules of every one count.
func (s Screen) hides(repository, path string) bool {
	rules := s.rules
	if repository != "" {
		rules = rules.In(repository)
	}
	return s.noAI || path != "" && gate.Judge(rules, policy.Read, path).Action != policy.Allow
}

func codeOnly(f *fault.Error) *fault.Error {
	if f == nil {
		return nil
	}
	return &fault.Error{Code: f.Code, Reason: f.Reason, Message: withheld}
}
