package pathguard

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
)

// tree maps paths to content; content that starts with "->" is a link.
type tree map[string]string

func (t tree) Stat(path string) (change.Entry, error) {
	content, there := t[path]
	switch {
	case content == "submodule":
		return change.Entry{Path: path, Mode: change.Submodule}, nil
	case strings.HasPrefix(content, "->"):
		return change.Entry{Path: path, Mode: change.Link}, nil
	case there:
		return change.Entry{Path: path, Mode: change.Regular}, nil
	}
	for other := range t {
		if path == "" || strings.HasPrefix(other, path+"/") {
			return change.Entry{Path: path, Mode: change.Folder}, nil
		}
	}
	return change.Entry{}, nil
}

func (t tree) Read(path string) ([]byte, error) {
	return []byte(strings.TrimPrefix(t[path], "->")), nil
}

func (t tree) aliases(tb testing.TB) *Aliases {
	var links []change.Entry
	for path, content := range t {
		if strings.HasPrefix(content, "->") {
			links = append(links, change.Entry{Path: path})
		}
	}
	aliases := &Aliases{}
	if err := aliases.Add(t, links); err != nil {
		tb.Fatal(err)
	}
	return aliases
}

func TestNamesAreGuardedAtAnyDepthInAnyCase(t *testing.T) {
	for guard, names := range map[Guard]string{
		Sealed: ".env .env.local .envrc .npmrc .netrc .git-credentials .pypirc id_rsa id_rsa.pub id_ed25519 id_ecdsa_sk id_dsa " +
			"a.pem a.key a.p12 a.pfx a.keystore a.jks .env/inside a.pem. .e\u200cnv a.\u212Aey a.pem::$DATA " +
			"prod.env .aws/credentials .kube/config .docker/config.json .pgpass .htpasswd a.tfstate a.tfstate.backup a.ppk .cargo/credentials.toml",
		ReadOnly: ".github/workflows/a.yml .github/actions/x/y .gitlab-ci.yml .gitlab-ci.yaml .gitlab/a azure-pipelines.yml azure-pipelines-x.yaml " +
			".azure-pipelines/a .circleci/config.yml bitbucket-pipelines.yml Jenkinsfile Jenkinsfile.x .husky/pre-commit .gitea/workflows/a " +
			".forgejo/workflows/a .woodpecker.yml .woodpecker/a.yml .drone.yml .travis.yaml .buildkite/a pnpm-lock.yaml package-lock.json " +
			"yarn.lock npm-shrinkwrap.json bun.lock bun.lockb .yarnrc .yarnrc.yml .pnpmfile.cjs",
		AsksFirst: "AGENTS.md CLAUDE.md GEMINI.md .cursorrules .windsurfrules .github/copilot-instructions.md .mcp.json .claude/a .codex/a " +
			".gemini/a .cursor/rules/a .github/instructions/a .letthemchat/a .flightroom/a CODEOWNERS .gitmodules go.sum Cargo.lock " +
			"poetry.lock uv.lock Gemfile.lock composer.lock",
		Open: "environment.md keyboard.go a.keys workflows/a.yml .github/README.md .gitignore go.mod my-agents.md .cursor/other monkey env.go .aws/config credentials.go",
	} {
		for name := range strings.FieldsSeq(names) {
			for _, path := range []string{name, "deep/er/" + name, strings.ToUpper(name)} {
				if got := Check(path).Guard; got != guard || IsSealed(path) != (guard == Sealed) {
					t.Errorf("%q has guard %d, want %d", path, got, guard)
				}
			}
		}
	}
}

func TestCleanRefusesWhatLiesOutside(t *testing.T) {
	for _, path := range []string{
		"..", "a/../b", "/etc/passwd", "C:/x", `a\b`, "a\x00b", "a\nb", "\xff", ".git", "a/.git/config", ".GIT/x", ".git./x", ".git /x",
		"GIT~1/x", ".g\u200cit/x", ".git::$INDEX_ALLOCATION/x", ".gıt/x", strings.Repeat("a/", 2049),
	} {
		if clean, err := Clean(path); err == nil {
			t.Errorf("Clean(%q) = %q, want a refusal", path, clean)
		}
	}
	for typed, want := range map[string]string{"": "", ".": "", "./a//b/": "a/b", ".gitignore": ".gitignore", "a..b": "a..b", "é ü.txt": "é ü.txt"} {
		if clean, err := Clean(typed); clean != want || err != nil {
			t.Errorf("Clean(%q) = %q, %v; want %q", typed, clean, err, want)
		}
	}
}

var linked = tree{
	"d/a.txt": "", "in": "->d", "d/up": "->../top.txt", "top.txt": "", "out": "->../x", "root": "->/etc", "loop": "->loop",
	"sub": "submodule", "git": "->.git/config", "through": "->in/../top.txt", "dangling": "->d/new.txt", "here": "->.",
	".env": "->hop", "hop": "->conf/prod.txt", "conf/prod.txt": "", ".github": "->gh", "gh/workflows": "->../ci", "ci/a.yml": "",
}

func TestResolve(t *testing.T) {
	for path, want := range map[string]string{"in/a.txt": "d/a.txt", "in/up": "top.txt", "through": "top.txt", "dangling": "d/new.txt", "in/x/y": "d/x/y", "here/here/top.txt": "top.txt"} {
		if route, err := Resolve(linked, path, true); err != nil || route.Path != want {
			t.Errorf("%s leads to %q, %v; want %s", path, route.Path, err, want)
		}
	}
	for _, path := range []string{"out", "root/passwd", "loop", "sub", "sub/a.txt", "git"} {
		if _, err := Resolve(linked, path, true); !errors.As(err, new(*OutsideError)) {
			t.Errorf("%s: %v, want it outside", path, err)
		}
	}
	if route, err := Resolve(linked, "in/up", false); err != nil || route.Path != "d/up" || route.Mode != change.Link {
		t.Errorf("without following, got %+v, %v", route, err)
	}
}

func TestTheTargetOfAGuardedLinkInheritsItsGuard(t *testing.T) {
	aliases := linked.aliases(t)
	for path, want := range map[string]Guard{"conf/prod.txt": Sealed, "hop": Sealed, "CONF/prod.txt": Sealed, "ci/new.yml": ReadOnly, "gh/actions/x": ReadOnly, "gh/README.md": Open, "d/a.txt": Open} {
		names, err := aliases.Of(path)
		got := Open
		for _, name := range names {
			got = max(got, Check(name).Guard)
		}
		if got != want || err != nil {
			t.Errorf("%s is also %v (%v), with guard %d; want %d", path, names, err, got, want)
		}
	}
}

func FuzzResolve(f *testing.F) {
	f.Add("in/a.txt", "../d", "a/../..")
	f.Add("x/y/z", "y", "x/../.git")
	f.Fuzz(func(t *testing.T, typed, first, second string) {
		clean, err := Clean(typed)
		if err != nil {
			return
		}
		if again, err := Clean(clean); again != clean || err != nil {
			t.Fatalf("cleaning %q twice gives %q, %v", clean, again, err)
		}
		files := tree{"d/a.txt": "", "in": "->d", "x": "->" + first, "d/y": "->" + second}
		route, err := Resolve(files, clean, true)
		if err != nil {
			return
		}
		if again, err := Clean(route.Path); again != route.Path || err != nil || route.Mode == change.Link {
			t.Fatalf("%q leads to %+v: %v", clean, route, err)
		}
		if names, err := files.aliases(t).Of(route.Names...); err == nil && !slices.Contains(names, route.Path) {
			t.Fatalf("%v lacks %q", names, route.Path)
		}
	})
}

// git is the oracle for both .gitignore and .gitattributes.
func TestIgnoredAndLFSPathsAreExactlyGits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	path := func(parts ...string) string {
		names := make([]string, 1+random.IntN(3))
		for i := range names {
			names[i] = pick(parts...)
		}
		return strings.Join(names, "/")
	}
	pattern := func() string {
		return pick("", "", "/") + path("a", "b", "B", "*", "**", "*.log", "a?", "[ab]", "[!a]*", `x\ y`, "[[:upper:]]") + pick("", "", "/")
	}
	words := func() string {
		return pick("filter=lfs diff=lfs", "filter=lfs", "-filter", "text", "lfs", "lfs", "-lfs", "large") + pick("", "", " lfs", " !large")
	}
	guarded := 0
	for range 80 {
		dir, files := t.TempDir(), tree{}
		for _, folder := range []string{"", "a/", "a/b/"} {
			ending := pick("\n", "\r\n")
			ignore, attributes := pick("", "\uFEFF"), ""
			for range random.IntN(4) {
				ignore += pick("", "", "!", "#") + pattern() + pick("", " ") + ending
				attributes += strings.ReplaceAll(pattern(), `x\ y`, "x[[:space:]]y") + " " + words() + ending
				attributes += pick("", "[attr]lfs "+words()+ending, "[attr]large "+words()+ending)
			}
			files[folder+".gitignore"], files[folder+".gitattributes"] = ignore, attributes
		}
		for name, content := range files {
			name = filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		var paths []string
		for range 40 {
			if p := path("a", "b", "B", "ab", "c.log", "x y"); p != "a" && p != "a/b" {
				paths = append(paths, p)
			}
		}
		git(t, dir, nil, "init", "-q")
		ignored := strings.Split(git(t, dir, paths, "-c", "core.ignorecase=false", "check-ignore", "--no-index", "-z", "--stdin"), "\x00")
		attributes := "\x00" + git(t, dir, paths, "-c", "core.ignorecase=false", "check-attr", "-z", "--stdin", "filter")
		for _, p := range paths {
			want := ""
			if slices.Contains(ignored, p) {
				want = "ignored by git"
			} else if strings.Contains(attributes, fmt.Sprintf("\x00%s\x00filter\x00lfs\x00", p)) {
				want = "stored in Git LFS"
			}
			if got, err := CheckInTree(files, p); got.What != want || err != nil {
				t.Fatalf("%q is %q (%v), and git says %q, with %q", p, got.What, err, want, files)
			} else if want != "" {
				guarded++
			}
		}
	}
	if guarded < 200 {
		t.Errorf("only %d paths were guarded, too few to show anything", guarded)
	}
}

func git(t *testing.T, dir string, paths []string, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "git", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(strings.Join(paths, "\x00")+"\x00")
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 { // 1 means that nothing is ignored
		t.Fatal(err)
	}
	return string(out)
}

func TestLinksToTheRootGiveAPathOneNameEach(t *testing.T) {
	files := tree{"src/a": "x"}
	for i := range 30 {
		files[fmt.Sprintf("examples/%d/lib", i)] = "->../.."
	}
	if names, err := files.aliases(t).Of("src/a"); len(names) != 31 || err != nil {
		t.Errorf("got %d names, %v", len(names), err)
	}
}
