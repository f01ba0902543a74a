// Package gate stands between the agent and a job's work copies. Every tool
// call and every push gets its verdict here, and any error is a no.
package gate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"path"
	"regexp"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/policy"
	"flightroom/internal/limits"
	"flightroom/internal/pathguard"
)

// Files is a commit, perhaps with edits laid over it.
type Files interface {
	pathguard.Tree
	Children(folder string) ([]change.Entry, error)
	Walk(folder string) iter.Seq2[change.Entry, error]
	Named(folder string, wanted func(name string) bool) iter.Seq[string]
	Links() ([]change.Entry, error)
	Size(path string) (int64, error)
	Search(ctx context.Context, pattern *regexp.Regexp, folder string, keep func(path string) bool) iter.Seq2[change.Match, error]
	Put(path string, v change.Version) error
	Move(from, to string) error
	Changes() change.Files
}

// Source is one repository of a job.
type Source struct {
	Name string
	// Work takes the edits. Base is the same commit without them.
	Work, Base Files
	// Pushed is what earlier runs changed. Limits hold for the proposal as a whole.
	Pushed change.Files
	// Decided marks a repository whose proposal was applied or discarded.
	Decided bool
	// Folder confines edits, if it is not empty.
	Folder string
}

// Terms are the rules in force. They may change between calls.
type Terms struct {
	Policy policy.Effective
	Mode   policy.Mode
	// Unattended turns a tool call's question into a refusal, as nobody would answer it.
	Unattended bool
}

// Gate guards one job. It is not safe for concurrent use.
type Gate struct {
	Terms Terms
	// Answers holds people's answers, by question key, until the call that they concern is over.
	Answers map[string]bool

	ledger       *Ledger
	repositories []*Repository
	parsed       map[string]error
	// copies are the changed files that may quote a withheld one.
	copies []change.Place
	// call is the digest of the call at hand, and marker a production marker in it.
	call, marker string
}

// New returns a gate over the sources that counts in ledger.
func New(sources []Source, ledger *Ledger, terms Terms) (*Gate, error) {
	g := &Gate{Terms: terms, ledger: ledger, parsed: map[string]error{}}
	written := limits.Budget{}
	for _, source := range sources {
		r := &Repository{source: source, gate: g, guardedIn: map[string]string{}}
		if err := r.learnLinks(); err != nil {
			return nil, fmt.Errorf("find the links in %s: %w", source.Name, err)
		}
		r.learnOrigins()
		// Text that is no longer part of the change no longer counts.
		for _, f := range r.Whole() {
			written.Set(source.Name, f.Path, ledger.Written[source.Name][f.Path])
		}
		g.repositories = append(g.repositories, r)
	}
	ledger.Written = written
	return g, nil
}

// Refusal is a no, with the reason in words for the model.
type Refusal struct {
	Reason string
	Cause  Cause
}

// Cause says what is behind a refusal.
type Cause int

// The causes.
const (
	// ByMistake is a call that cannot work as it stands, such as one with a misspelled path.
	ByMistake Cause = iota
	ByGuard
	// ByLimit leaves the change incomplete, unless the edit is made later.
	ByLimit
)

func (r *Refusal) Error() string { return r.Reason }

// Mistake returns a refusal for a call that cannot work as it stands.
func Mistake(format string, args ...any) error {
	return &Refusal{Reason: fmt.Sprintf(format, args...)}
}

func guarded(format string, args ...any) error {
	return &Refusal{Reason: fmt.Sprintf(format, args...), Cause: ByGuard}
}

// PastLimit returns a refusal for an edit that would pass one of the job's limits.
func PastLimit(format string, args ...any) error {
	return &Refusal{Reason: fmt.Sprintf(format, args...), Cause: ByLimit}
}

// Repositories returns the job's repositories in order.
func (g *Gate) Repositories() []*Repository { return g.repositories }

// Repository finds a repository by name. A job with only one needs no name.
func (g *Gate) Repository(name string) (*Repository, error) {
	name = strings.TrimSpace(name)
	names := make([]string, len(g.repositories))
	for i, r := range g.repositories {
		names[i] = r.Name()
		if strings.EqualFold(name, names[i]) || name == "" && len(names) == 1 {
			return r, nil
		}
	}
	return nil, Mistake("set repository to one of: %s", strings.Join(names, ", "))
}

// Call is a tool call, as far as the checks that apply to every tool care.
type Call struct {
	Access policy.Access
	// Label describes the call to a person, and Text is all of its arguments.
	Label, Text string
	// Repository and Subject say what an edit concerns, as the model typed it.
	Repository, Subject string
}

// Pass runs a tool call if the ceilings and markers allow it. An error that is a
// *change.Question leaves no trace: pass the same call again once it is answered.
func (g *Gate) Pass(call Call, run func() error) error {
	g.call = digest(call.Label, call.Text)
	err := g.admit(call)
	if err == nil {
		err = run()
	}
	if _, asks := err.(*change.Question); asks { //nolint:errorlint // Questions are never wrapped.
		return err
	}
	if g.call != g.ledger.Last {
		g.ledger.Last = g.call
		g.ledger.Repeats = 0
	}
	g.ledger.Calls++
	g.ledger.Repeats++
	g.Answers = nil
	return err
}

func (g *Gate) admit(call Call) error {
	rules := g.Terms.Policy
	if most := rules.MaxToolCalls; most != nil && g.ledger.Calls >= *most {
		refusal := PastLimit("policy allows %d tool calls, and they are used up; call finish now", *most)
		if r, err := g.Repository(call.Repository); err == nil && call.Access == policy.Edit && g.Terms.Mode != policy.Plan {
			return r.noteUnmade(refusal, path.Clean(call.Subject))
		}
		return refusal
	}
	if call.Access == policy.Edit && g.Terms.Mode == policy.Plan {
		return guarded("this job only plans and changes no file; describe the change in finish")
	}
	marker, marked := rules.NewMarker("", call.Text)
	if marked && rules.ProductionAction == policy.Deny {
		return refuseMarker(marker)
	}
	if g.call == g.ledger.Last && g.ledger.Repeats >= limits.Repeats-1 {
		text := fmt.Sprintf("The agent wants to %s, the same call %d times in a row. It may be stuck.", call.Label, g.ledger.Repeats+1)
		if err := g.ask(&change.Question{Kind: change.AboutRepeat, Text: text}); err != nil {
			return err
		}
	}
	g.marker = marker
	if marked && call.Access == policy.Read {
		return g.ask(&change.Question{Kind: change.AboutRead, Text: fmt.Sprintf("The agent wants to %s. %s", call.Label, markerReason(marker))})
	}
	return nil
}

func refuseMarker(marker string) error {
	return guarded("policy refuses calls that name production, as %q does", marker)
}

func markerReason(marker string) string { return fmt.Sprintf("It names production: %q.", marker) }

// ask returns nil if a person said yes to exactly this, a refusal if they said
// no, and otherwise the question.
func (g *Gate) ask(q *change.Question) error {
	q.Key = digest(g.call, q.Text, q.Repository, describe(q.Files))
	allowed, answered := g.Answers[q.Key]
	switch {
	case allowed:
		return nil
	case answered:
		return guarded("a person said no to this call; do not try it another way")
	case g.Terms.Unattended:
		return guarded("this needs a person's yes, and nobody is there to ask. %s", q.Text)
	}
	return q
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))[:32]
}

func describe(files change.Files) string {
	var out strings.Builder
	for _, f := range files {
		fmt.Fprintf(&out, "%q %o %s %o %s\n", f.Path, f.Old.Mode, f.Old.Hash, f.New.Mode, f.New.Hash)
	}
	return out.String()
}
