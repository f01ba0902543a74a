package checkout_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"flightroom/internal/frontend/checkout"
	"flightroom/internal/testkit/gittest"
)

func TestACheckoutIsReadAsGitWouldReadIt(t *testing.T) {
	t.Parallel()
	host := gittest.NewHost(t).Create("team/app.git", gittest.Files{"src/a.txt": "one\n"})
	home := t.TempDir()
	clone, tree := filepath.Join(home, "clone"), filepath.Join(home, "tree")
	git := func(args ...string) {
		host.Git(append([]string{"-C", clone, "-c", "user.name=T", "-c", "user.email=t@example.test"}, args...)...)
	}
	expect := func(folder string, want checkout.Checkout) {
		t.Helper()
		got, err := checkout.Read(folder, home)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	}
	origin := func(branch string, differs bool) []checkout.Remote {
		return []checkout.Remote{{Name: "origin", URL: host.Dir, Branch: branch, Differs: differs}}
	}
	host.Git("clone", "-q", host.Dir, clone)
	expect(filepath.Join(clone, "src"), checkout.Checkout{Folder: "src", Branch: "main", Remotes: origin("main", false)})

	git("switch", "-qc", "team/feature")
	expect(clone, checkout.Checkout{Folder: ".", Branch: "team/feature", Remotes: origin("", false)})
	git("push", "-q", "origin", "team/feature")
	git("commit", "-qm", "More", "--allow-empty")
	git("pack-refs", "--all")
	expect(clone, checkout.Checkout{Folder: ".", Branch: "team/feature", Remotes: origin("team/feature", true)})

	git("worktree", "add", "-qb", "local", tree, "origin/team/feature")
	expect(tree, checkout.Checkout{Folder: ".", Branch: "local", Remotes: origin("team/feature", false)})
	git("switch", "-q", "--detach")
	expect(clone, checkout.Checkout{Folder: ".", Remotes: origin("", false)})

	git("config", "--file", filepath.Join(home, ".gitconfig"), "url.https://git.example.test/.insteadOf", "ex:")
	err := errors.Join(os.Mkdir(filepath.Join(home, ".ssh"), 0o700),
		os.WriteFile(filepath.Join(home, ".ssh", "config"), []byte("Host other work\r\n  HostName git.example.test\r\n"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	for typed, want := range map[string]string{
		"https://me:p@ss@git.example.test/a/b.git": "https://git.example.test/a/b.git",
		"ex:a/b":                "https://git.example.test/a/b",
		"git@work:a/b.git":      "git@git.example.test:a/b.git",
		"ssh://git@work:22/a/b": "ssh://git.example.test:22/a/b",
	} {
		git("config", "remote.origin.url", typed)
		expect(clone, checkout.Checkout{Folder: ".", Remotes: []checkout.Remote{{Name: "origin", URL: want}}})
	}
}
