package raftlog

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"gofs/internal/vfs/crashfs"
)

const (
	root    = "/namenode"
	testDir = root + "/raft"
)

// tour takes a log through every turn of its life.
var tour = []step{
	{"vote", 0}, {"append", 10}, {"append", 1400}, // the small segment grows
	{"tend", 0}, {"append", 2300}, {"vote", 0}, {"append", 0}, {"tend", 0}, {"append", 2000}, // two large ones
	{"drop", 6}, {"append", 700}, {"replace", 3}, {"append", 1100}, // both reach into older segments
	{"snapshot", 5}, {"tend", 0}, {"append", 1500},
	{"gap", 7}, {"append", 800}, {"vote", 0}, {"tend", 0},
	{"drop", 0}, {"append", 1300}, {"append", 600},
}

// trial returns what was promised by the time that fs failed, or the steps ended.
func trial(fs *crashfs.FS, steps []step) (*subject, error) {
	s := newSubject()
	if s.open(fs, testDir) != nil {
		return s, nil
	}
	return s, s.run(steps)
}

func (s *subject) restart(fs *crashfs.FS) error {
	if err := s.open(fs, testDir); err != nil {
		return err
	}
	return s.check()
}

// survives runs one trial, and checks each way in which it may have ended.
func survives(fs *crashfs.FS, steps []step, seed uint64) error {
	s, err := trial(fs, steps)
	if err != nil {
		return err
	}
	check := func(when string, s *subject, remains *crashfs.FS) error {
		if err := s.restart(remains); err != nil {
			return fmt.Errorf("after %s: %w", when, err)
		}
		return nil
	}
	luck, killed := rand.New(rand.NewPCG(seed, 0)), fs.AfterKill()
	return errors.Join(
		check("a power cut", new(*s), fs.AfterPowerCut(nil)),
		check("a power cut in the midst of writeback", new(*s), fs.AfterPowerCut(luck)),
		check("another such power cut", new(*s), fs.AfterPowerCut(luck)),
		check("a kill", s, killed),
		check("a kill, a restart and a power cut", s, killed.AfterPowerCut(nil)),
	)
}

// failEachCall returns the first promise that is broken.
func failEachCall(steps []step, fault func(call int) func(int) error, ignoredSyncs string) error {
	for call := 1; ; call++ {
		fs := crashfs.New(root)
		fs.Fault = fault(call)
		fs.IgnoresSync = func(path string) bool {
			matched, _ := filepath.Match(ignoredSyncs, path)
			return matched
		}
		if err := survives(fs, steps, uint64(call)); err != nil {
			return fmt.Errorf("failing call %d:\n%w", call, err)
		}
		if fs.Calls < call {
			return nil
		}
	}
}

func TestPromisesSurviveTheFailureOfEachCall(t *testing.T) {
	for name, fault := range map[string]func(call int) func(int) error{
		"crash":     crashfs.FailFrom,
		"full disk": func(call int) func(int) error { return crashfs.FailOnly(call, syscall.ENOSPC) },
	} {
		t.Run(name, func(t *testing.T) {
			ok(t, failEachCall(tour, fault, ""))
			for seed := range 3 {
				ok(t, failEachCall(rapid.SliceOfN(anyStep, 25, 25).Example(seed), fault, ""))
			}
		})
	}
}

func TestCheckNoticesEachMissingSync(t *testing.T) {
	for name, pattern := range map[string]string{
		"frames":           testDir + "/0*",
		"small segment":    testDir + "/" + newName,
		"large segment":    testDir + "/" + spareName,
		"segments' names":  testDir,
		"directory's name": root,
	} {
		if failEachCall(tour, crashfs.FailFrom, pattern) == nil {
			t.Errorf("no promise was broken without the sync of the %s", name)
		}
	}
}

func TestPromisesSurviveCrashAfterCrash(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, fs := newSubject(), crashfs.New(root)
		luck := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "luck"), 0))
		for range 6 {
			fs.Fault = crashfs.FailFrom(rapid.IntRange(1, 120).Draw(t, "failing call"))
			if s.open(fs, testDir) == nil {
				err := s.check()
				if err == nil {
					err = s.run(rapid.SliceOfN(anyStep, 5, 30).Draw(t, "steps"))
				}
				if err != nil && !errors.Is(err, syscall.EIO) {
					t.Fatal(err)
				}
			}
			if fs = fs.AfterKill(); rapid.Bool().Draw(t, "power cut") {
				fs = fs.AfterPowerCut(luck)
			}
		}
		if err := s.restart(fs); err != nil {
			t.Fatal(err)
		}
	})
}

func TestTourLeavesOnlyWhatItNeeds(t *testing.T) {
	fs := crashfs.New(root)
	s, err := trial(fs, append(slices.Clone(tour), step{action: "tend"}))
	ok(t, errors.Join(err, s.log.failure(), s.check()))
	numbers, err := s.log.list()
	if len(numbers) != len(s.log.segments) || numbers[0] < 7 || err != nil {
		t.Errorf("segments %v are left for a log of %d (%v)", numbers, len(s.log.segments), err)
	}
}

func TestAppendIsOneWriteAndOneSyncWithinTheFile(t *testing.T) {
	fs := crashfs.New(root)
	s, err := trial(fs, nil)
	ok(t, err)
	before := fs.Calls
	ok(t, s.take(step{"append", 500}))
	calls := fs.Calls - before
	if size, _ := fs.Size(s.log.newest().path); calls != 2 || int(size) != tinySizes.small {
		t.Errorf("it took %d calls, and left %d bytes", calls, size)
	}
}
