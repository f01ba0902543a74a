package change

import "slices"

// DraftState is where unpushed work stands.
type DraftState string

// The states of a draft.
const (
	// Editing is work that the agent has not called done.
	Editing DraftState = "editing"
	Ready   DraftState = "ready"
	// Held is finished work that needs a person's yes.
	Held DraftState = "held"
	// Pushing is work that the latest of its target's Pushes holds.
	Pushing DraftState = "pushing"
)

// Way says how a draft reaches the host.
type Way string

// The ways.
const (
	// Adds is one commit on the proposal's branch or, with no proposal, on a new one.
	Adds Way = ""
	// Merges is an update: a commit that merges the base into the proposal's branch.
	Merges Way = "merges"
	// Replaces is an update on a fresh branch, as the proposal's is gone or takes no merge commit.
	Replaces Way = "replaces"
)

// Draft is work that the host does not have yet. Its tree is Parent, then Carried, then Files.
type Draft struct {
	State DraftState `json:"state"`
	Way   Way        `json:"way,omitempty"`
	// Turns are the numbers of the turns whose work it holds, in order.
	Turns []int `json:"turns,omitempty"`
	// Parent is the commit that it builds on. For an update that is the base's tip.
	Parent string `json:"parent,omitempty"`
	// Onto is the branch's tip that an update merges the base into.
	Onto string `json:"onto,omitempty"`
	// SetAside is the unpushed work that an update took along, kept in case the update is given up.
	SetAside Files `json:"set_aside,omitempty"`
	// Carried is other people's work that goes along unchanged, and so is not the agent's to answer for.
	Carried Files `json:"carried,omitempty"`
	Files   Files `json:"files,omitempty"`
	// Redo is what no longer fits Parent. It is set aside while a run makes it again.
	Redo Files `json:"redo,omitempty"`
	// Restated are the proposal's files that other people have changed since, as they stand at Parent.
	Restated Files `json:"restated,omitempty"`
	// Unasked marks work that passed no tool call, such as a revert's. What an edit would have asked is asked with the push.
	Unasked bool `json:"unasked,omitempty"`
	// Reviewed says that a person has said yes to all the code that the branch holds with this draft. It is set as the draft leaves.
	Reviewed bool `json:"reviewed,omitempty"`
	// Hold is why the work needs a yes. It outlasts further edits, and only a yes takes it away.
	Hold string `json:"hold,omitempty"`
}

// NewDraft returns finished work that builds on no commit yet.
func NewDraft(files Files) *Draft { return &Draft{State: Ready, Files: files} }

func (d *Draft) empty() bool { return len(d.Files) == 0 && len(d.Carried) == 0 && d.Way == Adds }

func (d *Draft) fileSets() []Files {
	return []Files{d.Carried, d.Files, d.Redo, d.Restated, d.SetAside}
}

// Edit takes in the files as the numbered turn has left them so far.
func (d *Draft) Edit(files Files, turn int) {
	changed := len(files) != len(d.Files)
	for i, f := range files {
		before, _ := d.Files.Find(f.Path)
		changed = changed || !before.Old.Same(f.Old) || !before.New.Same(f.New)
		files[i].Share = before.Share
	}
	d.Files = files
	if changed {
		d.State = Editing
		d.count(turn)
	}
}

// Rebase puts the draft on another commit. What does not fit there is set aside, to be made again.
func (d *Draft) Rebase(parent string, carried, fitting, clashing Files) {
	if parent != d.Parent {
		d.outgrowPush()
	}
	d.Parent = parent
	d.Carried = carried
	d.Files = fitting
	d.Redo = slices.Concat(d.Redo, clashing)
}

// Undo takes files out of the change, with no tool call.
func (d *Draft) Undo(files Files) {
	d.Files = d.Files.Then(files.Inverse())
	d.Unasked = true
	d.outgrowPush()
}

// MergeInto makes the draft an update of the branch at onto, which holds other people's work and ours.
func (d *Draft) MergeInto(onto string, theirs, ours Files) {
	d.SetAside = d.Files
	d.turnInto(Merges, theirs, ours)
	d.Onto = onto
}

// StartFresh makes the draft an update on a fresh branch.
func (d *Draft) StartFresh(theirs, ours Files) { d.turnInto(Replaces, theirs, ours) }

// GiveUpUpdate goes back to the work that the draft held before an update, as when the branch has moved under that.
func (d *Draft) GiveUpUpdate() {
	d.turnInto(Adds, nil, d.SetAside)
	d.SetAside = nil
	d.Parent = ""
}

func (d *Draft) turnInto(way Way, carried, files Files) {
	d.Way = way
	d.Onto = ""
	d.Carried = carried
	d.Files = files
	d.Restated = nil
	d.outgrowPush()
}

// outgrowPush notes that the draft is no longer what was sent. The push itself stays on record.
func (d *Draft) outgrowPush() {
	if d.State == Pushing {
		d.State = Ready
	}
}

// HoldFor keeps the draft from the host until a person says yes. An earlier reason stays.
func (d *Draft) HoldFor(reason string) {
	if d.Hold == "" {
		d.Hold = reason
	}
	if d.State != Editing {
		d.State = Held
	}
}

func (d *Draft) release() {
	d.Hold = ""
	d.State = Ready
}

func (d *Draft) finish(turn int) {
	d.Redo = nil
	d.count(turn)
	switch {
	case d.Hold != "":
		d.State = Held
	case d.State != Pushing:
		d.State = Ready
	}
}

func (d *Draft) count(turn int) {
	if !slices.Contains(d.Turns, turn) {
		d.Turns = append(slices.Clip(d.Turns), turn)
	}
}

// putDraftAway readies the draft for the time between runs. It takes back what
// the run did not get to redo, as the draft may be the only copy of that.
func (t *Target) putDraftAway() {
	d := t.Draft
	if d == nil {
		return
	}
	if _, left := d.Redo.Split(d.Files.Paths()); len(left) > 0 {
		d.Files = d.Files.Then(left)
	}
	d.Redo = nil
	if d.empty() {
		t.Draft = nil
	}
}
