package change

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/fault"
)

// story takes a job with two repositories through named steps, as the runner and the operations would.
type story struct {
	*Job
	commits int
}

func (s *story) edit(t *Target) {
	if t.Draft == nil {
		t.Draft = NewDraft(nil)
	}
	path := fmt.Sprint("file", len(s.Turns))
	t.Draft.Edit(t.Draft.Files.Then(Files{{Path: path, New: NewVersion(Regular, []byte(path))}}), len(s.Turns))
}

func (s *story) send(t *Target) {
	s.commits++
	commit := Commit{ID: fmt.Sprint("commit", s.commits), Parent: "base"}
	if t.Pending() {
		commit.Parent = t.Proposal.Commit
	}
	s.BeginPush(t, "ai/branch", commit, time.Now())
}

func (s *story) see(t *Target, sighting Sighting) {
	sighting.Commit = t.Proposal.Commit
	s.Observe(t, sighting)
}

// take does one step. One that ends in 2 is about the second repository.
func (s *story) take(step string) {
	t := &s.Targets[0]
	step, second := strings.CutSuffix(step, "2")
	if second {
		t = &s.Targets[1]
	}
	map[string]func(){
		"turn":    func() { s.Begin(Turn{Kind: FollowUp}) },
		"retry":   s.RetryPush,
		"start":   s.Start,
		"edit":    func() { s.edit(t) },
		"finish":  func() { s.Finish("Title", "Answer") },
		"reply":   func() { s.Reply("Answer") },
		"hold":    func() { s.Wait(&Question{Kind: AboutPush}) },
		"yes":     func() { s.Answer(true) },
		"no":      func() { s.Answer(false) },
		"send":    func() { s.send(t) },
		"arrive":  func() { s.RecordPush(t, t.Pushes[0], t.Pushes[0].Commit.ID) },
		"refuse":  func() { t.RecordRefusal(false) },
		"rebuff":  func() { t.RecordRefusal(true) },
		"succeed": s.Succeed,
		"fail":    func() { s.Fail(fault.New(fault.AIError, "The AI failed.")) },
		"cut-off": func() { s.Fail(fault.New(fault.RepositoryUnreachable, "The host failed.")) },
		"stop":    func() { s.Stop(nil) },
		"crash":   func() { s.Restart(fault.New(fault.Internal, "The worker died.")) },
		"press":   func() { s.BeginLanding(t, Landing{Commit: Commit{ID: "landing"}}) },
		"land":    func() { s.RecordLanding(t) },
		"discard": func() { s.Discard(t) },
		"open":    func() { s.RecordPullRequest(t, PullRequest{State: PullRequestOpen}, "") },
		"closed":  func() { s.see(t, Sighting{PullRequest: &PullRequest{State: PullRequestClosed}}) },
		"in-base": func() { s.see(t, Sighting{InBase: true, Tip: new("elsewhere")}) },
		"silence": func() { s.see(t, Sighting{}) },
	}[step]()
}

// describe gives the job's state and then, for each repository, whatever it has.
func (s *story) describe() string {
	parts := []string{string(s.State)}
	for _, t := range s.Targets {
		var words []string
		if t.Proposal != nil {
			words = append(words, string(t.Proposal.State))
		}
		if t.HasDraft() {
			words = append(words, string(t.Draft.State))
		}
		for _, fact := range []struct {
			word  string
			holds bool
		}{{"behind", s.Behind(t)}, {"in-doubt", len(t.Pushes) > 0}, {"landing", t.Landing()}, {"leftover", len(t.Leftovers) > 0}} {
			if fact.holds {
				words = append(words, fact.word)
			}
		}
		if len(words) > 0 {
			parts = append(parts, strings.Join(words, " "))
		}
	}
	return strings.Join(parts, "; ")
}

func TestTransitions(t *testing.T) {
	const (
		finished = "start edit finish "
		proposed = finished + "send arrive succeed "
		inTwo    = "start edit edit2 finish send send2 arrive arrive2 succeed turn start edit edit2 finish send send2 "
	)
	for steps, want := range map[string]string{
		"stop":                                "stopped",
		"start reply succeed":                 "no_changes",
		"start edit fail":                     "failed; editing",
		"start edit fail discard":             "closed",
		"start crash start crash":             "queued",
		"start crash start crash start crash": "failed",
		finished + "hold":                     "waiting; held",
		finished + "hold yes":                 "queued; ready",
		finished + "hold no":                  "stopped; held",
		finished + "hold stop":                "stopped; held",
		finished + "send refuse fail":         "failed; ready",
		finished + "send rebuff fail":         "failed; ready in-doubt",

		"start edit fail turn start reply succeed":  "stopped; editing",
		finished + "hold no turn start edit":        "running; editing",
		finished + "hold no turn start edit finish": "running; held",
		finished + "send cut-off":                   "failed; pushing in-doubt",
		finished + "send cut-off arrive":            "proposed; open",
		finished + "send cut-off discard":           "closed; leftover",

		finished + "send cut-off turn start edit fail arrive": "failed; open editing",

		proposed:                           "proposed; open",
		proposed + "silence":               "proposed; open",
		proposed + "open":                  "proposed; in_review",
		proposed + "open closed":           "closed; discarded leftover",
		proposed + "in-base":               "closed; merged leftover",
		proposed + "discard":               "closed; discarded leftover",
		proposed + "press":                 "proposed; open landing",
		proposed + "press in-base":         "proposed; open landing",
		proposed + "press land":            "closed; applied leftover",
		proposed + "turn start edit fail":  "proposed; open",
		proposed + "turn start edit stop":  "proposed; open",
		proposed + "turn start edit crash": "queued; open editing",

		proposed + "turn start edit cut-off":                     "proposed; open editing",
		proposed + "turn start edit finish hold no":              "proposed; open",
		proposed + "turn start edit finish send stop":            "proposed; open pushing in-doubt",
		proposed + "turn start edit finish send cut-off in-base": "proposed; open pushing in-doubt",

		inTwo + "arrive refuse2 fail":                                   "proposed; open; open ready behind",
		inTwo + "arrive refuse2 fail turn start edit2 fail":             "proposed; open; open editing behind",
		inTwo + "arrive refuse2 fail retry start send2 arrive2 succeed": "proposed; open; open",
		inTwo + "arrive refuse2 fail discard2":                          "proposed; open; discarded leftover",
		inTwo + "refuse2 fail arrive":                                   "proposed; open; open ready behind",
	} {
		s := &story{Job: &Job{Targets: []Target{{Repository: "app"}, {Repository: "api"}}}}
		s.Begin(Turn{Kind: Ask})
		for step := range strings.FieldsSeq(steps) {
			was := s.State
			s.take(step)
			if !was.CanBecome(s.State) {
				t.Errorf("%s: %s goes from %s to %s, which the store would refuse", steps, step, was, s.State)
			}
		}
		if got := s.describe(); got != want {
			t.Errorf("%s: got %q, want %q", steps, got, want)
		}
	}
}
