package ipc

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"runtime/debug"
	"time"

	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/frame"
	"gofs/internal/wire/listen"
	"gofs/proto/hadooppb"
)

// Answer produces the reply to a call.
type Answer func(context.Context, *Call) (frame.Message, error)

// Router decides where a call is answered: here, by calling answer, or on
// another server, with [Client.Forward].
type Router func(ctx context.Context, call *Call, answer Answer) (frame.Message, error)

// StreamHandler takes over a connection. The server closes it when the handler
// returns.
type StreamHandler func(ctx context.Context, conn net.Conn, r *bufio.Reader, peer auth.Peer)

type handler struct {
	protocol Protocol
	answer   Answer
}

type stream struct {
	rank   auth.Rank
	handle StreamHandler
}

// Server answers calls. Register methods with [Method.Handle], then call Serve.
type Server struct {
	gate      *auth.Gate
	router    Router
	port      *listen.Port
	observer  func(method string, took time.Duration, err error)
	protocols map[string]bool
	handlers  map[methodName]handler
	streams   map[string]stream
}

// NewServer returns a server with no methods. With a nil router it answers
// every call itself.
func NewServer(gate *auth.Gate, router Router, port *listen.Port) *Server {
	s := &Server{
		gate: gate, router: router, port: port,
		observer:  func(string, time.Duration, error) {},
		protocols: map[string]bool{},
		handlers:  map[methodName]handler{},
		streams:   map[string]stream{},
	}
	probe.Handle(s, func(context.Context, *Call, *hadooppb.Empty) (*hadooppb.Empty, error) {
		return &hadooppb.Empty{}, nil
	})
	return s
}

// HandleStream shares the port with another protocol: connections that start
// with the four bytes of prefix go to handle, if their peer has at least that rank.
func (s *Server) HandleStream(prefix string, rank auth.Rank, handle StreamHandler) {
	s.streams[prefix] = stream{rank, handle}
}

// Serve answers connections until ctx ends, and returns when all are closed.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	s.port.Serve(ctx, listener, s.gate, func(ctx context.Context, conn net.Conn, r *bufio.Reader, peer auth.Peer) {
		prefix, err := r.Peek(len(magic))
		if err != nil {
			return
		}
		visit := listen.VisitOf(ctx)
		stream, ok := s.streams[string(prefix)]
		if !ok {
			(&session{server: s, visit: visit, conn: conn, r: r, out: newSender(conn)}).run(ctx, peer)
			return
		}
		if peer.Rank < stream.rank {
			err = errOutranked(peer, string(prefix), stream.rank)
		} else if err = s.gate.Keys.Check(peer); err == nil {
			err = visit.Recognize(peer)
		}
		if err != nil {
			visit.Refuse(peer, "connect", err)
			return
		}
		_, _ = r.Discard(len(prefix)) // Peek has buffered it
		stream.handle(ctx, conn, r, peer)
	})
}

func (s *Server) dispatch(ctx context.Context, call *Call) (reply frame.Message, err error) {
	began, method := time.Now(), call.name.method
	handler, known := s.handlers[call.name]
	if !known {
		method = unknownMethod
	}
	defer func() {
		// One odd request must not take down the node.
		if cause := recover(); cause != nil {
			s.port.Log.Error("panic in a call", "method", method, "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error in %s; the node's log has the details", method)
		}
		s.observer(method, time.Since(began), err)
	}()
	switch err := s.gate.Keys.Check(call.Caller); {
	case err != nil:
		return nil, s.turnAway(call, err)
	case !s.protocols[call.name.protocol]:
		return nil, fserr.New(fserr.NoSuchProtocol, "this node does not speak %q", call.name.protocol)
	case !known:
		return nil, fserr.New(fserr.NoSuchMethod, "gofs does not support %q", call.name.method)
	case call.Caller.Rank < handler.protocol.Rank:
		return nil, s.turnAway(call, errOutranked(call.Caller, method, handler.protocol.Rank))
	case s.router == nil || handler.protocol.Local:
		return handler.answer(ctx, call)
	default:
		return s.router(ctx, call, handler.answer)
	}
}

func (s *Server) turnAway(call *Call, cause error) error {
	s.Audit(call, nil, nil, cause)
	return cause
}

func errOutranked(peer auth.Peer, what string, needed auth.Rank) error {
	who := "the cluster's owner"
	if needed <= auth.User {
		who = "a user with a token"
	}
	return fserr.New(fserr.Permission, "Permission denied: only %s may do this (%s), not %q", who, what, peer.User)
}
