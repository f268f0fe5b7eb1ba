package raftlog

import (
	"slices"

	"gofs/internal/vfs"
)

// dropOldest leaves the files of n segments to the background. The caller holds both mutexes.
func (l *Log) dropOldest(n int) {
	for _, s := range l.segments[:n] {
		_ = s.file.Close() // all of it has been synced
		l.void = append(l.void, s.number)
	}
	l.segments = slices.Delete(l.segments, 0, n)
	l.changed.Signal()
}

func (l *Log) wantsSpare() bool { return !l.hasSpare && l.newest().end > l.newest().room/2 }

func (l *Log) tendUntilClosed() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.broken == nil {
		if !l.tend() {
			l.changed.Wait()
		}
	}
}

// tend does one piece of slow work, if there is any. The caller holds mu, which is
// let go meanwhile.
func (l *Log) tend() (worked bool) {
	switch {
	case l.wantsSpare():
		l.hasSpare = l.unlocked(l.fillSpare)
	case len(l.void) > 0:
		oldest := l.void[0]
		l.void = l.void[1:]
		l.unlocked(func() error { return l.remove(oldest) })
	default:
		return false
	}
	return true
}

func (l *Log) unlocked(work func() error) (succeeded bool) {
	l.mu.Unlock()
	defer l.mu.Lock()
	err := work()
	if err != nil {
		l.fail(err)
	}
	return err == nil
}

func (l *Log) fillSpare() error {
	zeros := [][]byte{make([]byte, l.sizes.small)}
	return l.put(spareName, vfs.CreateFlags, slices.Repeat(zeros, l.sizes.large/l.sizes.small)...)
}

// remove syncs each time, or a power cut could bring back a segment without the next.
func (l *Log) remove(number int) error {
	if err := l.fs.Remove(l.path(segmentName(number))); err != nil {
		return err
	}
	return l.fs.SyncDir(l.dir)
}
