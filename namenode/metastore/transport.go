package metastore

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"gofs/internal/wire/auth"
)

// StreamPrefix opens a raft connection on a namenode's RPC port. The ID of the
// node that the caller wants follows, on a line.
const StreamPrefix = "raft"

const (
	peerTimeout     = 5 * time.Second
	peerRetryPause  = 50 * time.Millisecond
	peerConnections = 3
)

var errPeerMoved = errors.New("the namenode has a new address")

// transport is raft's network transport, with the changes below.
type transport struct {
	*raft.NetworkTransport
	store *Store
	inbox inbox
}

func newTransport(store *Store, logger hclog.Logger) *transport {
	t := &transport{store: store, NetworkTransport: raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: store.streams, ServerAddressProvider: store.streams, Logger: logger,
		MaxPool: peerConnections, Timeout: peerTimeout,
		// Raft's pipeline can deadlock once a follower has refused an entry, and that
		// follower then gets heartbeats and nothing else for the rest of the term.
		MaxRPCsInFlight: 1,
	})}
	t.inbox = inbox{calls: make(chan raft.RPC), closed: store.streams.ctx.Done(), term: store.Term}
	t.NetworkTransport.SetHeartbeatHandler(t.inbox.deliverHeartbeat)
	go t.inbox.forward(t.NetworkTransport.Consumer())
	return t
}

// Consumer puts the [inbox] before raft.
func (t *transport) Consumer() <-chan raft.RPC { return t.inbox.calls }

// SetHeartbeatHandler turns off raft's fast path, which the [inbox] replaces.
func (t *transport) SetHeartbeatHandler(func(raft.RPC)) {}

// AppendEntries keeps trying for as long as it matters. Left to count failures,
// raft would back off until a follower that came back had ten seconds to wait.
func (t *transport) AppendEntries(id raft.ServerID, addr raft.ServerAddress, request *raft.AppendEntriesRequest, reply *raft.AppendEntriesResponse) error {
	for warned := false; ; warned = true {
		err := t.NetworkTransport.AppendEntries(id, addr, request, reply)
		if err == nil && t.store.hasMoved(id, addr) {
			// On a success raft would read its record of the peer while rewriting it.
			return errPeerMoved
		}
		if err == nil || !t.store.replicatesTo(id, request.Term) {
			return err
		}
		if !warned && len(request.Entries) == 0 && request.PrevLogEntry == 0 {
			t.store.log.Warn("cannot reach a namenode", "id", id, "error", err)
		}
		time.Sleep(peerRetryPause)
	}
}

// streams gives raft its connections: those that it dials, and those that the
// RPC server hands over.
type streams struct {
	ctx        context.Context
	close      context.CancelFunc
	addr       string
	credential *auth.Credential
	lookup     func(id string) string
	accepted   chan net.Conn
}

// ServerAddr names the peer in its address, so that Dial can ask for it by ID.
func (s *streams) ServerAddr(id raft.ServerID) (raft.ServerAddress, error) {
	addr := s.lookup(string(id))
	if addr == "" {
		return "", fmt.Errorf("namenode %s is not a member", id)
	}
	return raft.ServerAddress(string(id) + "@" + addr), nil
}

func (s *streams) Dial(target raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	id, addr, _ := strings.Cut(string(target), "@")
	ctx, cancel := context.WithTimeout(s.ctx, timeout)
	defer cancel()
	conn, err := auth.Dial(ctx, addr, s.credential)
	if err != nil {
		return nil, err
	}
	if _, err := io.WriteString(conn, StreamPrefix+id+"\n"); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	// Otherwise a peer that has stopped answering would hold up our shutdown.
	stop := context.AfterFunc(s.ctx, func() { _ = conn.Close() })
	return &streamConn{Conn: conn, closed: func() { stop() }}, nil
}

// ServeStream gives raft a connection that began with [StreamPrefix], from a peer
// that must be a node. One meant for an earlier node at this address is turned away.
func (s *Store) ServeStream(ctx context.Context, conn net.Conn, r *bufio.Reader, _ auth.Peer) {
	if wanted, err := r.ReadSlice('\n'); err != nil || string(wanted) != s.id+"\n" {
		return
	}
	ctx, closed := context.WithCancel(ctx)
	defer closed()
	select {
	case s.streams.accepted <- &streamConn{Conn: auth.ReadThrough(conn, r), closed: closed}:
		<-ctx.Done()
	case <-ctx.Done():
	case <-s.streams.ctx.Done():
	}
}

func (s *streams) Accept() (net.Conn, error) {
	select {
	case conn := <-s.accepted:
		return conn, nil
	case <-s.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (s *streams) Close() error {
	s.close()
	return nil
}

func (s *streams) Addr() net.Addr { return advertised(s.addr) }

type advertised string

func (advertised) Network() string  { return "tcp" }
func (a advertised) String() string { return string(a) }

type streamConn struct {
	net.Conn
	closed func()
}

func (c *streamConn) Close() error {
	c.closed()
	return c.Conn.Close()
}
