package workcopy

import (
	"encoding/binary"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/realpart"
)

func treeEntry(mode, name, id string) string {
	raw, _ := hex.DecodeString(id)
	return mode + " " + name + "\x00" + string(raw)
}

// write stores an object that git itself would not make.
func (f *fixture) write(kind, content string) string {
	return strings.TrimSpace(f.repo.Run([]byte(content), "hash-object", "-w", "--literally", "--stdin", "-t", kind))
}

func (f *fixture) commitTree(tree string) {
	const person = " O <o@example.test> 1 +0000\n"
	commit := f.write("commit", "tree "+tree+"\nauthor"+person+"committer"+person+"\nx\n")
	f.repo.Git("update-ref", "refs/heads/main", commit)
}

func TestUntouchedEntriesSurviveByteForByte(t *testing.T) {
	t.Parallel()
	f := setup(t, nil)
	f.repo.Git("config", "receive.fsckObjects", "false")
	blob := f.write("blob", "x")
	odd := treeEntry("40000", "empty", f.write("tree", "")) + treeEntry("100664", "legacy", blob) +
		treeEntry("040000", "padded", f.write("tree", treeEntry("100644", "\xff\n", blob)))
	f.commitTree(f.write("tree", odd))

	work := f.fetch()
	f.equal(modeAt(work, "legacy"), change.Regular)
	f.check(work.Put("legacy", text("y")))
	f.check(work.Put("legacy", text("x")))
	f.check(work.Put("z", text("z")))
	f.check(f.push("ai/x", "", f.commit(work)))
	f.equal(f.repo.Run(nil, "cat-file", "tree", "ai/x"), odd+treeEntry("100644", "z", text("z").Hash))
}

func TestTreesThatGitCannotCheckOutAreRefused(t *testing.T) {
	t.Parallel()
	f := setup(t, nil)
	blob := f.write("blob", "x")
	folder := f.write("tree", treeEntry("100644", "x", blob))
	for _, tree := range []string{
		treeEntry("120000", "a", blob) + treeEntry("100644", "a.b", blob) + treeEntry("40000", "a", folder),
		treeEntry("40000", "..", folder),
		treeEntry("100644", "a/b", blob),
	} {
		f.commitTree(f.write("tree", tree))
		f.refused(f.warm(), fault.RepositoryUnreachable, "malformed")
	}
}

func TestPackHoldsOnlyNewObjects(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a/b/c": "c", "moved": "m", "other/x": "x"})
	work := f.fetch()
	f.check(work.Put("a/b/c", text("new")))
	f.check(work.Put("a/b/d", text("new")))
	f.check(work.Move("moved", "a/moved"))
	f.check(work.Remove("other/x"))
	f.check(work.Put("other/x", text("x")))
	commit := f.commit(work)
	f.equal(binary.BigEndian.Uint32(commit.Pack[8:]), uint32(5)) // One file, three trees and the commit.
	f.check(f.push("ai/x", "", commit))
	f.repo.Fsck()
}

func TestAnyTextMakesAValidCommit(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "a"})
	work := f.fetch()
	f.check(work.Remove("a"))
	commit, err := work.Commit(CommitInfo{Author: Person{" Zoë <x>\ncommitter \x00\xff", "<a b>\n@c"}, Message: "One\x00\xff\n\nTwo", When: time.Time{}})
	f.check(err)
	f.check(f.push("ai/x", "", commit))
	f.repo.Fsck()
	f.equal(f.repo.Git("log", "-1", "--format=%an|%ae|%cn|%B", "ai/x"), "Zoë x committer|ab@c|Unknown|One\uFFFD\n\nTwo")
}

func TestSignedCommitsVerify(t *testing.T) {
	t.Parallel()
	keygen := realpart.Find(t, "ssh-keygen")
	f := setup(t, gittest.Files{"a": "a"})
	generate := func(kind, passphrase string) (private, public string) {
		path := filepath.Join(t.TempDir(), "key")
		f.check(exec.CommandContext(t.Context(), keygen, "-q", "-t", kind, "-N", passphrase, "-f", path).Run())
		key, err := os.ReadFile(path)
		f.check(err)
		pub, err := os.ReadFile(path + ".pub")
		f.check(err)
		return string(key), string(pub)
	}
	for _, kind := range []string{"ed25519", "ecdsa", "rsa"} {
		private, public := generate(kind, "")
		pasted := "\uFEFF  " + strings.ReplaceAll(private, "\n", " \r\n  ")
		f.check(CheckSigningKey(pasted))
		f.refused(CheckSigningKey(public), fault.Invalid, "")
		commit, err := f.fetch().Commit(CommitInfo{Message: "Signed", SigningKey: pasted})
		f.check(err)
		f.check(f.push(kind, "", commit))
		signers := filepath.Join(t.TempDir(), "signers")
		f.check(os.WriteFile(signers, []byte("* "+public), 0o600))
		f.repo.Git("-c", "gpg.ssh.allowedSignersFile="+signers, "verify-commit", kind)
	}
	f.repo.Fsck()
	locked, _ := generate("ed25519", "passphrase")
	if err := CheckSigningKey(locked); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "passphrase") {
		t.Errorf("a locked key: %v", err)
	}
}
