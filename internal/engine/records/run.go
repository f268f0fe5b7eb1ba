// Package records sorts more records than fit in memory.
//
// A record is a key and a value, both bytes, and keys sort as bytes. A map task
// adds records to a [Sorter], perhaps through a [Table] that combines them. The
// result is a file with one sorted run for each reducer:
//
//	file:   run, run, ..., the offset of each run and of the end, the run count
//	run:    block, block, ..., an empty block
//	block:  length, CRC32C of the records, records
//	record: varint key length, varint value length, key, value
//
// Offsets take 8 bytes and the other numbers 4, little-endian. A run travels to
// its reducer as it is, so its checksums cover disk and network alike. There a
// [Merger] joins the runs of all the maps.
//
// Records with equal keys keep the order in which they were added, which makes
// a job's output independent of where and when its tasks ran.
package records

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

const (
	blockSize       = 64 << 10
	blockHeaderSize = 8
	// MaxSize bounds a record's key and value together.
	MaxSize = 1 << 30
)

var errDamaged = errors.New("map output is damaged")

// Stream yields records in key order.
type Stream interface {
	// Next returns a record that is valid until the next call. After the last
	// one, or a failure, ok is false.
	Next() (key, value []byte, ok bool)
	// Err returns what ended the stream early, if anything.
	Err() error
}

func appendRecord(buf, key, value []byte) []byte {
	buf = binary.AppendUvarint(buf, uint64(len(key)))
	buf = binary.AppendUvarint(buf, uint64(len(value)))
	return append(append(buf, key...), value...)
}

// cutRecord returns a nil key unless buf starts with a whole record.
func cutRecord(buf []byte) (key, value, rest []byte) {
	if len(buf) < 2 {
		return nil, nil, nil
	}
	keySize, valueSize, start := uint64(buf[0]), uint64(buf[1]), uint64(2)
	if keySize|valueSize >= 0x80 {
		var n, m int
		keySize, n = binary.Uvarint(buf)
		valueSize, m = binary.Uvarint(buf[max(n, 0):])
		if min(n, m) <= 0 || max(keySize, valueSize) > MaxSize {
			return nil, nil, nil
		}
		start = uint64(n + m)
	}
	middle := start + keySize
	end := middle + valueSize
	if end > uint64(len(buf)) {
		return nil, nil, nil
	}
	return buf[start:middle:middle], buf[middle:end:end], buf[end:]
}

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// runWriter writes runs one after another.
type runWriter struct {
	w        io.Writer
	block    []byte
	written  int64
	progress func() error
}

func (w *runWriter) writeRun(stream Stream) error {
	w.block = slices.Grow(w.block[:0], 2*blockSize)[:blockHeaderSize]
	for key, value, ok := stream.Next(); ok; key, value, ok = stream.Next() {
		if w.block = appendRecord(w.block, key, value); len(w.block) >= blockSize {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	if err := stream.Err(); err != nil {
		return err
	}
	if len(w.block) > blockHeaderSize {
		if err := w.flush(); err != nil {
			return err
		}
	}
	return w.flush()
}

func (w *runWriter) flush() error {
	records := w.block[blockHeaderSize:]
	binary.LittleEndian.PutUint32(w.block, uint32(len(records)))
	binary.LittleEndian.PutUint32(w.block[4:], checksum(records))
	n, err := w.w.Write(w.block)
	w.written += int64(n)
	w.block = w.block[:blockHeaderSize]
	if err == nil && w.progress != nil {
		return w.progress()
	}
	return err
}

// runReader is the [Stream] of a run.
type runReader struct {
	r           io.Reader
	block, rest []byte
	ended       bool
	err         error
}

// ReadRun returns the records of the run that r holds.
func ReadRun(r io.Reader) Stream { return &runReader{r: r} }

func (r *runReader) Next() (key, value []byte, ok bool) {
	if len(r.rest) == 0 {
		if !r.ended {
			r.err = r.readBlock()
		}
		if r.ended = len(r.rest) == 0; r.ended {
			return nil, nil, false
		}
	}
	if key, value, r.rest = cutRecord(r.rest); key == nil {
		r.err, r.ended = errDamaged, true
	}
	return key, value, key != nil
}

func (r *runReader) readBlock() error {
	var header [blockHeaderSize]byte
	if _, err := io.ReadFull(r.r, header[:]); err != nil {
		return fmt.Errorf("map output is cut short: %w", err)
	}
	size := int(binary.LittleEndian.Uint32(header[:]))
	if size > MaxSize+2*blockSize {
		return errDamaged
	}
	r.block = slices.Grow(r.block[:0], size)[:size]
	if _, err := io.ReadFull(r.r, r.block); err != nil {
		return fmt.Errorf("map output is cut short: %w", err)
	}
	if checksum(r.block) != binary.LittleEndian.Uint32(header[4:]) {
		return errDamaged
	}
	r.rest = r.block
	return nil
}

func (r *runReader) Err() error { return r.err }
