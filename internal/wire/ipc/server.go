package ipc

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"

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

// Server answers calls. Register methods with [Method.Handle], then call Serve.
type Server struct {
	gate      *auth.Gate
	router    Router
	log       *slog.Logger
	protocols map[string]bool
	handlers  map[methodName]handler
	streams   map[string]StreamHandler
}

// NewServer returns a server with no methods. With a nil router it answers
// every call itself.
func NewServer(gate *auth.Gate, router Router, log *slog.Logger) *Server {
	s := &Server{
		gate: gate, router: router, log: log,
		protocols: map[string]bool{},
		handlers:  map[methodName]handler{},
		streams:   map[string]StreamHandler{},
	}
	probe.Handle(s, func(context.Context, *Call, *hadooppb.Empty) (*hadooppb.Empty, error) {
		return &hadooppb.Empty{}, nil
	})
	return s
}

// HandleStream shares the port with another protocol: connections that start
// with the four bytes of prefix go to handle, which must check the peer's rank.
func (s *Server) HandleStream(prefix string, handle StreamHandler) {
	s.streams[prefix] = handle
}

// Serve answers connections until ctx ends, and returns when all are closed.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	listen.Serve(ctx, listener, s.gate, s.log, func(ctx context.Context, conn net.Conn, r *bufio.Reader, peer auth.Peer) {
		prefix, err := r.Peek(len(magic))
		if err != nil {
			return
		}
		if handle, ok := s.streams[string(prefix)]; ok {
			_, _ = r.Discard(len(prefix)) // Peek has buffered it
			handle(ctx, conn, r, peer)
			return
		}
		(&session{server: s, conn: conn, r: r, out: newSender(conn)}).run(ctx, peer)
	})
}

func (s *Server) dispatch(ctx context.Context, call *Call) (reply frame.Message, err error) {
	defer func() {
		// One odd request must not take down the node.
		if cause := recover(); cause != nil {
			s.log.Error("panic in a call", "method", call.name.method, "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error in %s; the node's log has the details", call.name.method)
		}
	}()
	if err := s.gate.Keys.Check(call.Caller); err != nil {
		return nil, err
	}
	handler, ok := s.handlers[call.name]
	switch {
	case !s.protocols[call.name.protocol]:
		return nil, fserr.New(fserr.NoSuchProtocol, "this node does not speak %q", call.name.protocol)
	case !ok:
		return nil, fserr.New(fserr.NoSuchMethod, "gofs does not support %q", call.name.method)
	case call.Caller.Rank < handler.protocol.Rank:
		return nil, errOutranked(call, handler.protocol.Rank)
	case s.router == nil || handler.protocol.Local:
		return handler.answer(ctx, call)
	default:
		return s.router(ctx, call, handler.answer)
	}
}

func errOutranked(call *Call, needed auth.Rank) error {
	who := "the cluster's owner"
	if needed <= auth.User {
		who = "a user with a token"
	}
	return fserr.New(fserr.Permission, "Permission denied: only %s may do this (%s), not %q", who, call.name.method, call.Caller.User)
}
