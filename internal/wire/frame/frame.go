// Package frame reads and writes protobuf messages that are preceded by their
// length as a varint, the unit of every Hadoop protocol.
package frame

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// maxMessage bounds a message that is read straight from a stream. Those are
// headers and acknowledgements, a few hundred bytes in real use.
const maxMessage = 1 << 20

// Message is what the generated protobuf types have in common.
type Message interface {
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
	UnmarshalVT([]byte) error
}

// Append appends m and its length to buf.
func Append(buf []byte, m Message) ([]byte, error) {
	size := m.SizeVT()
	buf = slices.Grow(binary.AppendUvarint(buf, uint64(size)), size)
	end := len(buf) + size
	_, err := m.MarshalToSizedBufferVT(buf[len(buf):end])
	return buf[:end], err
}

// Write writes prefix, then m and its length, in one call.
func Write(w io.Writer, prefix []byte, m Message) error {
	buf, err := Append(prefix, m)
	if err == nil {
		_, err = w.Write(buf)
	}
	return err
}

// Cut decodes the message at the start of buf and returns what follows it.
func Cut(buf []byte, m Message) (rest []byte, err error) {
	size, n := binary.Uvarint(buf)
	if n <= 0 || size > uint64(len(buf)-n) {
		return nil, errors.New("message is cut short")
	}
	end := n + int(size)
	return buf[end:], m.UnmarshalVT(buf[n:end])
}

// Read decodes the next message of r.
func Read(r *bufio.Reader, m Message) error { return ReadUpTo(r, m, maxMessage) }

// ReadUpTo is [Read] with a limit of the caller's own.
func ReadUpTo(r *bufio.Reader, m Message, limit uint64) error {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return err
	}
	if size > limit {
		return fmt.Errorf("message of %d bytes is over the limit of %d", size, limit)
	}
	buf := make([]byte, size)
	if _, err := io.ReadFull(r, buf); err != nil {
		return err
	}
	return m.UnmarshalVT(buf)
}

// Raw is a message that is passed on without being decoded.
type Raw []byte

// SizeVT returns the message's length.
func (r *Raw) SizeVT() int { return len(*r) }

// MarshalToSizedBufferVT copies the message into buf.
func (r *Raw) MarshalToSizedBufferVT(buf []byte) (int, error) { return copy(buf, *r), nil }

// UnmarshalVT keeps buf, without copying it.
func (r *Raw) UnmarshalVT(buf []byte) error {
	*r = buf
	return nil
}
