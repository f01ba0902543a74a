package change

import (
	"cmp"
	"slices"
	"time"

	"flightroom/internal/domain/fault"
)

// ProposalState is where a pushed branch stands.
type ProposalState string

// The states of a proposal.
const (
	Open      ProposalState = "open"
	InReview  ProposalState = "in_review"
	Applied   ProposalState = "applied"
	Merged    ProposalState = "merged"
	Discarded ProposalState = "discarded"
)

// Others says whether other people's commits lie under a proposal's. It is empty
// while none do, and never becomes empty again: such a branch is not ours to delete.
type Others string

// What became of other people's commits.
const (
	// OthersUnseen means that the branch holds work which the diff does not show.
	OthersUnseen Others = "unseen"
	// OthersAdopted means that the diff shows all of it.
	OthersAdopted Others = "adopted"
)

// Proposal is a pushed branch.
type Proposal struct {
	State  ProposalState `json:"state"`
	Branch string        `json:"branch"`
	// Commit is the commit that the diff stands for, and Parent the branch's tip before it.
	Commit string `json:"commit"`
	Parent string `json:"parent"`
	// Earliest is the oldest of the revisions under Commit that came after BaseCommit was set, if there is any.
	Earliest string `json:"earliest,omitempty"`
	// BaseCommit is the base's commit that the change was made on, or last updated to.
	BaseCommit string `json:"base_commit"`
	// Files is the whole change, and Revision what the latest follow-up or adoption did.
	Files    Files `json:"files"`
	Revision Files `json:"revision,omitempty"`
	// Turns are the numbers of the turns whose work it holds.
	Turns  []int  `json:"turns,omitempty"`
	Others Others `json:"others,omitempty"`
	// Reviewed says that a person has said yes to all of its code, so that CI with secrets may run it again.
	Reviewed bool `json:"reviewed,omitempty"`
	// CoAuthors wrote the commits that were adopted.
	CoAuthors []Person `json:"co_authors,omitempty"`

	// Landing is an Apply whose outcome is not known yet, and LandedAs the commit that one landed.
	Landing  *Landing `json:"landing,omitempty"`
	LandedAs string   `json:"landed_as,omitempty"`
	// RevertedBy is the id of the latest job that was started to undo it, and Revert how far that has come.
	RevertedBy string      `json:"reverted_by,omitempty"`
	Revert     RevertState `json:"-"`

	PullRequest *PullRequest `json:"pull_request,omitempty"`
	// BodyVersion names the body that we last wrote to the pull request, so that an unchanged one is not sent again.
	BodyVersion string `json:"described,omitempty"`
	// WantsTriage reports that the pull request has yet to get the conventions' labels and reviewers.
	WantsTriage bool `json:"wants_triage,omitempty"`

	// The rest is what the host said when it was last asked.

	// Tip is where the branch pointed. It is empty if the branch was gone.
	Tip     string  `json:"tip,omitempty"`
	CI      CI      `json:"ci"`
	Reviews Reviews `json:"reviews,omitzero"`
	// Protected reports that the base takes changes only by pull request.
	Protected bool `json:"protected,omitempty"`
	// Conflicts are the paths that have changed on the base too.
	Conflicts []string `json:"conflicts,omitempty"`
}

// Landing is a commit on its way to the base. Like a Push, it stays on record
// until the base holds it or the host's refs rule that out.
type Landing struct {
	Commit Commit `json:"commit"`
	// By pressed Apply, through the interface Via, at the time At.
	By  Person    `json:"by"`
	Via string    `json:"via"`
	At  time.Time `json:"at"`
}

// OwnsPack reports whether the commit was made for the landing, and so has bytes to keep.
func (l *Landing) OwnsPack(p *Proposal) bool { return l.Commit.ID != p.Commit && l.Commit.Parent != "" }

// Leftover is a branch that no proposal needs any more.
type Leftover struct {
	Branch string `json:"branch"`
	// Commits are ours. The branch is deleted only while it points at one of them.
	Commits []string `json:"commits,omitempty"`
	// PullRequest is closed first.
	PullRequest *PullRequest `json:"pull_request,omitempty"`
	// Until is how long a push that creates the branch may still be under way.
	Until time.Time `json:"until,omitzero"`
}

// Pending reports whether the proposal still awaits a decision. A nil one does not.
func (p *Proposal) Pending() bool { return p != nil && (p.State == Open || p.State == InReview) }

// Landed reports whether the proposal reached its base.
func (p *Proposal) Landed() bool { return p != nil && (p.State == Applied || p.State == Merged) }

// HidesWork reports whether the branch holds commits of other people that the diff does not show.
func (p *Proposal) HidesWork() bool {
	return p.Others == OthersUnseen || p.Tip != "" && p.Tip != p.Commit
}

// OthersNow is Others, counting commits that have only been seen on the host so far.
func (p *Proposal) OthersNow() Others {
	if p.HidesWork() {
		return OthersUnseen
	}
	return p.Others
}

// setBase names the commit that Files now start from. Whatever of the branch that holds is out of the change.
func (p *Proposal) setBase(commit string) {
	if commit != p.BaseCommit {
		p.Earliest = ""
	}
	p.BaseCommit = commit
}

// RecordPullRequest notes that a pull request has been opened.
func (j *Job) RecordPullRequest(t *Target, pr PullRequest, bodyVersion string) {
	j.enterReview(t.Proposal, pr)
	t.Proposal.BodyVersion = bodyVersion
	j.LookSoon()
}

func (j *Job) enterReview(p *Proposal, pr PullRequest) {
	p.State = InReview
	p.PullRequest = &pr
	p.WantsTriage = true
	if j.Error != nil && j.Error.Code == fault.HostAccountNeeded && !j.HasDraft() {
		j.Error = nil // it asked for this very pull request
	}
}

// BeginLanding puts on record that a commit is about to be sent to the base.
func (j *Job) BeginLanding(t *Target, landing Landing) {
	t.Proposal.Landing = &landing
	j.LookSoon()
}

// ForgetLanding takes an Apply off the record, once it is certain that it will not arrive.
func (t *Target) ForgetLanding() { t.Proposal.Landing = nil }

// RecordLanding notes that the base holds the commit of the Apply on record.
func (j *Job) RecordLanding(t *Target) {
	t.Proposal.LandedAs = t.Proposal.Landing.Commit.ID
	t.Decision = Decision{By: t.Proposal.Landing.By, At: t.Proposal.Landing.At}
	j.decide(t, Applied)
}

// RecordMerge notes that people have brought the change into the base themselves.
func (j *Job) RecordMerge(t *Target) { j.decide(t, Merged) }

// Discard gives up a repository's pending proposal, if it has one, and its draft.
func (j *Job) Discard(t *Target) { j.decide(t, Discarded) }

func (j *Job) decide(t *Target, state ProposalState) {
	if t.Pending() {
		t.leave()
		t.Proposal.State = state
		t.Proposal.Landing = nil
		t.Proposal.Conflicts = nil
	}
	j.withdraw(t)
	j.reconsider()
}

// withdraw drops a target's unpushed work, and has whatever of it may be on the host taken off.
func (j *Job) withdraw(t *Target) {
	t.AbandonNewBranches()
	t.Pushes = nil
	t.Draft = nil
	if len(t.Leftovers) > 0 {
		j.LookSoon()
	}
}

// leave puts the proposal's pull request and branch on the list of what to take off the host.
func (t *Target) leave() {
	p := t.Proposal
	leftover := Leftover{Branch: p.Branch}
	if p.PullRequest != nil && p.PullRequest.State == PullRequestOpen {
		leftover.PullRequest = p.PullRequest
	}
	if p.Others == "" {
		leftover.Commits = []string{p.Commit}
		for _, push := range t.Pushes {
			if push.Old == p.Commit {
				leftover.Commits = append(leftover.Commits, push.Commit.ID)
			}
		}
	}
	if leftover.PullRequest != nil || len(leftover.Commits) > 0 {
		t.Leftovers = append(t.Leftovers, leftover)
	}
}

// RecordRemoval notes that nothing more is to be done about a leftover, and reports whether
// that is news. Closed is its pull request as it then stood, if it had one.
func (t *Target) RecordRemoval(branch string, closed *PullRequest) bool {
	listed := len(t.Leftovers)
	t.Leftovers = slices.DeleteFunc(slices.Clone(t.Leftovers), func(l Leftover) bool { return l.Branch == branch })
	if closed != nil && t.Proposal.Branch == branch {
		t.Proposal.PullRequest = closed
	}
	return len(t.Leftovers) < listed
}

// RecordUndoneByOthers takes out of a proposal the files that people have undone on its branch, which needs no push.
func (j *Job) RecordUndoneByOthers(t *Target) {
	t.Proposal.Files = t.Beneath()
	t.Proposal.Others = OthersUnseen
	if len(t.Proposal.Files) == 0 {
		j.Discard(t)
	}
}

// Adoption is all that a branch changes, other people's commits included.
type Adoption struct {
	// Tip is the branch's commit, and Fork the newest of the base's commits under it.
	Tip, Fork string
	// Files lead from Fork to Tip, and Revision is other people's part in them.
	Files, Revision Files
	Authors         []Person
}

// Adopt takes other people's commits into proposals, as a turn that is over at once. Adoptions go by repository.
func (j *Job) Adopt(turn Turn, adoptions map[string]Adoption) {
	turn.Work = Finished
	j.Turns = append(j.Turns, turn)
	j.AddAuthors(turn.By)
	j.Error = nil
	for i := range j.Targets {
		if adoption, ok := adoptions[j.Targets[i].Repository]; ok {
			j.adopt(&j.Targets[i], adoption)
		}
	}
	j.LookSoon()
}

func (j *Job) adopt(t *Target, adoption Adoption) {
	p := t.Proposal
	p.Parent = p.Commit
	p.Earliest = cmp.Or(p.Earliest, p.Commit)
	p.Commit = adoption.Tip
	p.Tip = adoption.Tip
	p.setBase(adoption.Fork)
	p.Files = adoption.Files
	p.Revision = adoption.Revision
	p.CoAuthors = adoption.Authors
	p.Others = OthersAdopted
	p.Turns = append(slices.Clip(p.Turns), len(j.Turns))
	p.CI = CI{State: CINone}
	p.Conflicts = nil
	t.Generation++
	j.Pushed.settle(t.Repository, adoption.Revision)
	switch {
	case len(p.Files) == 0:
		j.Discard(t)
	case !t.OnBranch():
		t.Draft.GiveUpUpdate() // it is of the branch as that no longer is
	case t.Draft != nil:
		t.Draft.Restated = nil
	}
}
