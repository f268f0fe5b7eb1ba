package ipc

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"gofs/internal/fserr"
	"gofs/internal/wire/frame"
)

const (
	magic       = "hrpc"
	version     = 9
	authSASL    = 0xDF
	protobufRPC = 2

	frameLengthSize = 4
	// maxFrame is Hadoop's own limit on a call.
	maxFrame = 128 << 20
	// maxUserFrame is the limit for all but the owner. A larger job comes in parts.
	maxUserFrame = 2 << 20
	// maxGreeting bounds the frames of a peer that is not yet known.
	maxGreeting = 64 << 10
	// trustedLength is how much memory a length field alone can claim.
	trustedLength = 1 << 20
	// writeTimeout is how long a peer may leave what we send unread.
	writeTimeout = time.Minute
)

// Call IDs with a meaning of their own.
const (
	invalidCallID = -2
	contextCallID = -3
	pingCallID    = -4
	saslCallID    = -33
)

var errHTTP = errors.New("that is an HTTP port; a namenode takes calls on its RPC port, usually 8020")

func readFrame(r *bufio.Reader, limit int) ([]byte, error) {
	size, err := readFrameLength(r, limit)
	if err != nil {
		return nil, err
	}
	return readFrameBody(r, size)
}

func readFrameLength(r *bufio.Reader, limit int) (int, error) {
	prefix, err := r.Peek(frameLengthSize)
	if err != nil {
		return 0, err
	}
	if string(prefix) == "HTTP" {
		return 0, errHTTP
	}
	size := int64(binary.BigEndian.Uint32(prefix))
	_, _ = r.Discard(frameLengthSize) // Peek has buffered it
	if size > int64(limit) {
		return 0, fserr.New(fserr.InvalidArgument, "a frame of %d bytes is over the limit of %d", size, limit)
	}
	return int(size), nil
}

func readFrameBody(r *bufio.Reader, size int) ([]byte, error) {
	if size > trustedLength {
		var grown bytes.Buffer
		_, err := io.CopyN(&grown, r, int64(size))
		return grown.Bytes(), err
	}
	buf := make([]byte, size)
	_, err := io.ReadFull(r, buf)
	return buf, err
}

// encodeFrame returns the messages as one frame.
func encodeFrame(messages ...frame.Message) ([]byte, error) {
	buf := make([]byte, frameLengthSize, 256)
	for _, message := range messages {
		var err error
		if buf, err = frame.Append(buf, message); err != nil {
			return nil, fmt.Errorf("encoding %T: %w", message, err)
		}
	}
	binary.BigEndian.PutUint32(buf, uint32(len(buf)-frameLengthSize))
	return buf, nil
}

// sender lets many goroutines write frames to one connection. Frames that come
// while a write is under way leave together in the next, which saves most
// system calls under load and adds no delay when idle.
type sender struct {
	conn net.Conn

	mu      sync.Mutex
	turn    sync.Cond // signalled when queued has been taken
	queued  []byte
	spare   []byte
	writing bool
}

func newSender(conn net.Conn) *sender {
	s := &sender{conn: conn}
	s.turn.L = &s.mu
	return s
}

// send closes the connection if it cannot write, so the reading side finds out.
func (s *sender) send(frame []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queued) > trustedLength {
		s.turn.Wait()
	}
	s.queued = append(s.queued, frame...)
	if s.writing {
		return
	}
	s.writing = true
	for len(s.queued) > 0 {
		batch := s.queued
		s.queued, s.spare = s.spare[:0], nil
		s.turn.Broadcast()
		s.mu.Unlock()
		_ = s.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
		if _, err := s.conn.Write(batch); err != nil {
			_ = s.conn.Close()
		}
		s.mu.Lock()
		if cap(batch) <= trustedLength {
			s.spare = batch
		}
	}
	s.writing = false
}
