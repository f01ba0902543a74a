package change

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// Commit is a commit that is ready to push. It is recorded before the push, so
// that a retry sends the very same bytes.
type Commit struct {
	ID string `json:"id"`
	// Parent is its first parent.
	Parent string `json:"parent"`
	// Pack holds the objects that its parents lack. It is stored apart, and is nil
	// for a commit that the host already has.
	Pack []byte `json:"-"`
}

// Push is a commit on its way to one of our branches. A proxy may report a failure
// and deliver it all the same, so it stays on record until the host's refs rule that out.
type Push struct {
	Branch string `json:"branch"`
	// Old is where the branch has to be, or empty if the push creates it.
	Old    string `json:"old,omitempty"`
	Commit Commit `json:"commit"`
	// At is when it was last sent.
	At time.Time `json:"at"`
	// Draft and Findings are as they were then. The job may have gone on by the time that it arrives.
	Draft    Draft    `json:"draft"`
	Findings Findings `json:"findings,omitzero"`
}

// Deadline is when the push can no longer be under way.
func (p Push) Deadline() time.Time { return p.At.Add(limits.PushDoubt) }

// Sent returns the push that holds the draft as it stands, or nil.
func (t *Target) Sent() *Push {
	if !t.draftIs(Pushing) {
		return nil
	}
	return &t.Pushes[len(t.Pushes)-1]
}

// MayBeOwn reports whether the proposal's branch, being at tip, may have taken a push that is still on record.
// Nothing can be said of whose commits it holds until that has been settled.
func (t Target) MayBeOwn(tip string) bool {
	return slices.ContainsFunc(t.Pushes, func(push Push) bool { return push.Old != "" && push.Old != tip })
}

// BeginPush puts on record that the draft is about to leave as the given commit.
func (j *Job) BeginPush(t *Target, branch string, commit Commit, now time.Time) {
	push := Push{Branch: branch, Commit: commit, At: now, Draft: *t.Draft, Findings: j.Latest}
	if t.Pending() && branch == t.Proposal.Branch {
		push.Old = commit.Parent
	}
	t.Pushes = append(slices.Clip(t.Pushes), push)
	t.Draft.State = Pushing
}

// ForgetPush takes a push off the record, once it is certain that it will not arrive.
func (t *Target) ForgetPush(commit string) {
	if sent := t.Sent(); sent != nil && sent.Commit.ID == commit {
		t.Draft.State = Ready
	}
	t.Pushes = slices.DeleteFunc(slices.Clone(t.Pushes), func(p Push) bool { return p.Commit.ID == commit })
}

// RecordRefusal notes that the host has refused the draft's push, so that a retry makes a new commit.
// A commit that was sent before stays on record, as the refusal says nothing about that earlier try.
func (t *Target) RecordRefusal(sentBefore bool) {
	if sentBefore {
		t.Draft.outgrowPush()
		return
	}
	t.ForgetPush(t.Sent().Commit.ID)
}

// HasTried reports whether a branch of that name may be on the host from a push that came to nothing.
func (t Target) HasTried(branch string) bool {
	return slices.ContainsFunc(t.Pushes, func(p Push) bool { return p.Branch == branch }) ||
		slices.ContainsFunc(t.Leftovers, func(l Leftover) bool { return l.Branch == branch })
}

// AbandonNewBranches gives up the pushes that would create a branch. Should one arrive, it is deleted.
func (t *Target) AbandonNewBranches() {
	for _, push := range t.Pushes {
		if push.Old == "" {
			t.Leftovers = append(t.Leftovers, Leftover{Branch: push.Branch, Commits: []string{push.Commit.ID}, Until: push.Deadline()})
			t.ForgetPush(push.Commit.ID)
		}
	}
}

// RecordPush makes a push that has arrived the proposal, or its latest revision. Tip is where its branch points now.
func (j *Job) RecordPush(t *Target, push Push, tip string) {
	sent := push.Draft
	whole := Target{Proposal: t.Proposal, Draft: &sent}.Whole()
	t.ForgetPush(push.Commit.ID)
	t.AbandonNewBranches()
	t.Pushes = nil // the others expected the branch where it no longer is
	t.Draft = remainder(t.Draft, push)

	proposal := t.revise(push)
	proposal.Commit = push.Commit.ID
	proposal.Parent = push.Commit.Parent
	proposal.Tip = tip
	proposal.Files = whole
	proposal.Reviewed = sent.Reviewed
	proposal.Turns = slices.Concat(proposal.Turns, sent.Turns)
	proposal.CI = CI{State: CINone}
	proposal.Conflicts = nil
	t.Proposal = &proposal

	j.Pushed = push.Findings
	if answer := j.Describing(sent.Turns).Answer; !strings.HasSuffix(j.Summary, answer) {
		j.Summary = safetext.Cut(strings.TrimSpace(j.Summary+"\n\n"+answer), limits.SummaryCharacters)
	}
	if len(whole) == 0 {
		j.Discard(t)
		return
	}
	j.reconsider()
}

// revise returns the proposal with what depends on the way that a push took.
func (t *Target) revise(push Push) Proposal {
	sent := push.Draft
	fresh := Proposal{State: Open, Branch: push.Branch, BaseCommit: sent.Parent, Revision: sent.Carried.Then(sent.Files)}
	if t.Proposal == nil {
		return fresh
	}
	p := *t.Proposal
	shared := p.Others != "" || push.Old != p.Commit
	switch sent.Way {
	case Replaces:
		t.Generation++
		t.leave()
		fresh.Turns = p.Turns
		fresh.CoAuthors = p.CoAuthors
		return fresh
	case Merges:
		t.Generation++
		p.setBase(sent.Parent)
		p.Revision = nil
		if shared {
			p.Others = othersIn(sent.Carried)
		}
	case Adds:
		p.Revision = slices.Clone(sent.Files)
		p.Earliest = cmp.Or(p.Earliest, p.Commit)
		if push.Old != p.Commit {
			p.Others = OthersUnseen
		}
	}
	return p
}

// othersIn tells whether the diff shows all that an update carried along for other people.
func othersIn(carried Files) Others {
	if slices.ContainsFunc(carried, func(f File) bool { return !f.Share.Adopted() }) {
		return OthersUnseen
	}
	return OthersAdopted
}

// remainder returns what is left of a draft once an earlier version of it has arrived, or nil.
func remainder(d *Draft, arrived Push) *Draft {
	sent := arrived.Draft
	if d == nil {
		return nil
	}
	if d.Parent != sent.Parent || d.Way != sent.Way {
		if d.Way != Adds {
			d.GiveUpUpdate() // it is of the branch as that no longer is
		}
		return d
	}
	rest := Draft{State: d.State, Parent: arrived.Commit.ID, Files: sent.Files.Inverse().Then(d.Files), Unasked: d.Unasked, Hold: d.Hold}
	rest.outgrowPush()
	rest.Turns = slices.DeleteFunc(slices.Clone(d.Turns), func(number int) bool { return slices.Contains(sent.Turns, number) })
	if rest.empty() {
		return nil
	}
	return &rest
}
