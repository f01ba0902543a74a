package gittest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Files maps paths to content. Wrap a value in Executable, Link or Submodule to
// give it that mode, or use Deleted.
type Files map[string]string

const marker = "\x00mode "

// Deleted removes a path.
const Deleted = marker + "000000"

// Executable marks content as that of an executable file.
func Executable(content string) string { return marker + "100755" + content }

// Link makes a symbolic link.
func Link(target string) string { return marker + "120000" + target }

// Submodule makes a submodule entry.
func Submodule() string { return marker + "160000" + strings.Repeat("1", 40) }

// Repo is a bare repository, seen from the host's side.
type Repo struct {
	URL string
	Dir string
	tb  testing.TB
}

// Run runs git in the repository and returns its exact output. A failure ends the test.
func (r *Repo) Run(stdin []byte, args ...string) string {
	r.tb.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(r.tb.Context(), "git", args...)
	cmd.Dir = r.Dir
	cmd.Env = environment()
	cmd.Stdin = bytes.NewReader(stdin)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.tb.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

// Git is Run with no input and the output trimmed.
func (r *Repo) Git(args ...string) string {
	r.tb.Helper()
	return strings.TrimSpace(r.Run(nil, args...))
}

// Commit adds a commit to a branch as somebody else would, and returns its id.
func (r *Repo) Commit(branch string, files Files) string {
	r.tb.Helper()
	var stream bytes.Buffer
	fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter Other <other@example.test> now\ndata 6\nchange\n", branch)
	if slices.Contains(r.Branches(), branch) {
		fmt.Fprintf(&stream, "from %s\n", r.Tip(branch))
	}
	var additions bytes.Buffer
	for path, content := range files {
		mode := "100644"
		if rest, ok := strings.CutPrefix(content, marker); ok {
			mode = rest[:6]
			content = rest[6:]
		}
		switch mode {
		case "000000":
			fmt.Fprintf(&stream, "D %s\n", path)
		case "160000":
			fmt.Fprintf(&additions, "M %s %s %s\n", mode, content, path)
		default:
			fmt.Fprintf(&additions, "M %s inline %s\ndata %d\n%s\n", mode, path, len(content), content)
		}
	}
	r.Run(append(stream.Bytes(), additions.Bytes()...), "fast-import", "--quiet", "--date-format=now")
	return r.Tip(branch)
}

// Tip returns the commit at the tip of a branch.
func (r *Repo) Tip(branch string) string {
	r.tb.Helper()
	return r.Git("rev-parse", "refs/heads/"+branch)
}

// Branches lists the branches by name.
func (r *Repo) Branches() []string {
	r.tb.Helper()
	return strings.Fields(r.Git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"))
}

// Read returns a file's bytes at a revision.
func (r *Repo) Read(revision, path string) string {
	r.tb.Helper()
	return r.Run(nil, "cat-file", "blob", revision+":"+path)
}

// Changed lists the paths that differ between two revisions.
func (r *Repo) Changed(from, to string) []string {
	r.tb.Helper()
	return strings.FieldsFunc(r.Run(nil, "diff", "--name-only", "--no-renames", "-z", from, to), func(c rune) bool { return c == 0 })
}

// Hook installs shell lines that run for each pushed $ref, $old and $new.
func (r *Repo) Hook(script string) {
	r.tb.Helper()
	hooks := filepath.Join(r.Dir, "hooks")
	if err := os.MkdirAll(hooks, 0o750); err != nil {
		r.tb.Fatal(err)
	}
	body := "#!/bin/sh\nwhile read old new ref; do\n:\n" + script + "\ndone\nexit 0\n"
	if err := os.WriteFile(filepath.Join(hooks, "pre-receive"), []byte(body), 0o700); err != nil { //nolint:gosec // A hook must be executable.
		r.tb.Fatal(err)
	}
}

// Fsck fails the test unless git finds every object sound.
func (r *Repo) Fsck() {
	r.tb.Helper()
	r.Git("fsck", "--strict", "--no-dangling")
}
