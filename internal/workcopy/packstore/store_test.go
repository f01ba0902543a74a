package packstore

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
)

// These tests write packs by hand, in shapes that git would not send.

type record struct {
	id    plumbing.Hash
	bytes []byte
}

var deflater = zlib.NewWriter(nil)

func encode(kind plumbing.ObjectType, base, data []byte) []byte {
	out := bytes.NewBuffer(binary.AppendUvarint([]byte{0x80 | byte(kind)<<4 | byte(len(data)&0xf)}, uint64(len(data)>>4)))
	out.Write(base)
	deflater.Reset(out)
	_, _ = deflater.Write(data)
	deflater.Close()
	return out.Bytes()
}

func whole(kind plumbing.ObjectType, content string) record {
	return record{Hash(kind, []byte(content)), encode(kind, nil, []byte(content))}
}

func blob(content string) record { return whole(plumbing.BlobObject, content) }

// repeat is a delta that gives the first n bytes of base, times over, and then tail.
func repeat(base record, baseSize, n, times int, tail string) []byte {
	delta := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(baseSize)), uint64(n*times+len(tail)))
	delta = append(delta, bytes.Repeat([]byte{0xf0, byte(n), byte(n >> 8), byte(n >> 16)}, times)...)
	return encode(plumbing.REFDeltaObject, base.id[:], append(append(delta, byte(len(tail))), tail...))
}

// commitOf returns a commit and its tree, in which the files are named 0, 1 and so on.
func commitOf(files ...plumbing.Hash) (commit, tree record) {
	var entries strings.Builder
	for i, id := range files {
		fmt.Fprintf(&entries, "100644 %d\x00%s", i, id[:])
	}
	tree = whole(plumbing.TreeObject, entries.String())
	return whole(plumbing.CommitObject, "tree "+tree.id.String()+"\n"), tree
}

func packOf(records ...record) []byte {
	pack := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(records)))
	for _, r := range records {
		pack = append(pack, r.bytes...)
	}
	return append(pack, plumbing.ZeroHash[:]...)
}

func openStore(tb testing.TB) (s *Store, reserved *atomic.Int64) {
	tb.Helper()
	reserved = new(atomic.Int64)
	s, err := Open(context.Background(), tb.TempDir(), Options{
		MaxBytes: 100 * limits.MiB, Unsearchable: func(path string) bool { return path == "1" },
		Reserve: func(n int64) error { reserved.Add(n); return nil },
	})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { s.Close() })
	return s, reserved
}

func add(tb testing.TB, s *Store, commit record, records ...record) error {
	return s.Add(tb.Context(), commit.id, bytes.NewReader(packOf(records...)))
}

func TestObjectsMayComeInAnyOrder(t *testing.T) {
	contents := []string{"base", "basesecret", "basesecret!"}
	base := blob(contents[0])
	secret := record{blob(contents[1]).id, repeat(base, 4, 4, 1, "secret")}
	last := record{blob(contents[2]).id, repeat(secret, 10, 10, 1, "!")}
	commit, tree := commitOf(base.id, secret.id, last.id)
	records := []record{commit, tree, base, secret, last, base}
	for turn := range 2 * len(records) {
		if records = append(records[1:], records[0]); turn == len(records) {
			slices.Reverse(records)
		}
		s, _ := openStore(t)
		if err := add(t, s, commit, records...); err != nil {
			t.Fatal(err)
		}
		for i, e := range s.Root(commit.id).Entries {
			if got, err := s.Read(e.Object, nil); err != nil || string(got) != contents[i] || e.Object.Indexed == (i == 1) {
				t.Errorf("turn %d, file %d: %q, %v, indexed: %v", turn, i, got, err, e.Object.Indexed)
			}
		}
	}
}

func TestFilesAreIndexedAsTheyArrive(t *testing.T) {
	early, late := blob("early"), blob("late")
	_, folder := commitOf(late.id)
	root := whole(plumbing.TreeObject, "100644 a\x00"+string(early.id[:])+"40000 b\x00"+string(folder.id[:]))
	commit := whole(plumbing.CommitObject, "tree "+root.id.String()+"\n")
	s, _ := openStore(t)
	u := newUnpacker(t.Context(), s)
	// With no copy of the download on disk, nothing can be inflated twice.
	if _, err := u.run(bytes.NewReader(append(commit.id[:], packOf(commit, root, early, folder, late)...)), 0); err != nil || s.index.size != 9 {
		t.Errorf("%v, %d bytes indexed", err, s.index.size)
	}
}

func TestIncompletePackLeavesNoTrace(t *testing.T) {
	one, two := blob("one"), blob("two")
	commit, tree := commitOf(one.id, two.id)
	s, reserved := openStore(t)
	for _, records := range [][]record{{tree, one, two}, {commit, one, two}, {commit, tree, one}, {commit, tree, one, two, {bytes: repeat(blob("x"), 1, 1, 1, "y")}}} {
		if err := add(t, s, commit, records...); !errors.Is(err, ErrBroken) || s.Root(commit.id) != nil || reserved.Load() != 0 {
			t.Errorf("%d objects: %v, %d bytes kept", len(records), err, reserved.Load())
		}
	}
	if err := add(t, s, commit, commit, tree, one, two); err != nil {
		t.Error(err)
	}
}

func TestDeltasOfOversizedFilesGoThroughDisk(t *testing.T) {
	const piece, times = limits.MiB, 3 * limits.FileBytes / limits.MiB
	small := blob(strings.Repeat("x", piece))
	large := record{blob(strings.Repeat("x", piece*times) + "!").id, repeat(small, piece, piece, times, "!")}
	tiny := record{blob("xxx?").id, repeat(large, piece*times+1, 3, 1, "?")}
	commit, tree := commitOf(large.id, tiny.id)
	s, reserved := openStore(t)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if err := add(t, s, commit, commit, tree, small, large, tiny); err != nil {
		t.Fatal(err)
	}
	got, err := s.Read(s.Root(commit.id).Child("1").Object, nil)
	runtime.ReadMemStats(&after)
	left, _ := os.ReadDir(s.folder)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || string(got) != "xxx?" || allocated > limits.FileBytes || len(left) != 2 || reserved.Load() > limits.MiB {
		t.Errorf("%q, %v; allocated %d; %d files of %d bytes left", got, err, allocated, len(left), reserved.Load())
	}
}

func TestPacksThatExpandEnormouslyAreRefused(t *testing.T) {
	zeros := blob(string(make([]byte, 4*limits.MiB)))
	deep := []record{blob("x")}
	for mode := "100644"; len(deep) <= 10_000; mode = "40000" {
		deep = append(deep, whole(plumbing.TreeObject, mode+" d\x00"+string(deep[len(deep)-1].id[:])))
	}
	commit := whole(plumbing.CommitObject, "tree "+deep[len(deep)-1].id.String()+"\n")
	for name, records := range map[string][]record{
		"zlib":            slices.Repeat([]record{zeros}, 5000),
		"one delta":       {zeros, {bytes: repeat(zeros, 4*limits.MiB, 4*limits.MiB, 1_000_000, "!")}},
		"many deltas":     append([]record{zeros}, slices.Repeat([]record{{bytes: repeat(zeros, 4*limits.MiB, 1, 1, "!")}}, 5000)...),
		"10,000 in depth": append(deep, commit),
	} {
		s, reserved := openStore(t)
		if err := add(t, s, commit, records...); !fault.Is(err, fault.RepositoryTooLarge) || reserved.Load() != 0 {
			t.Errorf("%s: %v, %d bytes kept", name, err, reserved.Load())
		}
	}
}

func TestIndexIsBoundedByTheDownload(t *testing.T) {
	const size = 4 * limits.MiB
	text := strings.Repeat("x", size)
	records := []record{blob(text)}
	var files []plumbing.Hash
	for i := range 2 * limits.IndexBytes / size {
		records = append(records, record{bytes: repeat(records[0], size, size, 1, fmt.Sprint(i))})
		files = append(files, Hash(plumbing.BlobObject, fmt.Append([]byte(text), i)))
	}
	commit, tree := commitOf(files...)
	s, reserved := openStore(t)
	if err := add(t, s, commit, append([]record{commit, tree}, records...)...); err != nil || reserved.Load() > limits.IndexBytes+limits.MiB {
		t.Fatalf("%v, %d bytes", err, reserved.Load())
	}
	if got, err := s.Read(s.Root(commit.id).Child("30").Object, nil); err != nil || string(got) != text+"30" {
		t.Errorf("a file past the index: %v", err)
	}
}

func FuzzAdd(f *testing.F) {
	base := blob("some text")
	edited := record{blob("some!").id, repeat(base, 9, 4, 1, "!")}
	commit, tree := commitOf(base.id, edited.id)
	pack := packOf(commit, tree, base, edited)
	for i := range pack {
		changed := slices.Clone(pack)
		changed[i] ^= 1 << (i % 8)
		f.Add(changed)
	}
	f.Fuzz(func(t *testing.T, pack []byte) {
		s, _ := openStore(t)
		if err := s.Add(t.Context(), commit.id, bytes.NewReader(pack)); err != nil {
			if _, named := fault.As(err); !named && !errors.Is(err, ErrBroken) {
				t.Fatal(err)
			}
			return
		}
		for _, e := range s.Root(commit.id).Entries {
			if content, err := s.Read(e.Object, nil); err != nil || Hash(plumbing.BlobObject, content) != e.ID() {
				t.Fatalf("%q, %v", content, err)
			}
		}
	})
}
