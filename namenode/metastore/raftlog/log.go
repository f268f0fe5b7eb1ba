package raftlog

import (
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/hashicorp/raft"
)

// Log is a [raft.LogStore] and a [raft.StableStore]. It is no
// [raft.MonotonicLogStore], with which raft can panic after a snapshot.
type Log struct {
	directory
	sizes      sizes
	lock       io.Closer
	background sync.WaitGroup

	// writing is held for the whole of a change, and mu only to publish it.
	// Either is enough to read segments.
	writing  sync.Mutex
	mu       sync.Mutex
	changed  sync.Cond  // there may be work for the background
	segments []*segment // oldest first, and never empty
	void     []int      // the segments that are yet to be removed
	hasSpare bool
	broken   error
}

func (l *Log) newest() *segment { return l.segments[len(l.segments)-1] }

func (l *Log) next() uint64 { return l.newest().First + uint64(len(l.newest().places)) }

// first equals next if the log is empty.
func (l *Log) first() uint64 {
	first := l.next()
	for _, s := range l.segments {
		first = min(first, s.First)
	}
	return first
}

// holder returns the position in segments of the one that has an entry, or -1.
func (l *Log) holder(index uint64) int {
	for i, s := range slices.Backward(l.segments) {
		if s.First <= index && index < l.next() {
			return i
		}
	}
	return -1
}

// bounds returns the first and last index, or zeros.
func (l *Log) bounds() (first, last uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if first = l.first(); first == l.next() {
		return 0, 0
	}
	return first, l.next() - 1
}

// FirstIndex implements [raft.LogStore].
func (l *Log) FirstIndex() (uint64, error) {
	first, _ := l.bounds()
	return first, nil
}

// LastIndex implements [raft.LogStore].
func (l *Log) LastIndex() (uint64, error) {
	_, last := l.bounds()
	return last, nil
}

// GetLog implements [raft.LogStore]. Any error but [raft.ErrLogNotFound] names a bad file.
func (l *Log) GetLog(index uint64, entry *raft.Log) error {
	s, at, err := l.locate(index)
	if err != nil {
		return l.unlessDropped(s, err)
	}
	buf, err := s.read(at.offset, int(at.size))
	if err == nil && checksum(0, buf) != at.sum {
		err = fmt.Errorf("entry %d is damaged", index)
	}
	if err != nil {
		return l.unlessDropped(s, s.named(err))
	}
	*entry = decodeEntry(index, buf)
	return nil
}

func (l *Log) locate(index uint64) (*segment, place, error) {
	l.mu.Lock()
	i := l.holder(index)
	if i < 0 {
		l.mu.Unlock()
		return nil, place{}, raft.ErrLogNotFound
	}
	s := l.segments[i]
	l.mu.Unlock()
	if err := s.indexOnce(s.room); err != nil {
		return s, place{}, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if index-s.First >= uint64(len(s.places)) {
		return s, place{}, s.named(fmt.Errorf("it is damaged at byte %d, and lacks entry %d", s.end, index))
	}
	return s, s.places[index-s.First], nil
}

// unlessDropped excuses the error of a segment that left the log while it was read.
func (l *Log) unlessDropped(s *segment, err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.segments, s) {
		return raft.ErrLogNotFound
	}
	return err
}

// Get implements [raft.StableStore]. A key that was never set has no bytes.
func (l *Log) Get(key []byte) ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.newest().values[string(key)], nil
}

// GetUint64 implements [raft.StableStore]. A key that was never set is 0.
func (l *Log) GetUint64(key []byte) (uint64, error) {
	value, err := l.Get(key)
	if len(value) != 8 {
		return 0, err
	}
	return order.Uint64(value), err
}
