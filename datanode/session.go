package datanode

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"time"

	"gofs/internal/audit"
	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/frame"
	"gofs/internal/wire/listen"
	"gofs/internal/wire/transfer"
	"gofs/proto/hadooppb"
)

const (
	// maxRequest has room for a pipeline of the greatest replication.
	maxRequest = 256 << 10
	// idleTimeout is how long a peer may be silent between requests or packets.
	// Stock writers send a heartbeat every 30 s.
	idleTimeout = 2 * time.Minute
	// stallTimeout is how long a reader may leave a packet untaken, as in HDFS.
	stallTimeout = 8 * time.Minute
	// lingerTimeout is how long a refused peer gets to read the reason.
	lingerTimeout = 2 * time.Second
)

// session is one connection to the transfer port.
type session struct {
	*Server
	visit *listen.Visit
	conn  net.Conn
	r     *bufio.Reader
	peer  auth.Peer
}

// serveTransfers answers one request after another, until one fails.
func (s *Server) serveTransfers(ctx context.Context, conn net.Conn, r *bufio.Reader, peer auth.Peer) {
	c := &session{Server: s, visit: listen.VisitOf(ctx), conn: conn, r: r, peer: peer}
	var err error
	for err == nil {
		err = c.serveRequest(ctx)
	}
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return
	}
	if audit.ResultOf(err) == audit.Refused {
		c.visit.Refuse(peer, "transfer", err)
	} else if _, hungUp := errors.AsType[*net.OpError](err); !hungUp && peer.Rank > auth.Stranger {
		s.log.Warn("a transfer failed", "peer", conn.RemoteAddr(), "error", err)
	}
	c.linger()
}

func (c *session) serveRequest(ctx context.Context) error {
	c.awaitPeer()
	op, err := transfer.ReadOp(c.r)
	switch {
	case errors.Is(err, fserr.Unsupported):
		return c.refuse(err)
	case err != nil:
		return err
	}
	if err := c.options.Keys.Check(c.peer); err != nil {
		return c.refuse(err)
	}
	switch op {
	case transfer.OpRead:
		return serveOp(ctx, c, c.read)
	case transfer.OpWrite:
		return serveOp(ctx, c, c.write)
	case transfer.OpDigest:
		return serveOp(ctx, c, c.digest)
	case transfer.OpTransfer:
		return serveOp(ctx, c, c.transfer)
	default:
		return c.refuse(fserr.New(fserr.Unsupported, "gofs does not support data transfer operation %d", op))
	}
}

func serveOp[Request any](ctx context.Context, c *session, serve func(context.Context, *Request) error) error {
	request := new(Request)
	if err := frame.ReadUpTo(c.r, any(request).(frame.Message), maxRequest); err != nil {
		return c.refuse(fserr.New(fserr.InvalidArgument, "malformed request: %v", err))
	}
	c.transfers.Add(1)
	defer c.transfers.Add(-1)
	return serve(ctx, request)
}

// authorize returns the block that a request is about, if its token allows access.
func (c *session) authorize(header *hadooppb.OpHeader, access auth.Access) (ids.Block, ids.Stamp, error) {
	block := header.GetBase().GetBlock()
	id := ids.Block(block.GetId())
	err := c.options.Keys.CheckBlockToken(header.GetBase().GetToken(), id, access)
	if err == nil {
		err = c.visit.Recognize(c.peer)
	}
	return id, ids.Stamp(block.GetStamp()), err
}

func (c *session) awaitPeer() {
	_ = c.conn.SetReadDeadline(time.Now().Add(idleTimeout))
}

func (c *session) send(message frame.Message) error {
	_ = c.conn.SetWriteDeadline(time.Now().Add(idleTimeout))
	return frame.Write(c.conn, nil, message)
}

// refuse answers a request with an error, and returns it to end the session.
// Some clients ignore the answer, and notice only that.
func (c *session) refuse(cause error) error {
	_ = c.send(transfer.SetupReply(cause))
	return cause
}

// linger reads what the peer still sends. Closing over unread bytes would reset
// the connection, and lose the reply that says what went wrong.
func (c *session) linger() {
	c.stopSending()
	_ = c.conn.SetReadDeadline(time.Now().Add(lingerTimeout))
	_, _ = io.Copy(io.Discard, c.r)
}

func (c *session) stopSending() {
	if half, ok := c.conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
}
