package audit

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"gofs/internal/wire/auth"
)

type line struct {
	Op    string   `json:"op"`
	User  string   `json:"user"`
	From  string   `json:"from"`
	Paths []string `json:"paths"`
	Count string   `json:"count"`
}

// read returns the lines of a set of files, and their size.
func read(t *testing.T, dir, name string) (lines []line, size int) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, Dir, name+"*"))
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
			t.Fatalf("%s is not private: %v", path, err)
		}
		content, _ := os.ReadFile(path)
		size += len(content)
		for text := range strings.Lines(string(content)) {
			var l line
			if err := json.Unmarshal([]byte(text), &l); err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			lines = append(lines, l)
		}
	}
	return lines, size
}

func open(t *testing.T, size int64) (*Log, string) {
	dir := t.TempDir()
	return New(dir, size, slog.New(slog.NewTextHandler(t.Output(), nil))), dir
}

func FuzzTextStaysInItsField(f *testing.F) {
	for _, text := range []string{"/plain", "/a\n{\"op\":\"delete\"}", `/a","user":"root`, `/a\`, "/\xff\xc0", "/\u2028\u0085\u202e\x1b[2J\x7f\r", "/é😀\U000e0001"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		event := &Event{Op: "mkdirs", Peer: auth.Peer{Rank: auth.User, User: "ann"}, Context: text, Paths: []string{text}, Details: []Detail{{"owner", text}}, Err: errors.New(text)}
		written := strings.TrimSuffix(string(event.appendLine(nil, time.Now())), "\n")
		if strings.ContainsFunc(written, func(char rune) bool { return !unicode.IsPrint(char) }) {
			t.Errorf("%q is not all printable", written)
		}
		var got line
		if err := json.Unmarshal([]byte(written), &got); err != nil { // it refuses repeated names and bad UTF-8
			t.Fatalf("%q: %v", written, err)
		}
		if got.Op != "mkdirs" || got.User != "ann" || len(got.Paths) != 1 || len(text) <= maxChangeText && got.Paths[0] != string([]rune(text)) {
			t.Errorf("%q was read back as %q", text, got)
		}
	})
}

func TestAnEventIsWrittenWithoutWaitingForMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, dir := open(t, 1<<20)
		defer log.Close()
		log.Record(&Event{Op: "mkdirs", Result: OK})
		synctest.Sleep(batchDelay)
		if lines, _ := read(t, dir, ChangesFile); len(lines) != 1 {
			t.Errorf("the file has %v", lines)
		}
	})
}

func TestEveryChangeIsKeptUntilTheSpaceIsUsed(t *testing.T) {
	const writers, each, small = 8, 5000, 256 << 10
	for _, size := range []int64{64 << 20, small} {
		log, dir := open(t, size)
		var all sync.WaitGroup
		for range writers {
			all.Go(func() {
				for range each {
					log.Record(&Event{Op: "mkdirs", Paths: []string{"/some/path"}, Result: OK})
				}
			})
		}
		all.Wait()
		log.Close()
		lines, used := read(t, dir, ChangesFile)
		if size == small && (used > small || used < small/4) || size != small && len(lines) != writers*each {
			t.Errorf("a log of %d bytes has %d lines in %d bytes", size, len(lines), used)
		}
	}
}

func TestAFloodOfRefusalsIsCountedAndHidesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const flood = 20_000
		log, dir := open(t, 16<<20)
		log.Record(&Event{Op: "delete", Peer: auth.Peer{Rank: auth.User, User: "ann"}, Result: OK})
		for i := range flood {
			log.Record(&Event{Op: "GET", From: fmt.Sprint("host", i%1000), Paths: []string{strings.Repeat("x", 4000)}, Result: Refused})
		}
		log.Record(&Event{Op: "rename", Peer: auth.Peer{Rank: auth.User, User: "bob"}, From: "host1", Result: Refused})
		synctest.Sleep(rationPeriod)
		log.Record(&Event{Op: "later", From: "host1", Result: Refused})
		log.Close()

		lines, size := read(t, dir, RefusalsFile)
		seen := map[string]int{}
		for _, l := range lines {
			count, _ := strconv.Atoi(l.Count)
			seen[l.Op] += max(1, count)
		}
		if seen["GET"]+seen["skipped"] != flood || seen["rename"] != 1 || seen["later"] != 1 || size > 128<<10 {
			t.Errorf("%d bytes tell of %v", size, seen)
		}
		if changes, _ := read(t, dir, ChangesFile); len(changes) != 1 {
			t.Errorf("the changes are %v", changes)
		}
	})
}

func TestTroubleWithTheDiskIsReported(t *testing.T) {
	var said strings.Builder
	log := New(filepath.Join(t.TempDir(), "gone"), 1<<20, slog.New(slog.NewTextHandler(&said, nil)))
	log.Record(&Event{Op: "mkdirs", Result: OK})
	log.Close()
	if !strings.Contains(said.String(), `lost events" count=1`) {
		t.Errorf("the node's log has %q", &said)
	}
}
