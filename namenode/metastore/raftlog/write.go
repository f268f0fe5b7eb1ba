package raftlog

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"os"

	"github.com/hashicorp/raft"

	"gofs/internal/vfs"
)

// StoreLog implements [raft.LogStore].
func (l *Log) StoreLog(entry *raft.Log) error { return l.StoreLogs([]*raft.Log{entry}) }

// StoreLogs implements [raft.LogStore], for consecutive entries. They replace those
// from their index on, and after a gap the whole log.
func (l *Log) StoreLogs(entries []*raft.Log) error {
	if len(entries) == 0 {
		return nil
	}
	first := entries[0].Index
	for i, entry := range entries {
		if entry.Index != first+uint64(i) {
			return fmt.Errorf("entry %d cannot follow entry %d", entry.Index, entries[i-1].Index)
		}
	}
	return l.change(func() error {
		if first != l.next() {
			if err := l.begin(first); err != nil {
				return err
			}
		}
		return l.write(entriesFrame(entries))
	})
}

// DeleteRange implements [raft.LogStore], for either end of the log. Of the
// beginning it drops only whole segments, and those may be back after a crash.
func (l *Log) DeleteRange(from, to uint64) error {
	return l.change(func() error {
		switch {
		case from >= l.next():
			return nil
		case to >= l.next()-1:
			return l.begin(from)
		case from > l.first():
			return fmt.Errorf("entries %d to %d are in the middle of the log", from, to)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.dropOldest(max(l.holder(to+1), 0))
		return nil
	})
}

// Set implements [raft.StableStore].
func (l *Log) Set(key, value []byte) error {
	return l.change(func() error {
		changed := maps.Clone(l.newest().values)
		changed[string(key)] = value
		return l.write(valuesFrame(changed))
	})
}

// SetUint64 implements [raft.StableStore].
func (l *Log) SetUint64(key []byte, value uint64) error {
	return l.Set(key, order.AppendUint64(nil, value))
}

// change runs one change at a time, until one fails.
func (l *Log) change(run func() error) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	err := l.failure()
	if err == nil {
		if err = run(); err != nil {
			l.fail(err)
		}
	}
	return err
}

func (l *Log) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.broken
}

func (l *Log) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.broken = cmp.Or(l.broken, err)
	l.changed.Signal()
}

func (l *Log) spareIsReady() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.hasSpare
}

// write adds a frame. A full segment grows rather than wait for the spare.
func (l *Log) write(f frame) error {
	if s := l.newest(); s.end+len(f) > s.room && l.spareIsReady() {
		if err := l.begin(l.next()); err != nil {
			return err
		}
	}
	s := l.newest()
	if err := s.writeAt(f.seal(s.Salt, s.end), s.end); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	err := s.add(f)
	if l.wantsSpare() {
		l.changed.Signal()
	}
	return err
}

// begin adds a segment, after which first is the next index. It gets its name only
// once its header and first frame are on disk.
func (l *Log) begin(first uint64) error {
	var salt [4]byte
	_, _ = rand.Read(salt[:]) // never fails
	h := header{Salt: order.Uint32(salt[:]), First: first, Restarts: true}
	number, carried := 1, values{}
	if len(l.segments) > 0 {
		h.Restarts = first <= l.first() || first > l.next()
		number, carried = l.newest().number+1, l.newest().values
	}
	start := append(h.encode(), valuesFrame(carried).seal(h.Salt, headerSize)...)

	name, flag, zeros := spareName, os.O_RDWR, 0
	if !l.spareIsReady() {
		name, flag, zeros = newName, vfs.CreateFlags, max(l.sizes.small-len(start), 0)
	}
	if err := l.put(name, flag, start, make([]byte, zeros)); err != nil {
		return err
	}
	if err := l.fs.Rename(l.path(name), l.path(segmentName(number))); err != nil {
		return err
	}
	if err := l.fs.SyncDir(l.dir); err != nil {
		return err
	}
	s, err := l.open(number, os.O_RDWR)
	if err != nil {
		return err
	}
	if err := s.indexOnce(len(start)); err != nil {
		_ = s.file.Close()
		return err
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if name == spareName {
		l.hasSpare = false
	}
	l.segments = append(l.segments, s)
	if h.Restarts {
		l.dropOldest(len(l.segments) - 1)
	}
	return nil
}
