package leftover

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/gate/symbols"
	"flightroom/internal/gate/syntax"
)

// history reads the commits of a clone with git.
type history struct {
	t     *testing.T
	dir   string
	blobs map[string]string
}

func (h history) git(input string, args ...string) string {
	cmd := exec.CommandContext(h.t.Context(), "git", append([]string{"-C", h.dir}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	if err != nil {
		h.t.Fatalf("git %v: %v", args, err)
	}
	return string(out)
}

func (h history) tree(commit string) files {
	hashes := map[string]string{}
	var missing strings.Builder
	for entry := range strings.SplitSeq(h.git("", "ls-tree", "-rz", commit), "\x00") {
		facts, path, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(facts, "100") {
			hashes[path] = strings.Fields(facts)[2]
			if _, known := h.blobs[hashes[path]]; !known {
				missing.WriteString(hashes[path] + "\n")
			}
		}
	}
	for out := h.git(missing.String(), "cat-file", "--batch"); out != ""; {
		header, rest, _ := strings.Cut(out, "\n")
		facts := strings.Fields(header)
		size, err := strconv.Atoi(facts[len(facts)-1])
		if err == nil { // A partial clone lacks some.
			h.blobs[facts[0]], rest = rest[:size], rest[size+1:]
		}
		out = rest
	}
	tree := files{}
	for path, hash := range hashes {
		tree[path] = h.blobs[hash]
	}
	return tree
}

func (h history) changes(commit string, before, after files) (changed []change.File) {
	fields := strings.Split(h.git("", "diff-tree", "-r", "-z", "-M", "--name-status", commit+"^", commit), "\x00")
	for len(fields) > 1 {
		f := change.File{Path: fields[1], Old: before.version(fields[1])}
		if strings.HasPrefix(fields[0], "R") {
			f.From, f.Path = fields[1], fields[2]
			fields = fields[1:]
		}
		f.New = after.version(f.Path)
		changed, fields = append(changed, f), fields[2:]
	}
	return changed
}

// TestRealHistory replays people's commits from the clones in FLIGHTROOM_REPLAY_REPOS
// through every check. Those commits were mostly complete, so each warning is
// printed, to be judged. To see what is caught, a commit that changes several source
// files and removes a name is replayed again with one of those files left as it was.
func TestRealHistory(t *testing.T) {
	const perRepository = 200
	clones := filepath.SplitList(os.Getenv("FLIGHTROOM_REPLAY_REPOS"))
	if len(clones) == 0 {
		t.Skip("set FLIGHTROOM_REPLAY_REPOS to a list of clones")
	}
	var replayed, warned, cutShort, caught int
	for _, clone := range clones {
		h := history{t, clone, map[string]string{}}
		log := strings.Split(strings.TrimSpace(h.git("", "log", "--no-merges", "--min-parents=1", "--format=%h %an")), "\n")
		log = slices.DeleteFunc(log, func(line string) bool {
			return strings.Contains(strings.ToLower(line), "bot") || strings.Contains(line, "github-actions")
		})
		for _, line := range log[:min(len(log), perRepository)] {
			commit, _, _ := strings.Cut(line, " ")
			before, after := h.tree(commit+"^"), h.tree(commit)
			changed := h.changes(commit, before, after)
			warnings := allWarnings(t, after, changed)
			replayed++
			if len(warnings) > 0 {
				warned++
				t.Logf("%s %s:\n%s", clone, commit, strings.Join(warnings, "\n"))
			} else if i := forgettable(changed); i >= 0 {
				after[changed[i].Path] = before[changed[i].Path]
				cutShort++
				forgotten := changed[i].Path
				if len(allWarnings(t, after, slices.Delete(changed, i, i+1))) > 0 {
					caught++
				} else {
					t.Logf("%s %s: no warning without %s", clone, commit, forgotten)
				}
			}
		}
	}
	t.Logf("%d of %d commits got a warning. So did %d of %d that were cut short.", warned, replayed, caught, cutShort)
}

func allWarnings(t *testing.T, after files, changed []change.File) (texts []string) {
	warnings, err := Find(t.Context(), after, changed)
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range warnings {
		texts = append(texts, w.Text)
	}
	for _, f := range changed {
		if err := syntax.Check(f.Path, f.Old.Content, f.New.Content); err != nil && f.New.Exists() {
			texts = append(texts, f.Path+": "+err.Error())
		}
	}
	return texts
}

// forgettable returns the index of a file that gave up a name which another file removed, or -1.
func forgettable(changed []change.File) int {
	for _, r := range removals(changed) {
		word := anyOf([]string{r.Name}, `\b`)
		i := slices.IndexFunc(changed, func(f change.File) bool {
			isUser := f.From == "" && f.Path != r.is && f.New.Exists() && symbols.LanguageOf(f.Path) == r.language
			return isUser && word.Match(r.language.Code(f.Old.Content)) && !word.Match(f.New.Content)
		})
		if i >= 0 {
			return i
		}
	}
	return -1
}
