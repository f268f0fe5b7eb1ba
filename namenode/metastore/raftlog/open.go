package raftlog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/raft"

	"gofs/internal/vfs"
)

// sizes is how many bytes a segment is given.
type sizes struct {
	// small is for one that must be made while a write waits.
	small int
	// large is a multiple of small, and bounds what a start has to scan.
	large int
}

var usualSizes = sizes{small: 64 << 10, large: 4 << 20}

// Exists says whether dir holds a log, or cannot be seen not to.
func Exists(dir string) bool {
	numbers, err := directory{vfs.OS{}, dir}.list()
	return len(numbers) > 0 || err != nil && !errors.Is(err, os.ErrNotExist)
}

// Open opens the log in dir, or makes one, and keeps other processes out. The
// entries from index needed on, which no snapshot covers, are checked at once.
func Open(dir string, needed uint64) (*Log, error) {
	if err := vfs.EnsureDir(vfs.OS{}, dir); err != nil {
		return nil, err
	}
	l := newLog(vfs.OS{}, dir, usualSizes)
	if err := l.lockAndStart(func() error { return l.resume(needed) }); err != nil {
		return nil, err
	}
	l.background.Go(l.tendUntilClosed)
	return l, nil
}

// OpenReadOnly opens and locks a log that exists, and leaves it as it is.
func OpenReadOnly(dir string) (*Log, error) {
	l := newLog(vfs.OS{}, dir, usualSizes)
	l.broken = errors.New("the log is open only for reading")
	if err := l.lockAndStart(func() error { return l.load(os.O_RDONLY) }); err != nil {
		return nil, err
	}
	return l, nil
}

func newLog(fs vfs.FS, dir string, sizes sizes) *Log {
	l := &Log{directory: directory{fs, dir}, sizes: sizes}
	l.changed.L = &l.mu
	return l
}

// lockAndStart locks the directory, and leaves it so unless start fails.
func (l *Log) lockAndStart(start func() error) (err error) {
	if l.lock, err = vfs.LockDir(l.dir); err != nil {
		return err
	}
	if err := start(); err != nil {
		return errors.Join(err, l.release())
	}
	return nil
}

var errNoLog = errors.New("it holds no raft log")

// load opens the segments from the newest back to the one that restarts the log.
func (l *Log) load(flag int) error {
	numbers, err := l.list()
	if err != nil {
		return err
	} else if len(numbers) == 0 {
		return fmt.Errorf("%s: %w", l.dir, errNoLog)
	}
	for i, number := range slices.Backward(numbers) {
		s, err := l.open(number, flag)
		if err != nil {
			return err
		}
		l.segments = slices.Insert(l.segments, 0, s)
		if s.Restarts {
			l.void = numbers[:i]
			break
		}
		if i > 0 && numbers[i-1] != number-1 {
			return fmt.Errorf("%s is missing", l.path(segmentName(number-1)))
		}
	}
	return l.newest().indexOnce(l.newest().room)
}

// resume makes all that it finds durable, since raft will answer for it: a process
// that was killed leaves writes that can be seen and are not yet on disk.
func (l *Log) resume(needed uint64) error {
	err := l.load(os.O_RDWR)
	if errors.Is(err, errNoLog) {
		if err := l.fs.SyncDir(filepath.Dir(l.dir)); err != nil {
			return err
		}
		return l.begin(needed)
	}
	for index := needed; err == nil && index < l.next(); index++ {
		if _, _, err = l.locate(index); errors.Is(err, raft.ErrLogNotFound) {
			err = fmt.Errorf("%s has lost the segment with entry %d", l.dir, index)
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(l.newest().settle(), l.fs.SyncDir(l.dir))
}

// Close ends the log with a frame that adds nothing, so that damage to the one
// before is not taken for a torn write. Reads and writes fail from then on.
func (l *Log) Close() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	var err error
	if l.failure() == nil {
		err = l.write(valuesFrame(l.newest().values))
	}
	l.fail(os.ErrClosed)
	l.background.Wait()
	return errors.Join(err, l.release())
}

func (l *Log) release() error {
	for _, s := range l.segments {
		_ = s.file.Close() // all that counts has been synced
	}
	return l.lock.Close()
}
