package raftlog

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/raft"

	"gofs/internal/vfs"
	"gofs/internal/vfs/crashfs"
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

// threeSegments returns a closed log with "one", "two" and "three" in a segment each.
func threeSegments(t *testing.T) string {
	dir := t.TempDir()
	l, err := Open(dir, 1)
	ok(t, err)
	for i, text := range []string{"one", "two", "three"} {
		index := uint64(i + 1)
		ok(t, l.StoreLogs([]*raft.Log{{Index: index, Data: []byte(text)}, {Index: index + 1}}))
	}
	ok(t, l.Close())
	return dir
}

func replaceIn(t *testing.T, path, old, replacement string) {
	content, err := os.ReadFile(path)
	ok(t, err)
	ok(t, os.WriteFile(path, bytes.Replace(content, []byte(old), []byte(replacement), 1), 0o600))
}

func TestDamageIsRefusedByName(t *testing.T) {
	for name, c := range map[string]struct {
		segment               int
		old, replacement, why string
	}{
		"last entries":  {3, "three", "THREE", "damaged at byte"},
		"older segment": {2, "two", "TWO", "lacks entry 2"},
		"term and vote": {3, "v{}", "v[]", "damaged at byte 29"},
		"header":        {1, magic, "gofsdaft", "header is damaged"},
		"newer format":  {3, magic + "\x00\x00\x00\x01", magic + "\x00\x00\x00\x02", "format version 2"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := threeSegments(t)
			path := filepath.Join(dir, segmentName(c.segment))
			replaceIn(t, path, c.old, c.replacement)
			_, err := Open(dir, 1)
			expectError(t, err, path, c.why)
		})
	}
}

func TestMissingSegmentIsRefused(t *testing.T) {
	for number, why := range map[int]string{1: "lost the segment with entry 1", 2: segmentName(2) + " is missing"} {
		dir := threeSegments(t)
		ok(t, os.Remove(filepath.Join(dir, segmentName(number))))
		_, err := Open(dir, 1)
		expectError(t, err, why)
	}
}

func TestWhatAStartDoesNotReadIsCheckedWhenItIs(t *testing.T) {
	dir := threeSegments(t)
	oldest, newest := filepath.Join(dir, segmentName(1)), filepath.Join(dir, segmentName(3))
	replaceIn(t, oldest, "one", "ONE")
	l, err := Open(dir, 2)
	ok(t, err)
	defer func() { ok(t, l.Close()) }()
	replaceIn(t, newest, "three", "THREE")
	expectError(t, l.GetLog(1, new(raft.Log)), oldest, "damaged")
	expectError(t, l.GetLog(3, new(raft.Log)), newest, "entry 3 is damaged")
}

func TestSecondOpenerIsKeptOut(t *testing.T) {
	dir := threeSegments(t)
	l, err := OpenReadOnly(dir)
	ok(t, err)
	defer func() { ok(t, l.Close()) }()
	if _, err := Open(dir, 1); !errors.Is(err, vfs.ErrLocked) {
		t.Errorf("got %v", err)
	}
	expectError(t, l.SetUint64(voteKey, 1), "only for reading")
}

func TestIdleLogIsOneSmallFile(t *testing.T) {
	dir := t.TempDir()
	l, err := Open(dir, 2)
	ok(t, err)
	ok(t, errors.Join(l.SetUint64(voteKey, 1), l.StoreLog(&raft.Log{Index: 2})))
	l.mu.Lock()
	worked := l.tend()
	l.mu.Unlock()
	ok(t, l.Close())
	if names, _ := l.fs.List(dir); worked || len(names) != 1 || l.newest().room > 64<<10 {
		t.Errorf("it has %v, the newest of %d bytes", names, l.newest().room)
	}
}

func TestReadsAndTrimsRunBesideAppends(t *testing.T) {
	s := newSubject()
	ok(t, s.open(vfs.OS{}, t.TempDir()))
	l := s.log
	ok(t, l.lockAndStart(func() error { return nil }))
	l.background.Go(l.tendUntilClosed)
	defer func() { ok(t, l.Close()) }()

	var done atomic.Bool
	var readers sync.WaitGroup
	defer readers.Wait()
	defer done.Store(true)
	readers.Go(func() {
		for !done.Load() {
			if _, err := readAll(l); err != nil && !errors.Is(err, raft.ErrLogNotFound) {
				t.Error(err)
				return
			}
		}
	})
	// Only the background can make a spare, and only a spare ends a segment here.
	for l.newest().number < 10 {
		ok(t, s.take(step{"append", 900}))
		first, last := l.bounds()
		ok(t, l.DeleteRange(first, last-1))
	}
	if first, last := l.bounds(); first != last {
		t.Errorf("entries %d to %d are left", first, last)
	}
}

// FuzzDamagedSegment overwrites and cuts a segment. What is still read must be a
// prefix of the log, and may lack only frames from the damage on, with no good one after.
func FuzzDamagedSegment(f *testing.F) {
	fs := crashfs.New(root)
	s, err := trial(fs, []step{{"append", 40}, {"vote", 0}, {"append", 50}, {"append", 30}})
	ok(f, err)
	written, segment := s.states[0].entries, s.log.newest()
	sound, err := segment.read(0, segment.room)
	ok(f, err)
	for _, offset := range []int{0, 20, headerSize, 60, segment.last - 1, segment.last, segment.end - 1, segment.end + 3} {
		f.Add(uint16(offset), []byte("junk"), uint16(0))
	}
	f.Add(uint16(0), []byte{}, uint16(segment.room-100))
	f.Fuzz(func(t *testing.T, offset uint16, junk []byte, cut uint16) {
		content := bytes.Clone(sound)
		copy(content[int(offset)%len(content):], junk)
		content = content[:max(len(content)-int(cut), 0)]
		l := newLog(crashfs.New(root), root, tinySizes)
		ok(t, l.put(segmentName(1), vfs.CreateFlags, content))
		opened, err := l.open(1, os.O_RDONLY)
		if err != nil || opened.indexOnce(opened.room) != nil {
			if bytes.HasPrefix(content, sound[:segment.last]) {
				t.Fatal("a torn last frame is taken for damage")
			}
			return
		}
		l.segments = append(l.segments, opened)
		found, err := readAll(l)
		ok(t, err)
		lastIsSound := len(content) >= segment.end && bytes.Equal(content[segment.last:segment.end], sound[segment.last:segment.end])
		if len(found) > len(written) || !slices.EqualFunc(found, written[:len(found)], sameEntry) || lastIsSound && len(found) < len(written) {
			t.Fatalf("%d entries of %d are read, or wrong ones", len(found), len(written))
		}
	})
}

// FuzzFrameBody gets past the sums, to the code that takes a body apart.
func FuzzFrameBody(f *testing.F) {
	f.Add([]byte(entriesFrame([]*raft.Log{{Term: 3, Data: []byte("data")}, {}})[frameHeadSize:]))
	f.Add([]byte(valuesFrame(values{"vote": {1}})[frameHeadSize:]))
	f.Add([]byte("vnull"))
	f.Fuzz(func(t *testing.T, body []byte) {
		content := append(header{}.encode(), valuesFrame(values{}).seal(0, headerSize)...)
		content = append(content, append(make(frame, frameHeadSize), body...).seal(0, len(content))...)
		x, err := scan(content, 0)
		if err != nil || len(x.places) == 0 {
			return
		}
		var entries []*raft.Log
		for _, at := range x.places {
			entries = append(entries, new(decodeEntry(0, content[at.offset:][:at.size])))
		}
		if again := entriesFrame(entries)[frameHeadSize:]; !bytes.Equal(again, body) {
			t.Fatalf("it is written back as %q", again)
		}
	})
}
