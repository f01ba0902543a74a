package risk_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/gate/risk"
	"flightroom/internal/limits"
	"flightroom/internal/pathguard"
)

func neverWritten(path string) bool { return pathguard.Check(path).Guard >= pathguard.ReadOnly }

// TestRateOnRealHistory reports how often real commits would be held, and why.
// FLIGHTROOM_RISK_REPOS lists git directories as PATH does; run it with -v.
func TestRateOnRealHistory(t *testing.T) {
	const commitsEach = 100
	repositories := filepath.SplitList(os.Getenv("FLIGHTROOM_RISK_REPOS"))
	if len(repositories) == 0 {
		t.Skip("set FLIGHTROOM_RISK_REPOS to measure on real history")
	}
	for _, dir := range repositories {
		h := history{t, dir, map[string][]byte{}}
		var used []string
		held, byKind := 0, map[risk.Kind]int{}
		// Commits by bots are left out: nobody would ask for a dependency bump every day.
		for entry := range strings.Lines(h.git("log", "--no-merges", "--min-parents=1", "--format=%h %an")) {
			commit, author, _ := strings.Cut(entry, " ")
			if len(used) == commitsEach {
				break
			}
			if strings.Contains(author, "[bot]") || strings.Contains(author, "github-actions") {
				continue
			}
			files := h.changed(commit)
			if len(files) == 0 {
				continue
			}
			used = append(used, commit)
			kinds := map[risk.Kind]bool{}
			ci := h.ci(commit + "^")
			for _, finding := range append(h.secretsInReach(commit, files, ci), risk.Assess(files, ci)...) {
				t.Logf("%s %s %s: %s", commit, finding.Kind, finding.Path, finding.Reason)
				kinds[finding.Kind] = true
			}
			for kind := range kinds {
				byKind[kind]++
			}
			held += min(1, len(kinds))
		}
		if len(used) == 0 {
			t.Fatalf("%s has no commit to measure", dir)
		}
		t.Logf("%s, %s back to %s: %d of %d held, %v", dir, used[0], used[len(used)-1], held, len(used), byKind)
	}
}

type history struct {
	t     *testing.T
	dir   string
	blobs map[string][]byte
}

func (h history) git(args ...string) string {
	out, err := exec.CommandContext(h.t.Context(), "git", append([]string{"-C", h.dir}, args...)...).Output()
	if err != nil {
		h.t.Fatalf("git %s: %v", args, err)
	}
	return string(out)
}

// secretsInReach takes a commit for the first push of a proposal.
func (h history) secretsInReach(commit string, files change.Files, ci []risk.CIFile) []risk.Finding {
	if risk.FirstCode(files, ci) == "" {
		return nil
	}
	all := tree{}
	for path := range strings.SplitSeq(strings.TrimSuffix(h.git("ls-tree", "-r", "-z", "--name-only", commit), "\x00"), "\x00") {
		all[path] = ""
	}
	for _, file := range ci {
		all[file.Path] = string(file.Content)
	}
	push := pushOf(all)
	push.Paths = nil
	for _, file := range files {
		push.Paths = append(push.Paths, file.Path)
	}
	findings, err := risk.SecretsInReach(push)
	if err != nil {
		h.t.Fatal(err)
	}
	return findings
}

func (h history) blob(hash string) []byte {
	if _, ok := h.blobs[hash]; !ok {
		h.blobs[hash] = []byte(h.git("cat-file", "blob", hash))
	}
	return h.blobs[hash]
}

// changed returns a commit's files, or none if no job could have made it.
func (h history) changed(commit string) change.Files {
	fields := strings.Split(h.git("diff-tree", "-r", "-z", "-M", commit+"^", commit), "\x00")
	var files change.Files
	for count := 1; len(fields) > 1; count++ {
		record := strings.Fields(fields[0][1:]) // Two modes, two hashes and a status.
		paths := fields[1:2]
		if record[4][0] == 'R' {
			paths = fields[1:3]
		}
		if count > limits.FilesPerRepository || slices.ContainsFunc(paths, neverWritten) || slices.Contains(record, "160000") {
			return nil
		}
		before, after := h.version(record[0], record[2]), h.version(record[1], record[3])
		if len(paths) == 2 {
			files = append(files, change.File{Path: paths[0], Old: before}, change.File{Path: paths[1], From: paths[0], New: after})
		} else {
			files = append(files, change.File{Path: paths[0], Old: before, New: after})
		}
		fields = fields[1+len(paths):]
	}
	return files
}

func (h history) version(octal, hash string) change.Version {
	mode, _ := strconv.ParseUint(octal, 8, 32)
	if mode == 0 {
		return change.Version{}
	}
	return change.Version{Mode: change.FileMode(mode), Hash: hash, Content: h.blob(hash)}
}

func (h history) ci(commit string) []risk.CIFile {
	var files []risk.CIFile
	for entry := range strings.SplitSeq(h.git("ls-tree", "-r", "-z", commit), "\x00") {
		if about, path, _ := strings.Cut(entry, "\t"); risk.ReadsAsCI(path) && strings.Contains(about, "blob") {
			files = append(files, risk.CIFile{Path: path, Content: h.blob(strings.Fields(about)[2])})
		}
	}
	return files
}
