package blockstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gofs/internal/ids"
	"gofs/internal/vfs"
	"gofs/internal/vfs/crashfs"
)

var tinySizes = sizes{small: 3000, padding: 1024, compacted: 1024}

// big needs files of its own at those sizes.
const big = 3100

// promise is what the store has told its callers about a block.
type promise struct {
	exists, finalized, mayBeAnything bool
	stamp                            ids.Stamp
	data                             []byte
	// So much of data must survive the death of the process, and a power cut.
	written, synced int
}

func (p promise) allows(found Replica, data []byte, err error, powerCut bool) bool {
	least := p.written
	if powerCut {
		least = p.synced
	}
	switch {
	case p.mayBeAnything:
		return true
	case isMissing(err):
		return !p.exists || least == 0 && !p.finalized
	case p.finalized:
		least = len(p.data)
	}
	return err == nil && p.exists && found.Stamp == p.stamp && found.Finalized == p.finalized &&
		len(data) >= least && bytes.HasPrefix(p.data, data)
}

// subject drives one block and keeps track of the promises. Once an operation
// has failed it does no more, and either outcome of that one is allowed.
type subject struct {
	store     *Store
	block     ids.Block
	writer    *Writer
	promised  promise
	attempted *promise
}

func (s *subject) do(next promise, operation func() error) *subject {
	if s.attempted != nil {
		return s
	}
	if err := operation(); err != nil {
		next.written, next.synced = min(next.written, s.promised.written), min(next.synced, s.promised.synced)
		s.attempted = &next
		return s
	}
	s.promised = next
	return s
}

func durably(stamp ids.Stamp, data []byte, finalized bool) promise {
	return promise{exists: true, finalized: finalized, stamp: stamp, data: data, written: len(data), synced: len(data)}
}

func (s *subject) create() *subject {
	return s.do(promise{exists: true, stamp: 1}, func() (err error) {
		s.writer, err = s.store.Create(writeOf(s.block, 1))
		return err
	})
}

func (s *subject) write(n int) *subject {
	next, data := s.promised, content(s.block*10+ids.Block(s.promised.stamp), len(s.promised.data)+n)[len(s.promised.data):]
	next.data = slices.Concat(next.data, data)
	next.written = len(next.data)
	return s.do(next, func() error { return send(s.writer, len(s.promised.data), data) })
}

func (s *subject) sync() *subject {
	return s.do(durably(s.promised.stamp, s.promised.data, false), func() error { return s.writer.Sync() })
}

func (s *subject) finalize() *subject {
	return s.do(durably(s.promised.stamp, s.promised.data, true), func() error { return s.writer.Finalize(int64(len(s.promised.data))) })
}

func (s *subject) reopen() *subject {
	old, length := s.promised, int64(len(s.promised.data))
	return s.do(durably(old.stamp+1, old.data, false), func() (err error) {
		s.writer, err = s.store.Reopen(writeOf(s.block, old.stamp+1), Expectation{Stamp: old.stamp, MinLength: length, MaxLength: length})
		return err
	})
}

func (s *subject) seal(cut int) *subject {
	if s.attempted != nil {
		return s
	}
	next := durably(s.promised.stamp+1, s.promised.data[:len(s.promised.data)-cut], true)
	return s.do(next, func() error {
		_, err := s.store.Seal(s.block, next.stamp, int64(len(next.data)))
		return err
	})
}

func (s *subject) receive(n int) *subject {
	next := durably(s.promised.stamp+1, content(s.block+100, n), true)
	return s.do(next, func() error {
		w, err := s.store.Receive(writeOf(s.block, next.stamp), int64(n))
		if err != nil {
			return err
		}
		defer w.Close()
		return errors.Join(send(w, 0, next.data), w.Finalize(int64(n)))
	})
}

func (s *subject) delete() {
	s.do(promise{mayBeAnything: true}, func() error {
		// A store passes over a failed directory, whose next report shows what is left.
		return errors.Join(s.store.Delete([]Deletion{{Block: s.block, Stamp: s.promised.stamp}}), s.store.disks[0].volume.Load().failed())
	})
	s.promised.mayBeAnything, s.promised.exists = s.attempted != nil, false
}

// exercise takes replicas through every turn of their lives.
func exercise(store *Store) []*subject {
	var all []*subject
	next := func() *subject {
		if store.disks[0].volume.Load().failed() != nil {
			tendAll(store, 1)
		}
		all = append(all, &subject{store: store, block: ids.Block(len(all) + 1)})
		return all[len(all)-1]
	}
	next().create().finalize()
	next().create().write(700).finalize().reopen().write(900).finalize().seal(100)
	next().create().write(700).sync().write(big).write(10).sync().write(30).write(600)
	next().create().write(big).finalize().seal(2000).reopen().write(100)
	next().create().write(100).write(big).reopen().write(5).seal(1)
	next().create().write(900).finalize().receive(big).receive(big + 1).receive(40)
	next().create().write(big).finalize().delete()
	next().create().write(3000).finalize().delete()
	next().create().write(600).sync().write(50)
	tendAll(store, 3) // ends the segment, moves its replicas, and removes it
	next().create().write(800).finalize()
	next().create().write(big)
	return all
}

// withRealIndex looks for the index where bbolt keeps it, on the real file system.
type withRealIndex struct{ *crashfs.FS }

func (fs withRealIndex) Size(path string) (int64, error) {
	if filepath.Base(path) == indexName {
		return vfs.OS{}.Size(path)
	}
	return fs.FS.Size(path)
}

// trial runs the exercise on a file system that fails as fs.Fault says, and
// then stops the store as a crash would.
func trial(fs *crashfs.FS) []*subject {
	store, err := openOn(withRealIndex{fs}, tinySizes, quietOptions(fs.Root))
	if err != nil {
		return nil
	}
	subjects := exercise(store)
	abandon(store)
	store.Close()
	return subjects
}

// audit opens the store on what is left, and returns the promises that it broke.
func audit(fs *crashfs.FS, subjects []*subject, powerCut bool) error {
	store, err := openOn(withRealIndex{fs}, tinySizes, quietOptions(fs.Root))
	if err != nil {
		return err
	}
	defer abandon(store)
	if err := store.sweep(context.Background(), store.disks[0].volume.Load()); err != nil {
		return err
	}
	var broken []error
	for _, s := range subjects {
		found, data, err := readAll(store, s.block)
		if !s.promised.allows(found, data, err, powerCut) && (s.attempted == nil || !s.attempted.allows(found, data, err, powerCut)) {
			p := s.promised
			broken = append(broken, fmt.Errorf("%s: promised stamp %d, finalized %v, %d bytes written, %d synced; found %+v, %w",
				s.block, p.stamp, p.finalized, p.written, p.synced, found, err))
		}
	}
	return errors.Join(broken...)
}

// survives runs one trial, and audits each way in which it may have ended.
func survives(t *testing.T, fault func(int) error, seed uint64, ignoresSync func(name string) bool) error {
	t.Helper()
	fs := crashfs.New(t.TempDir())
	fs.Fault = fault
	if ignoresSync != nil {
		fs.IgnoresSync = func(path string) bool { return ignoresSync(strings.TrimPrefix(path, fs.Root)) }
	}
	subjects := trial(fs)
	indexPath := filepath.Join(fs.Root, indexName)
	_, noIndex := os.Stat(indexPath)
	check := func(when string, remains *crashfs.FS, powerCut bool) error {
		if err := audit(remains, subjects, powerCut); err != nil {
			return fmt.Errorf("after %s: %w", when, err)
		}
		return nil
	}
	// An audit writes nothing to the index, but makes one if there is none.
	reset := func() error {
		if noIndex != nil {
			return os.Remove(indexPath)
		}
		return nil
	}
	killed := fs.AfterKill()
	return errors.Join(
		check("a power cut", fs.AfterPowerCut(nil), true), reset(),
		check("a power cut in the midst of writeback", fs.AfterPowerCut(rand.New(rand.NewPCG(seed, 0))), true), reset(),
		check("a kill", killed, false),
		check("a kill, a restart and a power cut", killed.AfterPowerCut(nil), true),
	)
}

// callsInTrial also checks that, with nothing failing, the exercise does all it sets out to.
func callsInTrial(t *testing.T) int {
	t.Helper()
	fs := crashfs.New(t.TempDir())
	for _, s := range trial(fs) {
		if s.attempted != nil {
			t.Fatalf("an operation on %s failed", s.block)
		}
	}
	if _, err := fs.Size(filepath.Join(fs.Root, segmentsName, "0000000001")); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("the first segment was not compacted: %v", err)
	}
	return fs.Calls
}

func TestPromisesSurviveTheFailureOfEachCall(t *testing.T) {
	calls := callsInTrial(t)
	for name, fault := range map[string]func(call int) func(int) error{
		"crash":     crashfs.FailFrom,
		"bad disk":  func(call int) func(int) error { return crashfs.FailOnly(call, syscall.EIO) },
		"full disk": func(call int) func(int) error { return crashfs.FailOnly(call, syscall.ENOSPC) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for call := 1; call <= calls; call++ {
				if err := survives(t, fault(call), uint64(call), nil); err != nil {
					t.Fatalf("failing call %d of %d:\n%v", call, calls, err)
				}
			}
		})
	}
}

func TestAuditNoticesEachMissingSync(t *testing.T) {
	calls := callsInTrial(t)
	for name, pattern := range map[string]string{
		"label":               "/label*",
		"root directory":      "",
		"segment":             "/segments/*",
		"segment's name":      "/segments",
		"data file":           "/blocks/*/*.????????????????",
		"checksum file":       "/blocks/*/*.crc",
		"files' names":        "/blocks/*",
		"subdirectory's name": "/blocks",
	} {
		t.Run(name, func(t *testing.T) {
			ignored := func(path string) bool {
				matched, _ := filepath.Match(pattern, path)
				return matched
			}
			if survives(t, crashfs.FailFrom(calls), 0, ignored) == nil {
				t.Error("no promise was broken")
			}
		})
	}
}
