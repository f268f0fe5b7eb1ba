package datanode

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"
	"time"

	"gofs/datanode/blockstore"
	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/frame"
	"gofs/internal/wire/transfer"
	"gofs/proto/hadooppb"
)

// copyLimit is the most data that is cheaper to copy behind its header than to
// send with a system call of its own.
const copyLimit = 32 << 10

var sendBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (c *session) read(_ context.Context, op *hadooppb.ReadOp) error {
	block, stamp, err := c.authorize(op.Header, auth.Read)
	if err != nil {
		return c.refuse(err)
	}
	if err := c.sendRange(block, stamp, op); err != nil {
		return err
	}
	var status hadooppb.ReadStatus
	c.awaitPeer()
	if err := frame.Read(c.r, &status); err != nil {
		return err
	}
	if status.GetStatus() == hadooppb.Status_STATUS_BAD_CHECKSUM {
		c.scanner.suspect(block)
	}
	return nil
}

func (c *session) sendRange(block ids.Block, stamp ids.Stamp, op *hadooppb.ReadOp) error {
	offset, length := op.GetOffset(), op.GetLength()
	replica, err := c.openRange(block, stamp, offset, length)
	if err != nil {
		return c.refuse(err)
	}
	defer replica.Close()

	out := c.newSender(c.conn, replica, stallTimeout)
	defer out.release()
	if !op.GetWithChecksums() {
		out.checksum.Type = hadooppb.ChecksumType_CHECKSUM_NONE
	}
	chunk := int64(replica.Checksum.ChunkSize)
	start, end := offset/chunk*chunk, min((offset+length+chunk-1)/chunk*chunk, replica.Length)

	reply := transfer.ReplyOf(nil)
	reply.ReadInfo = &hadooppb.ReadInfo{Checksum: out.checksum.Proto(), FirstOffset: &start}
	*out.buf, err = frame.Append(*out.buf, reply)
	for step := int64(replica.Step()); start < end && err == nil; start += step {
		err = out.packet(start, int(min(step, end-start)))
	}
	if err != nil {
		return err
	}
	return out.last(end)
}

// openRange opens a replica that is no older than stamp and holds the range.
func (s *Server) openRange(block ids.Block, stamp ids.Stamp, offset, length int64) (*blockstore.Reader, error) {
	replica, err := s.store.Read(block)
	if err != nil {
		return nil, err
	}
	err = checkCurrent(replica.Replica, stamp)
	if err == nil && (offset < 0 || length < 0 || length > replica.Length-offset) {
		err = fserr.New(fserr.Other, "this datanode's replica of %s has %d bytes, so not %d at offset %d", block, replica.Length, length, offset)
	}
	if err != nil {
		replica.Close()
		return nil, err
	}
	return replica, nil
}

// checkCurrent lets a newer stamp pass, as a pipeline has it before the namenode.
func checkCurrent(replica blockstore.Replica, stamp ids.Stamp) error {
	if replica.Stamp < stamp {
		return fserr.New(fserr.Other, "this datanode's replica of %s is stale: its stamp is %d, not %d", replica.Block, replica.Stamp, stamp)
	}
	return nil
}

// sender sends a replica as packets. It gathers small pieces, so that a small
// replica leaves in one system call.
type sender struct {
	conn     net.Conn
	replica  *blockstore.Reader
	checksum transfer.Checksum
	timeout  time.Duration
	server   *Server
	buf      *[]byte
	sequence int64
}

func (s *Server) newSender(conn net.Conn, replica *blockstore.Reader, timeout time.Duration) *sender {
	buf := sendBuffers.Get().(*[]byte)
	*buf = (*buf)[:0]
	return &sender{conn: conn, replica: replica, checksum: replica.Checksum, timeout: timeout, server: s, buf: buf}
}

func (s *sender) release() { sendBuffers.Put(s.buf) }

// packet sends whole chunks, or adds them to what the next flush will send.
func (s *sender) packet(offset int64, length int) (err error) {
	sumsLength := s.checksum.Size(length)
	*s.buf = transfer.AppendHeader(*s.buf, transfer.Header{Offset: offset, Sequence: s.sequence, Length: length}, sumsLength)
	s.sequence++
	if sumsLength > 0 {
		*s.buf, err = s.replica.AppendSums(*s.buf, offset, length)
	}
	if err == nil && length <= copyLimit {
		*s.buf, err = s.replica.AppendData(*s.buf, offset, length)
	} else if err == nil {
		if err = s.flush(); err == nil {
			err = s.replica.SendData(s.conn, offset, length)
		}
	}
	// sendfile reports the disk's errors as the network's.
	if _, network := errors.AsType[*net.OpError](err); err != nil && (!network || errors.Is(err, syscall.EIO)) {
		s.server.scanner.suspect(s.replica.Block)
	}
	if err == nil {
		s.server.bytesRead.Add(int64(length))
	}
	return err
}

// last sends the empty packet that ends the stream.
func (s *sender) last(offset int64) error {
	*s.buf = transfer.AppendHeader(*s.buf, transfer.Header{Offset: offset, Sequence: s.sequence, Last: true}, 0)
	return s.flush()
}

func (s *sender) flush() (err error) {
	_ = s.conn.SetWriteDeadline(time.Now().Add(s.timeout))
	if len(*s.buf) > 0 {
		_, err = s.conn.Write(*s.buf)
		*s.buf = (*s.buf)[:0]
	}
	return err
}
