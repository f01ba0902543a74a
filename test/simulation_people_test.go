//go:build unix

package test

import (
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/llm"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
)

// Every change in the simulation adds a mark: a line that nobody else writes, such as ours-17-app-3.
// Its last number is a slot of the shared file, where marks conflict, or else stands for a file of its own.
const (
	sharedFile = "shared.txt"
	slots      = 8
	thenFail   = "Then fail."
)

var askedMark = regexp.MustCompile(`(?m)^\+(ours-\d+-(app|api)-\d+)$`)

func emptySlots() string {
	var text strings.Builder
	for slot := range slots {
		fmt.Fprintf(&text, "slot %d\nend of %[1]d\n\n", slot)
	}
	return text.String()
}

// placeOf returns the file of a mark, and in the shared file the line that it goes under.
func placeOf(mark string) (path, heading string) {
	slot, _ := strconv.Atoi(mark[strings.LastIndexByte(mark, '-')+1:]) // every mark ends in one
	if slot >= slots {
		return "marks/" + mark + ".txt", ""
	}
	return sharedFile, fmt.Sprintf("slot %d\n", slot)
}

// markWriter is a model that adds the marks in its latest brief, be that a request or a conflict to redo, and then finishes.
func markWriter(r llmtest.Request) llmtest.Answer {
	brief, acted := "", false
	for _, m := range slices.Backward(r.Messages) {
		if m.Role != llm.User && brief != "" {
			break
		}
		if m.Role == llm.User {
			brief = m.Text + "\n" + brief
		} else {
			acted = true
		}
	}
	var calls []llmtest.Step
	for _, asked := range askedMark.FindAllStringSubmatch(brief, -1) {
		mark, repository := asked[1], asked[2]
		path, heading := placeOf(mark)
		if heading == "" {
			calls = append(calls, llmtest.Call("write_file", llmtest.Args{"repository": repository, "path": path, "content": mark + "\n"}))
			continue
		}
		calls = append(calls, llmtest.Call("edit_file", llmtest.Args{"repository": repository, "path": path, "old_text": heading, "new_text": heading + mark + "\n"}))
	}
	switch {
	case !acted && len(calls) > 0:
		return llmtest.Together(calls...)(r)
	case strings.Contains(brief, thenFail):
		return llmtest.Raw(http.StatusUnauthorized, `{"error":{"message":"no"}}`)(r)
	}
	return llmtest.Call("finish", llmtest.Args{"title": "Add marks", "summary": "Added them."})(r)
}

// meddle has a person do something with a proposal's branch, with git alone.
func (s *simulation) meddle(job apitypes.Job, p apitypes.Proposal) {
	switch roll := s.random.IntN(10); {
	case roll < 4:
		s.commitAsPerson(p.Repository, p.Branch)
	case roll < 6:
		s.mergeAsPerson(p.Repository, "main", p.Branch)
	case roll < 9:
		// A run that empties a proposal asks the host and then discards it, and a merge could come between the two.
		if !job.State.Busy() || job.Turns[len(job.Turns)-1].Kind == change.FollowUp {
			s.mergeAsPerson(p.Repository, p.Branch, "main")
		}
	default:
		s.host.locked(func() {
			if s.hasBranch(p.Repository, p.Branch) && !s.touched[place{p.Repository, p.Branch}] {
				s.repos[p.Repository].Git("branch", "-D", p.Branch)
				s.tally["branches deleted by hand"]++
			}
		})
	}
}

func (s *simulation) hasBranch(repository, branch string) bool {
	return s.repos[repository].Git("for-each-ref", "refs/heads/"+branch) != ""
}

func (s *simulation) commitAsPerson(repository, branch string) {
	s.host.locked(func() {
		if !s.hasBranch(repository, branch) {
			return
		}
		repo, mark := s.repos[repository], s.newMark("theirs", repository)
		path, heading := placeOf(mark)
		content := mark + "\n"
		if heading != "" {
			content = strings.Replace(repo.Read(branch, path), heading, heading+content, 1)
		}
		s.noteCommit(personsCommit{place{repository, branch}, repo.Commit(branch, gittest.Files{path: content}), mark})
	})
}

// mergeAsPerson makes a merge commit, unless git finds a conflict or nothing to merge.
func (s *simulation) mergeAsPerson(repository, from, into string) {
	s.host.locked(func() {
		repo := s.repos[repository]
		merge := exec.CommandContext(s.t.Context(), "git", "-C", repo.Dir, "merge-tree", "--write-tree", into, from)
		tree, err := merge.Output()
		if err != nil || repo.Git("rev-list", "-1", into+".."+from) == "" {
			return
		}
		commit := repo.Git("-c", "user.name=Other", "-c", "user.email=other@example.test", "commit-tree", strings.TrimSpace(string(tree)), "-p", into, "-p", from, "-m", "Merge")
		repo.Git("update-ref", "refs/heads/"+into, commit)
		s.noteCommit(personsCommit{place: place{repository, into}, id: commit})
	})
}
