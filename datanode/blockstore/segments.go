package blockstore

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"gofs/internal/vfs"
)

const (
	segmentsName = "segments"
	// maxOpenSegments bounds the descriptors that reading keeps.
	maxOpenSegments = 128
)

// segments is the directory of the log's files, and reads payloads from them.
type segments struct {
	fs  vfs.FS
	dir string

	mu     sync.RWMutex // held shared during a read
	opened map[uint32]vfs.File
}

func (s *segments) path(segment uint32) string {
	return filepath.Join(s.dir, fmt.Sprintf("%010d", segment))
}

// list returns the numbers of the segments, in order.
func (s *segments) list() ([]uint32, error) {
	names, err := s.fs.List(s.dir)
	var numbers []uint32
	for _, name := range names {
		if number, err := strconv.ParseUint(name, 10, 32); err == nil {
			numbers = append(numbers, uint32(number))
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// read returns a small replica's checksums and bytes.
func (s *segments) read(e entry) (sums, data []byte, err error) {
	if e.length == 0 {
		return nil, nil, nil
	}
	payload := make([]byte, e.storedSize())
	split := e.sumsSize(e.length)
	return payload[:split:split], payload[split:], s.readAt(payload, e.payload)
}

func (s *segments) readAt(buf []byte, at position) error {
	for {
		s.mu.RLock()
		if segment, ok := s.opened[at.segment]; ok {
			_, err := segment.ReadAt(buf, int64(at.offset))
			s.mu.RUnlock()
			return err
		}
		s.mu.RUnlock()
		if err := s.open(at.segment); err != nil {
			return err
		}
	}
}

func (s *segments) open(segment uint32) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened == nil {
		return os.ErrClosed
	}
	if s.opened[segment] != nil {
		return nil
	}
	for other := range s.opened { // in random order
		if len(s.opened) < maxOpenSegments {
			break
		}
		s.forget(other)
	}
	opened, err := s.fs.Open(s.path(segment), os.O_RDONLY)
	if err == nil {
		s.opened[segment] = opened
	}
	return err
}

func (s *segments) forget(segment uint32) {
	if opened, ok := s.opened[segment]; ok {
		closeQuietly(opened)
		delete(s.opened, segment)
	}
}

func (s *segments) remove(segment uint32) error {
	s.mu.Lock()
	s.forget(segment)
	s.mu.Unlock()
	return unlessMissing(s.fs.Remove(s.path(segment)))
}

func (s *segments) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for segment := range s.opened {
		s.forget(segment)
	}
	s.opened = nil
}

func unlessMissing(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
