package raftlog

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"gofs/internal/vfs"
)

const (
	newName   = "new"
	spareName = "spare"
)

// directory is where a log's files are.
type directory struct {
	fs  vfs.FS
	dir string
}

func (d directory) path(name string) string { return filepath.Join(d.dir, name) }

func segmentName(number int) string { return fmt.Sprintf("%010d", number) }

// list returns the numbers of the segments, in order.
func (d directory) list() (numbers []int, err error) {
	names, err := d.fs.List(d.dir)
	for _, name := range names {
		if number, _ := strconv.Atoi(name); name == segmentName(number) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// put writes pieces from the start of a file on, and syncs them.
func (d directory) put(name string, flag int, pieces ...[]byte) error {
	file, err := d.fs.Open(d.path(name), flag)
	if err != nil {
		return err
	}
	w := io.NewOffsetWriter(file, 0)
	for _, piece := range pieces {
		if _, err := w.Write(piece); err != nil {
			return errors.Join(err, file.Close())
		}
	}
	return errors.Join(file.Sync(), file.Close())
}

// segment is one open file of the log.
type segment struct {
	header
	number int
	path   string
	file   vfs.File
	// room is the size that the file had when it was opened.
	room int

	indexing sync.Once
	indexErr error
	index    // once indexed, it is guarded by the log's mutex
}

// open reads only the header of a segment.
func (d directory) open(number, flag int) (*segment, error) {
	s := &segment{number: number, path: d.path(segmentName(number))}
	size, err := d.fs.Size(s.path)
	if err != nil {
		return nil, err
	}
	s.room = int(size)
	if s.file, err = d.fs.Open(s.path, flag); err != nil {
		return nil, err
	}
	start, err := s.read(0, min(headerSize, s.room))
	if err == nil {
		s.header, err = decodeHeader(start)
	}
	if err != nil {
		return nil, errors.Join(s.named(err), s.file.Close())
	}
	return s, nil
}

func (s *segment) named(err error) error { return fmt.Errorf("%s: %w", s.path, err) }

func (s *segment) read(offset, size int) ([]byte, error) {
	buf := make([]byte, size)
	_, err := s.file.ReadAt(buf, int64(offset))
	return buf, err
}

// indexOnce scans the first size bytes, which must hold every frame, at its first call.
func (s *segment) indexOnce(size int) error {
	s.indexing.Do(func() {
		content, err := s.read(0, size)
		if err == nil {
			s.index, err = scan(content, s.Salt)
		}
		if err != nil {
			s.indexErr = s.named(err)
		}
	})
	return s.indexErr
}

func (s *segment) writeAt(buf []byte, offset int) error {
	if _, err := s.file.WriteAt(buf, int64(offset)); err != nil {
		return err
	}
	return s.file.Sync()
}

// settle makes the last good frame durable. It is written again, since
// after a failed sync the kernel may wrongly take it to be on disk.
func (s *segment) settle() error {
	last, err := s.read(s.last, s.end-s.last)
	if err != nil {
		return err
	}
	return s.writeAt(last, s.last)
}
