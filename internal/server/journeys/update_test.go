package journeys

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
)

func (w *world) update(job apitypes.Job) apitypes.Job {
	w.t.Helper()
	return w.Owner.Settle(w.Owner.Act(job, "update", nil), change.Proposed)
}

// mergeTree returns the tree of git's own merge, or "" if that conflicts.
func (w *world) mergeTree(one, other string) string {
	tree, err := exec.CommandContext(w.t.Context(), "git", "-C", w.repo.Dir, "merge-tree", "--write-tree", one, other).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(tree))
}

// history makes random edits to the files of one folder.
type history struct {
	*world
	random *rand.Rand
	folder string
	lines  int
}

// line is often one of a few that repeat, as braces and blank lines do.
func (h *history) line() string {
	if h.random.IntN(3) == 0 {
		return []string{"}\n", "\n", "\treturn nil\n"}[h.random.IntN(3)]
	}
	h.lines++
	return fmt.Sprintf("line %d of %s\n", h.lines, h.folder)
}

func (h *history) text(lines int) string {
	return strings.Join(each(lines, func(int) string { return h.line() }), "")
}

func (h *history) edited(text string) string {
	lines := slices.Collect(strings.Lines(text))
	at := h.random.IntN(len(lines) - 2)
	h.lines++
	added := h.text(h.random.IntN(3)) + fmt.Sprintf("edit %d\n", h.lines)
	return strings.Join(slices.Replace(lines, at, at+h.random.IntN(3), added), "")
}

func (h *history) anyFile(branch string) string {
	paths := strings.Fields(h.repo.Git("ls-tree", "-r", "--name-only", branch, h.folder))
	return paths[h.random.IntN(len(paths))]
}

// commit has a person edit, rename, make executable or add a file.
func (h *history) commit(branch string) {
	path := h.anyFile(branch)
	text := h.repo.Read(branch, path)
	inMode := func(text string) string {
		if strings.HasPrefix(h.repo.Git("ls-tree", branch, path), "100755") {
			return gittest.Executable(text)
		}
		return text
	}
	h.lines++
	fresh := fmt.Sprintf("%s/new%d.txt", h.folder, h.lines)
	switch h.random.IntN(8) {
	case 0:
		h.repo.Commit(branch, files{path: gittest.Deleted, fresh: inMode(text)})
	case 1:
		h.repo.Commit(branch, files{path: gittest.Deleted, fresh: inMode(h.edited(text))})
	case 2:
		h.repo.Commit(branch, files{path: gittest.Executable(text)})
	case 3:
		h.repo.Commit(branch, files{fresh: h.text(30)})
	default:
		h.repo.Commit(branch, files{path: inMode(h.edited(text))})
	}
}

// agentsSteps edit one file of a branch, and sometimes move it.
func (h *history) agentsSteps(branch string) []step {
	path := h.anyFile(branch)
	steps := []step{read(path), write(path, h.edited(h.repo.Read(branch, path)))}
	if h.random.IntN(4) == 0 {
		steps = append(steps, move(path, fmt.Sprintf("%s/moved%d.txt", h.folder, h.lines)))
	}
	return []step{together(steps...), finish()}
}

func TestUpdateMergesAsGitDoes(t *testing.T) {
	const seeds, historiesPerSeed = 3, 10
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := start(t, nil)
			w.Model.Otherwise(llmtest.Raw(401, "{}"))
			random, clean := rand.New(rand.NewPCG(seed, 14)), 0
			for i := range historiesPerSeed {
				h := &history{world: w, random: random, folder: fmt.Sprint("h", i)}
				if h.updateAndCompare() {
					clean++
				}
			}
			if clean < historiesPerSeed/2 {
				t.Errorf("git merged only %d of the histories, which proves little", clean)
			}
			w.repo.Fsck()
		})
	}
}

// updateAndCompare reports whether git could merge the history that it made.
func (h *history) updateAndCompare() bool {
	h.repo.Commit("main", files{h.folder + "/a.txt": h.text(40), h.folder + "/b.txt": h.text(40)})
	h.Model.Then(h.agentsSteps("main")...)
	job := h.Owner.Settle(h.Owner.Submit(nil), change.Proposed)
	ours := branch(job)
	for range h.random.IntN(5) {
		switch h.random.IntN(4) {
		case 0:
			h.commit(ours)
		case 1:
			job = h.followUp(job, change.Proposed, h.agentsSteps(ours)...)
		default:
			h.commit("main")
			if h.random.IntN(2) == 0 && h.mergeTree(ours, "main") != "" {
				h.merge("main", ours)
			}
		}
	}
	h.commit("main")
	before, want, calls := h.repo.Tip(ours), h.mergeTree(ours, "main"), len(h.Model.Requests())
	job = h.Owner.Act(job, "update", nil)
	job = h.Owner.Until(job, func(j apitypes.Job) bool { return !j.State.Busy() })
	if job.State == change.Waiting { // a file has moved to a path that no edit was asked about
		job = h.answer(job, change.AboutPush, true, change.Proposed)
	}
	story := h.repo.Git("log", "--graph", "--stat", "--summary", "--format=%h %cn", ours, "main", "--", h.folder)
	switch {
	case want == "":
		if h.repo.Tip(ours) != before {
			h.t.Errorf("%s: merged what git cannot:\n%s", h.folder, story)
		}
	case job.Error != nil || len(h.Model.Requests()) != calls:
		h.t.Errorf("%s: git merges this, and the update ended with %v:\n%s", h.folder, job.Error, story)
	case h.repo.Git("rev-parse", ours+"^{tree}") != want:
		h.t.Errorf("%s: the merge differs from git's:\n%s\n%s", h.folder, h.repo.Git("diff", want, ours), story)
	default:
		same(h.t, strings.Fields(h.repo.Git("rev-parse", ours+"^@")), before, h.repo.Tip("main"))
	}
	return want != ""
}

func TestAnUpdateKeepsItsPullRequest(t *testing.T) {
	t.Parallel()
	hosttest.Each(t, func(t *testing.T, host hosttest.Host) {
		w, repo := hosted(t, host)
		before := w.Owner.Act(w.Ask(change.Proposed, write("b.txt", "x")), "pull-request", nil)
		repo.Commit("main", files{"c.txt": "x"})
		after := w.update(before)
		pr := after.Proposals[0].PullRequest
		if after.Error != nil || branch(after) != branch(before) || after.Fingerprint == before.Fingerprint || pr.Number != before.Proposals[0].PullRequest.Number {
			t.Fatalf("after the update: %+v", after)
		}
		same(t, repo.View().Changed("main", branch(after)), "b.txt")
		repo.Merge(pr.Number)
		equal(t, w.Owner.Until(after, closed).Proposals[0].State, change.Merged)
		equal(t, repo.View().Read("main", "b.txt"), "x")
	})
}

func TestAnUpdateTakesAFreshBranchOnlyIfItMust(t *testing.T) {
	for name, cause := range map[string]func(*world, apitypes.Job){
		"the branch is deleted": func(w *world, job apitypes.Job) { w.repo.Git("branch", "-D", branch(job)) },
		"merge commits are forbidden": func(w *world, _ apitypes.Job) {
			w.repo.Hook(`if git rev-parse -q --verify "$new^2" >/dev/null 2>&1; then echo "This branch must not contain merge commits." >&2; exit 1; fi`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, nil)
			before := w.Ask(change.Proposed, write("b.txt", "x"))
			tip := w.repo.Commit("main", files{"c.txt": "x"})
			cause(w, before)
			after := w.update(before)
			if after.Error != nil || branch(after) == branch(before) || after.Fingerprint == before.Fingerprint {
				t.Fatalf("after the update: %+v", after)
			}
			same(t, w.repo.Branches(), branch(after), "main")
			equal(t, w.repo.Git("rev-parse", branch(after)+"^@"), tip)
			w.Owner.Act(after, "apply", body{"fingerprint": after.Fingerprint})
			same(t, w.repo.Changed(tip, "main"), "b.txt")
		})
	}
}

func TestAnUpdateLeavesAloneWhatHasNotMovedOrWasNotNamed(t *testing.T) {
	w := start(t, nil)
	job, api := w.proposeInTwo()
	equal(t, w.update(job).Fingerprint, job.Fingerprint)
	w.repo.Commit("main", files{"c.txt": "x"})
	api.Commit("main", files{"c.txt": "x"})
	after := w.Owner.Settle(w.Owner.Act(job, "update", body{"repository": "api"}), change.Proposed)
	if after.Proposals[0].Commit != job.Proposals[0].Commit || after.Proposals[1].Commit == job.Proposals[1].Commit {
		t.Errorf("after the update: %+v", after.Proposals)
	}
}

func TestAnUpdateBringsNothingBackThatARewrittenBaseHasShed(t *testing.T) {
	w := start(t, nil)
	root := w.repo.Tip("main")
	w.repo.Commit("main", files{"mistake.txt": "x"})
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	w.repo.Git("update-ref", "refs/heads/main", root)
	tip := w.repo.Commit("main", files{"c.txt": "x"})
	w.Owner.Act(w.update(job), "apply", nil)
	same(t, w.repo.Changed(tip, "main"), "b.txt")
}

func TestAnEarlierRevisionThatWasMergedByHandDoesNotLandAgain(t *testing.T) {
	for name, reverted := range map[string]bool{"as it is": false, "and reverted": true} {
		t.Run(name, func(t *testing.T) {
			w := start(t, nil)
			first := w.Ask(change.Proposed, write("b.txt", "x"))
			job := w.followUp(first, change.Proposed, write("c.txt", "x"), finish())
			w.repo.Git("update-ref", "refs/heads/main", first.Proposals[0].Commit)
			if reverted {
				w.repo.Commit("main", files{"b.txt": gittest.Deleted})
			}
			tip := w.repo.Tip("main")
			w.Owner.Refused(fault.Conflict, "POST /jobs/"+job.ID+"/apply", nil)
			w.Owner.Act(w.update(job), "apply", nil)
			same(t, w.repo.Changed(tip, "main"), "c.txt")
		})
	}
}

func TestAFollowUpOnAnUnpushedUpdateSurvivesAMovedBranch(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	w.repo.Commit("main", files{"c.txt": "x"})
	w.repo.Hook("exit 1")
	failedWith(t, w.update(job), fault.PushRefused)
	failedWith(t, w.followUp(job, change.Proposed, write("d.txt", "x"), finish()), fault.PushRefused)
	w.repo.Hook("")
	w.repo.Commit(branch(job), files{"theirs.txt": "x"})
	w.Owner.Settle(w.Owner.Act(job, "retry-push", nil), change.Proposed)
	same(t, w.repo.Changed("main^", branch(job)), "b.txt", "d.txt", "theirs.txt")
}
