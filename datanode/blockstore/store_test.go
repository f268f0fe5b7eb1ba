package blockstore

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/internal/vfs"
)

func expectRefusal(t *testing.T, options Options, words ...string) {
	t.Helper()
	s, err := Open(options)
	if err == nil {
		s.Close()
		t.Fatal("it opened")
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not mention %q", err, word)
		}
	}
}

// diskUse returns the bytes below dir, and checks that all of it is private.
func diskUse(t *testing.T, dir string) (total int64) {
	t.Helper()
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return err
	}))
	return total
}

func TestDirectoryIsPrivateAndLocked(t *testing.T) {
	options := quietOptions(filepath.Join(t.TempDir(), "new", "data"))
	s := openStore(t, options)
	put(t, s, writeOf(1, 1), content(1, large))
	diskUse(t, options.Dirs[0])
	expectRefusal(t, options, options.Dirs[0], "in use")
	if id, err := Identity(options.Dirs...); err != nil || id != s.Membership().Node {
		t.Errorf("the running node is %s, not %s: %v", s.Membership().Node, id, err)
	}
}

func TestMembershipIsKeptAndEnforced(t *testing.T) {
	first, added, foreign := t.TempDir(), t.TempDir(), t.TempDir()
	s := openStore(t, quietOptions(first))
	must(t, errors.Join(s.Follow("ours", 7), s.Follow("ours", 3)))
	expectKind(t, s.Follow("theirs", 9), fserr.Permission)
	want := Membership{Node: s.Membership().Node, Cluster: "ours", Term: 7}
	s.Close()

	for _, dirs := range [][]string{{added, first}, {added}} {
		s = openStore(t, quietOptions(dirs...))
		if got := s.Membership(); got != want {
			t.Errorf("on %d directories: got %+v, want %+v", len(dirs), got, want)
		}
		s.Close()
	}
	openStore(t, quietOptions(foreign)).Close()
	expectRefusal(t, quietOptions(first, foreign), foreign, "belongs to datanode")
	copied := t.TempDir()
	must(t, os.CopyFS(copied, os.DirFS(first)))
	expectRefusal(t, quietOptions(first, copied), "is a copy of")
}

func TestNewerFormatsAreRefusedByName(t *testing.T) {
	replace := func(old, newer string) func(string) error {
		return func(path string) error {
			stored, err := os.ReadFile(path)
			return errors.Join(err, os.WriteFile(path, bytes.Replace(stored, []byte(old), []byte(newer), 1), 0o600))
		}
	}
	for pattern, upgrade := range map[string]func(path string) error{
		labelName:        replace(`"version":1`, `"version":2`),
		"segments/*":     replace(segmentMagic+"\x00\x00\x00\x01", segmentMagic+"\x00\x00\x00\x02"),
		"blocks/*/*.crc": replace(sumsMagic+"\x00\x00\x00\x01", sumsMagic+"\x00\x00\x00\x02"),
		indexName: func(path string) error {
			db, err := bbolt.Open(path, 0o600, nil)
			must(t, err)
			defer closeQuietly(db)
			return db.Update(func(tx *bbolt.Tx) error { return tx.Bucket(metaBucket).Put(versionKey, number(2)) })
		},
	} {
		options := quietOptions(t.TempDir())
		s := openStore(t, options)
		put(t, s, writeOf(1, 1), content(1, large))
		s.Close()
		paths, _ := filepath.Glob(filepath.Join(options.Dirs[0], pattern))
		must(t, upgrade(paths[0]))

		s, err := Open(options)
		if err == nil {
			_, err = s.Read(1)
			s.Close()
		}
		if err == nil || !strings.Contains(err.Error(), paths[0]+" has format version 2") {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
}

func TestLostBookkeepingDestroysNoData(t *testing.T) {
	for name, lose := range map[string]func(dir string) error{
		"no label":    func(dir string) error { return os.Remove(filepath.Join(dir, labelName)) },
		"no index":    func(dir string) error { return os.Remove(filepath.Join(dir, indexName)) },
		"empty index": func(dir string) error { return os.Truncate(filepath.Join(dir, indexName), 0) },
		"cut index":   func(dir string) error { return os.Truncate(filepath.Join(dir, indexName), int64(2*os.Getpagesize())) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s := openStore(t, quietOptions(dir))
			put(t, s, writeOf(1, 1), content(1, large))
			s.Close()
			must(t, lose(dir))
			expectRefusal(t, quietOptions(dir), dir)
			if len(largeFiles(t, dir)) != 2 {
				t.Error("the replica is gone")
			}
		})
	}
}

func TestCompactionGivesSpaceBack(t *testing.T) {
	const count, size, keptOneIn = 200, 4096, 10
	options := quietOptions(t.TempDir())
	s := openStore(t, options)
	var writers sync.WaitGroup
	var doomed []Deletion
	for block := ids.Block(1); block <= count; block++ {
		writers.Go(func() { put(t, s, writeOf(block, 1), content(block, size)) })
		if block%keptOneIn != 0 {
			doomed = append(doomed, Deletion{Block: block, Stamp: 1})
		}
	}
	writers.Wait()
	unfinished := begin(t, s, writeOf(count+1, 1), content(0, size))
	must(t, s.Delete(doomed))
	tendAll(s, 3)
	must(t, unfinished.Finalize(size))
	unfinished.Close()

	const kept = (count/keptOneIn + 1) * (size + size/512*4)
	if onDisk := diskUse(t, filepath.Join(options.Dirs[0], segmentsName)); onDisk > int64(2*kept+usualSizes.padding) || s.Storages()[0].Used != kept {
		t.Errorf("%d bytes are kept, %d counted, and %d on disk", kept, s.Storages()[0].Used, onDisk)
	}
	abandon(s)
	s = openStore(t, options)
	expectReplica(t, s, count+1, 1, content(0, size))
	for block := ids.Block(keptOneIn); block <= count; block += keptOneIn {
		expectReplica(t, s, block, 1, content(block, size))
	}
}

func TestSweepRemovesACopyThatACrashCutShort(t *testing.T) {
	options, data := quietOptions(t.TempDir()), content(1, large)
	s := openStore(t, options)
	put(t, s, writeOf(1, 1), data)
	w, err := s.Receive(writeOf(1, 2), large)
	must(t, err)
	must(t, send(w, 0, data))
	abandon(s)
	w.Close()

	s = openStore(t, options)
	before := len(largeFiles(t, options.Dirs[0]))
	tendAll(s, 1)
	if after := len(largeFiles(t, options.Dirs[0])); before != 4 || after != 2 {
		t.Errorf("%d files before the sweep, %d after", before, after)
	}
	expectReplica(t, s, 1, 1, data)
}

// fill records empty replicas of the blocks from first to last.
func fill(t testing.TB, s *Store, first, last ids.Block) {
	t.Helper()
	v := s.disks[0].volume.Load()
	for block := first; block <= last; block++ {
		must(t, v.record(block, &entry{stamp: 1, state: finalized, checksum: crc32c}, nil, nil))
	}
}

func TestPagesCoverEveryBlockOnce(t *testing.T) {
	const stored, recent = pageSize + 500, 100
	s := openStore(t, quietOptions(t.TempDir()))
	fill(t, s, 2, stored)
	tendAll(s, 1)
	fill(t, s, 1, 1)
	fill(t, s, stored+1, stored+recent+1)
	must(t, s.Delete([]Deletion{{Block: 7, Stamp: 1}}))

	var covered, previous ids.Block
	pages, listed := 0, 0
	for page, err := range s.Pages(t.Context(), s.Storages()[0].ID, 1) {
		if err != nil || page.First != covered+1 {
			t.Fatalf("a page begins at %d, after %d: %v", page.First, covered, err)
		}
		for _, r := range page.Replicas {
			if r.Block <= max(previous, covered) || r.Block > page.Last || r.Block == 7 {
				t.Fatalf("%s is listed after %s", r.Block, previous)
			}
			previous = r.Block
		}
		covered, pages, listed = page.Last, pages+1, listed+len(page.Replicas)
	}
	if covered != math.MaxInt64 || pages != 2 || listed != stored+recent {
		t.Errorf("%d pages list %d replicas up to %d", pages, listed, covered)
	}
}

func TestFailedDirectoryIsRoutedAroundAndTakenBack(t *testing.T) {
	root, data := t.TempDir(), content(1, large)
	flaky, away := filepath.Join(root, "flaky"), filepath.Join(root, "away")
	options, returns := quietOptions(flaky, filepath.Join(root, "sound")), 0
	options.OnReturn = func() { returns++ }
	s := openStore(t, options)
	onFlaky := func(block ids.Block, stamp ids.Stamp) Write {
		return Write{Block: block, Stamp: stamp, Checksum: crc32c, Storage: s.Storages()[0].ID}
	}
	put(t, s, onFlaky(1, 1), data)
	put(t, s, onFlaky(2, 1), data)

	must(t, os.Rename(flaky, away))
	if _, err := s.Stat(1); !errors.Is(err, ErrUnknown) || !s.Storages()[0].Failed {
		t.Fatalf("got %v, with storages %+v", err, s.Storages())
	}
	tendAll(s, 2)
	put(t, s, onFlaky(2, 2), data[:10])

	must(t, os.Rename(away, flaky))
	tendAll(s, 1)
	if returns != 1 || s.Storages()[0].Failed {
		t.Fatalf("%d returns, with storages %+v", returns, s.Storages())
	}
	expectReplica(t, s, 1, 1, data)
	expectReplica(t, s, 2, 2, data[:10])
	must(t, s.Delete([]Deletion{{Block: 2, Stamp: 1}}))
	expectReplica(t, s, 2, 2, data[:10])
}

// fillingFS is the real file system, with no room left in one directory.
type fillingFS struct {
	vfs.OS
	full map[string]bool
}

func (f fillingFS) Space(dir string) (capacity, free int64, err error) {
	if f.full[dir] {
		return 1 << 30, 0, nil
	}
	return 1 << 30, 1 << 30, nil
}

func TestFullDirectoriesAreRoutedAround(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	full := map[string]bool{first: true}
	s, err := openOn(fillingFS{full: full}, usualSizes, quietOptions(first, second))
	must(t, err)
	defer s.Close()
	for block := ids.Block(1); block <= 2; block++ {
		put(t, s, Write{Block: block, Stamp: 1, Checksum: crc32c, Storage: s.Storages()[0].ID}, content(block, 10))
		if found := expectReplica(t, s, block, 1, content(block, 10)); found.Storage != s.Storages()[1].ID {
			t.Errorf("%s is on the full disk", block)
		}
	}

	growing := begin(t, s, writeOf(3, 1), nil)
	defer growing.Close()
	full[second] = true
	expectKind(t, send(growing, 0, make([]byte, roomStep+1)), fserr.NoSpace)
	retried, err := s.Reopen(writeOf(3, 2), exactly(1, nil))
	must(t, err)
	defer retried.Close()
	expectKind(t, send(retried, 0, content(3, 1)), fserr.NoSpace)
	_, err = s.Create(writeOf(4, 1))
	expectKind(t, err, fserr.NoSpace)
	expectReplica(t, s, 1, 1, content(1, 10))
	full[first] = false
	put(t, s, writeOf(4, 1), nil)
}

func TestScanProgressSurvivesARestart(t *testing.T) {
	s := openStore(t, quietOptions(t.TempDir()))
	storage, saved := s.Storages()[0].ID, ScanProgress{Started: time.UnixMilli(1e12), Next: 42}
	must(t, s.SaveScanProgress(storage, saved))
	abandon(s)
	if got, err := openStore(t, s.options).ScanProgress(storage); err != nil || got != saved {
		t.Errorf("got %+v, %v", got, err)
	}
}
